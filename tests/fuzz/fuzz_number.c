// Whatever the fast scanner accepts, the C library reads as the same number.
#include <math.h>
#include <stdlib.h>

#include "io/cells/decimal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    double value = 0;
    const char *end = weyl_scan_decimal(text, text + size, '.', &value);
    if (!end)
        return 0;
    char *copy = strndup(text, (size_t)(end - text));
    char *rest = NULL;
    const double expected = strtod(copy, &rest);
    if (*rest || value != expected || !signbit(value) != !signbit(expected))
        abort();
    free(copy);
    return 0;
}
