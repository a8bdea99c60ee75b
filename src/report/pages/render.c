// Putting a page together from its parts.
#include "operator/open.h"
#include "os/libc.h"
#include "report/pages/excerpt.h"

static weyl_status open_source(weyl_page *page) {
    const weyl_report_input *input = page->inputs;
    if (input->sparse.offsets)
        return weyl_sparse_operator(page->job, &input->sparse, page->scratch, &page->source);
    if (input->matrix.data)
        page->source = weyl_dense(input->matrix);
    return WEYL_OK;
}

static weyl_status draw_inputs(weyl_page *page, const void *record) {
    (void)record;
    for (int i = WEYL_REPORT_INPUTS - 1; i >= 0; i--) { // The main figure is of the last.
        const weyl_report_input *input = &page->inputs[i];
        if (!input->matrix.data || input->matrix.cols == 0)
            continue;
        if (page->figures == 0)
            weyl_section(page, "Data");
        WEYL_TRY(weyl_draw_matrix(page, input->name ? weyl_without_folder(input->name) : "Input",
                                  input, false));
    }
    return WEYL_OK;
}

static weyl_status compose(weyl_page *page, const weyl_schema *type, const void *record) {
    char title[40];
    snprintf(title, sizeof title, "weyl %s", type->name);
    const weyl_page_kind plain = {.type = type, .title = title, .draw = draw_inputs};
    const weyl_page_kind *kind = weyl_page_kind_of(type) ? weyl_page_kind_of(type) : &plain;
    WEYL_TRY(open_source(page));
    if (!page->plot) {
        weyl_begin_page(page, kind->title);
        WEYL_TRY(weyl_write_summary(page, kind, record));
    }
    WEYL_TRY(kind->draw(page, record));
    if (page->figures == 0)
        weyl_draw_fields(page, type, record);
    if (!page->plot) {
        weyl_end_section(page);
        fputs("<h2>Numbers</h2>\n", page->out);
        weyl_write_fields(page, kind, record);
        fprintf(page->out, "</main>\n<footer>Made by weyl %s.</footer>\n</body>\n</html>\n",
                weyl_version());
    }
    return WEYL_OK;
}

typedef struct {
    weyl_page page;
    const weyl_schema *type;
    const void *record;
} rendering;

static weyl_status print_page(FILE *out, void *context) {
    rendering r = *(const rendering *)context;
    r.page.out = out;
    return compose(&r.page, r.type, r.record);
}

weyl_status weyl_render(const weyl_schema *type, const void *record,
                        const weyl_report_options *options, char **text, weyl_error *error) {
    if (text)
        *text = NULL;
    if (!record || !text)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the result or the place for the text is NULL; pass both");
    const weyl_report_options o = options ? *options : (weyl_report_options){0};
    weyl_job job;
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_SCRATCH(scratch);
    const weyl_page page = {.job = &job, .scratch = &scratch, .inputs = o.inputs, .plot = o.plot};
    const weyl_status status = weyl_collect(print_page, &(rendering){page, type, record}, text);
    if (status == WEYL_ERR_MEMORY)
        weyl_set_memory_error(error);
    return status;
}
