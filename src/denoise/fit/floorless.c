#include "denoise/fit/floorless.h"

#include "base/select.h"
#include "denoise/fit/dependent.h"
#include "denoise/fit/vectors.h"
#include "denoise/options.h"
#include "laws/spike.h"

enum { BLOCKS = 4, BLOCK_SIDE = 16 }; // A sample of the entries, for their median.

bool weyl_lacks_floor(const weyl_candidate *c) {
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    if (estimate->residual == WEYL_RESIDUAL_NONE || estimate->residual == WEYL_RESIDUAL_TOO_SMALL)
        return false;
    if (c->input->diluted) {
        // Gaps blur the lines' variances, which at a low rank widens the spectrum by M / N.
        const double width = (double)weyl_law_size(&c->law) / fmax(c->law.rows, c->law.cols);
        return estimate->misfit * (weyl_has_low_rank(c) ? width : 1) > WEYL_NO_FLOOR;
    }
    // What many components leave can have the spectrum of white noise, yet not its entries.
    return estimate->misfit > WEYL_NO_FLOOR || estimate->residual == WEYL_RESIDUAL_NOT_WHITE ||
           (weyl_shows_structure(&c->diagnostics) && 8 * estimate->rank > weyl_law_size(&c->law));
}

bool weyl_cuts_into_signal(const weyl_candidate *c) {
    const double clear_fall = 1.5; // Chosen. Values that fall as 1 / k give 4 over that half.
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    const int64_t rank = c->settings.rank;
    if (rank < WEYL_MANY_COMPONENTS || rank > spectrum->count || weyl_is_whitened(c) ||
        !weyl_lacks_floor(c))
        return false;
    for (int64_t k = rank / 2; k < weyl_min(rank, spectrum->count - 1); k++)
        if (spectrum->squares[k] > clear_fall * spectrum->squares[k + 1])
            return false;
    return spectrum->squares[rank / 2] > clear_fall * spectrum->squares[rank - 1];
}

int64_t weyl_count_weak(const weyl_candidate *c) {
    // Gaps take their share out of the level that is measured, and raise the limit by as much.
    const double variance = pow(c->fit.estimate.measured / (1 - c->input->share), 2);
    int64_t weak = 0;
    for (int64_t k = 0; k < c->fit.estimate.rank; k++)
        weak += weyl_spike_square(c->fit.found.spectrum.squares[k] / variance, c->law.rows,
                                  c->law.cols) < 4 * sqrt(c->law.rows * c->law.cols);
    return weak;
}

bool weyl_fades_into_noise(const weyl_candidate *c, int64_t fewest) {
    const int64_t weak = weyl_count_weak(c);
    return weak >= fewest && 30 * weak >= weyl_law_size(&c->law);
}

/// Fits white noise again, with every singular value, and keeps what the first fit's tests found.
static weyl_status refit(const weyl_problem *p, const weyl_rank_method *method, int64_t rank,
                         weyl_candidate *c) {
    const weyl_rank_estimate old = c->fit.estimate;
    const weyl_diagnostics diagnostics = c->diagnostics;
    c->settings = weyl_rank_defaults();
    c->settings.method = method;
    c->settings.rank = rank;
    c->settings.whole = true;
    WEYL_TRY(weyl_fit_candidate(p, c));
    c->settings = weyl_rank_defaults();
    c->fit.estimate.misfit = old.misfit;
    c->fit.estimate.residual = old.residual;
    c->diagnostics = diagnostics;
    return WEYL_OK;
}

static weyl_status set_rank(const weyl_problem *p, int64_t rank, weyl_candidate *c) {
    if (rank > c->fit.found.vectors.rows)
        return refit(p, &weyl_given_rank, rank, c);
    c->fit.estimate.rank = rank;
    return weyl_change_rank(p, c);
}

/** Whether the matrix is to be kept as it is: it has an exact rank that is higher than the search
 * goes, or no line has a second entry to compare the first with. */
static bool shows_no_noise(const weyl_problem *p, const weyl_candidate *c, int64_t nonzero) {
    const int64_t size = weyl_law_size(&c->law);
    return size - nonzero > weyl_most_dependent_lines(size) || p->law.nonzeros <= (double)size;
}

/** No signal brings more entries near zero than the noise alone would (Anderson 1955), so their
 * median size limits sigma. The singular values cannot show that: those of a diagonal matrix can
 * be the same as those of noise. Exact zeros are left out, since they are not measurements. */
