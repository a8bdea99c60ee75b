// The C++ library's number conversions, which are exact, fast and blind to the locale.
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <cstring>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "io/cells/number.h"

static const char *by_strtod(const char *text, const char *end, double *value) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char *copy = strndup(text, static_cast<size_t>(end - text));
    char *stop = copy;
    if (copy != nullptr && plain != nullptr)
        *value = strtod_l(copy, &stop, plain);
    const auto length = stop - copy;
    free(copy);
    return length > 0 ? text + length : nullptr;
}

const char *weyl_from_chars(const char *text, const char *end, double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
#ifdef __cpp_lib_to_chars
    const std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ec == std::errc::result_out_of_range) // It does not say whether huge or tiny.
        return by_strtod(text, result.ptr, value);
    return result.ec == std::errc() ? result.ptr : nullptr;
#else // Apple's library reads only integers. strtod must not see spaces or hexadecimal numbers.
    const char *stop = text;
    while (stop < end && *stop != '\0' && strchr("0123456789+-.eEinfatyINFATY", *stop) != nullptr)
        stop++;
    return stop > text && *text != '+' ? by_strtod(text, stop, value) : nullptr;
#endif
}

char *weyl_double_to_chars(char *text, double value) {
    return std::to_chars(text, text + WEYL_LONGEST_NUMBER, value).ptr;
}

char *weyl_float_to_chars(char *text, float value) {
    return std::to_chars(text, text + WEYL_LONGEST_NUMBER, value).ptr;
}
