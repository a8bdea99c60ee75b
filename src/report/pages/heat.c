// Heat maps of the input, the estimate and what was removed.
#include <math.h>
#include <stdlib.h>

#include "report/chart/markup.h"
#include "report/pages/excerpt.h"

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

weyl_status weyl_fit_colors(weyl_page *page, weyl_heat *heat) {
    WEYL_SCRATCH(scratch);
    const double *cells = heat->cells.data;
    double *sorted = NULL;
    int64_t count = 0;
    WEYL_ALLOC(sorted, &scratch, heat->cells.rows, heat->cells.cols, page->job->error);
    for (int64_t i = 0; i < heat->cells.rows * heat->cells.cols; i++)
        if (isfinite(cells[i]))
            sorted[count++] = cells[i];
    if (count == 0)
        return WEYL_OK;
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    const int64_t outer = sorted[count / 100] < sorted[count - 1 - count / 100] ? count / 100 : 0;
    heat->low = sorted[outer];
    heat->high = sorted[count - 1 - outer];
    if (heat->diverging) {
        heat->high = fmax(fabs(heat->low), fabs(heat->high));
        heat->low = -heat->high;
    }
    return WEYL_OK;
}

/// Subtracts the estimate's column means if they would take over 3/4 of the range of colours.
static weyl_status drop_large_means(weyl_page *page, const weyl_excerpt *s, bool *dropped) {
    const weyl_matrix *a = &s->estimate;
    double *means = NULL;
    WEYL_ALLOC_ZEROS(means, page->scratch, a->cols, 1, page->job->error);
    double overall = 0;
    for (int64_t j = 0; j < a->cols; j++) {
        for (int64_t i = 0; i < a->rows; i++)
            means[j] += weyl_get(a, i, j) / (double)a->rows;
        overall += means[j] / (double)a->cols;
    }
    double between = 0;
    double within = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t j = 0; j < a->cols; j++) {
            between += fabs(means[j] - overall);
            within += fmax(fabs(weyl_get(s->input.data ? &s->input : a, i, j) - means[j]), 0);
        }
    }
    *dropped = within > 0 && between > 3 * within;
    for (int64_t i = 0; *dropped && i < a->rows; i++) {
        for (int64_t j = 0; j < a->cols; j++) {
            weyl_set(a, i, j, weyl_get(a, i, j) - means[j]);
            if (s->input.data)
                weyl_set(&s->input, i, j, weyl_get(&s->input, i, j) - means[j]);
        }
    }
    return WEYL_OK;
}

static void divide_by_levels(const weyl_excerpt *s, const weyl_denoise_result *r) {
    for (int64_t i = 0; i < s->removed.rows; i++) {
        for (int64_t j = 0; j < s->removed.cols; j++) {
            const double level = r->row_noise[s->row_of[i]] / r->sigma * r->col_noise[s->col_of[j]];
            if (level > 0)
                weyl_set(&s->removed, i, j, weyl_get(&s->removed, i, j) / level);
        }
    }
}

static weyl_chart frame(const weyl_report_input *named, int64_t rows, int64_t cols) {
    return (weyl_chart){.x = {"column", .count = cols, .names = named->col_names},
                        .y = {.count = rows, .names = named->row_names}};
}

weyl_status weyl_draw_matrix(weyl_page *page, const char *title, const weyl_report_input *matrix,
                             bool diverging) {
    const weyl_matrix *a = &matrix->matrix;
    weyl_chart chart = frame(matrix, a->rows, a->cols);
    chart.title = title;
    chart.heat.diverging = diverging;
    WEYL_TRY(weyl_pick_evenly(page, a, WEYL_LARGEST_IMAGE, &chart.heat.cells));
    WEYL_TRY(weyl_fit_colors(page, &chart.heat));
    weyl_figure(page, &chart, "%s",
                weyl_max(a->rows, a->cols) > WEYL_LARGEST_IMAGE ? "Evenly spaced rows and columns."
                                                                : "");
    return WEYL_OK;
}

weyl_status weyl_draw_heat_maps(weyl_page *page, const weyl_denoise_result *model) {
    weyl_excerpt s;
    bool centred = false;
    WEYL_TRY(weyl_sample_excerpt(page, model, WEYL_LARGEST_IMAGE, WEYL_LARGEST_IMAGE, &s));
    WEYL_TRY(drop_large_means(page, &s, &centred));
    if (s.estimate.rows < s.rows || s.estimate.cols < s.cols)
        weyl_remark_on_page(page,
                            "Shown are %" PRId64 " of %" PRId64 " rows and %" PRId64 " of %" PRId64
                            " columns, evenly spaced.",
                            s.estimate.rows, s.rows, s.estimate.cols, s.cols);

    weyl_chart chart = frame(page->inputs, s.rows, s.cols);
    chart.heat.cells = s.input.data ? s.input : s.estimate;
    WEYL_TRY(weyl_fit_colors(page, &chart.heat));
    chart.title = centred ? "Input, less the column means" : "Input";
    if (s.input.data)
        weyl_figure(page, &chart, "%s%s", model->missing > 0 ? "Grey cells are missing. " : "",
                    model->unchanged.data ? "It was returned unchanged." : "");
    if (s.input.data && model->unchanged.data)
        return WEYL_OK;
    chart.title = centred ? "Estimate, less the column means" : "Estimate";
    chart.heat.cells = s.estimate;
    weyl_figure(page, &chart, "%s", s.input.data ? "In the colours of the input." : "");
    if (!s.input.data)
        return WEYL_OK;
    const bool uneven = model->row_noise && model->col_noise;
    if (uneven)
        divide_by_levels(&s, model);
    chart.title = uneven ? "Residual over its noise level" : "Residual";
    chart.heat = (weyl_heat){.cells = s.removed, .diverging = true};
    WEYL_TRY(weyl_fit_colors(page, &chart.heat));
    weyl_figure(page, &chart,
                "What was removed. A pattern here is lost signal, or noise that is not white.");
    return WEYL_OK;
}
