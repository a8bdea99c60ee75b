#include "denoise/noise/select.h"

#include <math.h>

#include "denoise/fit/dependent.h"
#include "denoise/fit/diagnostics.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/family.h"
#include "denoise/options.h"
#include "operator/stream/stream.h"

enum {
    FEWEST_LINES = 8,
    SHORTEST_SERIES = 20,
    STRONGEST = 8,
    FEW_ENTRIES = 4, // In a line, on average.
    GLIMPSE_RUN = 16,
    GLIMPSE_RUNS = 12,
    GLIMPSE_SIDE = GLIMPSE_RUNS * GLIMPSE_RUN,
    LARGE_ENTRIES = 3 << 20, // From here on a glimpse costs a few percent of a fit.
};

static const double UNEVEN = 0.005;  // Relative variance of lines' noise, beyond chance.
static const double ONE_ROUND = 0.4; // A spread of log variances that one round evens out.
static const double CLOSE_FIT = 0.01;
static const double FAINT_CORRELATION = 0.14; // Of lags 1 and 2 together.
static const double WEAK_CORRELATION = 0.35;  // At lag 1.
static const double STEEP_FALL = 0.65;        // Of the level, from the fit to the low end.

bool weyl_noise_is_open(const weyl_problem *p) {
    const weyl_denoise_options *o = p->options;
    return o->noise == WEYL_NOISE_AUTO && o->sigma < 0 && !weyl_has_covariance(o) &&
           o->rule != WEYL_RULE_SVT && !weyl_is_empirical(o->rule) && !p->model.symmetric &&
           !weyl_takes_matrix_whole(o) && weyl_model_size(&p->model) >= FEWEST_LINES;
}

weyl_status weyl_fit_as_asked(const weyl_problem *p, weyl_candidate *t) {
    WEYL_TRY(weyl_whiten_trial(p, t));
    weyl_apply_options(p->options, p->rule, p->sigma_scale, &t->model);
    return weyl_fit_trial(p, t);
}

static bool has_low_rank(const weyl_candidate *t) {
    return 4 * t->fit.level.rank <= weyl_model_size(&t->model);
}

static bool is_convincing(const weyl_candidate *t) {
    return weyl_is_whitened(t) && weyl_is_beyond_doubt(t, CLOSE_FIT) && has_low_rank(t);
}

/// Whether most of the strongest components are single entries, which unequal lines can imitate.
static bool is_spiky(const weyl_candidate *t) {
    const int64_t count = weyl_min(t->fit.level.rank, STRONGEST);
    int64_t spikes = 0;
    for (int64_t k = 0; k < count; k++)
        spikes += weyl_dominant_line(t, WEYL_ROWS, k, 0.4) >= 0 &&
                  weyl_dominant_line(t, WEYL_COLS, k, 0.4) >= 0;
    return 2 * spikes > count;
}

/// Weak correlation that fades slowly is also what white noise shows with a smooth signal left in
/// it.
static bool may_be_signal(const weyl_candidate *t) {
    const double *lags = t->sides[t->sides[WEYL_COLS].kind == WEYL_SIDE_SERIAL].lags;
    const double chance = 4 / sqrt(t->model.rows * t->model.cols);
    return fabs(lags[0]) + fabs(lags[1]) < FAINT_CORRELATION ||
           (fabs(lags[0]) < WEAK_CORRELATION && lags[1] - lags[0] * lags[0] > fmax(0.04, chance));
}

// A model that only comes nearer is refused: on a signal of high rank, such as a photograph, it
// does so by taking signal for noise.
static bool passes(const weyl_candidate *t, const weyl_candidate *white) {
    const weyl_rank_estimate *level = &white->fit.level;
    const double misfit = fmin(fmax(CLOSE_FIT, level->misfit / 10), WEYL_NO_FLOOR);
    if (!weyl_is_whitened(t) || !weyl_is_beyond_doubt(t, misfit) ||
        (level->left == WEYL_LEFT_WHITE &&
         fmax(white->doubts.spread[0], white->doubts.spread[1]) < 0.1 && is_spiky(white)))
        return false;
    if (t->noise == WEYL_NOISE_CORRELATED && may_be_signal(t))
        return false;
    if (weyl_is_beyond_doubt(white, WEYL_NO_FLOOR)) // Its rank alone was high.
        return 2 * t->fit.level.rank <= level->rank;
    // Whitening may also bring out components that the noisiest lines hid.
    return t->fit.level.rank <= level->rank || (weyl_has_doubts(&white->doubts) && has_low_rank(t));
}

