#include <math.h>

#include "report/pages/excerpt.h"
#include "report/pages/figures.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_fill_result *r = record;
    WEYL_TRY(weyl_check_input(page, 0, r->rows, r->cols));
    weyl_listed errors[WEYL_FILL_METHODS + 2] = {{"the mix", r->held_out_error, NAN}};
    for (int64_t i = 0; r->methods && i < r->method_count && i < WEYL_FILL_METHODS; i++)
        errors[i + 1] =
            (weyl_listed){weyl_fill_method_names()[r->methods[i]], r->method_errors[i], NAN};
    weyl_section(page, "Methods");
    weyl_draw_listing(page, "Error on held-out values", "root mean square", errors,
                      "Each method was fitted without these values.");
    if (!r->filled.data || !r->errors.data)
        return WEYL_OK;
    weyl_section(page, "Data");
    weyl_report_input shown = page->inputs[0];
    if (shown.matrix.data)
        WEYL_TRY(weyl_draw_matrix(page, "Input, with its gaps in grey", &shown, false));
    shown.matrix = r->filled;
    WEYL_TRY(weyl_draw_matrix(page, "Filled", &shown, false));
    shown.matrix = r->errors;
    return weyl_draw_matrix(page, "Standard errors", &shown, false);
}

const weyl_page_kind weyl_fill_page = {
    .type = &weyl_fill_schema, .title = "Filling gaps", .draw = draw};
