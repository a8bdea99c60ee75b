// Sums and sums of squares in both directions, always in double precision.

INLINE vector_f64 FN(load_doubles)(const REAL *from, int count) {
    typedef REAL narrow __attribute__((vector_size(VECTOR_BYTES / 8 * REAL_BYTES)));
    narrow v;
    if (count == VECTOR_BYTES / 8) {
        memcpy(&v, from, sizeof v);
    } else {
        const VEC first = FN(load_first)(from, count);
        memcpy(&v, &first, sizeof v);
    }
#if VECTOR_BYTES == 64 && REAL_BYTES == 4
    return _mm512_cvtps_pd(v); // gcc 12 would split the generic form in two.
#elif VECTOR_BYTES == 32 && REAL_BYTES == 4
    return _mm256_cvtps_pd(v);
#else
    return __builtin_convertvector(v, vector_f64);
#endif
}

INLINE void FN(scan_step)(const REAL *const line[4], int lines, int64_t at, int count,
                          vector_f64 sums[4], vector_f64 squares[4], weyl_moments across) {
    vector_f64 sum = load_f64(across.sums + at);
    vector_f64 square = load_f64(across.squares + at);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        if (i >= lines)
            break;
        const vector_f64 v = FN(load_doubles)(line[i] + at, count);
        sums[i] += v;
        squares[i] += v * v;
        sum += v;
        square += v * v;
    }
    store_f64(across.sums + at, sum);
    store_f64(across.squares + at, square);
}

static void FN(scan)(weyl_lines a, int64_t length, weyl_moments along, weyl_moments across,
                     weyl_prefetch *ahead) {
    enum { STEP = VECTOR_BYTES / 8 };
    weyl_prefetch cursor = ahead ? *ahead : (weyl_prefetch){0};
    for (int64_t first = 0; first < a.count; first += 4) {
        const REAL *line[4];
        const int lines = FN(four_lines)(line, a, first, 0);
        vector_f64 sums[4] = {{0}};
        vector_f64 squares[4] = {{0}};
        int64_t at = 0;
        for (; at + STEP <= length; at += STEP) {
            if (ahead)
                pull(&cursor, 4 * STEP * REAL_BYTES);
            FN(scan_step)(line, lines, at, STEP, sums, squares, across);
        }
        if (at < length)
            FN(scan_step)(line, lines, at, (int)(length - at) & (STEP - 1), sums, squares, across);
        add_totals_f64(along.sums + first, sums, lines);
        add_totals_f64(along.squares + first, squares, lines);
    }
}