typedef enum { COUNTS, UNEQUAL, ALONG_ROWS, ALONG_COLS, CANDIDATES } candidate;

/// Leaves `t` white if the candidate does not apply.
static weyl_status try_candidate(const weyl_problem *p, candidate which, weyl_candidate *t) {
    weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
    if (which == COUNTS) {
        bool counts = false;
        double sigma = NAN;
        WEYL_TRY(weyl_holds_counts(p, &counts));
        if (counts)
            WEYL_TRY(weyl_biwhiten(p, t, &sigma));
        if (!isnan(sigma))
            WEYL_TRY(weyl_fit_freely(p, t));
        sigma *= sqrt(1 - p->gaps.share);
        // Whole numbers with another noise level than their means imply are not counts.
        if (!(t->fit.level.sigma > 0.7 * sigma && t->fit.level.sigma < 2 * sigma))
            weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
        return WEYL_OK;
    }
    const int side = which == ALONG_ROWS ? WEYL_ROWS : WEYL_COLS;
    if (which == UNEQUAL) {
        WEYL_TRY(weyl_equalise(p, t));
    } else if (t->sides[side].used >= SHORTEST_SERIES) {
        WEYL_TRY(weyl_prefer_whole(&p->a));
        if (p->a.data.data)
            WEYL_TRY(weyl_decorrelate(p, side, t));
    }
    return weyl_is_whitened(t) ? weyl_fit_freely(p, t) : WEYL_OK;
}

weyl_status weyl_prefer_counts(const weyl_problem *p, weyl_candidate *t) {
    WEYL_TRIAL(next);
    WEYL_TRY(try_candidate(p, COUNTS, &next));
    if (weyl_is_whitened(&next) && weyl_is_beyond_doubt(&next, WEYL_NO_FLOOR))
        weyl_move_trial(t, &next);
    return WEYL_OK;
}

/// Whether a small sample of a large matrix has lines with clearly unequal noise.
static weyl_status glimpse(const weyl_problem *p, bool *unequal) {
    WEYL_SCRATCH(scratch);
    WEYL_TRIAL(t);
    weyl_matrix sample;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, p->a.type, GLIMPSE_SIDE, GLIMPSE_SIDE, &sample, p->job->error));
    weyl_piece pieces[GLIMPSE_RUNS * GLIMPSE_RUNS];
    int64_t count = 0;
    for (int64_t i = 0; i < GLIMPSE_SIDE; i += GLIMPSE_RUN)
        for (int64_t j = 0; j < GLIMPSE_SIDE; j += GLIMPSE_RUN)
            pieces[count++] =
                (weyl_piece){i * p->a.rows / GLIMPSE_SIDE, j * p->a.cols / GLIMPSE_SIDE,
                             weyl_block_of(sample, i, j, GLIMPSE_RUN, GLIMPSE_RUN)};
    weyl_read_pieces(p->job, &p->a, pieces, count);
    const int64_t counted = p->job->pass_count; // Those over the sample do not count.
    weyl_problem small = {.job = p->job, .options = p->options, .a = weyl_dense(sample)};
    small.rows = small.cols = (weyl_line_set){.live = GLIMPSE_SIDE};
    WEYL_TRY(small.a.backend->scan(&small.a, p->job, &scratch, &small.scan));
    small.model = weyl_noise_law_of(GLIMPSE_SIDE, GLIMPSE_SIDE, sample.type, small.scan.total);
    weyl_begin_trial(&small, WEYL_NOISE_WHITE, &t);
    WEYL_TRY(weyl_fit_roughly(&small, 1.3, GLIMPSE_SIDE, &t));
    weyl_doubts doubts = {0};
    if (t.fit.level.left != WEYL_LEFT_NOTHING)
        WEYL_TRY(weyl_find_doubts(&small, &t, &doubts));
    p->job->pass_count = counted;
    // Signal that the sample cannot resolve widens the bulk, and makes lines differ by this much.
    const double from_signal = 6 * fmax(t.fit.level.misfit, 0) / GLIMPSE_SIDE;
    *unequal = fmax(doubts.spread[0], doubts.spread[1]) > 0.02 + from_signal;
    return WEYL_OK;
}

