// For Poisson counts y, an estimate x with leverages h has the expected squared error
// sum (y - x)^2 - y + 2 h y, and the counts themselves have sum y. More than that is
// right only if the excess is independent noise, which a log link tests where most is removed.
#include "denoise/noise/count_risk.h"

#include "base/select.h"
#include "denoise/noise/count_peaks.h"
#include "denoise/noise/levelled_scales.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"

// The logarithms of rates seldom need more components than their estimate has, unless its peaks hid
// them. These least sizes cost about a millisecond a sweep.
enum { LEAST_RANK = 16, LINES_PER_COMPONENT = WEYL_LOG_LINK_SIDE / WEYL_LOG_LINK_RANK };

// What weyl_test_log_link may leave. Measured: planted overdispersion and tables of unique
// molecules leave more than the first, and planted outliers more than the second. Most log rates of
// rank up to 25 leave under 0.005, though thin tables can leave more.
static const double MOST_LEFT = 0.125;
static const double MOST_LEFT_OF_OUTLIERS = 0.03;

double weyl_mean_count(const weyl_problem *p, const weyl_input *input) {
    return weyl_sum_of(p->totals, p->y.cols) * p->scale * (1 - input->share) /
           (double)p->rows.live / (double)p->cols.live;
}

weyl_status weyl_sum_variances(const weyl_problem *p, const weyl_input *input,
                               double *const weights[2], double *sum) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = input->a;
    weyl_matrix x;
    weyl_matrix image;
    a.adjust.col_shift = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, 1, a.cols, &x, p->job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, 1, a.rows, &image, p->job->error));
    weyl_copy(p->job, x, weyl_doubles(weights[WEYL_COLS], 1, a.cols));
    WEYL_TRY(weyl_multiply(p->job, &a, &x, &image, NULL));
    *sum = weyl_dot(image.data, weights[WEYL_ROWS], a.rows) * p->scale * (1 - input->share);
    return WEYL_OK;
}

static weyl_status list_largest(const weyl_problem *p, int side, const double *sums, int64_t length,
                                int64_t most, weyl_line_list *list) {
    WEYL_SCRATCH(scratch);
    double *copy = NULL;
    WEYL_ALLOC(copy, &scratch, length, 1, p->job->error);
    for (int64_t i = 0; i < length; i++)
        copy[i] = sums[i];
    const double least = weyl_select(copy, length, weyl_max(length - most, 0));
    list->count = 0;
    list->cutoff = length > most ? least / p->scale / p->scale : 0;
    for (int ties = 0; ties < 2; ties++)
        for (int64_t i = 0; i < length && list->count < most; i++)
            if ((ties ? sums[i] == least : sums[i] > least) &&
                weyl_is_live(weyl_lines_of_side(p, side), i))
                list->lines[list->count++] = i;
    return WEYL_OK;
}

/// Where each read is dear, it takes whole lines of the shorter length.
static weyl_status read_block(const weyl_problem *p, const weyl_line_list lists[2],
                              weyl_matrix block) {
    WEYL_SCRATCH(scratch);
    const bool transposed = p->y.cols > p->y.rows;
    const weyl_operator a = transposed ? weyl_operator_transposed(p->y) : p->y;
    const weyl_line_list *rows = lists + transposed;
    const weyl_line_list *cols = lists + !transposed;
    const bool cheap = weyl_costs_of(&a).cheap_reads;
    weyl_piece pieces[WEYL_LOG_LINK_SIDE];
    weyl_matrix whole;
    block = transposed ? weyl_transposed(block) : block;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, cheap ? 0 : rows->count, a.cols, &whole,
                               p->job->error));
    for (int64_t i = 0; i < whole.rows; i++)
        pieces[i] = (weyl_piece){rows->lines[i], 0, weyl_rows_of(whole, i, 1)};
    WEYL_TRY(cheap ? WEYL_OK : weyl_read_pieces(p->job, &a, pieces, whole.rows));
    for (int64_t i = 0; i < rows->count; i++) {
        for (int64_t j = 0; j < cols->count; j++) {
            double *entry = weyl_address(&block, i, j);
            if (cheap)
                WEYL_TRY(weyl_read(p->job, &a, rows->lines[i], cols->lines[j],
                                   weyl_doubles(entry, 1, 1)));
            else
                *entry = weyl_row(whole, i)[cols->lines[j]];
        }
    }
    return WEYL_OK;
}

