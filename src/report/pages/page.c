#include "report/pages/page.h"

#include <stdarg.h>

#include "report/chart/markup.h"

void weyl_end_section(weyl_page *page) {
    if (page->in_section)
        fputs("</section>\n", page->out);
    page->in_section = false;
}

void weyl_section(weyl_page *page, const char *title) {
    if (page->plot)
        return;
    weyl_end_section(page);
    fprintf(page->out, "<h2>%s</h2>\n<section>\n", title);
    page->in_section = true;
}

static void put_element(FILE *out, const char *name, const char *text) {
    fprintf(out, "<%s>", name);
    weyl_escape(out, text, WEYL_LONGEST_TEXT);
    fprintf(out, "</%s>\n", name);
}

#define FORMAT_INTO(text, format)                                                                  \
    char text[WEYL_LONGEST_TEXT];                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

void weyl_remark_on_page(weyl_page *page, const char *format, ...) {
    FORMAT_INTO(text, format);
    if (!page->plot)
        put_element(page->out, "p", text);
}

void weyl_figure(weyl_page *page, const weyl_chart *chart, const char *format, ...) {
    FORMAT_INTO(caption, format);
    if (page->figures++ == 0 && page->plot)
        weyl_draw_chart(page->out, chart, caption, true);
    if (page->plot)
        return;
    fputs(chart->heat.cells.data ? "<figure class=\"heat\">" : "<figure>", page->out);
    weyl_draw_chart(page->out, chart, caption, false);
    if (*caption)
        put_element(page->out, "figcaption", caption);
    fputs("</figure>\n", page->out);
}

weyl_matrix weyl_shape_of_input(const weyl_report_input *input) {
    if (input->sparse.offsets)
        return (weyl_matrix){.rows = input->sparse.rows, .cols = input->sparse.cols};
    return input->matrix.data ? input->matrix : (weyl_matrix){0};
}

weyl_status weyl_check_input(const weyl_page *page, int index, int64_t rows, int64_t cols) {
    const weyl_matrix a = weyl_shape_of_input(&page->inputs[index]);
    if (rows < 1 || cols < 1)
        return weyl_fail(page->job->error, WEYL_ERR_ARGUMENT,
                         "the result is empty; pass one that was computed and not yet freed");
    if ((a.rows == 0 && !a.data) || (a.rows == rows && a.cols == cols))
        return a.data ? weyl_check_matrix(&a, "the input", page->job->error) : WEYL_OK;
    return weyl_fail(page->job->error, WEYL_ERR_ARGUMENT,
                     "the input is %" PRId64 " x %" PRId64 ", but the result is of a %" PRId64
                     " x %" PRId64 " matrix; pass the one that it was computed from",
                     a.rows, a.cols, rows, cols);
}
