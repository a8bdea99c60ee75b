#include "denoise/prepare/problem.h"

#include <math.h>
#include <string.h>

#include "denoise/options.h"
#include "denoise/prepare/symmetric.h"
#include "operator/stream/stream.h"

static weyl_status remark_on_lines(weyl_problem *p, const weyl_line_set *lines, const char *kind,
                                   const char *const *names) {
    const struct {
        int64_t count, source;
        const char *one, *many, *fate;
    } groups[] = {
        {lines->constant, WEYL_CONSTANT_LINE, "is constant", "are constant", "put back afterwards"},
        {lines->copies, 0, "repeats an earlier one", "repeat earlier ones", "put back afterwards"},
        {lines->empty, WEYL_EMPTY_LINE, "has no values", "have no values",
         "filled with the average of the others, which is no finding"}};
    for (int g = 0; g < 3; g++) {
        if (groups[g].count == 0)
            continue;
        int64_t first = 0;
        while (lines->source[first] == first ||
               weyl_min(lines->source[first], 0) != groups[g].source)
            first++;
        const weyl_line_name name = weyl_name_line(kind, first, names);
        if (groups[g].count == 1)
            WEYL_TRY(weyl_remark(p, "The fit left out %s, which %s. It was %s.", name.text,
                                 groups[g].one, groups[g].fate));
        else
            WEYL_TRY(weyl_remark(
                p, "The fit left out %" PRId64 " %ss that %s; the first is %s. They were %s.",
                groups[g].count, kind, groups[g].many, name.text, groups[g].fate));
    }
    return WEYL_OK;
}

static weyl_status set_lines_aside(weyl_problem *p) {
    const weyl_operator transposed = weyl_operator_transposed(p->a);
    WEYL_TRY(weyl_list_lines(p->a.rows, p->gaps.row_shares, p->scratch, &p->rows, p->job->error));
    WEYL_TRY(weyl_list_lines(p->a.cols, p->gaps.col_shares, p->scratch, &p->cols, p->job->error));
    if (!weyl_takes_matrix_whole(p->options)) {
        WEYL_TRY(weyl_sort_rows(p->job, &p->a, p->scan.rows, p->scan.cols, p->scratch, &p->rows));
        WEYL_TRY(
            weyl_sort_rows(p->job, &transposed, p->scan.cols, p->scan.rows, p->scratch, &p->cols));
        weyl_reconsider_copies(&p->rows, &p->cols);
    }
    if (!p->rows.mask && !p->cols.mask)
        return WEYL_OK;
    WEYL_TRY(remark_on_lines(p, &p->rows, "row", p->options->row_names));
    WEYL_TRY(remark_on_lines(p, &p->cols, "column", p->options->col_names));
    p->a.adjust.row_scale = p->rows.mask;
    p->a.adjust.col_scale = p->cols.mask;
    return p->a.backend->scan(&p->a, p->job, p->scratch, &p->scan);
}

/// Adds to the means what the scan shows to be left of them.
static void update_means(weyl_problem *p, const weyl_scan *scan) {
    double *mean = (double *)p->a.adjust.col_shift;
    double average = 0;
    for (int64_t j = 0; j < p->a.cols && p->rows.live > 0; j++) {
        mean[j] += scan->cols.sums[j] / (double)p->rows.live;
        average += weyl_is_live(&p->cols, j) ? mean[j] / (double)p->cols.live : 0;
    }
    for (int64_t j = 0; j < p->a.cols; j++) {
        const int64_t source = p->cols.source ? p->cols.source[j] : j;
        mean[j] = source == WEYL_CONSTANT_LINE ? weyl_constant_of(&p->cols, j)
                  : p->rows.live == 0          ? weyl_constant_of(&p->rows, 0)
                  : source == WEYL_EMPTY_LINE  ? average
                                               : mean[source];
    }
}

static void overwrite(weyl_moments to, weyl_moments from, int64_t count) {
    memcpy(to.sums, from.sums, (size_t)count * sizeof *to.sums);
    memcpy(to.squares, from.squares, (size_t)count * sizeof *to.squares);
}

weyl_status weyl_rescan(weyl_problem *p) {
    WEYL_SCRATCH(scratch);
    weyl_scan scan;
    WEYL_TRY(p->a.backend->scan(&p->a, p->job, &scratch, &scan));
    if (p->options->center) {
        update_means(p, &scan);
        WEYL_TRY(p->a.backend->scan(&p->a, p->job, &scratch, &scan));
    }
    overwrite(p->scan.rows, scan.rows, p->a.rows);
    overwrite(p->scan.cols, scan.cols, p->a.cols);
    p->scan.total = scan.total;
    return WEYL_OK;
}

static weyl_status center(weyl_problem *p) {
    WEYL_ALLOC_ZEROS(p->a.adjust.col_shift, p->scratch, p->a.cols, 1, p->job->error);
    update_means(p, &p->scan);
    p->a.purpose = WEYL_SCAN_BEFORE_FIT;
    return p->a.backend->scan(&p->a, p->job, p->scratch, &p->scan);
}

static weyl_status open_matrix(weyl_problem *p) {
    const weyl_names names = {p->options->row_names, p->options->col_names};
    bool missing = false;
    WEYL_TRY(weyl_open_operator(p->job, names, p->scratch, &p->a, &p->scan,
                                p->a.sparse.offsets ? NULL : &missing));
    if (!missing)
        return WEYL_OK;
    WEYL_TRY(weyl_require_whole(&p->a, "filling in missing values", p->job->error));
    weyl_matrix filled;
    WEYL_TRY(weyl_find_gaps(p->job, p->a.data, names, p->scratch, &p->gaps, &filled));
    return weyl_open(p->job, filled, names, p->scratch, &p->a, &p->scan);
}

weyl_status weyl_prepare(weyl_problem *p, weyl_operator a) {
    const weyl_denoise_options *options = p->options;
    p->a = a;
    p->a.purpose = options->center ? WEYL_SCAN_ALL : WEYL_SCAN_BEFORE_FIT;
    p->rule = options->rule;
    WEYL_TRY(open_matrix(p));
    p->totals = p->scan.cols.sums;
    p->sigma_scale = weyl_scale_of(&p->a) * sqrt(1 - p->gaps.share);
    WEYL_TRY(set_lines_aside(p));
    p->model = weyl_noise_law_of((double)weyl_max(p->rows.live - options->center, 0),
                                 (double)p->cols.live, a.data.type, p->scan.total);
    if (options->noise <= WEYL_NOISE_SUBGAUSSIAN && !weyl_has_covariance(options))
        WEYL_TRY(weyl_recognise_symmetry(p));
    return options->center ? center(p) : WEYL_OK;
}
