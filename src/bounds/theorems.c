// Weyl (1912), Davis and Kahan (1970) and Wedin (1972), for B = A + E.
#include <math.h>

#include "bounds/compare.h"

const char *const *weyl_theorem_names(void) {
    static const char *const names[] = {"wedin", "davis-kahan", NULL};
    return names;
}

/// From value k of `upper` down to value k + 1 of `lower`. Singular values go on with zeros.
static double drop(const weyl_compare_result *r, const double *upper, const double *lower,
                   int64_t k) {
    const double past_the_end = r->theorem == WEYL_THEOREM_WEDIN ? 0 : -INFINITY;
    return upper[k - 1] - (k < r->count ? lower[k] : past_the_end);
}

static double gap_between(const weyl_compare_result *r, int64_t k) {
    return fmax(drop(r, r->values_a, r->values_b, k), drop(r, r->values_b, r->values_a, k));
}

/// NaN if it would say nothing, or if a tie leaves either matrix without a leading subspace.
static double sine_bound(const weyl_compare_result *r, int64_t k, double factor, double gap,
                         double blur) {
    if (drop(r, r->values_a, r->values_a, k) <= blur ||
        drop(r, r->values_b, r->values_b, k) <= blur)
        return NAN;
    if (isinf(gap)) // Both subspaces are the whole space.
        return 16 * sqrt((double)k) * weyl_epsilon(WEYL_FLOAT64);
    const double bound = factor * (r->noise_norm + r->rounding) / (gap - r->rounding);
    return bound > 0 && bound < 1 ? bound : NAN;
}

void weyl_apply_theorems(weyl_compare_result *r, double blur) {
    const int64_t k = r->rank;
    r->max_shift = 0;
    for (int64_t i = 0; i < r->count; i++)
        r->max_shift = fmax(r->max_shift, fabs(r->values_b[i] - r->values_a[i]));
    const double gap = gap_between(r, k);
    r->gap = gap > blur ? gap : 0;
    r->bound = sine_bound(r, k, 1, gap, blur);
    const double own_gap =
        fmax(drop(r, r->values_a, r->values_a, k), drop(r, r->values_b, r->values_b, k));
    r->lecture_bound = r->theorem == WEYL_THEOREM_WEDIN ? sine_bound(r, k, 4, gap, blur)
                                                        : sine_bound(r, k, 2, own_gap, blur);
    r->distance_bound = M_SQRT2 * sine_bound(r, 1, 1, gap_between(r, 1), blur);
}