static weyl_status limit_from_entries(const weyl_problem *p, const weyl_candidate *c,
                                      double *highest) {
    weyl_operator a = c->a;
    a.adjust.col_shift = NULL;
    if (c->input->share > 0 || weyl_is_mostly_zero(p))
        return WEYL_OK;
    double x[BLOCKS * BLOCK_SIDE * BLOCK_SIDE] = {0};
    weyl_piece pieces[BLOCKS];
    const int64_t rows = weyl_min(a.rows, BLOCK_SIDE);
    const int64_t cols = weyl_min(a.cols, BLOCK_SIDE);
    const int64_t blocks = weyl_min(weyl_max(a.rows / rows, a.cols / cols), BLOCKS);
    for (int64_t i = 0; i < blocks; i++)
        pieces[i] = (weyl_piece){i * (a.rows - rows) / weyl_max(blocks - 1, 1),
                                 i * (a.cols - cols) / weyl_max(blocks - 1, 1),
                                 weyl_doubles(x + i * rows * cols, rows, cols)};
    WEYL_TRY(weyl_read_pieces(p->job, &a, pieces, blocks));
    int64_t count = 0;
    for (int64_t i = 0; i < blocks * rows * cols; i++)
        if (x[i] != 0)
            x[count++] = fabs(x[i]);
    if (count > 0) // The median's relative standard error is 1.17 / sqrt(count). Four are allowed.
        *highest = weyl_select(x, count, count / 2) / WEYL_MEDIAN_SIZE *
                   (1 + 4 * 1.17 / sqrt((double)count));
    return WEYL_OK;
}

weyl_status weyl_refit_without_floor(const weyl_problem *p, weyl_candidate *c) {
    if (c->levelled.poisson > 0) // The lack of a floor has then been shown.
        return weyl_weigh_without_floor(p, c->levelled.poisson, c);
    if (!weyl_allows_floorless(p) || !weyl_lacks_floor(c) ||
        (weyl_is_whitened(c) && !c->input->diluted && !weyl_is_levelled(c)))
        return WEYL_OK;
    return weyl_weigh_without_floor(p, INFINITY, c);
}

weyl_status weyl_weigh_without_floor(const weyl_problem *p, double trusted, weyl_candidate *c) {
    weyl_rank_estimate *estimate = &c->fit.estimate;
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    if (c->input->diluted && isinf(trusted)) {
        // The observed entries keep all that may be signal, at any rank.
        const weyl_rank_estimate old = *estimate;
        weyl_reset_candidate(p, WEYL_NOISE_WHITE, c);
        WEYL_TRY(weyl_whiten_candidate(p, c));
        c->settings.whole = true;
        WEYL_TRY(weyl_fit_candidate(p, c));
        estimate->misfit = old.misfit;
    } else if (!spectrum->whole && !weyl_is_too_large_for_gram(&c->law)) {
        WEYL_TRY(refit(p, &weyl_sequential_rank, WEYL_UNKNOWN, c));
    }
    // Zeros from dependent lines are no sign of a low level, and the fit is repeated without them.
    if (!spectrum->whole || estimate->residual == WEYL_RESIDUAL_NONE ||
        (!(c->levelled.poisson > 0) && weyl_unmet_dependence(p, c) > 0))
        return WEYL_OK;
    const int64_t nonzero = weyl_count_above(&c->law, spectrum, 0, spectrum->count);
    if (shows_no_noise(p, c, nonzero)) {
        WEYL_TRY(set_rank(p, nonzero, c));
        *estimate = weyl_estimate_at_rank(&c->law, spectrum, nonzero);
        c->diagnostics = (weyl_diagnostics){0};
        c->floorless = false;
        return WEYL_OK;
    }
    if (p->needs_floor) {
        c->floorless = true;
        return WEYL_OK;
    }
    double *room = NULL;
    WEYL_ALLOC(room, &c->cov_memory, WEYL_STEIN_ROOM, spectrum->count, p->job->error);
    double highest = INFINITY;
    WEYL_TRY(limit_from_entries(p, c, &highest));
    c->stein = weyl_fit_stein(&c->law, spectrum, highest, trusted, room);
    const weyl_shrinker shrinker = weyl_shrinker_of(c->rule, &c->law, p->options->delta, false);
    const double threshold = shrinker.threshold * c->stein.sigma;
    WEYL_TRY(set_rank(p,
                      c->rule == WEYL_RULE_SHRINK
                          ? c->stein.rank
                          : weyl_count_above(&c->law, spectrum, threshold * threshold, nonzero),
                      c));
    if (c->rule == WEYL_RULE_SHRINK) // A new fit can find that the last values are rounding.
        c->stein.rank = weyl_min(c->stein.rank, estimate->rank);
    estimate->sigma = c->stein.sigma;
    c->floorless = true;
    return WEYL_OK;
}
