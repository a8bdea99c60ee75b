// Eigenvectors of symmetric tridiagonal matrices with a norm near 1. Each lane is
// a problem of its own: another matrix, or another eigenvalue of the same one.

#define EPSILON ((REAL)(REAL_BYTES == 4 ? 0x1p-23 : 0x1p-52))

/// Squares of the off-diagonal entries, kept above zero so that a zero pivot never gives 0 / 0.
INLINE VEC FN(coupling)(VEC off) {
    return off * off + EPSILON * EPSILON * EPSILON;
}

INLINE VEC FN(away_from_zero)(VEC pivot) {
    const VEC tiny = FN(splat)(EPSILON * EPSILON);
    return FN(choose)(FN(magnitude)(pivot) < tiny, tiny, pivot);
}

INLINE void FN(scale_to_unit)(VEC *z, int64_t n, VEC square) {
    const VEC inverse = 1 / FN(root)(square);
    for (int64_t i = 0; i < n; i++)
        z[i] *= inverse;
}

/** The unit eigenvector z of `value`, from the factorisations that start at both ends and meet
 * where z is largest (Parlett and Dhillon 1997). `work` holds 2n vectors. */
static inline void FN(twist)(const VEC *diagonal, const VEC *off, int64_t n, VEC value, VEC *z,
                             VEC *work) {
    VEC *down = work;
    VEC *up = work + n;
    VEC forward = diagonal[0] - value;
    VEC backward = diagonal[n - 1] - value;
    for (int64_t i = 0, j = n - 2; j >= 0; i++, j--) {
        down[i] = off[i] / FN(away_from_zero)(forward);
        forward = diagonal[i + 1] - value - down[i] * off[i];
        up[j] = off[j] / FN(away_from_zero)(backward);
        backward = diagonal[j] - value - up[j] * off[j];
    }
    VEC least = FN(splat)(INFINITY);
    VEC meeting = {0};
    for (int64_t i = 0; i < n; i++) {
        VEC defect = diagonal[i] - value;
        if (i > 0)
            defect -= down[i - 1] * off[i - 1];
        if (i < n - 1)
            defect -= up[i] * off[i];
        const MASK better = FN(magnitude)(defect) < least;
        least = FN(choose)(better, FN(magnitude)(defect), least);
        meeting = FN(choose)(better, FN(splat)((REAL)i), meeting);
    }
    const VEC one = FN(splat)(1);
    z[n - 1] = FN(choose)(meeting == (REAL)(n - 1), one, (VEC){0});
    for (int64_t i = n - 2; i >= 0; i--)
        z[i] = FN(choose)(meeting == (REAL)i, one, -down[i] * z[i + 1]);
    VEC square = z[0] * z[0];
    for (int64_t i = 1; i < n; i++) {
        z[i] = FN(choose)(meeting < (REAL)i, -up[i - 1] * z[i - 1], z[i]);
        square += z[i] * z[i];
    }
    FN(scale_to_unit)(z, n, square);
}

#undef EPSILON
