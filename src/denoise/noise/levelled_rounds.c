// Scales and components are found in turn: the scales from what the last components leave, and the
// components as whatever then stands above the edge of the noise.
#include "denoise/noise/levelled_rounds.h"

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/fit.h"
#include "denoise/fit/floorless.h"
#include "denoise/fit/leverage_correction.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/levelled_scales.h"
#include "laws/spike.h"
#include "linalg/basis.h"

enum {
    ROUNDS = 4, // Before the last fit. On real counts the rank then grows by under 4% a round.
    // Past this ratio of the sides, the noise's spectrum is so narrow that a small error in the
    // short side's scales makes a component. Rounds are then more, and keep only clear components.
    NARROW = 32,
    NARROW_ROUNDS = 6,
    UNMIXING_SWEEPS = 16,
    MOST_REFILLS = 200,
};

// Measured on planted and on real counts, graphs and sparse noise.
static const double CLEAR = 1.15;           // Times the edge.
static const double SETTLED = 0.01;         // A change of the log scales of a square matrix.
static const double SETTLED_IF_CLEAR = 0.2; // The same, if no component is weak.
static const double STILL_GROWING = 1.1;    // A ratio of the last two ranks.
static const double LEAST_FREE = 0.02;      // Of 1 - h, so that no line's lift is endless.
static const double EXACT = 1e-9;           // A share of the sum of squares that is not noise.
static const double FILLED = 0.02;          // A step of the gaps, over the residual's norm.
static const double RELAXATION = 1.6;       // The most: filling diverges from 2 on.

/// Sparse noise has the edge that the scales give it, but no one bulk, so the rest goes untested.
static weyl_rank_estimate above_edge(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                     const weyl_rank_settings *settings) {
    const double limit = fmax(pow(settings->threshold * settings->sigma, 2), law->rounding);
    const int64_t rank = settings->rank >= 0
                             ? settings->rank
                             : weyl_count_above(law, spectrum, limit, settings->most);
    weyl_rank_estimate estimate = weyl_estimate_at_rank(law, spectrum, rank);
    if (estimate.residual == WEYL_RESIDUAL_NONE || rank > spectrum->count)
        return estimate;
    estimate.residual = WEYL_RESIDUAL_WHITE;
    estimate.misfit = 0;
    estimate.demand.limit = fmax(estimate.demand.limit, limit);
    if (settings->rank < 0 && rank < settings->most)
        estimate.demand.limit = limit;
    return estimate;
}

const weyl_rank_method weyl_levelled_rank = {.from_spectrum = above_edge};

typedef struct {
    const weyl_problem *p;
    weyl_candidate *c;
    int longer;  ///< The longer side.
    bool narrow; ///< Whether it is far longer.
    weyl_rough_estimate estimate;
    double *before[2];  ///< The logarithms of the last round's scales.
    double *balance[2]; ///< The last scales of weyl_level_lines.
    double total;       ///< Of the live entries, not centred.
    weyl_scratch memory;
} levelling;

static void free_levelling(levelling *l) {
    weyl_release(&l->estimate.memory);
    weyl_release(&l->memory);
}

/// Takes room for `rank` components, after which come the column means if there are any.
static weyl_status alloc_estimate(levelling *l, int64_t rank, const double *mean) {
    weyl_rough_estimate *e = &l->estimate;
    weyl_release(&e->memory);
    for (int side = 0; side < 2; side++) {
        const int64_t count = l->c->cov[side].length;
        WEYL_TRY(weyl_alloc_lines(&e->memory, WEYL_FLOAT64, rank + (mean != NULL), count,
                                  e->factors + side, l->p->job->error));
        WEYL_ALLOC(e->lifts[side], &e->memory, count, 1, l->p->job->error);
        for (int64_t i = 0; i < count; i++) {
            e->lifts[side][i] = 1;
            if (mean)
                weyl_row(e->factors[side], rank)[i] = side == WEYL_ROWS ? 1 : mean[i];
        }
    }
    return WEYL_OK;
}

/// A line of leverage h keeps 1 - h of its noise, and the components take their share of each.
static double lift_of(const levelling *l, int side, int64_t rank, double leverage) {
    const double length = (double)weyl_lines_of_side(l->p, !side)->live;
    return 1 / fmax(1 - leverage, LEAST_FREE) / fmax(1 - (double)rank / length, LEAST_FREE);
}

