// Whether the matrices of a stack have the same components, as the slices of one cube do.
#include "base/notes.h"
#include "denoise/stack/stack.h"

enum { PAIRS = 8, MOST_COMPARED = 16 }; // Enough for a hint, at next to no cost.

/// How far, from chance at 0 to all at 1, the weighted vectors of `b` lie in the span of `a`'s.
static double overlap(weyl_matrix a, weyl_matrix b, const double *weights) {
    const int64_t spanning = weyl_min(a.rows, MOST_COMPARED);
    const double chance = (double)spanning / (double)a.cols;
    double inside = 0;
    double total = 0;
    if (2 * chance > 1 || b.rows == 0 || !(weights[0] > 0))
        return 0;
    for (int64_t k = 0; k < weyl_min(b.rows, MOST_COMPARED); k++) {
        const double weight = weights[k] / weights[0];
        total += weight * weight;
        for (int64_t i = 0; i < spanning; i++) {
            double cosine = 0;
            for (int64_t j = 0; j < a.cols; j++)
                cosine += weyl_get(&a, i, j) * weyl_get(&b, k, j);
            inside += weight * weight * cosine * cosine;
        }
    }
    return (inside / total - chance) / (1 - chance);
}

weyl_status weyl_remark_on_shared_components(weyl_stack_result *r, weyl_scratch *keep,
                                             weyl_error *error) {
    const int64_t pairs = weyl_min(PAIRS, r->count - 1);
    double sides[2] = {0};
    for (int64_t pair = 0; pair < pairs; pair++) {
        const weyl_member_view a = weyl_view_member(r, pair * (r->count - 1) / pairs);
        const weyl_member_view b = weyl_view_member(r, (pair + 1) * (r->count - 1) / pairs);
        sides[0] += overlap(weyl_transposed(a.u), weyl_transposed(b.u), b.weights.s);
        sides[1] += overlap(a.vt, b.vt, b.weights.s);
    }
    if (!(2 * sides[0] > (double)pairs || 2 * sides[1] > (double)pairs))
        return WEYL_OK;
    return weyl_note(&r->notes, keep, error,
                     "The matrices share their components, so one fit of all would be more "
                     "accurate. Give sample_axes the axes that index observations: the first two "
                     "of x, y, channel; the first of time, y, x.");
}