static weyl_status test_excess(const weyl_problem *p, const weyl_input *input,
                               const weyl_matrix factors[2], double *const sums[2], double *left) {
    WEYL_SCRATCH(scratch);
    const int64_t rank = weyl_min(weyl_max(factors[0].rows + 2, LEAST_RANK), WEYL_LOG_LINK_RANK);
    // Zeros say little of their log rates, so the block grows to hold as many other entries.
    const int64_t most = (int64_t)fmin((double)(LINES_PER_COMPONENT * rank) *
                                           sqrt(fmax(p->observed / p->nonzeros, 1)),
                                       WEYL_LOG_LINK_SIDE);
    weyl_line_list lists[2];
    weyl_matrix blocks[2]; // The counts, and their estimate.
    for (int side = 0; side < 2; side++)
        WEYL_TRY(list_largest(p, side, sums[side], factors[side].cols, most, lists + side));
    if (weyl_min(lists[0].count, lists[1].count) < WEYL_FEWEST_LINES)
        return WEYL_OK;
    for (int i = 0; i < 2; i++)
        WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, lists[0].count, lists[1].count,
                                   blocks + i, p->job->error));
    WEYL_TRY(read_block(p, lists, blocks[0]));
    for (int64_t i = 0; i < lists[0].count; i++) {
        for (int64_t j = 0; j < lists[1].count; j++) {
            double x = 0;
            for (int64_t k = 0; k < factors[0].rows; k++)
                x += weyl_row(factors[0], k)[lists[0].lines[i]] *
                     weyl_row(factors[1], k)[lists[1].lines[j]];
            weyl_row(blocks[1], i)[j] = x / p->scale;
        }
    }
    const double removed = weyl_sum_of(sums[WEYL_COLS], p->y.cols) / p->scale / p->scale;
    // Among so many zeros, the log link may have too few counts for its rank.
    if (2 * p->nonzeros < p->observed &&
        weyl_peaks_are_signal(p, input, lists, blocks[0], blocks[1], removed)) {
        *left = 0;
        return WEYL_OK;
    }
    return weyl_test_log_link(p->job, blocks[0], blocks[1], rank, left);
}

static weyl_status measure(const weyl_problem *p, const weyl_input *input,
                           const weyl_problem *fitted, const weyl_candidate *c, weyl_scratch *keep,
                           weyl_rough_estimate *estimate, double *sums[2], weyl_count_risk *risk) {
    double *masks[2] = {p->rows.mask, p->cols.mask};
    double *frees[2];
    WEYL_TRY(weyl_shrunk_estimate(fitted, c, keep, estimate, frees));
    for (int64_t k = 0; k < estimate->factors[0].rows; k++)
        weyl_scale(weyl_row(estimate->factors[WEYL_COLS], k), p->y.cols, p->scale / fitted->scale);
    WEYL_TRY(weyl_sum_noise(p, input, estimate, masks, keep, sums));
    risk->removed = weyl_sum_of(sums[WEYL_COLS], p->y.cols);
    risk->noise = weyl_mean_count(p, input) * (double)p->rows.live * (double)p->cols.live;
    return weyl_sum_variances(p, input, frees, &risk->shared);
}

weyl_status weyl_measure_count_risk(const weyl_problem *p, const weyl_candidate *c,
                                    weyl_count_risk *risk) {
    WEYL_SCRATCH(scratch);
    weyl_rough_estimate estimate;
    double *sums[2];
    return measure(p, c->input, p, c, &scratch, &estimate, sums, risk);
}

weyl_status weyl_removes_rates(const weyl_problem *p, const weyl_input *input,
                               const weyl_problem *fitted, const weyl_candidate *c, bool *removes) {
    WEYL_SCRATCH(scratch);
    *removes = false;
    if (!p->counts || p->greatest <= 2 || p->law.symmetric || p->options->sigma >= 0 ||
        p->options->rank >= 0 || weyl_is_empirical(c->rule) || weyl_candidate_mixes(c) ||
        weyl_law_size(&p->law) < WEYL_FEWEST_LINES ||
        c->fit.estimate.residual == WEYL_RESIDUAL_NONE)
        return WEYL_OK;
    weyl_rough_estimate estimate;
    weyl_count_risk risk;
    double *sums[2];
    WEYL_TRY(measure(p, input, fitted, c, &scratch, &estimate, sums, &risk));
    if (!(risk.removed - 2 * risk.shared > (WEYL_POISSON_RATIO - 1) * risk.noise))
        return WEYL_OK;
    // With no floor, a fit has no claim to have found independent noise.
    *removes = fitted == p && c->floorless;
    if (*removes)
        return WEYL_OK;
    double left = 1;
    WEYL_TRY(test_excess(p, input, estimate.factors, sums, &left));
    *removes = left < (fitted == p || c->floorless ? MOST_LEFT : MOST_LEFT_OF_OUTLIERS);
    return WEYL_OK;
}
