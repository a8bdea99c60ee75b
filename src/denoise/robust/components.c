// The low-rank fit of the pseudo-data, by one step of subspace iteration in each round. Components
// near the noise's edge converge slowly, but are too faint in any one entry to matter here.
#include <string.h>

#include "base/random.h"
#include "base/select.h"
#include "denoise/fit/local_edge.h"
#include "denoise/robust/cleaning.h"
#include "laws/laws.h"
#include "laws/spike.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "solvers/subspace.h"

enum { FIRST_WIDTH = 12, SPARE_VECTORS = 3 };

// A line is whitened by at most WEYL_LOUDEST times this quantile of the levels. A louder one, such
// as a narrow peak, then becomes a component, which keeps its largest values from passing for
// outliers.
static const double USUAL_SHARE = 0.9;

// The shares of a stray component in one line, and in one entry. Empirical.
static const double STRAY_LINE = 0.5, STRAY_ENTRY = 0.2;

static const double PEAK_SPAN =
    4; // Times the median line's spread. Gaussian factors seldom give more.

static void set_scales(weyl_cleaning *w) {
    w->pending = false;
    for (int side = 0; side < 2; side++) {
        const weyl_cleaned_side *s = w->sides + side;
        memcpy(s->scales, s->levels, (size_t)s->length * sizeof *s->scales);
        const double most = WEYL_LOUDEST * weyl_quantile(s->scales, s->length, USUAL_SHARE);
        for (int64_t i = 0; i < s->length; i++) {
            // A line whose fit is still catching up would keep its outliers as a component.
            const bool lags = w->falling || (s->levels[i] < WEYL_FALLING * s->earlier[i] &&
                                             s->leverages[i] <= WEYL_FOLLOWED);
            w->pending |= lags && s->levels[i] > most;
            // The pseudo-data has the earlier level, but on a line of a narrow peak that was
            // signal.
            const double own =
                s->spans[i] > PEAK_SPAN ? s->levels[i] : fmax(s->levels[i], s->earlier[i]);
            s->scales[i] =
                1 / (lags ? own : fmin(s->levels[i], most)) / (side == WEYL_COLS ? w->level : 1);
        }
    }
}

/// Adds random vectors to the basis, and makes room for as many factors.
static weyl_status widen(weyl_cleaning *w, int64_t width) {
    WEYL_SCRATCH(old);
    const weyl_matrix basis = w->basis;
    const double *scales = w->sides[WEYL_COLS].scales;
    old.blocks = weyl_keep(&w->factor_memory);
    WEYL_TRY(weyl_alloc_lines(&w->factor_memory, WEYL_FLOAT64, width, w->y.cols, &w->basis,
                              w->job->error));
    for (int64_t k = 0; k < width; k++) {
        double *x = weyl_row(w->basis, k);
        weyl_random_direction(weyl_random_bits(0, (uint64_t)k), w->y.cols, x);
        for (int64_t j = 0; j < w->y.cols; j++)
            x[j] = k < basis.rows ? weyl_row(basis, k)[j] : x[j] / scales[j];
    }
    for (int side = 0; side < 2; side++)
        WEYL_TRY(weyl_alloc_lines(&w->factor_memory, WEYL_FLOAT64, width + 1, w->sides[side].length,
                                  w->factors + side, w->job->error));
    return WEYL_OK;
}

/** The noise's level in the whitened pseudo-data, and in `*edge` a value that it does not reach.
 * The spectrum of an autoregression peaks at (1 + rho) / (1 - rho) times its variance. */
static double noise_level(const weyl_cleaning *w, double *edge) {
    const double sigma = w->noise * w->marginal;
    double sizes[2];
    for (int side = 0; side < 2; side++) {
        const double rho = w->sides[side].correlation;
        sizes[!side] = (double)w->sides[!side].set->live * (1 + rho) / (1 - rho);
    }
    *edge = WEYL_ROUGH_FACTOR * sigma * weyl_edge_99(sizes[0], sizes[1]);
    return sigma;
}

/// Shrinks the first `rank` components and colours them, in place.
static void set_factors(weyl_cleaning *w, const double *values, double sigma) {
    for (int side = 0; side < 2; side++) {
        const weyl_cleaned_side *s = w->sides + side;
        for (int64_t i = 0; i < s->length; i++) {
            s->leverages[i] = 0;
            weyl_row(w->factors[side], 0)[i] = side == WEYL_ROWS ? 1 : w->medians[i];
        }
        for (int64_t k = 0; k < w->rank; k++) {
            const weyl_spike spike = weyl_spike_of(values[k] / sigma, (double)w->sides[0].set->live,
                                                   (double)w->sides[1].set->live);
            const double share =
                sigma > 0 ? sigma * spike.value * spike.left * spike.right / values[k] : 1;
            const double weight = side == WEYL_ROWS ? share * values[k] : 1;
            double *x = weyl_row(w->factors[side], k + 1);
            for (int64_t i = 0; i < s->length; i++) {
                s->leverages[i] += share * x[i] * x[i];
                x[i] *= weight / s->scales[i];
            }
        }
    }
}

