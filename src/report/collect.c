// Not open_memstream: when glibc's cannot grow, it drops the text and sets no error flag.
#include "report/collect.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *text;
    size_t length, room;
    bool failed;
} collection;

static ssize_t append(void *context, const char *bytes, size_t size) {
    collection *c = context;
    if (!c->failed && c->length + size >= c->room) {
        c->room = 2 * (c->length + size) + 1;
        char *larger = realloc(c->text, c->room);
        c->failed = !larger;
        c->text = larger ? larger : c->text;
    }
    if (c->failed)
        return 0;
    memcpy(c->text + c->length, bytes, size);
    c->length += size;
    c->text[c->length] = '\0';
    return (ssize_t)size;
}

weyl_status weyl_collect(weyl_printer *print, void *context, char **text, weyl_error *error) {
    *text = NULL;
    collection c = {0};
    FILE *out = fopencookie(&c, "w", (cookie_io_functions_t){.write = append});
    if (!out)
        return weyl_no_memory(error);
    weyl_status status = print(out, context);
    const bool flawed = ferror(out);
    const bool closed = fclose(out) == 0;
    (void)append(&c, "", 0);
    if (status == WEYL_OK && (flawed || !closed || c.failed))
        status = weyl_no_memory(error);
    if (status == WEYL_OK)
        *text = c.text;
    else
        free(c.text);
    return status;
}
