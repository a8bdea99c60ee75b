// The top of a page: its style, its title and what its inputs were.
#include <string.h>

#include "report/chart/markup.h"
#include "report/pages/page.h"
#include "summary/text.h"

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
    "figure.heat{grid-column:span 2}section:has(figure:not(.heat)) .heat{grid-column:span 3}"
    ".heat svg{max-width:24rem}"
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
    "@media screen and (max-width:44rem){figure{grid-column:1/-1!important}"
    "dl{display:block}dt{margin-top:.6rem;font-size:.875rem}}";

const char *weyl_without_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void describe_input(FILE *out, const weyl_report_input *input) {
    const weyl_matrix a = weyl_shape_of_input(input);
    if (!input->name && a.rows == 0 && input->notes.count == 0)
        return;
    fputs("<p>", out);
    if (input->name) {
        weyl_escape(out, weyl_without_folder(input->name), LONGEST_FILE_NAME);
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

void weyl_begin_page(const weyl_page *page, const char *title) {
    FILE *out = page->out;
    fprintf(out, "%s<title>%s", HEAD, title);
    if (page->inputs[0].name) {
        fputs(": ", out);
        weyl_escape(out, weyl_without_folder(page->inputs[0].name), LONGEST_FILE_NAME);
    }
    fprintf(out, "</title>\n<style>%s\n%s</style>\n</head>\n<body>\n<header>\n<h1>%s</h1>\n", STYLE,
            weyl_chart_style, title);
    describe_input(out, &page->inputs[0]);
    describe_input(out, &page->inputs[1]);
    fputs("</header>\n<main>\n", out);
}
