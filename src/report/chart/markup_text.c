#include <string.h>

#include "base/utf8.h"
#include "report/chart/markup.h"

/// The bytes in the first character, or 0 if it is not UTF-8 or XML forbids it.
static int character_size(const char *text) {
    const bool forbidden = strncmp(text, "\uFFFE", 3) == 0 || strncmp(text, "\uFFFF", 3) == 0;
    return forbidden ? 0 : weyl_character_size(text, 4); // It stops at the NUL.
}

int weyl_shown_length(const char *text, int most) {
    int length = 0;
    for (; *text && length < most; length++) {
        const int size = character_size(text);
        text += size ? size : 1;
    }
    return length;
}

static const char *replacement(unsigned char c) {
    switch (c) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return c < ' ' || c == 0x7F ? " " : NULL;
    }
}

void weyl_escape(FILE *out, const char *text, int most) {
    const bool cut = weyl_shown_length(text, most + 1) > most;
    for (int room = most - cut; *text && room > 0; room--) {
        const int size = character_size(text);
        const char *instead = size ? replacement((unsigned char)*text) : "\uFFFD";
        if (instead)
            fputs(instead, out);
        else
            fwrite(text, 1, (size_t)size, out);
        text += size ? size : 1;
    }
    if (cut)
        fputs("…", out);
}
