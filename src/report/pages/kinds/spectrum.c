#include <math.h>
#include <string.h>

#include "report/pages/figures.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

static bool fits(const weyl_spectrum_result *r) {
    return r->fit && strcmp(r->fit, weyl_fit_names()[WEYL_FIT_GOOD]) == 0;
}

/// The values that are not components. Those of a symmetric matrix are at both ends.
static weyl_matrix find_bulk(const weyl_spectrum_result *r) {
    int64_t first = 0;
    int64_t end = r->count;
    for (int64_t k = 0; k < weyl_min(r->rank, r->count); k++) {
        if (r->values[first] >= -r->values[end - 1])
            first++;
        else
            end--;
    }
    return weyl_points(r->values + first, end - first);
}

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_spectrum_result *r = record;
    const weyl_matrix bulk = find_bulk(r);
    const int64_t above = (const double *)bulk.data - r->values;
    const int64_t end = above + bulk.cols;
    const bool log = !r->symmetric && weyl_needs_log(r->values, r->count, r->edge);
    const double edge = r->edge > 0 ? r->edge : NAN;
    const weyl_chart chart = {
        .title = r->symmetric ? "Eigenvalues" : "Singular values",
        .x = {"in descending order", .count = r->count},
        .y = {log ? "value (log scale)" : "value", .log = log, .zero = true},
        .series = {{WEYL_LEVEL, WEYL_ORANGE, "edge of the noise", .at = edge},
                   {WEYL_LEVEL, WEYL_ORANGE, .at = r->symmetric ? -edge : NAN},
                   {WEYL_DOTS, fits(r) ? WEYL_GREY : WEYL_BLUE, .y = bulk, .skip = above},
                   {WEYL_DOTS, WEYL_BLUE, .y = weyl_points(r->values, above)},
                   {WEYL_DOTS, WEYL_BLUE, .y = weyl_points(r->values + end, r->count - end),
                    .skip = end}}};
    weyl_section(page, "Values and the noise law");
    weyl_figure(page, &chart, "%s",
                isnan(edge) ? ""
                : fits(r)   ? "Blue values stand clear of the noise."
                            : "The law of white noise does not fit, so the edge marks no rank.");
    const weyl_bulk law = {(double)(r->rows - r->rank), (double)(r->cols - r->rank), r->symmetric};
    weyl_draw_histogram(page, bulk.data, bulk.cols, law, r->sigma, NAN,
                        "The bulk against the noise law");
    return WEYL_OK;
}

static const char *const *withheld(const void *record) {
    static const char *const findings[] = {"rank", NULL};
    return fits(record) ? NULL : findings;
}

const weyl_page_kind weyl_spectrum_page = {.type = &weyl_spectrum_schema,
                                           .title = "Spectrum",
                                           .verdict = "Noise",
                                           .draws_tables = true,
                                           .draw = draw,
                                           .withheld = withheld};
