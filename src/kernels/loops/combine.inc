// Weighted sums of lines: the inner loop of every matrix product that is not made of dots.

typedef struct {
    REAL *z;
    const REAL *weights, *a;
    int64_t z_stride, weight_row, weight_col, a_stride, depth;
    bool add;
} FN(combination);

INLINE void FN(combine_step)(const int height, const int width, int last, VEC sums[][TILE_WIDTH],
                             const REAL *weights, int64_t weight_row, const REAL *a) {
    VEC line[TILE_WIDTH];
    UNROLLED
    for (int64_t v = 0; v < width; v++)
        line[v] =
            last && v == width - 1 ? FN(load_first)(a + v * LANES, last) : FN(load)(a + v * LANES);
    UNROLLED
    for (int j = 0; j < height; j++) {
        const VEC weight = FN(splat)(weights[j * weight_row]);
        UNROLLED
        for (int v = 0; v < width; v++)
            sums[j][v] += weight * line[v];
    }
}

/// `last` is the number of entries in the tile's last vector, or 0 if it is known to be whole.
INLINE void FN(combine_tile)(const int height, const int width, int last, FN(combination) c,
                             int64_t at, weyl_prefetch *ahead) {
    VEC sums[TILE_HEIGHT][TILE_WIDTH];
    UNROLLED
    for (int j = 0; j < height; j++) {
        UNROLLED
        for (int v = 0; v < width; v++)
            sums[j][v] = (VEC){0};
    }
    int64_t i = 0;
    if (ahead) {
        weyl_prefetch cursor = *ahead;
        for (; i < c.depth; i++) {
            pull(&cursor, width * VECTOR_BYTES / 2);
            FN(combine_step)
            (height, width, last, sums, c.weights + i * c.weight_col, c.weight_row,
             c.a + i * c.a_stride + at);
        }
        *ahead = cursor;
    }
    for (; i < c.depth; i++)
        FN(combine_step)
    (height, width, last, sums, c.weights + i * c.weight_col, c.weight_row,
     c.a + i * c.a_stride + at);
    UNROLLED
    for (int j = 0; j < height; j++) {
        UNROLLED
        for (int64_t v = 0; v < width; v++) {
            REAL *z = c.z + j * c.z_stride + at + v * LANES;
            if (last && v == width - 1)
                FN(store_first)(z, c.add ? sums[j][v] + FN(load_first)(z, last) : sums[j][v], last);
            else
                FN(store)(z, c.add ? sums[j][v] + FN(load)(z) : sums[j][v]);
        }
    }
}

INLINE void FN(combine_group)(const int height, FN(combination) c, int64_t length,
                              weyl_prefetch *ahead) {
    enum { TILE = TILE_WIDTH * LANES };
    int64_t at = 0;
    for (; at + TILE <= length; at += TILE)
        FN(combine_tile)(height, TILE_WIDTH, 0, c, at, ahead);
    if (at == length)
        return;
    const int width = (int)(length - at - 1) / LANES + 1;
    const int last = ((int)(length - 1) & (LANES - 1)) + 1;
#define TAIL(n) FN(combine_tile)(height, n, last, c, at, NULL)
    WITH_CONSTANT(width, TILE_WIDTH, TAIL);
#undef TAIL
}

static void FN(combine)(weyl_lines z, const weyl_matrix *weights, weyl_lines a, int64_t length,
                        bool add, weyl_prefetch *ahead) {
    for (int64_t j = 0; j < z.count;) {
        const int height = next_group(z.count - j, TILE_HEIGHT);
        const FN(combination) c = {.z = (REAL *)z.data + j * z.stride,
                                   .weights = (const REAL *)weights->data + j * weights->row_stride,
                                   .a = a.data,
                                   .z_stride = z.stride,
                                   .weight_row = weights->row_stride,
                                   .weight_col = weights->col_stride,
                                   .a_stride = a.stride,
                                   .depth = a.count,
                                   .add = add};
#define GROUP(n) FN(combine_group)(n, c, length, j < 2L * TILE_HEIGHT ? ahead : NULL)
        WITH_CONSTANT(height, TILE_HEIGHT, GROUP);
#undef GROUP
        j += height;
    }
}
