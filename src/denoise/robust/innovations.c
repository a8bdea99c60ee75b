// The filter y_t - rho y_(t-1) keeps the signal's rank and leaves independent noise. So the
// filtered matrix is cleaned like any other, and the filter is then undone.
#include "denoise/robust/innovations.h"

#include <string.h>

#include "base/select.h"
#include "denoise/robust/clean.h"
#include "linalg/basis.h"

enum {
    MOST_ONSETS = 4096, // More would only cost time.
    LARGEST = 64,       // Of those. Their ratios have the least noise.
    FEWEST_ONSETS = 8,  // Fewer do not show that their ratios agree.
};

static const double LEAST_DECAY = 0.15; // What a weaker one leaves is seldom far.
static const double MOST_DECAY = 0.98;

typedef struct {
    double sizes[MOST_ONSETS], after[MOST_ONSETS], before[MOST_ONSETS], work[MOST_ONSETS];
    int64_t count;
} onsets;

/// A fit that uses all its components has taken up the decays, so the medians serve instead.
static double residual_at(const weyl_cleaning *w, int64_t i, int64_t j) {
    const double fit = w->rank < w->most_rank ? weyl_fit_at(w, i, j) : w->medians[j];
    return weyl_kinds_of(w, i)[j] == WEYL_GAP ? NAN : weyl_get(&w->y.data, i, j) - fit;
}

/// Collects far residuals that are larger than both of their neighbours, with those over them.
static void find_onsets(const weyl_cleaning *w, int side, onsets *o) {
    const int64_t down = side == WEYL_ROWS, across = side == WEYL_COLS;
    o->count = 0;
    for (int64_t i = down; i + down < w->y.rows; i += w->far_count / MOST_ONSETS + 1) {
        for (int64_t j = across; j + across < w->y.cols && o->count < MOST_ONSETS; j++) {
            if (weyl_kinds_of(w, i)[j] != WEYL_FAR)
                continue;
            const double own = residual_at(w, i, j);
            o->after[o->count] = residual_at(w, i + down, j + across) / own;
            o->before[o->count] = residual_at(w, i - down, j - across) / own;
            o->sizes[o->count] = fabs(own) * w->sides[0].inverses[i] * w->sides[1].inverses[j];
            o->count += fabs(o->after[o->count]) < 1 && fabs(o->before[o->count]) < 1;
        }
    }
}

static double quantile_of(onsets *o, const double *values, double share) {
    memcpy(o->work, values, (size_t)o->count * sizeof *values);
    return weyl_quantile(o->work, o->count, share);
}

/// A peak of the signal rises as it falls, and an outlier leaves its neighbours alone.
static double decay_of(onsets *o) {
    if (o->count < FEWEST_ONSETS)
        return 0;
    const double least = quantile_of(o, o->sizes, fmax(1 - LARGEST / (double)o->count, 0));
    int64_t count = 0;
    for (int64_t t = 0; t < o->count; t++) {
        o->after[count] = o->after[t];
        o->before[count] = o->before[t];
        o->sizes[count] = o->sizes[t];
        count += o->sizes[t] >= least;
    }
    o->count = count;
    const double median = quantile_of(o, o->after, 0.5);
    const double spread = quantile_of(o, o->after, 0.75) - quantile_of(o, o->after, 0.25);
    if (fabs(median) <= fmax(LEAST_DECAY, fmax(spread, 2 * fabs(quantile_of(o, o->before, 0.5)))))
        return 0;
    // Least squares among those that agree: an error matters most after the largest.
    const double largest = quantile_of(o, o->sizes, 1);
    double sum = 0, weights = 0;
    for (int64_t t = 0; t < count; t++) {
        const double weight =
            fabs(o->after[t] - median) <= spread ? pow(o->sizes[t] / largest, 2) : 0;
        sum += weight * o->after[t];
        weights += weight;
    }
    return copysign(fmin(fabs(weights > 0 ? sum / weights : median), MOST_DECAY), median);
}

weyl_status weyl_measure_decay(const weyl_cleaning *w, double decay[2]) {
    WEYL_SCRATCH(scratch);
    onsets *o = NULL;
    WEYL_ALLOC(o, &scratch, 1, 1, w->job->error);
    for (int side = 0; side < 2; side++) {
        find_onsets(w, side, o);
        decay[side] = w->sides[side].length >= WEYL_SHORTEST_SERIES ? decay_of(o) : 0;
    }
    return WEYL_OK;
}

/// Applies the filter along `side` in place, or undoes it. It restarts after a line that is set
/// aside.
static void filter(const weyl_cleaning *w, int side, double decay, bool undo, weyl_matrix x) {
    const int64_t back = side == WEYL_ROWS ? x.row_stride : 1;
    for (int64_t a = 0; decay != 0 && a < x.rows; a++) {
        const int64_t i = undo ? a : x.rows - 1 - a;
        double *row = weyl_row(x, i);
        for (int64_t b = 0; b < x.cols; b++) {
            const int64_t j = undo ? b : x.cols - 1 - b;
            const int64_t line = side == WEYL_ROWS ? i : j;
            if (line > 0 && weyl_is_live(w->sides[side].set, line - 1))
                row[j] += (undo ? decay : -decay) * row[j - back];
        }
    }
}

weyl_status weyl_clean_innovations(const weyl_problem *p, const double decay[2], weyl_cleaning *w) {
    __attribute__((cleanup(weyl_cleaning_free))) weyl_cleaning inner = {0};
    const weyl_matrix x = w->pseudo;
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.cols; j++)
            weyl_row(x, i)[j] = weyl_get(&w->y.data, i, j) - w->medians[j];
    for (int side = 0; side < 2; side++)
        filter(w, side, decay[side], false, x);
    weyl_problem filtered = *p;
    filtered.y = weyl_dense(w->transposed ? weyl_transposed(x) : x);
    WEYL_TRY(weyl_clean(&filtered, &inner));
    w->span = inner.span;
    if (inner.span == 0)
        return WEYL_OK;
    for (int side = 0; side < 2; side++)
        filter(w, side, decay[side], true, inner.pseudo);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.cols; j++) {
            // The entry after a gap has no innovation, and keeps its prediction.
            int8_t *kind = weyl_kinds_of(w, i) + j;
            if (*kind != WEYL_GAP)
                *kind = (int8_t)(weyl_kinds_of(&inner, i)[j] == WEYL_FAR ? WEYL_FAR : WEYL_NEAR);
            weyl_row(x, i)[j] = weyl_row(inner.pseudo, i)[j] + w->medians[j];
        }
    }
    w->far_count = inner.far_count;
    w->heavy = inner.heavy;
    w->very_heavy = inner.very_heavy;
    w->score = inner.score;
    w->level = inner.level / sqrt((1 - decay[0] * decay[0]) * (1 - decay[1] * decay[1]));
    return WEYL_OK;
}
