// Copying by square tiles, for the sources that a loop along each row serves badly: those whose
// rows are short, and those that are stored by columns.

typedef float half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE vector_f64 load_as_doubles(const void *from, const weyl_type type, int count) {
    if (type == WEYL_FLOAT64)
        return count == DOUBLE_LANES ? load_f64(from) : load_first_f64(from, count);
    const vector_f32 whole = load_first_f32(from, count);
    half_vector half;
    memcpy(&half, &whole, sizeof half);
    return __builtin_convertvector(half, vector_f64);
}

INLINE void store_doubles(void *to, const weyl_type type, vector_f64 v, int count) {
    if (type == WEYL_FLOAT64 && count == DOUBLE_LANES) {
        store_f64(to, v);
    } else if (type == WEYL_FLOAT64) {
        store_first_f64(to, v, count);
    } else {
        const half_vector half = __builtin_convertvector(v, half_vector);
        vector_f32 whole = {0};
        memcpy(&whole, &half, sizeof half);
        store_first_f32(to, whole, count);
    }
}

INLINE void pack_tile(const weyl_matrix *to, const weyl_matrix *from, const weyl_adjust *adjust,
                      int64_t row, int64_t col, const int rows) {
    const int cols = (int)weyl_min(DOUBLE_LANES, from->cols - col);
    vector_f64 v[DOUBLE_LANES];
    if (from->col_stride == 1) {
        UNROLLED
        for (int i = 0; i < DOUBLE_LANES; i++)
            v[i] = load_as_doubles(weyl_address(from, row + weyl_min(i, rows - 1), col), from->type,
                                   cols);
    } else {
        UNROLLED
        for (int j = 0; j < DOUBLE_LANES; j++)
            v[j] = load_as_doubles(weyl_address(from, row, col + weyl_min(j, cols - 1)), from->type,
                                   rows);
        transpose_f64(v);
    }
    if (adjust) {
        const double scale = adjust->scale != 0 ? adjust->scale : 1;
        const vector_f64 shifts =
            adjust->col_shift ? load_first_f64(adjust->col_shift + col, cols) : splat_f64(0);
        const vector_f64 scales =
            adjust->col_scale ? load_first_f64(adjust->col_scale + col, cols) : splat_f64(1);
        UNROLLED
        for (int i = 0; i < DOUBLE_LANES; i++) {
            const int64_t at = row + weyl_min(i, rows - 1);
            v[i] = (v[i] * scale - (adjust->row_shift ? adjust->row_shift[at] : 0) - shifts) *
                   (adjust->row_scale ? adjust->row_scale[at] : 1) * scales;
        }
    }
    UNROLLED
    for (int i = 0; i < DOUBLE_LANES; i++)
        if (i < rows)
            store_doubles(weyl_address(to, row + i, col), to->type, v[i], cols);
}

INLINE void pack_tiles(weyl_matrix to, weyl_matrix from, const weyl_type type,
                       const weyl_adjust *adjust) {
    enum { STRIP = 64 }; // Columns whose cache lines and pages are in use at once.
    const weyl_adjust own = adjust ? *adjust : (weyl_adjust){0}; // Which no store can change.
    from.type = type;
    for (int64_t left = 0; left < from.cols; left += STRIP) {
        const int64_t right = weyl_min(left + STRIP, from.cols);
        for (int64_t row = 0; row < from.rows; row += DOUBLE_LANES) {
            for (int64_t col = left; col < right; col += DOUBLE_LANES) {
                if (row + DOUBLE_LANES <= from.rows)
                    pack_tile(&to, &from, adjust ? &own : NULL, row, col, DOUBLE_LANES);
                else
                    pack_tile(&to, &from, adjust ? &own : NULL, row, col, (int)(from.rows - row));
            }
        }
    }
}

INLINE void pack_as(const weyl_type type, void *to, int64_t stride, const weyl_matrix *from,
                    const weyl_adjust *adjust) {
    enum { SHORT_ROW = 32 };
    const weyl_matrix out = {to, type, from->rows, from->cols, stride, 1};
    const bool tiled =
        from->rows > 1 && (from->col_stride == 1 ? from->cols <= SHORT_ROW : from->row_stride == 1);
    if (!tiled)
        (type == WEYL_FLOAT64 ? pack_lines_f64 : pack_lines_f32)(to, stride, from, adjust);
    else if (from->type == WEYL_FLOAT64)
        pack_tiles(out, *from, WEYL_FLOAT64, adjust);
    else
        pack_tiles(out, *from, WEYL_FLOAT32, adjust);
}

static void pack_f64(void *to, int64_t stride, const weyl_matrix *from, const weyl_adjust *adjust) {
    pack_as(WEYL_FLOAT64, to, stride, from, adjust);
}

static void pack_f32(void *to, int64_t stride, const weyl_matrix *from, const weyl_adjust *adjust) {
    pack_as(WEYL_FLOAT32, to, stride, from, adjust);
}