/// The relative variance of the sums of squares of the lines that have any.
static double scatter_of(const double *squares, int64_t count, double total) {
    double live = 0;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        live += squares[i] > 0;
        sum += squares[i] / total * (squares[i] / total);
    }
    return live * sum - 1;
}

/// Whether the norms of a sparse matrix's lines differ by more than chance.
static bool has_uneven_lines(const weyl_problem *p) {
    const double fourth = weyl_fourth_power_share(&p->a.sparse);
    const weyl_scan *scan = &p->scan;
    return scatter_of(scan->rows.squares, p->a.rows, scan->total) >
               fourth * p->model.rows + UNEVEN ||
           scatter_of(scan->cols.squares, p->a.cols, scan->total) > fourth * p->model.cols + UNEVEN;
}

/** A sample of a sparse matrix shows nothing, so a rough fit of all of it tells whether its noise
 * is unequal. If so `t` becomes that model's fit, as the white fit could take minutes. */
static weyl_status equalise_sparse(const weyl_problem *p, weyl_candidate *t) {
    weyl_doubts doubts = {0};
    double change = 0;
    weyl_begin_trial(p, WEYL_NOISE_UNEQUAL, t);
    if (!has_uneven_lines(p))
        return WEYL_OK;
    WEYL_TRY(weyl_fit_roughly(p, 1.3, GLIMPSE_SIDE / 3, t));
    if (t->fit.level.left != WEYL_LEFT_NOTHING)
        WEYL_TRY(weyl_find_doubts(p, t, &doubts));
    if (fmax(doubts.spread[WEYL_ROWS], doubts.spread[WEYL_COLS]) > UNEVEN)
        WEYL_TRY(weyl_update_levels(p, false, true, t, &change));
    if (!weyl_is_whitened(t))
        return WEYL_OK;
    if (change > ONE_ROUND)
        return try_candidate(p, UNEQUAL, t);
    WEYL_TRY(weyl_fit_freely(p, t));
    return is_convincing(t) ? WEYL_OK : try_candidate(p, UNEQUAL, t);
}

/// Whether the lines' totals are all positive or zero and, were they counts, would rule out white
/// noise.
static bool has_uneven_totals(const weyl_problem *p) {
    double spread = 0;
    for (int side = 0; side < 2; side++) {
        const double *totals = side == WEYL_ROWS ? p->scan.rows.sums : p->scan.cols.sums;
        const int64_t count = side == WEYL_ROWS ? p->a.rows : p->a.cols;
        double sum = 0;
        double squares = 0;
        for (int64_t i = 0; i < count; i++) {
            if (totals[i] < 0)
                return false;
            sum += totals[i];
            squares += totals[i] * totals[i];
        }
        const int64_t live = side == WEYL_ROWS ? p->rows.live : p->cols.live;
        spread = fmax(spread, squares * (double)live / (sum * sum) - 1);
    }
    return spread > 4 * WEYL_FAINT_SPREAD;
}

static bool is_large(const weyl_problem *p) {
    return (double)p->a.rows * (double)p->a.cols >= LARGE_ENTRIES &&
           weyl_model_size(&p->model) >= 2L * GLIMPSE_SIDE;
}

/// Under unequal noise the white fit of a large matrix is slow, so there it comes last.
static weyl_status candidates_before_white(const weyl_problem *p, candidate *end) {
    *end = has_uneven_totals(p) ? UNEQUAL : COUNTS;
    if (!is_large(p))
        return WEYL_OK;
    bool unequal = false;
    if (!p->a.sparse.offsets)
        WEYL_TRY(glimpse(p, &unequal));
    *end = unequal ? ALONG_ROWS : p->a.sparse.offsets ? UNEQUAL : *end;
    return WEYL_OK;
}

