// Calls of the C library whose standard forms share state between threads, or follow the locale.
#pragma once

#include <stdio.h>

#include "weyl/core.h"

double weyl_log_gamma(double x);

typedef weyl_status weyl_printer(FILE *out, void *context);

/** Sets `*text` to all that `print` writes, with decimal points in any locale, for the caller to
 * `free`; or to NULL on failure, for which it sets no message. `print` may run more than once. */
weyl_status weyl_collect(weyl_printer *print, void *context, char **text);
