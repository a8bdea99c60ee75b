#include "denoise/rank/decompose.h"

#include <math.h>

#include "denoise/rank/stein.h"
#include "operator/narrow.h"

enum {
    LARGEST_WHOLE_SPECTRUM = 10000, // Its Gram matrix has 800 MB, and takes a minute to reduce.
    LARGEST_WHOLE_IF_SPARSE = 4096, // 134 MB.
};

typedef struct {
    const weyl_noise_law *law;
    weyl_rank_settings settings;
    weyl_rank_estimate *estimate;
    double *room; ///< For Stein's identity.
} rank_search;

/** Whether the components may be the top of a signal that goes on below the edge: they are many,
 * and the last three are close to it. Both limits allow for values that fall as 1 / k. */
static bool runs_into_noise(const rank_search *c, const weyl_spectrum *spectrum) {
    const int64_t k = c->estimate->rank;
    return c->settings.method == &weyl_sequential_rank && c->settings.noise_is_complete &&
           k >= weyl_max(3, weyl_law_size(c->law) / 20) && !weyl_is_too_large_for_gram(c->law) &&
           sqrt(spectrum->squares[k - 3]) < 1.15 * c->estimate->measured * weyl_law_edge_99(c->law);
}

/// The values of such a signal can have the width of noise's, but lie too close together.
static void test_floor(const rank_search *c, const weyl_spectrum *spectrum) {
    weyl_rank_estimate *estimate = c->estimate;
    if (estimate->residual == WEYL_RESIDUAL_WHITE && runs_into_noise(c, spectrum) &&
        weyl_is_too_crowded(c->law, spectrum, estimate->measured, c->room))
        estimate->residual = WEYL_RESIDUAL_NOT_WHITE;
    if (c->settings.may_lack_floor && c->settings.method == &weyl_sequential_rank &&
        (estimate->residual == WEYL_RESIDUAL_NOT_WHITE || estimate->misfit > WEYL_NO_FLOOR)) {
        estimate->demand.keep = weyl_max(
            estimate->rank, weyl_fit_stein(c->law, spectrum, INFINITY, INFINITY, c->room).rank);
        // Those weights rest on the lowest values, but need three digits fewer of them.
        const int64_t low = spectrum->count - 1 - weyl_most_dependent_lines(spectrum->count);
        estimate->demand.smallest = fmax(1e3 * spectrum->squares[low], c->law->rounding);
    }
}

static weyl_demand demand_of(void *context, const weyl_spectrum *spectrum) {
    const rank_search *c = context;
    *c->estimate = weyl_estimate_rank(c->law, spectrum, &c->settings);
    if (spectrum->whole)
        test_floor(c, spectrum);
    return c->estimate->demand;
}

bool weyl_is_too_large_for_gram(const weyl_noise_law *law) {
    const int64_t size = weyl_law_size(law);
    return size > LARGEST_WHOLE_SPECTRUM ||
           (size > LARGEST_WHOLE_IF_SPARSE && (double)(size * size) > law->nonzeros);
}

static weyl_status test_remainder(weyl_job *job, const weyl_noise_law *law, weyl_white_fit *fit) {
    weyl_decomposition *found = &fit->found;
    weyl_rank_estimate *estimate = &fit->estimate;
    weyl_test_sampled_residual(law, &found->spectrum, found->concentration, estimate);
    if (estimate->residual == WEYL_RESIDUAL_UNTESTED) {
        WEYL_TRY(weyl_probe(job, &fit->tall, found));
        weyl_test_sampled_residual(law, &found->spectrum, found->concentration, estimate);
    }
    return WEYL_OK;
}

weyl_status weyl_fit_white(weyl_job *job, const weyl_operator *a, const weyl_scan *scan,
                           const weyl_noise_law *law, const weyl_rank_settings *settings,
                           weyl_solver solver, weyl_scratch *keep, weyl_white_fit *fit) {
    WEYL_SCRATCH(scratch);
    const bool transposed =
        a->rows < a->cols || (a->rows == a->cols && weyl_costs_of(a).prefers_transposed);
    *fit = (weyl_white_fit){.transposed = transposed,
                            .tall = transposed ? weyl_operator_transposed(*a) : *a};
    fit->tall.gram = scan->gram;
    // A rough fit depends on its route, so it takes the one that it would take in memory.
    fit->tall.pass_cost = settings->rough || scan->gram.data ? 0 : weyl_costs_of(a).pass;
    rank_search context = {law, *settings, &fit->estimate, NULL};
    WEYL_ALLOC(context.room, &scratch, WEYL_STEIN_ROOM, weyl_law_size(law), job->error);
    const double *row_squares = transposed ? scan->cols.squares : scan->rows.squares;
    weyl_request request = {
        .size = weyl_law_size(law),
        .total = scan->total,
        .panel_share =
            settings->rough ? 0 : weyl_panel_share(row_squares, fit->tall.rows, scan->total),
        .solver = solver,
        .whole = settings->whole || settings->method->needs_all_values,
        .demand_of = demand_of,
        .with_images = true,
        .context = &context,
        .rough = settings->rough,
        .most = weyl_max(settings->rank >= 0 ? settings->rank : context.settings.most, 1)};
    weyl_rank_estimate *estimate = &fit->estimate;
    WEYL_TRY(weyl_decompose(job, &fit->tall, &request, keep, &fit->found));
    if (estimate->residual != WEYL_RESIDUAL_UNTESTED || settings->rough)
        return WEYL_OK;
    WEYL_TRY(test_remainder(job, law, fit));
    if (estimate->residual == WEYL_RESIDUAL_WHITE &&
        !runs_into_noise(&context, &fit->found.spectrum))
        return WEYL_OK;
    if (settings->tentative && estimate->residual == WEYL_RESIDUAL_NOT_WHITE)
        return WEYL_OK;
    // Looking for masked components, which takes every value, is pointless once the count is fixed.
    // But on a small matrix the probes can err, and every value is cheap.
    const bool fixed =
        settings->rank >= 0 || settings->sigma >= 0 || estimate->rank == settings->most;
    if (weyl_is_too_large_for_gram(law) || (fixed && request.size > WEYL_SMALL_SIDE &&
                                            estimate->residual == WEYL_RESIDUAL_NOT_WHITE)) {
        estimate->residual = WEYL_RESIDUAL_NOT_WHITE;
        return WEYL_OK;
    }
    request.whole = true;
    return weyl_decompose(job, &fit->tall, &request, keep, &fit->found);
}

weyl_status weyl_fit_vectors(weyl_job *job, const weyl_white_fit *fit, int64_t count,
                             weyl_scratch *keep, weyl_matrix *left, weyl_matrix *right) {
    weyl_matrix *along = fit->transposed ? right : left;
    *(fit->transposed ? left : right) = weyl_rows_of(fit->found.vectors, 0, count);

    job->stage = "singular vectors";
    return weyl_left_vectors(job, &fit->tall, &fit->found, count, keep, along);
}
