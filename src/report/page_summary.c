// The summary's text as HTML, so that a page and the command never word a finding differently.
#include <stdlib.h>
#include <string.h>

#include "report/markup.h"
#include "report/page.h"
#include "report/text.h"

enum { MOST_LINES = 120, LONGEST_LINE = 300 };

typedef enum { NOWHERE, VERDICT, WORDS, TABLE } place;

static void put_label(FILE *out, const char *line, const char *after) {
    char label[WEYL_TEXT_INDENT + 1];
    int length = snprintf(label, sizeof label, "%.*s", WEYL_TEXT_INDENT, line);
    while (length > 0 && label[length - 1] == ' ')
        label[--length] = '\0';
    weyl_escape(out, label, WEYL_TEXT_INDENT);
    fputs(after, out);
}

/// Adds one line of the summary, and returns what it is part of.
static place put_line(FILE *out, const char *line, place last) {
    const char *words = line + strnlen(line, WEYL_TEXT_INDENT);
    const bool labelled = line[0] != ' ';
    const bool tabular = strstr(words, "  "); // Wrapped words are one space apart.
    place now = tabular ? TABLE : last == TABLE || labelled ? WORDS : last;
    if (last == TABLE && (labelled || !tabular))
        fputs("</pre>", out);
    if (last == NOWHERE) {
        fputs("<p class=\"verdict\"><small>", out);
        put_label(out, line, "</small> ");
        now = VERDICT;
    } else if (labelled || (last == VERDICT && tabular)) {
        fputs(last == VERDICT ? "</p>\n<dl>\n<dt>" : "</dd>\n<dt>", out);
        put_label(out, line, "</dt><dd>");
    }
    if (now == TABLE && (labelled || last != TABLE))
        fputs("<pre>", out);
    weyl_escape(out, words, LONGEST_LINE);
    fputc(now == TABLE ? '\n' : ' ', out);
    return now;
}

weyl_status weyl_write_summary(weyl_page *page, const weyl_record_type *type, const void *record) {
    static const char *const endings[] = {[NOWHERE] = "",
                                          [VERDICT] = "</p>\n",
                                          [WORDS] = "</dd>\n</dl>\n",
                                          [TABLE] = "</pre></dd>\n</dl>\n"};
    char *summary = weyl_summary_text(type, record);
    if (!summary)
        return weyl_no_memory(page->job->error);
    place last = NOWHERE;
    char *rest = NULL;
    char *line = strtok_r(summary, "\n", &rest);
    for (int count = 0; line && count < MOST_LINES; count++, line = strtok_r(NULL, "\n", &rest))
        last = put_line(page->out, line, last);
    fprintf(page->out, "%s%s", line ? "…" : "", endings[last]);
    free(summary);
    return WEYL_OK;
}
