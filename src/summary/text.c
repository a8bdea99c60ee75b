#include "summary/text.h"

#include <stdarg.h>
#include <string.h>

enum { FIRST_SHOWN = 8, LAST_SHOWN = 3 }; // Of a list of numbers, so that it fits two lines.

char *weyl_blank_controls(char *text) {
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    return text;
}

void weyl_say(FILE *out, const char *label, const char *format, ...) {
    char text[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    weyl_blank_controls(text);

    int column = fprintf(out, "%-*s", WEYL_TEXT_INDENT - 1, label);
    char *rest = NULL;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (column >= WEYL_TEXT_INDENT && column + 1 + (int)strlen(word) > WEYL_TEXT_WIDTH)
            column = fprintf(out, "\n%*s", WEYL_TEXT_INDENT - 1, "") - 1;
        column += fprintf(out, " %s", word);
    }
    fputc('\n', out);
}

void weyl_say_numbers(FILE *out, const char *label, const double *numbers, int64_t count,
                      double factor, const char *ending) {
    char text[24 * (FIRST_SHOWN + LAST_SHOWN + 2)] = "";
    size_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool skip = i == FIRST_SHOWN && count > FIRST_SHOWN + LAST_SHOWN + 1;
        i = skip ? count - LAST_SHOWN : i;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%.6g",
                                 skip    ? ", ... "
                                 : i > 0 ? ", "
                                         : "",
                                 numbers[i] * factor);
    }
    weyl_say(out, label, "%s%s", text, ending);
}

void weyl_say_notes(FILE *out, const weyl_notes *notes) {
    for (int64_t i = 0; i < notes->count; i++)
        weyl_say(out, "Note", "%s", notes->text[i]);
}

const char *weyl_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
