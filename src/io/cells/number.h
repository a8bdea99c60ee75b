// Numbers to and from text, exactly and whatever the locale.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WEYL_LONGEST_NUMBER = 32 };

/// False unless all of `text` is one finite decimal number.
bool weyl_parse_real(const char *text, double *value);

/// False unless all of `text` is one decimal integer that fits.
bool weyl_parse_integer(const char *text, int64_t *value);

/// Bytes, from text such as "1000", "512M", "1.5GB" or "2GiB". Units are powers of 1024.
bool weyl_parse_size(const char *text, int64_t *bytes);

/** Reads the number that `text` starts with, rounded correctly, and returns its end, or NULL.
 * "inf" and "nan" count as numbers; one too large for a double is infinite. */
const char *weyl_from_chars(const char *text, const char *end, double *value);

/// Write the shortest text that reads back as `value`, unterminated, and return its end.
char *weyl_double_to_chars(char *text, double value);
char *weyl_float_to_chars(char *text, float value);

#ifdef __cplusplus
}
#endif
