// Collecting what is printed to a stream in a string.
#pragma once

#include <stdio.h>

#include "base/status.h"

typedef weyl_status weyl_printer(FILE *out, void *context);

/// Sets `*text` to all that `print` wrote, for the caller to `free`, or to NULL on failure.
weyl_status weyl_collect(weyl_printer *print, void *context, char **text, weyl_error *error);
