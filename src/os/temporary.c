#include "os/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char NAME[] = "/weyl-XXXXXX";
static char chosen[PATH_MAX - sizeof NAME] = "/var/tmp";

bool weyl_set_temporary_directory(const char *directory) {
    directory = directory ? directory : secure_getenv("TMPDIR");
    directory = directory && *directory ? directory : "/var/tmp";
    return strlen(directory) < sizeof chosen &&
           snprintf(chosen, sizeof chosen, "%s", directory) > 0;
}

const char *weyl_temporary_directory(void) {
    return chosen;
}

int64_t weyl_temporary_room(void) {
    struct statvfs about;
    const double bytes =
        statvfs(chosen, &about) == 0 ? (double)about.f_bavail * (double)about.f_frsize : 0;
    return (int64_t)fmin(bytes, 0x1p60);
}

int weyl_open_temporary(void) {
    int file = open(chosen, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return file;
    char path[PATH_MAX]; // Network file systems have no nameless files.
    (void)snprintf(path, sizeof path, "%s%s", chosen, NAME);
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        (void)unlink(path);
    return file;
}

const weyl_region *weyl_map_temporary(int64_t bytes) {
    const int file = weyl_open_temporary();
    if (file < 0)
        return NULL;
    // Without reserved space, a full disk would show as SIGBUS at some later write.
    int cause = bytes > weyl_temporary_room() ? ENOSPC : EINTR; // Trying would fill the disk.
    while (cause == EINTR)
        cause = posix_fallocate(file, 0, bytes);
    const weyl_region *region = cause ? NULL : weyl_add_region(file, (size_t)bytes, true);
    cause = cause ? cause : errno;
    (void)close(file);
    errno = cause;
    return region;
}
