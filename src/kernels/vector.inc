// Vectors of REAL. Only the partial loads and stores name an instruction set.

typedef REAL VEC __attribute__((vector_size(VECTOR_BYTES)));
// All ones where a comparison holds.
typedef __typeof__(((VEC){0} < (VEC){0})[0]) MASK __attribute__((vector_size(VECTOR_BYTES)));

// NOLINTBEGIN(bugprone-macro-parentheses)
#if LANES == 2
#define EVERY_OTHER(i) i, i + 2
#elif LANES == 4
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6
#elif LANES == 8
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14
#else
#define EVERY_OTHER(i)                                                                             \
    i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14, i + 16, i + 18, i + 20, i + 22, i + 24, \
        i + 26, i + 28, i + 30
#endif
// NOLINTEND(bugprone-macro-parentheses)
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (MASK){__VA_ARGS__})
#endif

INLINE VEC FN(evens)(VEC a, VEC b) {
    return SHUFFLE(a, b, EVERY_OTHER(0));
}

INLINE VEC FN(odds)(VEC a, VEC b) {
    return SHUFFLE(a, b, EVERY_OTHER(1));
}

#undef EVERY_OTHER
#undef SHUFFLE

INLINE VEC FN(splat)(REAL x) {
    return x - (VEC){0};
}

INLINE VEC FN(load)(const REAL *from) {
    VEC v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void FN(store)(REAL *to, VEC v) {
    memcpy(to, &v, sizeof v);
}

INLINE VEC FN(choose)(MASK where, VEC yes, VEC no) {
    return (VEC)(((MASK)yes & where) | ((MASK)no & ~where));
}

INLINE VEC FN(magnitude)(VEC v) {
    return (VEC)((MASK)v & ~(MASK)FN(splat)((REAL)-0.0));
}

INLINE VEC FN(larger)(VEC a, VEC b) {
    return FN(choose)(a > b, a, b);
}

INLINE VEC FN(root)(VEC v) {
    for (int lane = 0; lane < LANES; lane++)
        v[lane] = _Generic(v[0], float : sqrtf, double : sqrt)(v[lane]);
    return v;
}

INLINE VEC FN(lane_numbers)(void) {
    static const REAL numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return FN(load)(numbers);
}

/// The first `count` entries, then zeros. It touches no memory past them.
INLINE VEC FN(load_first)(const REAL *from, int count) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif VECTOR_BYTES == 64
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif VECTOR_BYTES == 32
    return _Generic(from, const float * : _mm256_maskload_ps, const double * : _mm256_maskload_pd)(
        from, (__m256i)(FN(lane_numbers)() < (REAL)count));
#else
    VEC v = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        v[lane] = lane < count ? from[lane] : 0;
    return v;
#endif
}

INLINE void FN(store_first)(REAL *to, VEC v, int count) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), v);
#elif VECTOR_BYTES == 64
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
#else
    for (int lane = 0; lane < LANES && lane < count; lane++)
        to[lane] = v[lane];
#endif
}

/// Adds neighbouring lanes: those of `a` fill the first half, those of `b` the second.
INLINE VEC FN(fold)(VEC a, VEC b) {
    return FN(evens)(a, b) + FN(odds)(a, b);
}

/// Adds the sum of the lanes of v[i] to totals[i], for the first `count` of four vectors.
INLINE void FN(add_totals)(double *totals, const VEC v[4], int count) {
    VEC low = FN(fold)(v[0], v[1]);
    const VEC high = FN(fold)(v[2], v[3]);
    REAL sums[LANES + 2];
    if (LANES == 2) {
        FN(store)(sums + 2, high);
    } else {
        low = FN(fold)(low, high);
        UNROLLED
        for (int width = LANES; width > 4; width /= 2)
            low = FN(fold)(low, low);
    }
    FN(store)(sums, low);
    typedef REAL four __attribute__((vector_size(4 * REAL_BYTES)));
    typedef double four_doubles __attribute__((vector_size(32), aligned(8), may_alias));
    four first;
    memcpy(&first, sums, sizeof first);
    if (count == 4)
        *(four_doubles *)totals += __builtin_convertvector(first, four_doubles);
    else
        for (int i = 0; i < count; i++)
            totals[i] += first[i];
}

/// Transposes LANES vectors in place.
INLINE void FN(transpose)(VEC v[LANES]) {
    UNROLLED
    for (int round = 1; round < LANES; round *= 2) {
        VEC next[LANES];
        UNROLLED
        for (int64_t i = 0; i < LANES / 2; i++) {
            next[i] = FN(evens)(v[2 * i], v[2 * i + 1]);
            next[i + LANES / 2] = FN(odds)(v[2 * i], v[2 * i + 1]);
        }
        UNROLLED
        for (int i = 0; i < LANES; i++)
            v[i] = next[i];
    }
}

/// Points at four lines from `first` on; the last line stands in for those past the end.
INLINE int FN(four_lines)(const REAL *line[4], weyl_lines a, int64_t first, int64_t offset) {
    const int count = (int)weyl_min(4, a.count - first);
    UNROLLED
    for (int i = 0; i < 4; i++)
        line[i] = (const REAL *)a.data + (first + weyl_min(i, count - 1)) * a.stride + offset;
    return count;
}
