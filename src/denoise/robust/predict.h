// Predicting a few rows' entries, each from all the others.
#pragma once

#include "denoise/robust/cleaning.h"

/// Room for one thread. `fit` and `left` have a row before and after those of `y`.
typedef struct {
    weyl_matrix y, fit;
    weyl_matrix left; ///< The pseudo-data less the fit.
} weyl_prediction;

weyl_status weyl_alloc_prediction(const weyl_cleaning *w, int64_t rows, weyl_scratch *keep,
                                  weyl_prediction *room);

/** Reads `count` rows from `first` on, and writes from row 1 of `fit` on their fit without each
 * entry of `pseudo`. It sets `left` for the sides that `serial` names. */
void weyl_predict_rows(const weyl_cleaning *w, weyl_matrix pseudo, int64_t first, int64_t count,
                       const bool serial[2], const weyl_prediction *room);

/** What is left at the two neighbours along `side` of entry (i, j) of those rows. A louder one is
 * scaled down. None is scaled up, which would raise the line's level further in every round. */
static inline double weyl_neighbours(const weyl_cleaning *w, const weyl_prediction *room, int side,
                                     int64_t first, int64_t i, int64_t j) {
    const weyl_cleaned_side *s = w->sides + side;
    const int64_t line = side == WEYL_ROWS ? first + i : j;
    const int64_t step = side == WEYL_ROWS ? room->left.row_stride : 1;
    const double *left = (const double *)room->left.data + (i + 1) * room->left.row_stride + j;
    double sum = 0;
    for (int64_t by = line > 0 ? -1 : 1; by <= 1 && line + by < s->length; by += 2) {
        const double ratio = s->levels[line] * s->inverses[line + by];
        sum += left[by * step] * (ratio < 1 ? ratio : 1);
    }
    return sum;
}