/// Entries of one sign start from the product of their row's and column's totals.
static weyl_status start(levelling *l) {
    WEYL_SCRATCH(scratch);
    const weyl_problem *p = l->p;
    weyl_operator a = l->c->input->a;
    weyl_scan scan = l->c->input->scan;
    const double *mean = a.adjust.col_shift;
    a.adjust.col_shift = NULL;
    a.purpose = WEYL_SCAN_ALL;
    if (mean)
        WEYL_TRY(weyl_scan_lines(p->job, &a, &scratch, &scan));
    for (int64_t j = 0; j < a.cols; j++)
        l->total += scan.cols.sums[j];
    const bool totals = p->least >= 0 && !l->narrow && l->total > 0;
    WEYL_TRY(alloc_estimate(l, totals, totals ? NULL : mean));
    for (int side = 0; side < 2; side++) {
        const double *sums = side == WEYL_ROWS ? scan.rows.sums : scan.cols.sums;
        const int64_t count = l->c->cov[side].length;
        WEYL_ALLOC_ZEROS(l->before[side], &l->memory, 1, count, p->job->error);
        WEYL_ALLOC(l->balance[side], &l->memory, 1, count, p->job->error);
        for (int64_t i = 0; totals && i < count; i++) {
            weyl_row(l->estimate.factors[side], 0)[i] = sums[i] / sqrt(l->total);
            l->estimate.lifts[side][i] = lift_of(l, side, 1, sums[i] / l->total);
        }
    }
    return WEYL_OK;
}

/// Taking out the components mixes the variances of the short side's lines.
static weyl_status unmix(levelling *l) {
    WEYL_SCRATCH(scratch);
    const weyl_candidate *c = l->c;
    const int side = !l->longer;
    const int64_t count = c->cov[side].length;
    double *scales[2] = {(double *)c->cov[0].scales, (double *)c->cov[1].scales};
    double *sums[2];
    double *logs = NULL;
    WEYL_TRY(weyl_sum_noise(l->p, c->input, &l->estimate, scales, &scratch, sums));
    WEYL_ALLOC(logs, &scratch, count, 1, l->p->job->error);
    for (int64_t i = 0; i < count; i++)
        logs[i] = sums[side][i] > 0 ? log(sums[side][i]) : NAN;
    WEYL_TRY(weyl_correct_for_leverage(l->p->job, c->vectors[side], UNMIXING_SWEEPS, logs));
    for (int64_t i = 0; i < count; i++)
        if (!isnan(logs[i]))
            l->estimate.lifts[side][i] *= fmin(fmax(exp(logs[i]) / sums[side][i], 0.5), 2);
    return WEYL_OK;
}

/// Makes the candidate's components, kept whole, the estimate.
static weyl_status adopt_fit(levelling *l) {
    weyl_candidate *c = l->c;
    weyl_rough_estimate *e = &l->estimate;
    const int64_t rank = c->fit.estimate.rank;
    const double *squares = c->fit.found.spectrum.squares;
    double absorbed = 1; // Components lean towards the noise, the weak ones most.
    for (int64_t k = 0; k < rank; k++)
        absorbed +=
            1 / weyl_spike_square(squares[k] / pow(c->levelled.edge, 2), c->law.rows, c->law.cols);
    WEYL_TRY(weyl_gather_left(l->p->job, c));
    WEYL_TRY(alloc_estimate(l, rank, c->mean));
    for (int side = 0; side < 2; side++) {
        const int64_t count = c->cov[side].length;
        double *lifts = e->lifts[side];
        for (int64_t i = 0; i < count; i++)
            lifts[i] = 0;
        for (int64_t k = 0; k < rank; k++) {
            const double *x = weyl_row(c->vectors[side], k);
            const double weight = sqrt(sqrt(squares[k]));
            for (int64_t i = 0; i < count; i++) {
                lifts[i] += x[i] * x[i];
                weyl_row(e->factors[side], k)[i] = x[i] * weight * c->cov[side].levels[i];
            }
        }
        for (int64_t i = 0; i < count; i++)
            lifts[i] = absorbed * lift_of(l, side, e->factors[side].rows, lifts[i]);
    }
    return WEYL_OK;
}

