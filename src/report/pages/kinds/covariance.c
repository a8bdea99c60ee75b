#include "report/pages/excerpt.h"
#include "report/pages/figures.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_covariance_result *r = record;
    WEYL_TRY(weyl_check_input(page, 0, r->rows, r->cols));
    const bool log = weyl_needs_log(r->sample_eigenvalues, r->rank, r->sample_eigenvalues[0]);
    const weyl_chart chart = {
        .title = "Eigenvalues before and after cleaning",
        .x = {"component", .count = r->cols},
        .y = {log ? "eigenvalue (log scale)" : "eigenvalue", .log = log, .zero = true},
        .series = {
            {WEYL_RINGS, WEYL_GREY, "sample", .y = weyl_points(r->sample_eigenvalues, r->cols)},
            {WEYL_DOTS, WEYL_BLUE, "cleaned", .y = weyl_points(r->cleaned_eigenvalues, r->cols)}}};
    weyl_section(page, "Eigenvalues");
    weyl_figure(page, &chart, "Of the scaled columns. Sampling spreads the eigenvalues apart.%s",
                log && r->rank < r->cols ? " Those of 0 are not shown." : "");
    if (page->plot)
        return WEYL_OK;
    const char *const *names = page->inputs[0].col_names;
    const weyl_report_input matrix = {
        .matrix = r->correlation, .row_names = names, .col_names = names};
    weyl_section(page, "Correlations");
    return weyl_draw_matrix(page, "The cleaned correlations", &matrix, true);
}

const weyl_page_kind weyl_covariance_page = {.type = &weyl_covariance_schema,
                                             .title = "Covariance",
                                             .draw = draw,
                                             .by_column = {{"mean", "covariance"}}};