weyl_status weyl_be_cautious(const weyl_problem *p, weyl_candidate *t) {
    const weyl_spectrum *spectrum = &t->fit.found.spectrum;
    // Zeros from dependent lines are no sign of a low level, and the fit is repeated without them.
    if (!spectrum->whole || p->options->rank >= 0 || weyl_unmet_dependence(p, t) > 0)
        return WEYL_OK;
    t->cautious = true;
    const int64_t j = 3 * spectrum->count / 4;
    const double sigma =
        sqrt(spectrum->tails[j] / ((t->model.rows - (double)j) * (t->model.cols - (double)j)));
    if (sigma >= t->fit.level.sigma)
        return WEYL_OK;
    const double misfit = t->fit.level.misfit;
    const weyl_doubts doubts = t->doubts;
    weyl_apply_options(p->options, p->rule, p->sigma_scale, &t->model);
    // The low end holds signal too, the more the further the level has fallen on the way there.
    t->model.sigma = sigma * pow(fmin(sigma / t->fit.level.sigma / STEEP_FALL, 1), 2);
    t->model.whole = true;
    WEYL_TRY(weyl_fit_trial(p, t));
    t->model.sigma = WEYL_UNKNOWN;
    if (t->fit.level.left == WEYL_LEFT_NOTHING) { // An exact rank, higher than the search goes.
        t->fit.level.sigma = 0;
        return WEYL_OK;
    }
    t->fit.level.misfit = misfit;
    t->doubts = doubts;
    return WEYL_OK;
}

typedef struct {
    weyl_candidate of[CANDIDATES];
} trials;

static void free_trials(trials *all) {
    for (int i = 0; i < CANDIDATES; i++)
        weyl_trial_free(all->of + i);
}

/** Whether the white fit fails because lines have a few entries each. Those differ by chance, and
 * levels cannot even that out: a line that lies within the false components shows no noise. */
static bool is_scant(const weyl_problem *p, const weyl_candidate *white) {
    if (!p->a.sparse.offsets)
        return false;
    const weyl_rank_estimate *level = &white->fit.level;
    const bool few =
        (double)weyl_stored(&p->a.sparse) < FEW_ENTRIES * fmax(p->model.rows, p->model.cols);
    return (level->demand.rough || (few && level->rank > STRONGEST)) && !has_uneven_lines(p);
}

/// A model takes many fits, so it is tried only where the white fit shows a trace of it.
static weyl_status is_worth_trying(const weyl_problem *p, candidate which, weyl_candidate *white,
                                   bool *worth) {
    const int side = which == ALONG_ROWS ? WEYL_ROWS : WEYL_COLS;
    double trace = INFINITY;
    if (which >= ALONG_ROWS && p->a.data.data && white->sides[side].used >= SHORTEST_SERIES &&
        !white->doubts.serial[side]) {
        WEYL_TRY(weyl_gather_left(p->job, white));
        WEYL_TRY(weyl_serial_trace(p, side, white, &trace));
    }
    *worth = which == UNEQUAL ? !is_scant(p, white) : !(trace < FAINT_CORRELATION / 2);
    return WEYL_OK;
}

/// `t` holds the white fit. It is replaced by the candidate of least rank among those that pass.
static weyl_status try_the_rest(const weyl_problem *p, candidate tried, trials *all,
                                weyl_candidate *t) {
    const weyl_doubts *d = &t->doubts;
    const bool serial = d->serial[WEYL_ROWS] || d->serial[WEYL_COLS];
    const bool cols_first = fabs(d->correlation[WEYL_COLS]) > fabs(d->correlation[WEYL_ROWS]);
    const candidate likely = cols_first ? ALONG_COLS : ALONG_ROWS;
    const candidate other = cols_first ? ALONG_ROWS : ALONG_COLS;
    const candidate order[] = {COUNTS, serial ? likely : UNEQUAL, serial ? UNEQUAL : likely, other};
    weyl_candidate *best = NULL;
    for (int i = 0; i < CANDIDATES && !(best && is_convincing(best)); i++) {
        weyl_candidate *next = all->of + order[i];
        bool worth = false;
        // A fit of low rank that passed has shown that its residual is not serially correlated.
        const bool settled =
            order[i] >= ALONG_ROWS && best && !weyl_trial_mixes(best) && has_low_rank(best);
        if (order[i] >= tried && !settled)
            WEYL_TRY(is_worth_trying(p, order[i], t, &worth));
        if (worth)
            WEYL_TRY(try_candidate(p, order[i], next));
        if (passes(next, t) && (!best || next->fit.level.rank < best->fit.level.rank))
            best = next;
        else
            weyl_trial_free(next);
    }
    if (best)
        weyl_move_trial(t, best);
    return WEYL_OK;
}

