#include "os/error.h"

#include <stdarg.h>
#include <stdio.h>

void weyl_set_error(weyl_error *error, int64_t row, int64_t col, const char *format, ...) {
    if (!error)
        return;
    error->row = row;
    error->col = col;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
