// The C++ library's number conversions, which are exact, fast and blind to the locale.
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <cstring>

#include "io/text/cells/number.h"

// from_chars reports a range error without saying whether the number is huge or tiny.
static const char *out_of_range(const char *text, const char *end, double *value) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char *copy = strndup(text, static_cast<size_t>(end - text));
    const bool possible = copy != nullptr && plain != nullptr;
    if (possible)
        *value = strtod_l(copy, nullptr, plain);
    free(copy);
    return possible ? end : nullptr;
}

const char *weyl_from_chars(const char *text, const char *end, double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    const std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ec == std::errc::result_out_of_range)
        return out_of_range(text, result.ptr, value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *weyl_double_to_chars(char *text, double value) {
    return std::to_chars(text, text + WEYL_LONGEST_NUMBER, value).ptr;
}

char *weyl_float_to_chars(char *text, float value) {
    return std::to_chars(text, text + WEYL_LONGEST_NUMBER, value).ptr;
}
