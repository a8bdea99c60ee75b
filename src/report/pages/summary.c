// The summary's text as HTML, so that a page and the command never word a finding differently.
#include <stdlib.h>
#include <string.h>

#include "report/chart/markup.h"
#include "report/pages/page.h"
#include "summary/text.h"

enum { MOST_LINES = 120, LONGEST_LINE = 300 };

typedef enum { NOWHERE, VERDICT, WORDS, TABLE } place;

static const char *words_of(const char *line) {
    return line + strnlen(line, WEYL_TEXT_INDENT);
}

static bool is_tabular(const char *line) {
    return strstr(words_of(line), "  "); // Wrapped words are one space apart.
}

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
    const bool labelled = line[0] != ' ';
    const bool tabular = is_tabular(line);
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
    weyl_escape(out, words_of(line), LONGEST_LINE);
    fputc(now == TABLE ? '\n' : ' ', out);
    return now;
}

weyl_status weyl_write_summary(weyl_page *page, const weyl_page_kind *kind, const void *record) {
    static const char *const endings[] = {[NOWHERE] = "",
                                          [VERDICT] = "</p>\n",
                                          [WORDS] = "</dd>\n</dl>\n",
                                          [TABLE] = "</pre></dd>\n</dl>\n"};
    char *summary = weyl_summary_text(kind->type, record);
    if (!summary)
        return weyl_no_memory(page->job->error);
    const char *lines[MOST_LINES];
    int count = 0;
    int leading = 0;
    bool leads = false;
    char *rest = NULL;
    char *line = strtok_r(summary, "\n", &rest);
    for (; line && count < MOST_LINES; line = strtok_r(NULL, "\n", &rest)) {
        if (line[0] != ' ')
            leads = kind->verdict && strncmp(line, kind->verdict, strlen(kind->verdict)) == 0;
        if (kind->draws_tables && is_tabular(line))
            continue;
        const int at = leads ? leading++ : count;
        memmove(lines + at + 1, lines + at, (size_t)(count++ - at) * sizeof *lines);
        lines[at] = line;
    }
    place last = NOWHERE;
    for (int i = 0; i < count; i++)
        last = put_line(page->out, lines[i], last);
    fprintf(page->out, "%s%s", line ? "…" : "", endings[last]);
    free(summary);
    return WEYL_OK;
}
