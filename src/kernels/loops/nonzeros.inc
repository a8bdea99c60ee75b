// The sums of operator/nonzeros.h over one run of a row.

enum { CROSS, LEAST, FOURTH };

INLINE void nonzeros_step(const double *z, const double *x, int count, double *cross, double *least,
                          vector_f64 along[3]) {
    const bool whole = count == DOUBLE_LANES;
    const vector_f64 entry = whole ? load_f64(z) : load_first_f64(z, count);
    const vector_f64 residual = entry - (whole ? load_f64(x) : load_first_f64(x, count));
    const vector_f64 term = entry * (2 * residual - entry);
    const vector_f64 square = choose_f64(entry != 0, residual * residual, splat_f64(0));
    const vector_f64 candidate = choose_f64(entry != 0, square, splat_f64(INFINITY));
    const vector_f64 sum = term + (whole ? load_f64(cross) : load_first_f64(cross, count));
    const vector_f64 old = whole ? load_f64(least) : load_first_f64(least, count);
    const vector_f64 lesser = choose_f64(candidate < old, candidate, old);
    memcpy(cross, &sum, (size_t)count * sizeof *cross);
    memcpy(least, &lesser, (size_t)count * sizeof *least);
    along[CROSS] += term;
    along[LEAST] = choose_f64(candidate < along[LEAST], candidate, along[LEAST]);
    along[FOURTH] += square * square;
}

static weyl_run_sums sum_nonzeros(const double *z, const double *x, int64_t length, double *cross,
                                  double *least) {
    vector_f64 along[3] = {[LEAST] = splat_f64(INFINITY)};
    int64_t at = 0;
    for (; at + DOUBLE_LANES <= length; at += DOUBLE_LANES)
        nonzeros_step(z + at, x + at, DOUBLE_LANES, cross + at, least + at, along);
    if (at < length)
        nonzeros_step(z + at, x + at, (int)(length - at) & (DOUBLE_LANES - 1), cross + at,
                      least + at, along);
    weyl_run_sums sums = {.least = INFINITY};
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        sums.cross += along[CROSS][lane];
        sums.least = along[LEAST][lane] < sums.least ? along[LEAST][lane] : sums.least;
        sums.fourth += along[FOURTH][lane];
    }
    return sums;
}
