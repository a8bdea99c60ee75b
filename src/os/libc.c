#include "os/libc.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

double weyl_log_gamma(double x) {
    return lgamma_r(x, &(int){0});
}

/// Sets `*length` to `room` if the text did not fit.
static weyl_status print_into(char *buffer, size_t room, weyl_printer *print, void *context,
                              size_t *length) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return WEYL_ERR_MEMORY;
    const locale_t callers = uselocale(plain);
    FILE *out = fmemopen(buffer, room, "w");
    const weyl_status status = out ? print(out, context) : WEYL_ERR_MEMORY;
    if (out) {
        *length = fflush(out) == 0 && !ferror(out) ? (size_t)ftell(out) : room;
        (void)fclose(out);
    }
    freelocale(uselocale(callers));
    return status;
}

// Not open_memstream: when glibc's cannot grow, it drops the text and sets no error flag.
weyl_status weyl_collect(weyl_printer *print, void *context, char **text) {
    for (size_t room = 2 << 20;; room *= 8) { // Every page fits the first size.
        size_t length = 0;
        char *buffer = malloc(room);
        const weyl_status status =
            buffer ? print_into(buffer, room, print, context, &length) : WEYL_ERR_MEMORY;
        *text = status == WEYL_OK && length < room ? realloc(buffer, length + 1) : NULL;
        if (*text) {
            (*text)[length] = '\0';
            return WEYL_OK;
        }
        free(buffer);
        if (status != WEYL_OK || length < room)
            return status == WEYL_OK ? WEYL_ERR_MEMORY : status;
    }
}
