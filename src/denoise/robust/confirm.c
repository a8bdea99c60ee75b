// The rounds predict with few components, and take a line that they cannot predict for a noisy one.
// The fit of the pseudo-data may know better, so its leverages get a say in which entries are far.
#include "denoise/fit/vectors.h"
#include "denoise/robust/clean.h"
#include "linalg/basis.h"

/// Adds an entry to its lines' sums of squares about the columns' medians.
static void add_to_lines(const weyl_cleaning *w, int64_t i, int64_t j, double *sums[2]) {
    const double size = (weyl_get(&w->y.data, i, j) - w->medians[j]) / w->span;
    sums[WEYL_ROWS][i] += size * size;
    sums[WEYL_COLS][j] += size * size;
}

/** An entry that is held out is predicted with the noise's variance over (1 - h_i)(1 - h_j). On a
 * line that nothing else predicts, it must outweigh the rest of that line. */
static bool stays_far(const weyl_cleaning *w, double *leverages[2], double *sums[2],
                      const int64_t at[2]) {
    const double distance =
        fabs(weyl_get(&w->y.data, at[0], at[1]) - weyl_row(w->pseudo, at[0])[at[1]]);
    double limit = w->far * w->level;
    double rest = 0;
    for (int side = 0; side < 2; side++) {
        const double leverage = leverages[side][at[side]];
        limit *= w->sides[side].levels[at[side]] / sqrt(1 - fmin(leverage, WEYL_SPENT_LEVERAGE));
        rest = leverage > WEYL_SPENT_LEVERAGE ? fmax(rest, sums[side][at[side]]) : rest;
    }
    return distance > fmax(limit, w->span * sqrt(rest));
}

static void believe(const weyl_cleaning *w, int64_t i, int64_t j, bool *changed) {
    const double value = weyl_get(&w->y.data, i, j);
    *changed |= weyl_row(w->pseudo, i)[j] != value;
    weyl_row(w->pseudo, i)[j] = value;
    weyl_kinds_of(w, i)[j] = WEYL_NEAR;
}

weyl_status weyl_confirm_far(weyl_cleaning *w, weyl_candidate *c, bool *changed) {
    WEYL_SCRATCH(scratch);
    double *leverages[2];
    double *sums[2];
    *changed = false;
    WEYL_TRY(weyl_gather_left(w->job, c));
    for (int side = 0; side < 2; side++) {
        const int64_t length = w->sides[side].length;
        WEYL_ALLOC_ZEROS(leverages[side], &scratch, 2, length, w->job->error);
        sums[side] = leverages[side] + length;
        for (int64_t k = 0; k < c->fit.estimate.rank; k++)
            for (int64_t i = 0; i < length; i++)
                leverages[side][i] += pow(weyl_row(c->vectors[side != w->transposed], k)[i], 2);
    }
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; j < w->y.cols; j++) {
            if (weyl_kinds_of(w, i)[j] != WEYL_NEAR)
                continue;
            add_to_lines(w, i, j, sums);
            if (fmax(leverages[0][i], leverages[1][j]) > WEYL_SPENT_LEVERAGE)
                believe(w, i, j, changed);
        }
    }
    // Each entry that is believed adds to its lines, and may bring back a larger one.
    for (bool again = true; again;) {
        again = false;
        w->far_count = 0;
        for (int64_t i = 0; i < w->y.rows; i++) {
            for (int64_t j = 0; j < w->y.cols; j++) {
                if (weyl_kinds_of(w, i)[j] != WEYL_FAR)
                    continue;
                if (stays_far(w, leverages, sums, (int64_t[]){i, j})) {
                    w->far_count++;
                    continue;
                }
                add_to_lines(w, i, j, sums);
                believe(w, i, j, changed);
                again = true;
            }
        }
    }
    return WEYL_OK;
}

/// A narrow peak is a component of its own, or else has passed for the noise of its lines.
static bool may_be_peak(const weyl_cleaning *w, int side, int64_t line) {
    const weyl_cleaned_side *s = w->sides + side;
    const double by_chance = 8 * (double)w->rank / (double)s->length; // Chosen: 8 times the mean.
    return s->leverages[line] > fmax(WEYL_FOLLOWED, by_chance) ||
           fmin(s->levels[line], s->spans[line]) > WEYL_LOUDEST;
}

bool weyl_far_gathers(const weyl_cleaning *w) {
    const double over_chance = 10; // Scattered entries then do so in under one draw of ten.
    double count = 0, share = 0;
    for (int side = 0; side < 2; side++) {
        for (int64_t line = 0; line < w->sides[side].length; line++) {
            if (!may_be_peak(w, side, line))
                continue;
            share += 1 / (double)w->sides[side].length;
            for (int64_t t = 0; t < w->sides[!side].length; t++)
                count += weyl_kinds_of(w, side ? t : line)[side ? line : t] == WEYL_FAR;
        }
    }
    return count > fmin(over_chance * share, (1 + share) / 2) * (double)w->far_count;
}

double weyl_disputed_variance(const weyl_cleaning *w, const weyl_suspects *outliers) {
    int64_t next = 0;
    double squares = 0;
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; j < w->y.cols; j++) {
            const bool listed = next < outliers->count && outliers->list[next].at[0] == i &&
                                outliers->list[next].at[1] == j;
            const bool far = weyl_kinds_of(w, i)[j] == WEYL_FAR;
            const double own = listed ? w->medians[j] + w->span * outliers->list[next++].prediction
                                      : weyl_get(&w->y.data, i, j);
            const double size =
                listed != far ? fabs(own - weyl_row(w->pseudo, i)[j]) / w->level : 0;
            squares += size > w->far ? size * size : 0;
        }
    }
    return squares / pow(weyl_mean_level(w->sides), 2) / (double)w->y.rows / (double)w->y.cols;
}
