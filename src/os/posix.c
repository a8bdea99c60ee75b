// Linux, with glibc or musl, and macOS.
#include "os/system.h"

#ifndef _WIN32
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "os/error.h"
#include "os/libc.h"
#include "os/machine.h"

#ifdef __APPLE__
#include <mach/mach.h>
#include <xlocale.h>
#define st_mtim st_mtimespec
double lgamma_r(double x, int *sign); // Its header hides this.
#endif

int weyl_processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

double weyl_physical_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

weyl_resident weyl_resident_memory(void) {
#ifdef __APPLE__
    task_vm_info_data_t about = {0};
    mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
    (void)task_info(mach_task_self(), TASK_VM_INFO, (task_info_t)&about, &count);
    return (weyl_resident){(int64_t)about.resident_size, (int64_t)about.external};
#else
    char text[128];
    char *at = weyl_read_setting("/proc/self", "statm", text, sizeof text);
    int64_t bytes[3]; // Mapped, resident, and resident from files.
    for (int i = 0; i < 3; i++)
        bytes[i] = strtoll(at, &at, 10) * sysconf(_SC_PAGESIZE);
    return (weyl_resident){bytes[1], bytes[2]};
#endif
}

void weyl_prefer_huge_pages(char *start, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t skipped = -(uintptr_t)start & (size_t)(sysconf(_SC_PAGESIZE) - 1);
    (void)madvise(start + skipped, size - skipped, MADV_HUGEPAGE);
#else
    (void)start, (void)size;
#endif
}

bool weyl_address_space_is_limited(void) {
    struct rlimit space;
    struct rlimit data;
    return getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
           (space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY);
}

bool weyl_address_space_has(size_t bytes) {
    void *probe =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

void weyl_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)pthread_atfork(before, in_parent, in_child);
}

bool weyl_start_background_thread(void *(*function)(void *)) {
    pthread_t thread;
    sigset_t all;
    sigset_t before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&thread, NULL, function, NULL) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && pthread_detach(thread) == 0;
}

weyl_any_function *weyl_find_function(weyl_any_function *user, const char *name) {
    Dl_info about;
    void *library = user && dladdr(__extension__(void *) user, &about)
                        ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    void *found = library ? dlsym(library, name) : NULL;
    if (library)
        (void)dlclose(library);
#ifdef __APPLE__ // There this also finds what other packages have loaded for themselves.
    if (user && !found)
        found = dlsym(RTLD_DEFAULT, name);
#else
    if (!found)
        found = dlsym(RTLD_DEFAULT, name);
#endif
    return __extension__(weyl_any_function *) found;
}

const char *weyl_default_temporary_directory(void) {
#ifdef __APPLE__
    const char *directory = issetugid() ? NULL : getenv("TMPDIR");
#else
    const char *directory = secure_getenv("TMPDIR");
#endif
    return directory && *directory ? directory : "/var/tmp"; // /tmp is often memory.
}

double weyl_free_bytes(const char *directory) {
    struct statvfs about;
    return statvfs(directory, &about) == 0 ? (double)about.f_bavail * (double)about.f_frsize : -1;
}

int weyl_open_nameless(const char *directory) {
#ifdef O_TMPFILE
    const int nameless = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (nameless >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) // As on network file systems.
        return nameless;
#endif
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/weyl-XXXXXX", directory) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        (void)unlink(path);
    return file;
}

bool weyl_reserve_file(int file, int64_t bytes) {
#ifdef __APPLE__
    fstore_t room = {.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = bytes};
    return (fcntl(file, F_PREALLOCATE, &room) == 0 || errno == ENOTSUP) &&
           ftruncate(file, bytes) == 0;
#else
    do
        errno = posix_fallocate(file, 0, bytes);
    while (errno == EINTR);
    return errno == 0;
#endif
}

int weyl_duplicate_file(int file) {
    return fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool weyl_file_state(int file, int64_t *size, int64_t *modified) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return false;
    *size = about.st_size;
    *modified =
        (int64_t)((uint64_t)about.st_mtim.tv_sec * 1000000000 + (uint64_t)about.st_mtim.tv_nsec);
    return true;
}

void *weyl_map_file(int file, size_t size, bool writable) {
    void *start = writable ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    return start == MAP_FAILED ? NULL : start;
}

void weyl_unmap_file(void *start, size_t size) {
    (void)munmap(start, size);
}

// Linux drops them at once. macOS only marks them as the first to go.
void weyl_drop_pages(const void *start, size_t size) {
    (void)madvise((void *)start, size, MADV_DONTNEED);
}

void weyl_read_ahead(int file, int64_t offset, int64_t size) {
#ifdef __APPLE__
    (void)fcntl(file, F_RDADVISE, &(struct radvisory){offset, (int)size});
#else
    (void)posix_fadvise(file, offset, size, POSIX_FADV_WILLNEED);
#endif
}

bool weyl_read_at(int file, void *to, int64_t size, int64_t offset) {
    return pread(file, to, (size_t)size, offset) == size;
}

bool weyl_write_at(int file, const void *from, int64_t size, int64_t offset) {
    return pwrite(file, from, (size_t)size, offset) == size;
}

const char *weyl_error_text(int cause, char *buffer, size_t size) {
#ifdef __GLIBC__
    return strerror_r(cause, buffer, size);
#else
    return strerror_r(cause, buffer, size) == 0 ? buffer : "unknown error";
#endif
}

double weyl_log_gamma(double x) {
    return lgamma_r(x, &(int){0});
}

weyl_status weyl_print_into(char *buffer, size_t room, weyl_printer *print, void *context,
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
#endif