static weyl_status choose_freely(weyl_problem *p, weyl_candidate *t) {
    __attribute__((cleanup(free_trials))) trials all = {0};
    const bool fixed = p->options->rank >= 0;
    candidate tried = COUNTS;
    candidate end = COUNTS;
    WEYL_TRY(candidates_before_white(p, &end));
    for (; tried < end; tried++) {
        weyl_candidate *next = all.of + tried;
        WEYL_TRY(try_candidate(p, tried, next));
        if (is_convincing(next)) {
            weyl_move_trial(t, next);
            return fixed ? weyl_fit_as_asked(p, t) : WEYL_OK;
        }
    }
    if (p->a.sparse.offsets && is_large(p)) {
        WEYL_TRY(equalise_sparse(p, t));
        if (weyl_is_whitened(t) && (is_convincing(t) || weyl_is_too_large_for_gram(&t->fit.tall)))
            return fixed ? weyl_fit_as_asked(p, t) : WEYL_OK;
    }
    weyl_begin_trial(p, WEYL_NOISE_WHITE, t);
    WEYL_TRY(weyl_fit_as_asked(p, t));
    if (t->fit.level.left == WEYL_LEFT_NOTHING ||
        (weyl_is_beyond_doubt(t, WEYL_NO_FLOOR) && has_low_rank(t)))
        return WEYL_OK;
    if (fixed)
        WEYL_TRY(weyl_fit_freely(p, t));
    if (t->fit.level.left != WEYL_LEFT_NOTHING &&
        !(weyl_is_beyond_doubt(t, WEYL_NO_FLOOR) && has_low_rank(t)))
        WEYL_TRY(try_the_rest(p, tried, &all, t));
    if (fixed)
        return weyl_fit_as_asked(p, t);
    return t->fit.level.misfit > WEYL_NO_FLOOR ? weyl_be_cautious(p, t) : WEYL_OK;
}

/// The serial model along the side where it fits, or else rules that need no model.
static weyl_status choose_correlated(weyl_problem *p, weyl_candidate *t) {
    WEYL_TRIAL(next);
    weyl_begin_trial(p, WEYL_NOISE_CORRELATED, t);
    for (candidate which = ALONG_ROWS; which <= ALONG_COLS; which++) {
        WEYL_TRY(try_candidate(p, which, &next));
        if (weyl_is_whitened(&next) && weyl_is_beyond_doubt(&next, WEYL_NO_FLOOR) &&
            (!weyl_is_whitened(t) || next.fit.level.rank < t->fit.level.rank))
            weyl_move_trial(t, &next);
    }
    if (weyl_is_whitened(t) || weyl_is_empirical(p->rule))
        return WEYL_OK;
    if (p->options->sigma >= 0 || (p->rule != WEYL_RULE_SHRINK && p->rule != WEYL_RULE_HARD))
        return weyl_fail(
            p->job->error, WEYL_ERR_DATA,
            "no serial model fits this noise, so it has no level for sigma or the rule "
            "%s to use; leave them out, or give row_cov or col_cov",
            weyl_rule_names()[p->rule]);
    p->rule = p->rule == WEYL_RULE_HARD ? WEYL_RULE_SCREENOT : WEYL_RULE_OPTSHRINK;
    return weyl_remark(p,
                       "No serial model fits this noise, so its spectrum was taken as it is, by "
                       "the rule %s.",
                       weyl_rule_names()[p->rule]);
}

weyl_status weyl_choose_noise(weyl_problem *p, weyl_candidate *t) {
    const weyl_denoise_options *options = p->options;
    if (weyl_noise_is_open(p))
        return choose_freely(p, t);
    double sigma = 0;
    if (weyl_has_covariance(options))
        WEYL_TRY(weyl_take_known_sides(p, t));
    else if (options->noise == WEYL_NOISE_UNEQUAL)
        WEYL_TRY(weyl_equalise(p, t));
    else if (options->noise == WEYL_NOISE_POISSON)
        WEYL_TRY(weyl_biwhiten(p, t, &sigma));
    else if (options->noise == WEYL_NOISE_CORRELATED)
        WEYL_TRY(choose_correlated(p, t));
    else
        weyl_begin_trial(p,
                         options->noise               ? options->noise
                         : weyl_is_empirical(p->rule) ? WEYL_NOISE_CORRELATED
                                                      : WEYL_NOISE_WHITE,
                         t);
    if (isnan(sigma))
        return weyl_fail(p->job->error, WEYL_ERR_DATA,
                         "too few rows and columns have enough counts for the poisson model; add "
                         "up neighbouring ones, or use another noise model");
    return weyl_fit_as_asked(p, t);
}