/// Moves the gaps to the shrunk estimate, and gives the whitened sum of squares of their steps.
static weyl_status refill(levelling *l, double *step) {
    WEYL_SCRATCH(scratch);
    const weyl_problem *p = l->p;
    weyl_candidate *c = l->c;
    const weyl_mask *gaps = &c->input->mask;
    const weyl_matrix *factors = l->estimate.factors;
    const int64_t rank = factors[0].rows;
    const double relaxation = fmin(1 / (1 - c->input->share), RELAXATION);
    double *shares = NULL;
    WEYL_ALLOC(shares, &scratch, 2, rank, p->job->error);
    double *left = shares + rank;
    for (int64_t k = 0; k < rank; k++) {
        shares[k] = 1;
        if (k < c->fit.estimate.rank) {
            const double observed = sqrt(c->fit.found.spectrum.squares[k]) / c->levelled.edge;
            const weyl_spike spike = weyl_spike_of(observed, c->law.rows, c->law.cols);
            shares[k] = spike.value * spike.left * spike.right / observed;
        }
    }
    *step = 0;
    for (int64_t i = 0; i < p->y.rows; i++) {
        for (int64_t k = 0; k < rank; k++)
            left[k] = weyl_row(factors[WEYL_ROWS], k)[i] * shares[k] / p->scale;
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            const int64_t j = gaps->cols[at];
            const double weight = c->cov[WEYL_ROWS].scales[i] * c->cov[WEYL_COLS].scales[j];
            double estimate = 0;
            for (int64_t k = 0; k < rank; k++)
                estimate += left[k] * weyl_row(factors[WEYL_COLS], k)[j];
            const double change =
                weight > 0 ? fmin(fmax(estimate, p->least), p->greatest) - gaps->values[at] : 0;
            gaps->values[at] += relaxation * change;
            *step += pow(change * p->scale * weight, 2);
        }
    }
    return weyl_update_input(p, c->input);
}

static weyl_status fit_roughly(levelling *l, double factor, int64_t most) {
    weyl_candidate *c = l->c;
    WEYL_TRY(weyl_whiten_candidate(l->p, c));
    c->settings.method = &weyl_levelled_rank;
    c->settings.sigma = c->levelled.edge;
    c->settings.threshold = factor * weyl_law_edge_99(&c->law);
    c->settings.most = most;
    c->settings.rough = true;
    WEYL_TRY(weyl_fit_candidate(l->p, c));
    return adopt_fit(l);
}

static double residual_of(const weyl_candidate *c) {
    return c->fit.found.spectrum.tails[c->fit.estimate.rank];
}

/// One round's components. Among many gaps they settle before the next round may add to them.
static weyl_status fit_round(levelling *l, double factor, int64_t most) {
    const weyl_input *in = l->c->input;
    for (int refills = 0; refills < MOST_REFILLS; refills++) {
        double step = 0;
        WEYL_TRY(fit_roughly(l, factor, most));
        if (in->mask.count > 0)
            WEYL_TRY(refill(l, &step));
        l->c->input->unsettled = step > FILLED * FILLED * residual_of(l->c);
        if (!in->unsettled)
            break;
        most = weyl_max(l->c->fit.estimate.rank, 1);
    }
    return l->narrow ? unmix(l) : WEYL_OK;
}

static double log_scale(const weyl_candidate *c, int side, int64_t line) {
    const weyl_noise_covariance *cov = c->cov + side;
    return weyl_uses_line(cov, line) ? log(cov->levels[line] * sqrt(c->levelled.edge)) : 0;
}

static void note_scales(levelling *l) {
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < l->c->cov[side].length; i++)
            l->before[side][i] = log_scale(l->c, side, i);
}

/// The root mean square change of the log scales since then, summed over the sides.
static double change_of_scales(const levelling *l) {
    double change = 0;
    for (int side = 0; side < 2; side++) {
        double sum = 0;
        for (int64_t i = 0; i < l->c->cov[side].length; i++)
            sum += pow(log_scale(l->c, side, i) - l->before[side][i], 2);
        change += sqrt(sum / (double)l->c->cov[side].used);
    }
    return change;
}

/** If the new residual hardly moves the scales, balancing would only retrace its steps. Otherwise
 * it starts afresh, since the old balance took signal for noise. */
static weyl_status level_again(levelling *l, double settled) {
    WEYL_TRY(weyl_level_lines(l->p, &l->estimate, false, l->balance, l->c));
    if (!weyl_is_levelled(l->c) || change_of_scales(l) < settled)
        return WEYL_OK;
    return weyl_level_lines(l->p, &l->estimate, true, l->balance, l->c);
}

/// A sample of a matrix that is mostly zeros has too few entries to tell.
static weyl_status test_neighbours(const weyl_problem *p, weyl_candidate *c) {
    weyl_diagnostics seen = {0};
    if (!weyl_is_mostly_zero(p))
        WEYL_TRY(weyl_diagnose_residual(p, c, &seen));
    c->input->serial = seen.serial[WEYL_ROWS] || seen.serial[WEYL_COLS];
    return WEYL_OK;
}

