#include "os/command/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/system.h"
#include "os/temporary.h"

int weyl_open_input(const char *path, size_t *mappable) {
    const int file = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    struct stat about = {0};
    if (file >= 0 && fstat(file, &about) == 0 && S_ISDIR(about.st_mode)) {
        (void)close(file);
        errno = EISDIR;
        return -1;
    }
    *mappable = S_ISREG(about.st_mode) && lseek(file, 0, SEEK_CUR) == 0 ? (size_t)about.st_size : 0;
    return file;
}

void weyl_close_file(int file) {
    if (file >= 0)
        (void)close(file);
}

int64_t weyl_read_some(int file, void *buffer, size_t size) {
    if (poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 50) != 0)
        return read(file, buffer, size);
    errno = EAGAIN;
    return -1;
}

int weyl_open_with_path(const weyl_region *region, char path[32]) {
#ifdef __linux__
    const int file = region ? weyl_duplicate_file(region->file) : memfd_create("weyl", MFD_CLOEXEC);
    (void)snprintf(path, 32, "/proc/self/fd/%d", file);
#else
    const int file = region ? weyl_duplicate_file(region->file) : weyl_open_temporary();
    (void)snprintf(path, 32, "/dev/fd/%d", file);
#endif
    return file;
}

void *weyl_resize_buffer(void *buffer, size_t old_size, size_t size) {
    if (size == 0) {
        (void)munmap(buffer, old_size);
        return NULL;
    }
#ifdef MREMAP_MAYMOVE
    if (buffer) {
        void *moved = mremap(buffer, old_size, size, MREMAP_MAYMOVE);
        return moved == MAP_FAILED ? NULL : moved;
    }
#endif
    void *fresh =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED)
        return NULL;
    if (buffer) {
        memcpy(fresh, buffer, old_size < size ? old_size : size);
        (void)munmap(buffer, old_size);
    }
    return fresh;
}

/// `descriptor` is what "-" stands for.
static bool look_up(const char *path, int descriptor, struct stat *file) {
    return (strcmp(path, "-") == 0 ? fstat(descriptor, file) : stat(path, file)) == 0;
}

bool weyl_writes_to(const char *output, const char *path, bool is_input) {
    struct stat target;
    struct stat file;
    return output && strcmp(output, "/dev/null") != 0 && look_up(output, STDOUT_FILENO, &target) &&
           look_up(path, is_input ? STDIN_FILENO : STDOUT_FILENO, &file) &&
           target.st_dev == file.st_dev && target.st_ino == file.st_ino &&
           (!is_input || S_ISREG(file.st_mode));
}

bool weyl_list_folder(const char *path, void (*visit)(void *context, const char *name),
                      void *context) {
    DIR *folder = strcmp(path, "-") == 0 ? NULL : opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry = NULL; visit && (entry = readdir(folder));)
        visit(context, entry->d_name);
    (void)closedir(folder);
    return true;
}

bool weyl_input_is_terminal(void) {
    return isatty(STDIN_FILENO);
}
