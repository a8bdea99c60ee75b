// The first values of the gaps.
#include <math.h>

#include "denoise/prepare/prepare.h"
#include "operator/extremes.h"
#include "operator/finite.h"
#include "operator/symmetry.h"

static weyl_status rescan(const weyl_problem *p, weyl_input *in) {
    weyl_rewrite_overlay(&in->a, &in->mask);
    in->a = weyl_operator_unadjusted(in->a);
    return weyl_open_operator(p->job, (weyl_names){0}, p->scratch, &in->a, &in->scan, NULL);
}

/// The means of the columns' observed entries, or 0. A constant column's is exact.
static weyl_status observed_means(const weyl_problem *p, const weyl_input *in, weyl_scratch *keep,
                                  double **means) {
    weyl_extremes cols;
    WEYL_TRY(weyl_find_extremes(p->job, &p->y, keep, NULL, &cols));
    WEYL_ALLOC_ZEROS(*means, keep, in->a.cols, 1, p->job->error);
    for (int64_t at = 0; at < in->mask.count; at++)
        (*means)[in->mask.cols[at]]++;
    double *sums = in->scan.cols.sums; // Less what stands in the gaps so far.
    for (int64_t at = 0; at < in->mask.count; at++)
        sums[in->mask.cols[at]] -= in->mask.values[at] * weyl_scale_of(&in->a);
    for (int64_t j = 0; j < in->a.cols; j++) {
        const double observed = fmax((double)in->a.rows - (*means)[j], 1);
        (*means)[j] = cols.least[j] == cols.greatest[j]
                          ? cols.least[j]
                          : sums[j] / observed / weyl_scale_of(&in->a);
    }
    return WEYL_OK;
}

weyl_status weyl_mask_gaps(weyl_problem *p, weyl_input **input) {
    WEYL_SCRATCH(scratch);
    const weyl_names names = {p->options->row_names, p->options->col_names};
    weyl_mask gaps;
    if (!weyl_costs_of(&p->y).cheap_reads && weyl_costs_of(&p->y).may_materialize) {
        WEYL_TRY(weyl_materialize(p->job, &(*input)->a, p->scratch, &p->y));
        (*input)->a = p->y;
    }
    WEYL_TRY(weyl_predict_few_gaps(p, &(*input)->scan, &scratch, &gaps));
    const bool few = gaps.count > 0;
    if (!few)
        WEYL_TRY(weyl_find_missing(p->job, &p->y, names, &scratch, &gaps));
    WEYL_TRY(weyl_refuse_all_missing(p->job, &p->y, &gaps));
    p->missing = gaps.count;
    if (!few)
        WEYL_ALLOC_ZEROS(gaps.values, &scratch, gaps.count, 1, p->job->error);
    WEYL_TRY(weyl_extend_mask(p, &gaps, input, NULL));
    weyl_input *in = *input;
    double *means = NULL;
    bool symmetric = false;
    WEYL_TRY(rescan(p, in));
    weyl_operator scaled = p->y;
    scaled.adjust = in->a.adjust;
    WEYL_TRY(weyl_test_symmetry(p->job, &scaled, in->scan.total, &symmetric));
    in->few = few && !symmetric;
    if (in->few)
        return WEYL_OK;
    WEYL_TRY(observed_means(p, in, &scratch, &means));
    const int64_t *cols = in->mask.cols;
    for (int64_t i = 0; i < in->a.rows; i++)
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++)
            in->mask.values[at] = symmetric ? means[i] / 2 + means[cols[at]] / 2 : means[cols[at]];
    WEYL_TRY(rescan(p, in));
    double seen = 0;
    for (int64_t j = 0; j < in->a.cols; j++)
        seen += in->shares[WEYL_COLS][j] < 1;
    if (symmetric || seen == (double)in->a.cols)
        return WEYL_OK;
    for (int64_t i = 0; i < in->a.rows; i++) // An empty column gets the average of the others.
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++)
            if (in->shares[WEYL_COLS][cols[at]] == 1)
                in->mask.values[at] = in->scan.rows.sums[i] / seen / weyl_scale_of(&in->a);
    return rescan(p, in);
}
