#include <math.h>

#include "report/pages/excerpt.h"
#include "report/pages/figures.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

enum { PAIRS_SHOWN = 3 };

static void draw_correlations(weyl_page *page, const weyl_cca_result *r) {
    const weyl_chart chart = {
        .title = "Canonical correlations",
        .x = {"pair", .count = weyl_max(r->components, 1)},
        .y = {"correlation", .zero = true, .reach = 1},
        .series = {
            {WEYL_LEVEL, WEYL_ORANGE, "first pair by chance", .at = r->chance_correlation},
            {WEYL_DOTS, WEYL_BLUE, "fitted rows", .y = weyl_points(r->correlations, r->components)},
            {WEYL_RINGS, WEYL_GREEN, "held out",
             .y = weyl_points(r->held_out_correlations, r->components)},
        }};
    weyl_figure(page, &chart, "Correlations on the fitted rows are inflated%s.",
                r->ridge > 0 ? ", and greatly so with many columns" : " by chance");
}

static weyl_status draw_scores(weyl_page *page, const weyl_cca_result *r) {
    weyl_cca_result first = *r;
    first.components = first.x_weights.cols = first.y_weights.cols = 1;
    weyl_matrix scores[2];
    for (weyl_side side = WEYL_SIDE_X; side <= WEYL_SIDE_Y; side++) {
        const weyl_matrix rows = weyl_thinned(page->inputs[side].matrix, WEYL_MOST_MARKS);
        WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, rows.rows, 1, &scores[side],
                                   page->job->error));
        WEYL_TRY(weyl_cca_scores(&first, side, &rows, NULL, &scores[side], &page->job->run,
                                 page->job->error));
    }
    const weyl_chart chart = {.title = "Scores of the first pair",
                              .x = {.title = "score of X"},
                              .y = {.title = "score of Y"},
                              .series = {{WEYL_DOTS, .x = weyl_transposed(scores[WEYL_SIDE_X]),
                                          .y = weyl_transposed(scores[WEYL_SIDE_Y])}}};
    weyl_figure(page, &chart, "One dot for each %s. %s",
                scores->rows < r->rows ? "of some evenly spaced rows" : "row",
                r->ridge > 0 ? "These are the fitted rows, which line up even in unrelated tables."
                             : "These are the fitted rows.");
    return WEYL_OK;
}

static void draw_loadings(weyl_page *page, const weyl_cca_result *r) {
    weyl_section(page, "Loadings");
    weyl_remark_on_page(page, "The correlation of each column with its own table's scores.");
    for (int64_t k = 0; k < weyl_min(r->components, PAIRS_SHOWN); k++) {
        for (int side = 0; side < 2; side++) {
            char title[40];
            snprintf(title, sizeof title, "Pair %" PRId64 " in %s", k + 1, side ? "Y" : "X");
            const weyl_matrix pairs = weyl_transposed(side ? r->y_loadings : r->x_loadings);
            weyl_draw_profile(page, title, weyl_rows_of(pairs, k, 1), page->inputs[side].col_names,
                              side ? WEYL_GREEN : WEYL_BLUE);
        }
    }
}

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_cca_result *r = record;
    const int64_t rows = r->rows + weyl_max(r->incomplete_rows, 0);
    WEYL_TRY(weyl_check_input(page, 0, rows, r->x_cols));
    WEYL_TRY(weyl_check_input(page, 1, rows, r->y_cols));
    weyl_section(page, "Correlations");
    draw_correlations(page, r);
    if (page->plot || r->components == 0)
        return WEYL_OK;
    if (page->inputs[0].matrix.data && page->inputs[1].matrix.data && r->confound_cols == 0)
        WEYL_TRY(draw_scores(page, r));
    draw_loadings(page, r);
    return WEYL_OK;
}

const weyl_page_kind weyl_cca_page = {
    .type = &weyl_cca_schema,
    .title = "Canonical correlation analysis",
    .draw = draw,
    .by_column = {{"x_weights", "x_loadings", "x_mean"}, {"y_weights", "y_loadings", "y_mean"}}};
