#include "os/command/library.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/command/progress.h"

void *weyl_find_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (symbol)
        return symbol;
    cli_progress_erase();
    (void)fprintf(stderr,
                  "weyl: the library for this format has no %s, so it is not the one that weyl was "
                  "built with; build weyl again\n",
                  name);
    _Exit(EXIT_FAILURE);
}