static weyl_status step(weyl_cleaning *w, const weyl_operator *a, weyl_matrix vectors[2],
                        double *values) {
    const double *scales = a->adjust.col_scale;
    for (int side = 0; side < 2; side++)
        vectors[side] = weyl_rows_of(w->factors[side], 1, w->basis.rows);
    for (int64_t k = 0; k < w->basis.rows; k++)
        for (int64_t j = 0; j < a->cols; j++)
            weyl_row(vectors[WEYL_COLS], k)[j] = weyl_row(w->basis, k)[j] * scales[j];
    WEYL_TRY(weyl_iterate_subspace(w->job, a, vectors[WEYL_ROWS], values, vectors[WEYL_COLS]));
    for (int64_t k = 0; k < w->basis.rows; k++)
        for (int64_t j = 0; j < a->cols; j++)
            weyl_row(w->basis, k)[j] = weyl_row(vectors[WEYL_COLS], k)[j] / scales[j];
    return WEYL_OK;
}

/// Makes component `k` the next of those that are kept.
static void keep_component(weyl_cleaning *w, const weyl_matrix vectors[2], double *values,
                           int64_t k) {
    for (int side = 0; side < 2 && w->rank < k; side++)
        weyl_copy(w->job, weyl_rows_of(vectors[side], w->rank, 1),
                  weyl_rows_of(vectors[side], k, 1));
    values[w->rank++] = values[k];
}

/** Whether a component is a few entries of one line that the last fit left quiet without following
 * it. They are errors of that fit, and would let in the line's outliers as signal. */
static bool is_stray(const weyl_cleaning *w, const weyl_matrix vectors[2], int64_t k) {
    double product = 1;
    bool quiet = false;
    for (int side = 0; side < 2; side++) {
        const weyl_cleaned_side *s = w->sides + side;
        const double *x = weyl_row(vectors[side], k);
        int64_t peak = 0;
        for (int64_t i = 1; i < s->length; i++)
            peak = fabs(x[i]) > fabs(x[peak]) ? i : peak;
        product *= x[peak] * x[peak];
        quiet |= x[peak] * x[peak] > STRAY_LINE && s->levels[peak] < WEYL_LOUDEST &&
                 s->leverages[peak] < WEYL_FOLLOWED;
    }
    return quiet && product > STRAY_ENTRY;
}

/// Moves the components above their local edges to the front, and counts them.
static weyl_status keep_spread_components(weyl_cleaning *w, const weyl_operator *a,
                                          const weyl_matrix vectors[2], double *values) {
    WEYL_SCRATCH(scratch);
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(w->job, a, &scratch, &scan));
    double *sums[2] = {scan.rows.squares, scan.cols.squares};
    for (int64_t k = 0; k < w->basis.rows && w->rank < w->most_rank; k++) {
        const weyl_matrix pair[2] = {weyl_rows_of(vectors[0], k, 1),
                                     weyl_rows_of(vectors[1], k, 1)};
        if (values[k] <= weyl_local_edge(pair, sums))
            continue;
        weyl_take_from_lines(pair, values[k] * values[k], sums);
        keep_component(w, vectors, values, k);
    }
    return WEYL_OK;
}

weyl_status weyl_fit_pseudo_data(weyl_cleaning *w, bool first) {
    WEYL_SCRATCH(scratch);
    const int64_t widest = weyl_min(w->most_rank + SPARE_VECTORS, w->y.cols);
    weyl_operator a = weyl_dense(w->pseudo);
    weyl_matrix vectors[2];
    double *values = NULL;
    double edge = 0;
    const double sigma = first ? 0 : noise_level(w, &edge);
    WEYL_ALLOC(values, &scratch, widest, 1, w->job->error);
    set_scales(w);
    a.adjust = (weyl_adjust){.col_shift = w->medians,
                             .row_scale = w->sides[WEYL_ROWS].scales,
                             .col_scale = w->sides[WEYL_COLS].scales};
    // The basis doubles in a round if it is crowded, unless the residual is plainly signal.
    if (first || (w->basis.rows < weyl_min(w->rank + SPARE_VECTORS, widest) &&
                  w->clustering < WEYL_MOST_CLUSTERING)) {
        WEYL_TRY(widen(w, weyl_min(weyl_max(2 * w->basis.rows, FIRST_WIDTH), widest)));
        WEYL_TRY(step(w, &a, vectors, values)); // New vectors need a step of their own.
    }
    WEYL_TRY(step(w, &a, vectors, values));
    w->rank = 0;
    if (first)
        WEYL_TRY(keep_spread_components(w, &a, vectors, values));
    for (int64_t k = 0; !first && k < weyl_min(w->basis.rows, w->most_rank) && values[k] > edge;
         k++)
        if (!is_stray(w, vectors, k))
            keep_component(w, vectors, values, k);
    set_factors(w, values, sigma);
    return WEYL_OK;
}

void weyl_write_fit(const weyl_cleaning *w, int64_t first, weyl_matrix rows) {
    const weyl_matrix weights =
        weyl_transposed(weyl_block_of(w->factors[WEYL_ROWS], 0, first, w->rank + 1, rows.rows));
    weyl_kernels_for(w->job, WEYL_FLOAT64)
        ->combine(weyl_lines_of(rows), &weights,
                  weyl_lines_of(weyl_rows_of(w->factors[WEYL_COLS], 0, w->rank + 1)), rows.cols,
                  false, NULL);
}

double weyl_fit_at(const weyl_cleaning *w, int64_t row, int64_t col) {
    double fit = 0;
    for (int64_t k = 0; k <= w->rank; k++)
        fit += weyl_row(w->factors[WEYL_ROWS], k)[row] * weyl_row(w->factors[WEYL_COLS], k)[col];
    return fit;
}
