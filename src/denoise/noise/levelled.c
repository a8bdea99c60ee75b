// When a matrix is levelled, what its noise is then called, and whether the fit can be believed.
#include "denoise/noise/levelled.h"

#include "denoise/fit/fit.h"
#include "denoise/fit/floorless.h"
#include "denoise/fit/vectors.h"
#include "denoise/noise/count_risk.h"
#include "denoise/noise/depth.h"
#include "denoise/noise/family.h"
#include "denoise/noise/levelled_floor.h"
#include "denoise/noise/levelled_rounds.h"
#include "denoise/noise/levelled_scales.h"
#include "denoise/noise/pilot.h"
#include "denoise/options.h"
#include "linalg/basis.h"

// Measured on planted and on real counts, graphs and sparse noise.
static const double MANY_ZEROS = 0.25;   // From this share on, other numbers may be levelled too.
static const double EVEN_DEGREES = 0.05; // Their variance over their squared mean, beyond chance.
static const double ONE_LINE = 0.4;      // The share of a component that a single line may hold.
static const double LEAST_FREE = 1e-6;   // Of 1 - h, so that rounding is not taken for an error.

enum { PLAIN_RANK = 32 }; // Chosen, to limit the cost of a plain Poisson fit that is refused.

static weyl_noise name_of(const weyl_problem *p, const weyl_candidate *c) {
    if (p->options->noise != WEYL_NOISE_AUTO)
        return p->options->noise;
    if (!p->counts)
        return WEYL_NOISE_SPARSE;
    // Four standard errors of a variance, and the share of the noise that the fit took.
    const double doubt =
        4 * sqrt(2 / p->nonzeros) + (double)c->fit.estimate.rank / (double)weyl_law_size(&p->law);
    const bool poisson = fabs(log(c->levelled.dispersion)) < log(WEYL_POISSON_RATIO) + doubt;
    return poisson && p->greatest > 1 ? WEYL_NOISE_POISSON : WEYL_NOISE_COUNTS;
}

/** A graph without loops has a trace of 0, so its noise's eigenvalues make up for those of the
 * first `rank` components. This is how far that moves their edge. */
static double shift_from_diagonal(const weyl_problem *p, const weyl_candidate *c, int64_t rank) {
    if (!p->law.symmetric || !p->symmetry.placeholder)
        return 0;
    double trace = 0;
    for (int64_t k = 0; k < rank; k++)
        trace += sqrt(c->fit.found.spectrum.squares[k]) *
                 weyl_dot(weyl_row(c->vectors[WEYL_ROWS], k), weyl_row(c->vectors[WEYL_COLS], k),
                          p->y.rows);
    return fabs(trace) / (p->law.rows - (double)rank);
}

static weyl_status fit_fully(const weyl_problem *p, weyl_candidate *c) {
    const weyl_denoise_options *o = p->options;
    const double shift = shift_from_diagonal(p, c, c->fit.estimate.rank) / c->settings.sigma;
    c->noise = name_of(p, c);
    WEYL_TRY(weyl_whiten_candidate(p, c));
    weyl_apply_options(o, c->rule, p->scale * c->levelled.edge / c->levelled.sigma, &c->law,
                       &c->settings);
    if (!weyl_is_empirical(c->rule)) {
        c->settings.method = &weyl_levelled_rank;
        c->settings.threshold += shift;
        c->settings.sigma = o->sigma < 0 ? c->levelled.edge : c->settings.sigma;
        c->settings.most = weyl_max(weyl_law_size(&c->law) / 2, 1);
    }
    WEYL_TRY(weyl_fit_candidate(p, c));
    c->input->rank = c->fit.estimate.rank;
    return weyl_look_for_floor(p, c);
}

static bool is_called_for(const weyl_problem *p) {
    const weyl_denoise_options *o = p->options;
    const int64_t size = weyl_law_size(&p->law);
    if (o->noise == WEYL_NOISE_COUNTS || o->noise == WEYL_NOISE_SPARSE)
        return size >= 2;
    if (size < WEYL_FEWEST_LINES || !weyl_has_zeros(p))
        return false;
    // With one entry in each line, as on a diagonal, nothing shows that they are noise.
    if (p->nonzeros <= (double)size && !weyl_is_too_large_for_gram(&p->law))
        return false;
    return o->noise == WEYL_NOISE_POISSON ||
           (weyl_estimates_noise(o) &&
            (weyl_is_mostly_zero(p) || (p->symmetry.found ? p->symmetry.graph : p->counts)));
}

