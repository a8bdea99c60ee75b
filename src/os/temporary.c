#include "os/temporary.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/system.h"

static char chosen[4080]; // Linux's PATH_MAX, less a file's name.

bool weyl_set_temporary_directory(const char *directory) {
    directory = directory && *directory ? directory : weyl_default_temporary_directory();
    return strlen(directory) < sizeof chosen &&
           snprintf(chosen, sizeof chosen, "%s", directory) > 0;
}

const char *weyl_temporary_directory(void) {
    return *chosen ? chosen : weyl_default_temporary_directory();
}

int64_t weyl_temporary_room(void) {
    return (int64_t)fmin(fmax(weyl_free_bytes(weyl_temporary_directory()), 0), 0x1p60);
}

int weyl_open_temporary(void) {
    return weyl_open_nameless(weyl_temporary_directory());
}

const weyl_region *weyl_map_temporary(int64_t bytes) {
    const int file = weyl_open_temporary();
    if (file < 0)
        return NULL;
    // Without reserved space, a full disk would show as SIGBUS at some later write.
    const bool fits = bytes <= weyl_temporary_room(); // Trying would fill the disk.
    const weyl_region *region =
        fits && weyl_reserve_file(file, bytes) ? weyl_add_region(file, (size_t)bytes, true) : NULL;
    const int cause = fits ? errno : ENOSPC;
    (void)close(file);
    errno = cause;
    return region;
}
