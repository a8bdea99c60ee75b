#include <math.h>

#include "correlate/rows.h"
#include "linalg/product.h"
#include "report/pages/excerpt.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

enum { MOST_COLS = 128, MOST_ROWS = 20000 };

typedef struct {
    weyl_matrix correlations;
    weyl_matrix places, strongest; ///< For each column shown, its number and its worst correlation.
} dependence;

/// Centres a column and gives it length 1.
static void standardise(const weyl_matrix *a, int64_t j, double mean) {
    for (int64_t i = 0; i < a->rows; i++)
        weyl_set(a, i, j, weyl_get(a, i, j) - mean);
    const weyl_matrix columns = weyl_transposed(*a);
    const double length = weyl_root_mean_square(&columns, j) * sqrt((double)a->rows);
    for (int64_t i = 0; length > 0 && i < a->rows; i++)
        weyl_set(a, i, j, weyl_get(a, i, j) / length);
}

/// `a` holds every `step`th column, and is overwritten. `mean` is of all of them, or NULL.
static weyl_status measure(weyl_page *page, weyl_matrix a, int64_t step, const double *mean,
                           dependence *d) {
    double *room = NULL;
    WEYL_ALLOC_ZEROS(room, page->scratch, a.cols + 2, a.cols, page->job->error);
    *d = (dependence){weyl_doubles(room + 2 * a.cols, a.cols, a.cols), weyl_points(room, a.cols),
                      weyl_points(room + a.cols, a.cols)};
    for (int64_t j = 0; j < a.cols; j++)
        standardise(&a, j, mean ? mean[j * step] : 0);
    WEYL_TRY(weyl_product(page->job, WEYL_FLOAT64, d->correlations, weyl_transposed(a), a, NULL));
    for (int64_t j = 0; j < a.cols; j++) {
        room[j] = (double)(j * step + 1);
        for (int64_t k = 0; k < a.cols; k++)
            if (k != j)
                room[a.cols + j] = fmax(room[a.cols + j], fabs(weyl_get(&d->correlations, j, k)));
    }
    return WEYL_OK;
}

static weyl_matrix some_columns(weyl_matrix a) {
    return weyl_transposed(weyl_thinned(weyl_transposed(a), MOST_COLS));
}

/// Makes `x` a copy with 0 in the empty columns, which then correlate with nothing.
static weyl_status zero_empty_columns(weyl_page *page, const weyl_whiten_result *r,
                                      weyl_matrix *x) {
    const weyl_matrix rows = *x;
    WEYL_TRY(
        weyl_alloc_matrix(page->scratch, rows.type, rows.rows, rows.cols, x, page->job->error));
    weyl_copy(page->job, *x, rows);
    for (int64_t at = 0; at < r->empty_col_count; at++)
        for (int64_t i = 0; i < x->rows; i++)
            weyl_set(x, i, r->empty_cols[at], 0);
    return WEYL_OK;
}

static weyl_status draw_correlations(weyl_page *page, const weyl_whiten_result *r) {
    weyl_error *error = page->job->error;
    weyl_named_table complete = {.data = page->inputs[0].matrix};
    int64_t left_out = 0;
    if (r->empty_col_count > 0)
        WEYL_TRY(zero_empty_columns(page, r, &complete.data));
    if (r->incomplete_rows > 0)
        WEYL_TRY(weyl_keep_complete_rows(page->job, page->scratch, &complete, 1, 1, &left_out));
    const weyl_matrix x = weyl_thinned(complete.data, MOST_ROWS);
    weyl_whiten_result part = *r;
    part.matrix = some_columns(r->matrix);
    part.components = part.matrix.cols;
    part.empty_col_count = 0;
    weyl_matrix raw;
    weyl_matrix white;
    WEYL_TRY(
        weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, x.rows, some_columns(x).cols, &raw, error));
    WEYL_TRY(
        weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, x.rows, part.components, &white, error));
    weyl_copy(page->job, raw, some_columns(x));
    WEYL_TRY(weyl_whiten_transform(&part, &x, &white, &page->job->run, error));
    dependence before;
    dependence after;
    WEYL_TRY(measure(page, raw, weyl_thinning(r->cols, MOST_COLS), r->mean, &before));
    WEYL_TRY(measure(page, white, weyl_thinning(r->components, MOST_COLS), NULL, &after));

    const bool same_columns = r->method != WEYL_METHOD_PCA && r->method != WEYL_METHOD_PCA_COR;
    const char *const *names = page->inputs[0].col_names;
    const weyl_axis columns = {.count = r->cols, .names = names};
    const weyl_axis outputs = {.count = r->components, .names = same_columns ? names : NULL};
    const weyl_chart chart = {
        .title = "Each column's strongest correlation with another",
        .x = {"column", .count = r->cols, .names = outputs.names},
        .y = {"absolute correlation", .zero = true, .reach = 1},
        .series = {{WEYL_DOTS, WEYL_GREY, "input", .x = before.places, .y = before.strongest},
                   {WEYL_DOTS, WEYL_BLUE, "whitened", .x = after.places, .y = after.strongest}}};
    weyl_figure(page, &chart, "%s%s", raw.cols < r->cols ? "Among evenly spaced columns. " : "",
                x.rows < r->rows ? "On evenly spaced rows, whose correlations are not quite 0."
                                 : "");
    weyl_section(page, "Before and after");
    weyl_remark_on_page(
        page, "Correlations are taken about the model's mean, which is 0 without centring.");
    weyl_figure(page,
                &(weyl_chart){"Correlations of the input", columns, columns,
                              .heat = {before.correlations, -1, 1, true}},
                "%s", "");
    weyl_figure(page,
                &(weyl_chart){"Correlations of the output", outputs, outputs,
                              .heat = {after.correlations, -1, 1, true}},
                "%s", "");
    return WEYL_OK;
}

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_whiten_result *r = record;
    WEYL_TRY(weyl_check_input(page, 0, r->rows + weyl_max(r->incomplete_rows, 0), r->cols));
    if (r->components == 0)
        return WEYL_OK;
    weyl_section(page, "Columns");
    if (page->inputs[0].matrix.data)
        WEYL_TRY(draw_correlations(page, r));
    const weyl_report_input matrix = {.matrix = r->matrix, .row_names = page->inputs[0].col_names};
    return weyl_draw_matrix(page, "The whitening matrix", &matrix, true);
}

const weyl_page_kind weyl_whiten_page = {.type = &weyl_whiten_schema,
                                         .title = "Whitening",
                                         .draw = draw,
                                         .by_column = {{"mean", "matrix"}}};
