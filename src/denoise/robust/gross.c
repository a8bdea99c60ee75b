// Where the model does not fit, a far entry may be a detail of the signal, such as an edge in a
// photograph. Only those that also lie far outside their columns, and stand alone, are replaced.
#include "base/select.h"
#include "denoise/robust/clean.h"
#include "linalg/basis.h"

enum { SAMPLED_ROWS = 512 };

// All measured on photographs, spectra and tables, with and without planted outliers.
static const double USUAL_SHARE = 0.9, GROSS = 1.8; // Of the sizes about the column's median.
static const double OVER_REST = 1;   // The gross entries' sum of squares over that of all others.
static const double TOUCHING = 0.25; // The share of them beside another, beyond chance.

/// For each column, the larger of its own limit and the whole table's.
static weyl_status find_limits(const weyl_cleaning *w, weyl_scratch *keep, double **limits) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = weyl_min(SAMPLED_ROWS, w->y.rows);
    double *sizes = NULL;
    int64_t count = 0;
    WEYL_ALLOC(sizes, &scratch, rows, w->y.cols, w->job->error);
    WEYL_ALLOC(*limits, keep, w->y.cols, 1, w->job->error);
    for (int64_t j = 0; j < w->y.cols; j++) {
        const int64_t first = count;
        for (int64_t t = 0; t < rows; t++) {
            const int64_t i = t * w->y.rows / rows;
            const double size = fabs(weyl_get(&w->y.data, i, j) - w->medians[j]);
            if (!isnan(size) && weyl_kinds_of(w, i)[j] != WEYL_GAP)
                sizes[count++] = size;
        }
        (*limits)[j] = GROSS * weyl_quantile(sizes + first, count - first, USUAL_SHARE);
    }
    const double overall = GROSS * weyl_quantile(sizes, count, USUAL_SHARE);
    for (int64_t j = 0; j < w->y.cols; j++)
        (*limits)[j] = fmax((*limits)[j], overall);
    return WEYL_OK;
}

void weyl_keep_all_but_far(weyl_cleaning *w, bool counts) {
    for (int64_t i = 0; i < w->y.rows; i++) {
        double *pseudo = weyl_row(w->pseudo, i);
        for (int64_t j = 0; j < w->y.cols; j++)
            pseudo[j] = weyl_kinds_of(w, i)[j] != WEYL_FAR ? weyl_get(&w->y.data, i, j)
                        : counts                           ? fmax(round(pseudo[j]), 0)
                                                           : pseudo[j];
    }
}

weyl_status weyl_keep_all_but_gross(weyl_cleaning *w, bool counts, double *limit) {
    WEYL_SCRATCH(scratch);
    double *limits = NULL;
    double squares[2] = {0, 0}; // Of the others, and of the gross entries.
    double touching[2] = {0, 0};
    bool *struck = NULL; // The columns with a gross entry beyond twice the far limit.
    int64_t struck_count = 0, within = 0; // The second counts the far entries short of that.
    double least = INFINITY;
    WEYL_TRY(find_limits(w, &scratch, &limits));
    WEYL_ALLOC_ZEROS(struck, &scratch, w->y.cols, 1, w->job->error);
    w->far_count = 0;
    for (int64_t i = 0; i < w->y.rows; i++) {
        int8_t *kinds = weyl_kinds_of(w, i);
        const double *pseudo = weyl_row(w->pseudo, i);
        for (int64_t j = 0; j < w->y.cols; j++) {
            const double value = weyl_get(&w->y.data, i, j);
            const double distance = fabs(value - pseudo[j]);
            const double level = w->sides[0].levels[i] * w->sides[1].levels[j];
            const bool gross = kinds[j] == WEYL_FAR && distance > limits[j];
            squares[gross] += kinds[j] == WEYL_FAR    ? pow(distance / w->level, 2)
                              : kinds[j] == WEYL_NEAR ? w->near_square * level * level
                                                      : 0;
            const bool apart = distance > 2 * w->far * w->level * level;
            within += !apart && kinds[j] == WEYL_FAR;
            if (!gross) {
                kinds[j] = kinds[j] == WEYL_GAP ? WEYL_GAP : WEYL_NEAR;
                continue;
            }
            w->far_count++;
            struck_count += apart && !struck[j];
            struck[j] |= apart;
            least = fmin(least, limits[j]);
            touching[WEYL_ROWS] += i > 0 && weyl_kinds_of(w, i - 1)[j] == WEYL_FAR;
            touching[WEYL_COLS] += j > 0 && kinds[j - 1] == WEYL_FAR;
        }
    }
    const double count = (double)w->far_count;
    const double density = count / ((double)w->y.rows * (double)w->y.cols);
    const bool isolated = fmin(touching[0], touching[1]) < (TOUCHING + density) * count;
    // A power tail with a variance has at least three entries from x to 2 x for each one beyond.
    // A column counts once, and the first not at all, as spikes of the signal keep to a few.
    const bool foreign = 2 * (struck_count - 1) > within;
    *limit = isolated && (foreign || squares[true] > OVER_REST * squares[false]) ? least : 0;
    if (*limit > 0)
        weyl_keep_all_but_far(w, counts);
    return WEYL_OK;
}
