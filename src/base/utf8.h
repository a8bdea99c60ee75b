#pragma once

#include <stdbool.h>
#include <stdint.h>

/// The code point of a UTF-8 character that has `size` bytes.
static inline uint32_t weyl_character_code(const char *text, int size) {
    uint32_t code = (unsigned char)*text & (size == 1 ? 0x7FU : 0x7FU >> size);
    for (int i = 1; i < size; i++)
        code = code << 6 | (uint32_t)(text[i] & 0x3F);
    return code;
}

/// The bytes in the UTF-8 character (RFC 3629) that starts the text; 0 for NUL, or if none does.
static inline int weyl_character_size(const char *text, int64_t size) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return first != 0;
    const int length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    if (first < 0xC0 || first > 0xF4 || length > size)
        return 0;
    for (int i = 1; i < length; i++)
        if ((text[i] & 0xC0) != 0x80)
            return 0;
    const uint32_t code = weyl_character_code(text, length);
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= smallest[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}