/** The semicircle law, and with it a theorem, serves a graph while the excess of its busiest nodes
 * over the edge, kurtosis / sqrt(n), is within the edge's fluctuation of n^(-1/6). Even then
 * uneven degrees make components of their own, which levelling does not. */
static weyl_status white_fits_graph(const weyl_problem *p, const weyl_candidate *c, bool *fits) {
    WEYL_CANDIDATE(white);
    const double *degrees = c->input->scan.rows.sums;
    const double mean = c->input->scan.total / p->scale / p->law.rows;
    *fits = false;
    if (!p->law.symmetric || !p->symmetry.graph ||
        p->symmetry.kurtosis - 3 > 2 * cbrt(p->law.rows) ||
        weyl_dot(degrees, degrees, p->y.rows) / p->law.rows >
            (1 + EVEN_DEGREES) * mean * mean + mean)
        return WEYL_OK;
    weyl_branch_candidate(p, c, WEYL_NOISE_WHITE, &white);
    WEYL_TRY(weyl_whiten_candidate(p, &white));
    const int64_t rank = c->fit.estimate.rank;
    white.settings.most = rank + 1;
    WEYL_TRY(weyl_fit_candidate(p, &white));
    if (white.fit.estimate.rank < rank || !weyl_residual_is_white(&white, WEYL_NO_FLOOR))
        return WEYL_OK;
    WEYL_TRY(weyl_gather_left(p->job, &white));
    *fits = white.fit.estimate.rank == rank ||
            sqrt(white.fit.found.spectrum.squares[rank]) <
                white.fit.estimate.measured * weyl_law_edge_99(&white.law) +
                    shift_from_diagonal(p, &white, rank);
    return WEYL_OK;
}

/// Whether a fit under Sinkhorn's scales leaves white noise of Poisson's own variance.
static bool leaves_poisson_noise(const weyl_candidate *c) {
    return c->noise == WEYL_NOISE_POISSON && weyl_is_convincing(c) &&
           fabs(2 * log(c->fit.estimate.measured / c->implied_sigma)) < log(WEYL_POISSON_RATIO);
}

/// Levelling does better with a component that is weak, or that may be one large count.
static bool has_clear_components(const weyl_candidate *c) {
    for (int64_t k = 0; k < c->fit.estimate.rank; k++)
        if (weyl_dominant_line(c, WEYL_COLS, k, ONE_LINE) >= 0 &&
            weyl_dominant_line(c, WEYL_ROWS, k, ONE_LINE) >= 0)
            return false;
    return weyl_count_weak(c) == 0;
}

/// Whether a corner of a large table already leaves more than Poisson's variance.
static weyl_status pilot_shows_spread(const weyl_problem *p, const weyl_input *input,
                                      bool *spread) {
    WEYL_PILOT(pilot);
    weyl_candidate *part = &pilot.candidate;
    *spread = false;
    if (weyl_law_size(&p->law) > WEYL_SMALL_SIDE && !p->options->center)
        WEYL_TRY(weyl_start_pilot(p, input, &pilot));
    if (!part->input)
        return WEYL_OK;
    pilot.problem.scale = p->scale;
    WEYL_TRY(weyl_scale_for_poisson(&pilot.problem, part));
    if (isnan(part->implied_sigma))
        return WEYL_OK;
    WEYL_TRY(weyl_fit_roughly(&pilot.problem, 1, PLAIN_RANK, part));
    *spread = pow(part->fit.estimate.measured / part->implied_sigma, 2) > WEYL_POISSON_RATIO;
    return WEYL_OK;
}

