#include <stdbool.h>

#include "report/chart/markup.h"

/// The bytes in the first character, or 0 if it is not UTF-8 or XML forbids it.
static int character_size(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    const int size = __builtin_clz(~((uint32_t)text[0] << 24));
    if (size < 2 || size > 4)
        return 0;
    uint32_t code = text[0] & (0x7FU >> size);
    for (int i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    const bool forbidden = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
    return code < least[size] || code > 0x10FFFF || forbidden ? 0 : size;
}

int weyl_shown_length(const char *text, int most) {
    int length = 0;
    for (; *text && length < most; length++) {
        const int size = character_size((const unsigned char *)text);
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
        const int size = character_size((const unsigned char *)text);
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
