#include "os/command/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/regions.h"

enum { MOST_LINKS = 40, MOST_NAMES = 1000 }; // Linux follows 40 links too.

static weyl_status unwritable(const char *name, weyl_error *error) {
    const char *remedy = "check the path and its permissions";
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        remedy = "free some space, or write somewhere else";
    else if (errno == ENOENT)
        remedy = "create its folder first";
    else if (errno == EISDIR)
        remedy = "name a file in it";
    else if (errno == EPIPE)
        remedy = "the program that was reading it has stopped";
    return weyl_fail(error, WEYL_ERR_FILE, "%.300s: cannot be written: %s; %s", name,
                     strerror(errno), remedy);
}

bool weyl_is_stream(const char *path) {
    // These stand for an open descriptor, which renaming would not reach.
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    struct stat about;
    return strcmp(path, "-") == 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

// The functions that return bool leave the cause of a failure in errno.
static bool fail_with(int cause) {
    errno = cause;
    return false;
}

// Writes to `out` the path of `name` in the folder that holds `path`.
static bool beside(const char *path, const char *name, char out[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const size_t folder = slash && *name != '/' ? (size_t)(slash - path) + 1 : 0;
    if (folder + strlen(name) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    memmove(out, path, folder);
    memcpy(out + folder, name, strlen(name) + 1);
    return true;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static bool follow_links(const char *path, char target[PATH_MAX]) {
    char link[PATH_MAX];
    if (!*path)
        return fail_with(EINVAL);
    bool fits = beside("", path, target);
    for (int links = 0; fits && links < MOST_LINKS; links++) {
        const ssize_t size = readlink(target, link, sizeof link - 1);
        if (size < 0)
            return errno == EINVAL || errno == ENOENT;
        link[size] = '\0';
        fits = beside(target, link, target);
    }
    return fits && fail_with(ELOOP);
}

typedef struct {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

// Gives the open file an unused name, or creates a file of that name if none is open.
static bool take_name(weyl_output *output, mode_t mode) {
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
        char name[48];
        (void)snprintf(name, sizeof name, ".weyl-%d-%d.part", (int)getpid(), attempt);
        if (!beside(output->target, name, output->temporary))
            break;
        if (output->open) {
            if (linkat(AT_FDCWD, path_of(output->descriptor).text, AT_FDCWD, output->temporary,
                       AT_SYMLINK_FOLLOW) == 0)
                return true;
        } else {
            output->descriptor =
                open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            output->open = output->descriptor >= 0;
            if (output->open)
                return true;
        }
        if (errno != EEXIST)
            break;
    }
    output->temporary[0] = '\0';
    return false;
}

static bool open_replacement(weyl_output *output, const char *path) {
    char folder[PATH_MAX];
    if (!follow_links(path, output->target) || !beside(output->target, ".", folder))
        return false;
    struct stat old;
    const bool exists = stat(output->target, &old) == 0;
    if (exists && S_ISDIR(old.st_mode))
        return fail_with(EISDIR);
    if (exists && access(output->target, W_OK) != 0)
        return false;
    const mode_t mode = exists ? 0600 : 0666;
    // Naming a nameless file needs /proc, and network file systems have no nameless files.
    if (access("/proc/self/fd", X_OK) == 0) {
        output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
        output->open = output->descriptor >= 0;
    }
    if (!output->open && !take_name(output, mode))
        return false;
    if (exists) {
        // What the old group was allowed must not pass to another.
        const bool same_group = fchown(output->descriptor, old.st_uid, old.st_gid) == 0 ||
                                fchown(output->descriptor, (uid_t)-1, old.st_gid) == 0;
        (void)fchmod(output->descriptor, old.st_mode & (same_group ? 0777 : 0707));
    }
    return true;
}

weyl_status weyl_output_open(weyl_output *output, const char *path, weyl_error *error) {
    const bool standard = strcmp(path, "-") == 0;
    *output = (weyl_output){.name = standard ? "standard output" : path};
    if (!weyl_is_stream(path))
        return open_replacement(output, path) ? WEYL_OK : unwritable(path, error);
    output->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    output->open = output->descriptor >= 0;
    return output->open ? WEYL_OK : unwritable(output->name, error);
}

weyl_status weyl_check_output(const char *path, weyl_error *error) {
    if (weyl_is_stream(path)) // Opening and closing a pipe would end its reader.
        return strcmp(path, "-") == 0 || access(path, W_OK) == 0 ? WEYL_OK
                                                                 : unwritable(path, error);
    WEYL_OUTPUT(probe);
    return weyl_output_open(&probe, path, error);
}

bool weyl_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

weyl_status weyl_output_write(weyl_output *output, const void *bytes, size_t size,
                              weyl_error *error) {
    return weyl_write_all(output->descriptor, bytes, size) ? WEYL_OK
                                                           : unwritable(output->name, error);
}

weyl_status weyl_check_inputs(weyl_error *error) {
    if (!weyl_regions_changed())
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_FILE,
                     "the input was changed or cut short while in use; run again once nothing is "
                     "writing to it");
}

weyl_status weyl_output_commit(weyl_output *output, weyl_error *error) {
    WEYL_TRY(weyl_check_inputs(error));
    const bool replaces = output->target[0];
    if (replaces && !output->temporary[0] && !take_name(output, 0))
        return unwritable(output->name, error);
    output->open = false;
    if (close(output->descriptor) != 0 ||
        (replaces && rename(output->temporary, output->target) != 0))
        return unwritable(output->name, error);
    output->temporary[0] = '\0';
    return WEYL_OK;
}

void weyl_output_discard(weyl_output *output) {
    if (output->open)
        (void)close(output->descriptor);
    if (output->temporary[0])
        (void)unlink(output->temporary);
    output->open = false;
    output->temporary[0] = '\0';
}