/// With few zeros, the totals alone give the scales of Poisson counts, for the cost of one fit.
static weyl_status try_plain_poisson(const weyl_problem *p, weyl_candidate *c, bool *fitted) {
    WEYL_CANDIDATE(plain);
    if (!weyl_estimates_noise(p->options) || !p->counts || p->law.symmetric ||
        p->options->rank >= 0 || (c->input->share > 0 && !c->input->few) ||
        p->nonzeros < (1 - MANY_ZEROS) * p->observed)
        return WEYL_OK;
    bool spread = false;
    WEYL_TRY(pilot_shows_spread(p, c->input, &spread));
    if (spread)
        return WEYL_OK;
    weyl_branch_candidate(p, c, WEYL_NOISE_POISSON, &plain);
    WEYL_TRY(weyl_scale_for_poisson(p, &plain));
    if (isnan(plain.implied_sigma) || plain.cov[WEYL_ROWS].used < p->rows.live ||
        plain.cov[WEYL_COLS].used < p->cols.live)
        return WEYL_OK;
    WEYL_TRY(weyl_whiten_candidate(p, &plain));
    plain.settings.most = weyl_min(weyl_law_size(&p->law) / 4 + 1, PLAIN_RANK);
    plain.settings.tentative = true;
    WEYL_TRY(weyl_fit_candidate(p, &plain));
    *fitted = plain.fit.estimate.rank < plain.settings.most && leaves_poisson_noise(&plain) &&
              has_clear_components(&plain);
    if (*fitted)
        weyl_move_candidate(c, &plain);
    return WEYL_OK;
}

weyl_status weyl_try_levelling(const weyl_problem *p, weyl_candidate *c, bool *fitted) {
    *fitted = false;
    if (!is_called_for(p))
        return WEYL_OK;
    WEYL_TRY(try_plain_poisson(p, c, fitted));
    if (*fitted)
        return WEYL_OK;
    const weyl_noise named = c->noise;
    const bool open = p->options->noise == WEYL_NOISE_AUTO;
    bool declined = false;
    // Whole numbers of high rank, such as the pixels of an image, need not be counts.
    const int64_t most = open && !weyl_is_mostly_zero(p) ? weyl_law_size(&p->law) / 4 : INT64_MAX;
    WEYL_TRY(weyl_level_in_rounds(p, most, c));
    if (weyl_is_levelled(c) && open)
        WEYL_TRY(white_fits_graph(p, c, &declined));
    if (weyl_is_levelled(c) && !declined)
        WEYL_TRY(fit_fully(p, c));
    *fitted = weyl_is_levelled(c) && !declined;
    if (!*fitted) {
        c->input->unsettled = false;
        weyl_reset_candidate(p, named, c);
    }
    return WEYL_OK;
}

/** The sum of squared errors of predicting each entry from the others, in the units of `levelled`.
 * Leaving out an entry divides its residual by (1 - h_i)(1 - h_j), for its lines' leverages h. */
static weyl_status held_out_error(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_candidate *levelled, double *error) {
    WEYL_SCRATCH(scratch);
    weyl_rough_estimate estimate;
    double *scales[2];
    double *sums[2];
    WEYL_TRY(weyl_shrunk_estimate(p, c, &scratch, &estimate, scales));
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < c->cov[side].length; i++)
            scales[side][i] = levelled->cov[side].scales[i] / fmax(scales[side][i], LEAST_FREE);
    WEYL_TRY(weyl_sum_noise(p, c->input, &estimate, scales, &scratch, sums));
    *error = weyl_sum_of(sums[WEYL_COLS], p->y.cols);
    return WEYL_OK;
}

/** Counts have at least Poisson's noise. The low end of its spectrum follows the harmonic means of
 * the lines' own means. */
static bool has_room_for_counts(const weyl_problem *p, const weyl_candidate *c) {
    const weyl_scan *scan = &c->input->scan;
    if (!p->counts || !c->floorless || c->mean)
        return p->counts;
    double inverses[2] = {0, 0};
    double total = 0;
    for (int side = 0; side < 2; side++) {
        const double *sums = side == WEYL_ROWS ? scan->rows.sums : scan->cols.sums;
        for (int64_t i = 0; i < c->cov[side].length; i++) {
            inverses[side] += sums[i] > 0 ? 1 / sums[i] : 0;
            total += side == WEYL_ROWS ? sums[i] : 0;
        }
    }
    const double variance = p->law.rows * p->law.cols / (inverses[0] * inverses[1] * total);
    return 2 * pow(c->stein.sigma_limit, 2) > variance * p->scale;
}

/// Whether a fit under another model leaves the options and the data open to levelling.
static bool may_reconsider(const weyl_problem *p, const weyl_candidate *c) {
    return weyl_estimates_noise(p->options) && p->options->rank < 0 && !weyl_is_levelled(c) &&
           !weyl_candidate_mixes(c) && (c->input->mask.count == 0 || p->counts) &&
           !c->input->serial && !c->diagnostics.serial[WEYL_ROWS] &&
           !c->diagnostics.serial[WEYL_COLS];
}

