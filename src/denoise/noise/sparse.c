// Unequal lines in a large matrix of mostly zeros, of which a sample shows nothing.
#include "denoise/fit/diagnostics.h"
#include "denoise/noise/family.h"

enum {
    FEW_ENTRIES = 4, // In a line, on average: one line in ten then has one entry or none.
    FEW_COMPONENTS = 8,
    ROUGH_RANK = 64,
};

static const double UNEVEN = WEYL_FAINT_SPREAD / 2;
static const double ONE_ROUND =
    0.4; // Up to this change of log variances, one round suffices. Empirical.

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

/// Whether the lines' norms differ by more than chance, which gives them the fourth powers' share.
static bool has_uneven_lines(const weyl_problem *p, const weyl_scan *scan) {
    return scatter_of(scan->rows.squares, p->y.rows, scan->total) >
               p->fourth_share * p->law.rows + UNEVEN ||
           scatter_of(scan->cols.squares, p->y.cols, scan->total) >
               p->fourth_share * p->law.cols + UNEVEN;
}

bool weyl_too_sparse_to_scale(const weyl_problem *p, const weyl_candidate *white) {
    const weyl_rank_estimate *estimate = &white->fit.estimate;
    const bool few = p->law.nonzeros < FEW_ENTRIES * fmax(p->law.rows, p->law.cols);
    return (estimate->demand.rough || (few && estimate->rank > FEW_COMPONENTS)) &&
           !has_uneven_lines(p, &white->input->scan);
}

static double priority(const weyl_noise_family *family, const weyl_problem *p,
                       const weyl_candidate *baseline) {
    (void)family;
    return !baseline && weyl_is_mostly_zero(p) && weyl_is_large(p);
}

static weyl_status estimate(const weyl_noise_family *family, const weyl_problem *p,
                            weyl_candidate *c) {
    weyl_diagnostics seen = {0};
    double change = 0;
    if (!has_uneven_lines(p, &c->input->scan))
        return WEYL_OK;
    WEYL_TRY(weyl_fit_roughly(p, WEYL_ROUGH_FACTOR, ROUGH_RANK, c));
    if (c->fit.estimate.residual != WEYL_RESIDUAL_NONE)
        WEYL_TRY(weyl_diagnose_residual(p, c, &seen));
    if (fmax(seen.spread[WEYL_ROWS], seen.spread[WEYL_COLS]) > UNEVEN)
        WEYL_TRY(weyl_update_line_variances(p, false, true, c, &change));
    if (weyl_is_whitened(c) && change <= ONE_ROUND)
        WEYL_TRY(weyl_fit_estimating_rank(p, c));
    if (!weyl_is_whitened(c) || (change <= ONE_ROUND && weyl_is_convincing(c)))
        return WEYL_OK;
    weyl_reset_candidate(p, family->noise, c);
    return weyl_unequal_noise.estimate(family, p, c);
}

const weyl_noise_family weyl_sparse_unequal_noise = {WEYL_NOISE_UNEQUAL, .auto_only = true,
                                                     .priority = priority, .estimate = estimate};