static weyl_status alternate(levelling *l, int64_t most_rank) {
    const weyl_problem *p = l->p;
    weyl_candidate *c = l->c;
    const int64_t size = weyl_law_size(&p->law);
    const int64_t largest = weyl_max(size / 2, 1);
    const double settled = SETTLED * sqrt((double)size / fmax(p->law.rows, p->law.cols));
    int64_t most = c->input->diluted ? 1 : largest;
    int64_t last = 0;
    WEYL_TRY(weyl_level_lines(p, &l->estimate, true, l->balance, c));
    for (int round = 0; weyl_is_levelled(c) && round < (l->narrow ? NARROW_ROUNDS : ROUNDS);) {
        const bool cautious = l->narrow && round < ROUNDS;
        note_scales(l);
        WEYL_TRY(fit_round(l, cautious ? CLEAR : 1, most));
        const int64_t rank = c->fit.estimate.rank;
        const bool held_back = rank == most && most < largest;
        const bool exact = residual_of(c) <= EXACT * c->scan.total;
        if (!held_back && !exact)
            WEYL_TRY(test_neighbours(p, c));
        // Clear components hardly move with the scales, and the last fit finds any further ones.
        // Among many zeros those hold too little of the squares to change the scales.
        const bool clear = weyl_is_mostly_zero(p) && !l->narrow && rank > 0 &&
                           c->input->mask.count == 0 && weyl_count_weak(c) == 0;
        c->levelled.edge = 0;
        if (!exact && rank <= most_rank &&
            !(c->input->serial && p->options->noise == WEYL_NOISE_AUTO))
            WEYL_TRY(level_again(l, clear ? SETTLED : settled));
        if (!weyl_is_levelled(c) ||
            (!held_back && (change_of_scales(l) < (clear ? SETTLED_IF_CLEAR : settled) ||
                            (rank <= last && !cautious))))
            break;
        most = weyl_min(weyl_max(most, 2 * rank + 1), largest);
        round += !held_back;
        c->levelled.unclear =
            !held_back && round >= ROUNDS && (double)rank > STILL_GROWING * (double)last + 2;
        last = rank;
    }
    return WEYL_OK;
}

/// Sets the noise's own levels, and its dispersion.
static weyl_status measure_noise(levelling *l) {
    const weyl_problem *p = l->p;
    weyl_candidate *c = l->c;
    double *masks[2] = {p->rows.mask, p->cols.mask};
    double **levels = c->levelled.levels;
    double totals[2] = {0, 0};
    WEYL_TRY(weyl_sum_noise(p, c->input, &l->estimate, masks, &c->cov_memory, levels));
    for (int side = 0; side < 2; side++) {
        const weyl_line_set *lines = weyl_lines_of_side(p, side);
        const double *missing = c->input->shares[side];
        for (int64_t i = 0; i < c->cov[side].length; i++) {
            totals[side] += levels[side][i];
            levels[side][i] /= missing && missing[i] < 1 ? 1 - missing[i] : 1;
        }
        const double mean = totals[side] / (1 - c->input->share) / (double)lines->live;
        for (int64_t i = 0; i < c->cov[side].length; i++)
            levels[side][i] = sqrt(levels[side][i] / mean);
    }
    const double squares = (totals[0] + totals[1]) / 2 / (1 - c->input->share);
    c->levelled.sigma = sqrt(squares / (double)p->rows.live / (double)p->cols.live);
    c->levelled.dispersion = squares / l->total / p->scale;
    return WEYL_OK;
}

weyl_status weyl_level_in_rounds(const weyl_problem *p, int64_t most_rank, weyl_candidate *c) {
    __attribute__((cleanup(free_levelling))) levelling l = {
        p, c, p->cols.live > p->rows.live,
        .narrow = fmax(p->law.rows, p->law.cols) > NARROW * (double)weyl_law_size(&p->law)};
    if (c->input->mask.count > 0)
        WEYL_TRY(weyl_extend_mask(p, NULL, &c->input, NULL));
    if (!c->input->scan.cols.sums) // A fresh copy has not been scanned.
        WEYL_TRY(weyl_update_input(p, c->input));
    WEYL_TRY(start(&l));
    WEYL_TRY(alternate(&l, most_rank));
    return weyl_is_levelled(c) ? measure_noise(&l) : WEYL_OK;
}
