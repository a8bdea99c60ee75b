#include "os/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

const char *weyl_error_text(int cause, char *buffer, size_t size) {
    return strerror_r(cause, buffer, size);
}
