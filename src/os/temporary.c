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

weyl_status weyl_set_temporary_directory(const char *directory, weyl_error *error) {
    directory = directory ? directory : secure_getenv("TMPDIR");
    directory = directory && *directory ? directory : "/var/tmp";
    if (strlen(directory) >= sizeof chosen)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the name of the temporary directory is too long; choose another");
    (void)snprintf(chosen, sizeof chosen, "%s", directory);
    return WEYL_OK;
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

void weyl_blame_temporary(weyl_error *error, int64_t bytes, int cause) {
    char text[96];
    weyl_set_error(
        error, -1, -1,
        "%.0f MiB that exceed the memory limit cannot be kept in the temporary directory "
        "%.200s: %s; set TMPDIR to a folder with room, or raise the limit (--memory)",
        ceil((double)bytes / 0x1p20), chosen, strerror_r(cause, text, sizeof text));
}
