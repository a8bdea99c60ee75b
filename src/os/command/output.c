#include "os/command/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/acl.h>
#else
#include <sys/xattr.h>
#endif

#include "os/regions.h"

enum { MOST_LINKS = 40, MOST_NAMES = 1000 }; // Linux follows 40 links too.

weyl_status weyl_unwritable(const char *name, weyl_error *error) {
    const char *remedy = "check the path and its permissions";
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        remedy = "free some space, or write somewhere else";
    else if (errno == ENOENT)
        remedy = "create its folder first";
    else if (errno == EISDIR)
        remedy = "name a file in it";
    else if (errno == EBUSY)
        remedy = "it is a mount point, which cannot be replaced, so mount its folder or use -o -";
    else if (errno == EPERM)
        remedy = "only its owner may replace a file in a shared folder, so choose another name";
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

/// Foresees what rename would refuse after all the work: a mount point, or another's file in a
/// sticky folder.
static bool is_replaceable(const char *target, const struct stat *old, const char *folder) {
#ifdef STATX_ATTR_MOUNT_ROOT
    struct statx about;
    if (statx(AT_FDCWD, target, 0, 0, &about) == 0 && about.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return fail_with(EBUSY);
#else
    (void)target;
#endif
    struct stat parent;
    const uid_t user = geteuid();
    return user == 0 || user == old->st_uid || stat(folder, &parent) != 0 ||
           !(parent.st_mode & S_ISVTX) || user == parent.st_uid || fail_with(EPERM);
}

/// Gives the new file the old one's access control list, or none if it had none.
static bool copy_access_list(const char *target, int descriptor) {
#ifdef __APPLE__
    acl_t list = acl_get_file(target, ACL_TYPE_EXTENDED);
    list = list ? list : acl_init(0);
    const bool copied =
        list && (acl_set_fd_np(descriptor, list, ACL_TYPE_EXTENDED) == 0 || errno == ENOTSUP);
    if (list)
        (void)acl_free(list);
    return copied;
#else
    static const char NAME[] = "system.posix_acl_access";
    char list[1 << 16]; // The most that Linux keeps.
    const ssize_t size = getxattr(target, NAME, list, sizeof list);
    if (size >= 0)
        return fsetxattr(descriptor, NAME, list, (size_t)size, 0) == 0;
    if (errno != ENODATA)
        return errno == ENOTSUP;
    return fremovexattr(descriptor, NAME) == 0 || errno == ENODATA; // One from the folder.
#endif
}

// What the old group was allowed must not pass to another. With a list, the group's bits are the
// most that any entry may have (acl(5)), so they must not stay without it.
static void copy_permissions(const char *target, const struct stat *old, int descriptor) {
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    const bool same_rights = same_group && copy_access_list(target, descriptor);
    (void)fchmod(descriptor, old->st_mode & (same_rights ? 0777 : 0707));
}

static bool open_replacement(weyl_output *output, const char *path) {
    char folder[PATH_MAX];
    if (!follow_links(path, output->target) || !beside(output->target, ".", folder))
        return false;
    struct stat old;
    const bool exists = stat(output->target, &old) == 0;
    if (exists && S_ISDIR(old.st_mode))
        return fail_with(EISDIR);
    if (exists &&
        (access(output->target, W_OK) != 0 || !is_replaceable(output->target, &old, folder)))
        return false;
    const mode_t mode = exists ? 0600 : 0666;
#ifdef O_TMPFILE
    // Naming a nameless file needs /proc, and network file systems have no nameless files.
    if (access("/proc/self/fd", X_OK) == 0) {
        output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
        output->open = output->descriptor >= 0;
    }
#endif
    if (!output->open && !take_name(output, mode))
        return false;
    if (exists)
        copy_permissions(output->target, &old, output->descriptor);
    return true;
}

weyl_status weyl_output_open(weyl_output *output, const char *path, weyl_error *error) {
    const bool standard = strcmp(path, "-") == 0;
    *output = (weyl_output){.name = standard ? "standard output" : path};
    if (!weyl_is_stream(path))
        return open_replacement(output, path) ? WEYL_OK : weyl_unwritable(path, error);
    output->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    output->open = output->descriptor >= 0;
    return output->open ? WEYL_OK : weyl_unwritable(output->name, error);
}

weyl_status weyl_check_output(const char *path, weyl_error *error) {
    if (weyl_is_stream(path)) // Opening and closing a pipe would end its reader.
        return strcmp(path, "-") == 0 || access(path, W_OK) == 0 ? WEYL_OK
                                                                 : weyl_unwritable(path, error);
    WEYL_OUTPUT(probe);
    return weyl_output_open(&probe, path, error);
}

bool weyl_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) // A pipe that does not block, and whose reader is slow.
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

weyl_status weyl_output_write(weyl_output *output, const void *bytes, size_t size,
                              weyl_error *error) {
    return weyl_write_all(output->descriptor, bytes, size) ? WEYL_OK
                                                           : weyl_unwritable(output->name, error);
}

weyl_status weyl_output_path(weyl_output *output, char path[PATH_MAX], weyl_error *error) {
    const bool named = output->temporary[0] || take_name(output, 0);
    return named && realpath(output->temporary, path) ? WEYL_OK
                                                      : weyl_unwritable(output->name, error);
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
    // Otherwise a crash could leave the new name on the disk without the data.
    if (replaces && fsync(output->descriptor) != 0 && errno != EINVAL)
        return weyl_unwritable(output->name, error);
    if (replaces && !output->temporary[0] && !take_name(output, 0))
        return weyl_unwritable(output->name, error);
    output->open = false;
    if (close(output->descriptor) != 0 ||
        (replaces && rename(output->temporary, output->target) != 0))
        return weyl_unwritable(output->name, error);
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
