// Inner products of lines with lines.

INLINE void FN(dots_step)(const int height, VEC sums[][4], const REAL *const a[4], const REAL *x,
                          int64_t x_stride, int64_t at, int count) {
    // The shorter of the two sides is held in registers.
    VEC held[4];
    UNROLLED
    for (int i = 0; i < (DOT_HEIGHT < 4 ? height : 4); i++) {
        const REAL *from = (DOT_HEIGHT < 4 ? x + i * x_stride : a[i]) + at;
        held[i] = count == LANES ? FN(load)(from) : FN(load_first)(from, count);
    }
    UNROLLED
    for (int j = 0; j < (DOT_HEIGHT < 4 ? 4 : height); j++) {
        const REAL *from = (DOT_HEIGHT < 4 ? a[j] : x + j * x_stride) + at;
        VEC passing = count == LANES ? FN(load)(from) : FN(load_first)(from, count);
        KEEP_IN_REGISTER(passing);
        UNROLLED
        for (int i = 0; i < (DOT_HEIGHT < 4 ? height : 4); i++)
            sums[DOT_HEIGHT < 4 ? i : j][DOT_HEIGHT < 4 ? j : i] += held[i] * passing;
    }
}

INLINE void FN(dots_group)(const int height, weyl_lines a, int64_t offset, const REAL *x,
                           int64_t x_stride, int64_t length, double *out, int64_t out_stride,
                           weyl_prefetch *ahead) {
    for (int64_t first = 0; first < a.count; first += 4) {
        const REAL *line[4];
        const int count = FN(four_lines)(line, a, first, offset);
        VEC sums[DOT_HEIGHT][4];
        UNROLLED
        for (int j = 0; j < height; j++)
            sums[j][0] = sums[j][1] = sums[j][2] = sums[j][3] = (VEC){0};
        int64_t at = 0;
        if (ahead) {
            weyl_prefetch cursor = *ahead;
            for (; at + LANES <= length; at += LANES) {
                pull(&cursor, 2 * VECTOR_BYTES);
                FN(dots_step)(height, sums, line, x, x_stride, at, LANES);
            }
            *ahead = cursor;
        }
        for (; at + LANES <= length; at += LANES)
            FN(dots_step)(height, sums, line, x, x_stride, at, LANES);
        if (at < length)
            FN(dots_step)(height, sums, line, x, x_stride, at, (int)(length - at) & (LANES - 1));
        UNROLLED
        for (int j = 0; j < height; j++)
            FN(add_totals)(out + j * out_stride + first, sums[j], count);
    }
}

static void FN(dots)(weyl_lines a, weyl_lines x, int64_t length, double *out, int64_t out_stride,
                     weyl_prefetch *ahead) {
    enum { CHUNK = 4096 / REAL_BYTES }; // A group of x then stays in the first cache.
    const int64_t chunks = (length + CHUNK - 1) / CHUNK;
    const int64_t chunk = chunks > 1 ? weyl_round_up((length - 1) / chunks + 1, LANES) : length;
    for (int64_t at = 0; at < length; at += chunk) {
        for (int64_t j = 0; j < x.count;) {
            const int height = next_group(x.count - j, DOT_HEIGHT);
#define GROUP(n)                                                                                   \
    FN(dots_group)                                                                                 \
    (n, a, at, (const REAL *)x.data + j * x.stride + at, x.stride, weyl_min(chunk, length - at),   \
     out + j * out_stride, out_stride, j < 2L * DOT_HEIGHT ? ahead : NULL)
            WITH_CONSTANT(height, DOT_HEIGHT, GROUP);
#undef GROUP
            j += height;
        }
    }
}