/// Whether these may be counts whose signal has no end.
static bool may_be_endless(const weyl_problem *p, const weyl_candidate *c) {
    return has_room_for_counts(p, c) && !p->law.symmetric &&
           (c->floorless || weyl_signal_fades(c) || (c->input->diluted && weyl_lacks_floor(c)));
}

static weyl_status reconsider(const weyl_problem *p, bool compare, weyl_candidate *c) {
    WEYL_CANDIDATE(levelled);
    weyl_branch_candidate(p, c, WEYL_NOISE_WHITE, &levelled);
    WEYL_TRY(weyl_level_in_rounds(p, INT64_MAX, &levelled));
    if (!weyl_is_levelled(&levelled))
        return WEYL_OK;
    WEYL_TRY(fit_fully(p, &levelled));
    // Other whole numbers, such as a sensor's, can have any variance beside their mean.
    bool better = levelled.floorless && levelled.levelled.poisson > 0 &&
                  (weyl_has_zeros(p) || weyl_noise_follows_totals(p, &levelled));
    if (compare && !better) {
        double errors[2];
        WEYL_TRY(held_out_error(p, c, &levelled, errors));
        WEYL_TRY(held_out_error(p, &levelled, &levelled, errors + 1));
        better = errors[1] < errors[0];
    }
    if (better)
        weyl_move_candidate(c, &levelled);
    return WEYL_OK;
}

weyl_status weyl_level_endless_counts(const weyl_problem *p, weyl_candidate *c) {
    return may_reconsider(p, c) && may_be_endless(p, c) ? reconsider(p, false, c) : WEYL_OK;
}

/// White noise with a floor is independent, and Poisson's own variance is no excess.
static bool may_remove_rates(const weyl_problem *p, const weyl_candidate *c) {
    if (weyl_is_levelled(c))
        return c->levelled.dispersion > WEYL_POISSON_RATIO && !(c->levelled.poisson > 0);
    return weyl_estimates_noise(p->options) && weyl_is_whitened(c) && !leaves_poisson_noise(c);
}

weyl_status weyl_reconsider_levelling(const weyl_problem *p, weyl_candidate *c) {
    const bool *unequal = c->diagnostics.unequal;
    const bool zeros = p->nonzeros < (1 - MANY_ZEROS) * p->observed;
    if (may_reconsider(p, c) && (zeros || has_room_for_counts(p, c)) && !weyl_is_whitened(c) &&
        (unequal[WEYL_ROWS] || unequal[WEYL_COLS]))
        WEYL_TRY(reconsider(p, true, c));
    else
        WEYL_TRY(weyl_level_endless_counts(p, c));
    bool removes = false;
    if (may_remove_rates(p, c))
        WEYL_TRY(weyl_removes_rates(p, c->input, p, c, &removes));
    return removes ? weyl_remove_only_poisson(p, c) : WEYL_OK;
}

weyl_status weyl_levelled_verdict(const weyl_problem *p, const weyl_candidate *c, weyl_fit *fit) {
    const double sigma = c->levelled.sigma / p->scale;
    *fit = WEYL_FIT_POOR;
    if (p->options->sigma >= 0 && fabs(sigma - p->options->sigma) > p->options->sigma / 10)
        return weyl_remark(p,
                           "Sigma was given as %.4g, but what the components leave has a level of "
                           "%.4g. Leave sigma out to have it estimated.",
                           p->options->sigma, sigma);
    if (c->input->serial)
        return weyl_remark(p, "What was removed is correlated between neighbouring entries. The "
                              "noise model auto also tries correlated noise.");
    if (p->options->rank >= 0 && c->fit.estimate.demand.limit >
                                     pow(c->levelled.edge * weyl_law_edge_99(&c->law), 2) * 1.0001)
        return weyl_remark(p, "More components than were asked for stand above the noise. Leave "
                              "the rank out to see how many.");
    if (p->options->rank < 0 && (!weyl_has_low_rank(c) || c->levelled.unclear))
        return weyl_remark(p, "So many components stand above the noise that there is no clear "
                              "rank, and some of what was removed may be signal.");
    *fit = WEYL_FIT_GOOD;
    return WEYL_OK;
}
