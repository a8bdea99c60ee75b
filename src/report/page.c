#include "report/page.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/sparse.h"
#include "report/markup.h"
#include "report/page_excerpt.h"
#include "report/text.h"

enum { MOST_NOTES = 12, LONGEST_FILE_NAME = 200 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n";

static const char STYLE[] =
    ":root{color-scheme:light dark;--paper:#fff;--ink:#111827;--soft:#4b5563;--rule:#e5e7eb}"
    "@media screen and (prefers-color-scheme:dark){"
    ":root{--paper:#14171c;--ink:#eef1f5;--soft:#aeb6c2;--rule:#2b313a}}"
    "body{max-width:64rem;margin:0 auto;padding:1.5rem 1rem;background:var(--paper);"
    "color:var(--ink);font:1rem/1.5 Helvetica,Arial,sans-serif;"
    "overflow-wrap:anywhere}"
    "h1{margin:0;font-size:1rem}"
    "h2{margin:2rem 0 .5rem;padding-top:1rem;border-top:1px solid var(--rule);font-size:1.2rem}"
    "h3{font-size:1rem;margin:1.5rem 0 .5rem}"
    "p{margin:0}"
    "header p,section p,figcaption,footer,dt{color:var(--soft)}"
    "header p,section p,figcaption,footer,table{font-size:.875rem}"
    ".verdict{margin:1rem 0;font-size:clamp(1.1rem,3vw,1.4rem);line-height:1.3;font-weight:600}"
    ".verdict small{display:block;color:var(--soft);font-size:.875rem;font-weight:400}"
    "dl{display:grid;grid-template-columns:6rem minmax(0,1fr);gap:.4rem 0;margin:0}"
    "dd{margin:0}"
    "pre{margin:.4rem 0;overflow-x:auto;font-size:clamp(.55rem,2.4vw,.875rem)}"
    "section{display:grid;gap:.75rem 1rem;grid-template-columns:repeat(6,minmax(0,1fr))}"
    "section p{grid-column:1/-1}"
    "figure{margin:0;grid-column:span 3;break-inside:avoid}"
    "figure.heat{grid-column:span 2}"
    "figure svg{display:block;width:100%;max-width:32rem}"
    "figcaption{padding:0 .75rem}"
    ".scroll{overflow-x:auto;margin-bottom:1rem}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;white-space:nowrap}"
    "th,td{padding:.2rem 1.25rem .2rem 0;border-bottom:1px solid var(--rule);text-align:left;"
    "vertical-align:top}"
    ".singles{display:flex;flex-wrap:wrap;gap:.6rem 2rem;margin-bottom:1rem;font-size:.875rem}"
    ".singles dt{margin:0}"
    "th{color:var(--soft);font-weight:400}"
    "footer{margin-top:2rem}"
    "@media screen and (max-width:44rem){figure,figure.heat{grid-column:1/-1}"
    "dl{display:block}dt{margin-top:.6rem;font-size:.875rem}}";

static void end_section(weyl_page *page) {
    if (page->in_section)
        fputs("</section>\n", page->out);
    page->in_section = false;
}

void weyl_section(weyl_page *page, const char *title) {
    if (page->plot)
        return;
    end_section(page);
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

/// With the shape of a sparse input, and then no data. All zeros if there are no numbers.
static weyl_matrix shape_of(const weyl_report_input *input) {
    if (input->sparse.offsets)
        return (weyl_matrix){.rows = input->sparse.rows, .cols = input->sparse.cols};
    return input->matrix.data ? input->matrix : (weyl_matrix){0};
}

static weyl_status open_source(weyl_page *page) {
    const weyl_report_input *input = page->inputs;
    if (input->sparse.offsets)
        return weyl_sparse_operator(page->job, &input->sparse, page->scratch, &page->source);
    if (input->matrix.data)
        page->source = weyl_dense(input->matrix);
    return WEYL_OK;
}

weyl_status weyl_check_input(const weyl_page *page, int index, int64_t rows, int64_t cols) {
    const weyl_matrix a = shape_of(&page->inputs[index]);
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

/// A page that is passed on should not reveal where its data was.
static const char *without_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void describe_input(FILE *out, const weyl_report_input *input) {
    const weyl_matrix a = shape_of(input);
    if (!input->name && a.rows == 0 && input->notes.count == 0)
        return;
    fputs("<p>", out);
    if (input->name) {
        weyl_escape(out, without_folder(input->name), LONGEST_FILE_NAME);
        fputs(a.rows > 0 ? ": " : ".", out);
    }
    if (input->count > 0)
        fprintf(out, "%" PRId64 " %s of ", input->count, input->count == 1 ? "matrix" : "matrices");
    if (a.rows > 0)
        fprintf(out, "%" PRId64 " row%s by %" PRId64 " column%s.", a.rows, weyl_plural(a.rows),
                a.cols, weyl_plural(a.cols));
    for (int64_t i = 0; i < weyl_min(input->notes.count, MOST_NOTES); i++) {
        fputc(' ', out);
        weyl_escape(out, input->notes.text[i], WEYL_LONGEST_TEXT / 2);
    }
    fputs(input->notes.count > MOST_NOTES ? " …</p>\n" : "</p>\n", out);
}

static void begin_page(const weyl_page *page, const char *title) {
    FILE *out = page->out;
    fprintf(out, "%s<title>%s", HEAD, title);
    if (page->inputs[0].name) {
        fputs(": ", out);
        weyl_escape(out, without_folder(page->inputs[0].name), LONGEST_FILE_NAME);
    }
    fprintf(out, "</title>\n<style>%s\n%s</style>\n</head>\n<body>\n<header>\n<h1>%s</h1>\n", STYLE,
            weyl_chart_style, title);
    describe_input(out, &page->inputs[0]);
    describe_input(out, &page->inputs[1]);
    fputs("</header>\n<main>\n", out);
}

static weyl_status draw_inputs(weyl_page *page, const void *record) {
    (void)record;
    for (int i = WEYL_REPORT_INPUTS - 1; i >= 0; i--) { // The main figure is of the last.
        const weyl_report_input *input = &page->inputs[i];
        if (!input->matrix.data || input->matrix.cols == 0)
            continue;
        if (page->figures == 0)
            weyl_section(page, "Data");
        WEYL_TRY(weyl_draw_matrix(page, input->name ? without_folder(input->name) : "Input", input,
                                  false));
    }
    return WEYL_OK;
}

static weyl_status compose(weyl_page *page, const weyl_record_type *type, const void *record) {
    char title[40];
    snprintf(title, sizeof title, "weyl %s", type->name);
    const weyl_page_kind plain = {.type = type, .title = title, .draw = draw_inputs};
    const weyl_page_kind *kind = weyl_page_kind_of(type) ? weyl_page_kind_of(type) : &plain;
    WEYL_TRY(open_source(page));
    if (!page->plot) {
        begin_page(page, kind->title);
        WEYL_TRY(weyl_write_summary(page, kind, record));
    }
    WEYL_TRY(kind->draw(page, record));
    if (page->figures == 0)
        weyl_draw_fields(page, type, record);
    if (!page->plot) {
        end_section(page);
        fputs("<h2>Numbers</h2>\n", page->out);
        weyl_write_fields(page, kind, record);
        fprintf(page->out, "</main>\n<footer>Made by weyl %s.</footer>\n</body>\n</html>\n",
                weyl_version());
    }
    return WEYL_OK;
}

/// SVG needs decimal points, whatever the caller's locale.
static weyl_status compose_in_c_locale(weyl_page *page, const weyl_record_type *type,
                                       const void *record) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return weyl_no_memory(page->job->error);
    locale_t callers = uselocale(plain);
    const weyl_status status = compose(page, type, record);
    uselocale(callers);
    freelocale(plain);
    return status;
}

weyl_status weyl_render(const weyl_record_type *type, const void *record,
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
    size_t size = 0;
    weyl_page page = {.out = open_memstream(text, &size),
                      .job = &job,
                      .scratch = &scratch,
                      .inputs = o.inputs,
                      .plot = o.plot};
    if (!page.out)
        return weyl_no_memory(error);
    weyl_status status = compose_in_c_locale(&page, type, record);
    const bool failed = ferror(page.out);
    if ((fclose(page.out) != 0 || failed || !*text) && status == WEYL_OK)
        status = weyl_no_memory(error);
    if (status != WEYL_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
