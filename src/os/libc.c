#include "os/libc.h"

#include <stdlib.h>

// Not open_memstream: when glibc's cannot grow, it drops the text and sets no error flag.
weyl_status weyl_collect(weyl_printer *print, void *context, char **text) {
    for (size_t room = 2 << 20;; room *= 8) { // Every page fits the first size.
        size_t length = 0;
        char *buffer = malloc(room);
        const weyl_status status =
            buffer ? weyl_print_into(buffer, room, print, context, &length) : WEYL_ERR_MEMORY;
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
