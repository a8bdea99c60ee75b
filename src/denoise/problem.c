#include "denoise/problem.h"

#include "denoise/options.h"
#include "denoise/symmetric.h"
#include "linalg/finite.h"

static weyl_status remark_on_lines(weyl_problem *p, const weyl_line_set *lines, const char *kind,
                                   const char *const *names) {
    for (int copies = 0; copies < 2; copies++) {
        const int64_t count = copies ? lines->copies : lines->constant;
        if (count == 0)
            continue;
        int64_t first = 0;
        while (lines->source[first] == first || (lines->source[first] >= 0) != copies)
            first++;
        const weyl_line_name name = weyl_name_line(kind, first, names);
        if (count == 1)
            WEYL_TRY(weyl_remark(p, "The fit left out %s, which %s, and put it back afterwards.",
                                 name.text, copies ? "repeats an earlier one" : "is constant"));
        else
            WEYL_TRY(weyl_remark(
                p,
                "The fit left out %" PRId64 " %ss that %s, and put them back afterwards; "
                "the first is %s.",
                count, kind, copies ? "repeat earlier ones" : "are constant", name.text));
    }
    return WEYL_OK;
}

static weyl_status set_lines_aside(weyl_problem *p) {
    const weyl_operator transposed = weyl_operator_transposed(p->a);
    WEYL_TRY(weyl_sort_rows(p->job, &p->a, p->scan.rows, p->scratch, &p->rows));
    WEYL_TRY(weyl_sort_rows(p->job, &transposed, p->scan.cols, p->scratch, &p->cols));
    if (!p->rows.mask && !p->cols.mask)
        return WEYL_OK;
    WEYL_TRY(remark_on_lines(p, &p->rows, "row", p->options->row_names));
    WEYL_TRY(remark_on_lines(p, &p->cols, "column", p->options->col_names));
    p->a.adjust.row_scale = p->rows.mask;
    p->a.adjust.col_scale = p->cols.mask;
    return p->a.passes->scan(&p->a, p->job, p->scratch, &p->scan);
}

static weyl_status center(weyl_problem *p) {
    double *mean = NULL;
    WEYL_TAKE(mean, p->scratch, p->a.cols, 1, p->job->error);
    for (int64_t j = 0; j < p->a.cols; j++) {
        const int64_t source = p->cols.source ? p->cols.source[j] : j;
        mean[j] = source == WEYL_CONSTANT_LINE || p->rows.live == 0
                      ? weyl_get(&p->a.data, 0, j) * weyl_scale_of(&p->a)
                      : p->scan.cols.sums[source] / (double)p->rows.live;
    }
    p->a.adjust.col_shift = mean;
    return p->a.passes->scan(&p->a, p->job, p->scratch, &p->scan);
}

weyl_status weyl_prepare(weyl_problem *p, weyl_matrix y) {
    const weyl_denoise_options *options = p->options;
    const weyl_names names = {options->row_names, options->col_names};
    WEYL_TRY(weyl_open(p->job, y, names, p->scratch, &p->a, &p->scan));
    p->rows = (weyl_line_set){.live = y.rows};
    p->cols = (weyl_line_set){.live = y.cols};
    // The sub-Gaussian theorems speak of the whole matrix, whatever its lines look like.
    if (!weyl_takes_matrix_whole(options))
        WEYL_TRY(set_lines_aside(p));
    p->model = weyl_white_model_of((double)weyl_max(p->rows.live - options->center, 0),
                                   (double)p->cols.live, y.type, p->scan.total);
    weyl_recognise_symmetry(p);
    if (options->center)
        WEYL_TRY(center(p));
    p->shrinker = weyl_apply_options(options, weyl_scale_of(&p->a), &p->model);
    return WEYL_OK;
}
