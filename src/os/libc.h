// Calls of the C library that some systems lack, that share state, or that follow the locale.
#pragma once

#include <stdio.h>
#include <string.h>

#include "weyl/core.h"

double weyl_log_gamma(double x);

/// As stpcpy, which Windows lacks: copies `text` to `end`, and gives the new end.
static inline char *weyl_append(char *end, const char *text) {
    return (char *)memcpy(end, text, strlen(text) + 1) + strlen(text);
}

typedef weyl_status weyl_printer(FILE *out, void *context);

/// One attempt of weyl_collect. Sets `*length` to `room` if the text did not fit.
weyl_status weyl_print_into(char *buffer, size_t room, weyl_printer *print, void *context,
                            size_t *length);

/** Sets `*text` to all that `print` writes, with decimal points in any locale, for the caller to
 * `free`; or to NULL on failure, for which it sets no message. `print` may run more than once. */
weyl_status weyl_collect(weyl_printer *print, void *context, char **text);
