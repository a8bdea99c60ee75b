// Copying into the layout and precision that the other kernels read.

INLINE double FN(entry)(const void *line, weyl_type type, int64_t at) {
    return type == WEYL_FLOAT32 ? ((const float *)line)[at] : ((const double *)line)[at];
}

// The compiler makes one vector loop for each combination of the constant arguments.
INLINE void FN(pack_rows)(REAL *to, int64_t stride, weyl_matrix from, const weyl_type type,
                          const int64_t step, const weyl_adjust *adjust) {
    from.type = type;
    for (int64_t i = 0; i < from.rows; i++) {
        REAL *restrict out = to + i * stride;
        const void *line = weyl_address(&from, i, 0);
        if (!adjust) {
            for (int64_t j = 0; j < from.cols; j++)
                out[j] = (REAL)FN(entry)(line, type, j * step);
            continue;
        }
        const double scale = adjust->scale != 0 ? adjust->scale : 1;
        const double row_shift = adjust->row_shift ? adjust->row_shift[i] : 0;
        const double row_scale = adjust->row_scale ? adjust->row_scale[i] : 1;
        const double *shifts = adjust->col_shift;
        const double *scales = adjust->col_scale;
#define ADJUSTED(col_shift, col_scale)                                                             \
    for (int64_t j = 0; j < from.cols; j++)                                                        \
    out[j] = (REAL)((FN(entry)(line, type, j * step) * scale - row_shift - (col_shift)) *          \
                    row_scale * (col_scale))
        if (shifts && scales)
            ADJUSTED(shifts[j], scales[j]);
        else if (shifts)
            ADJUSTED(shifts[j], 1);
        else if (scales)
            ADJUSTED(0, scales[j]);
        else
            ADJUSTED(0, 1);
#undef ADJUSTED
    }
}

static void FN(pack_lines)(void *to, int64_t stride, const weyl_matrix *from,
                           const weyl_adjust *adjust) {
    if (from->type == WEYL_FLOAT32 && from->col_stride == 1)
        FN(pack_rows)(to, stride, *from, WEYL_FLOAT32, 1, adjust);
    else if (from->type == WEYL_FLOAT32)
        FN(pack_rows)(to, stride, *from, WEYL_FLOAT32, from->col_stride, adjust);
    else if (from->col_stride == 1)
        FN(pack_rows)(to, stride, *from, WEYL_FLOAT64, 1, adjust);
    else
        FN(pack_rows)(to, stride, *from, WEYL_FLOAT64, from->col_stride, adjust);
}

static void FN(accumulate)(double *restrict to, const void *from, int64_t length) {
    for (int64_t j = 0; j < length; j++)
        to[j] += ((const REAL *)from)[j];
}
