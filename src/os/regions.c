#include "os/regions.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/machine.h"

enum {
    FEWEST_RESIDENT = 48 << 20, // Under any limit: with less, threads only take each other's pages.
    LEEWAY = 48 << 20,          // What threads can touch while the watcher waits for a processor.
    STRIDE = 2 * WEYL_LARGEST_PAGE, // A walk acts once in this many bytes.
    LOOK_AHEAD = 16 << 20,
    LARGEST_REQUEST = 128 << 10, // Linux cuts longer requests down to the device's read-ahead.
    BYTES_PER_NANOSECOND = 200,  // About the fastest that threads make pages resident.
    SHORTEST_NAP = 500000,
    LONGEST_NAP = 50000000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static weyl_region *regions;
static _Atomic int64_t total, watched_limit;
static bool watching;

static void enter(void) {
    (void)pthread_mutex_lock(&lock);
}

static void leave(void) {
    (void)pthread_mutex_unlock(&lock);
}

static void leave_in_child(void) {
    watching = false;
    leave();
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    (void)pthread_atfork(enter, leave, leave_in_child);
}

static int64_t modification_time(const struct stat *about) {
    return (int64_t)((uint64_t)about->st_mtim.tv_sec * 1000000000 +
                     (uint64_t)about->st_mtim.tv_nsec);
}

const weyl_region *weyl_add_region(int file, size_t size, bool writable) {
    struct stat about;
    weyl_region *region = fstat(file, &about) == 0 ? malloc(sizeof *region) : NULL;
    const int own = region ? fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    void *start = own < 0    ? MAP_FAILED
                  : writable ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0)
                             : mmap(NULL, size, PROT_READ, MAP_PRIVATE, own, 0);
    if (start == MAP_FAILED) {
        const int cause = errno;
        if (own >= 0)
            (void)close(own);
        free(region);
        errno = cause;
        return NULL;
    }
    // Large pages map faster. Working arrays are used in many places at once, so theirs stay small.
    if (!writable)
        (void)madvise(start, size, MADV_HUGEPAGE);
    enter();
    *region = (weyl_region){regions, start, size, own, writable, modification_time(&about)};
    regions = region;
    total += (int64_t)size;
    leave();
    return region;
}

void weyl_remove_region(const weyl_region *region) {
    enter();
    weyl_region **link = &regions;
    while (*link != region)
        link = &(*link)->next;
    weyl_region *removed = *link;
    *link = removed->next;
    total -= (int64_t)removed->size;
    leave();
    (void)munmap(removed->start, removed->size);
    (void)close(removed->file);
    free(removed);
}

const weyl_region *weyl_region_of(const void *address) {
    enter();
    const weyl_region *region = regions;
    while (region && (uintptr_t)address - (uintptr_t)region->start >= region->size)
        region = region->next;
    leave();
    return region;
}

int64_t weyl_region_bytes(void) {
    return total;
}

bool weyl_regions_changed(void) {
    bool changed = false;
    struct stat now;
    enter();
    for (const weyl_region *region = regions; region; region = region->next)
        changed |=
            !region->writable && fstat(region->file, &now) == 0 &&
            ((size_t)now.st_size < region->size || modification_time(&now) != region->modified);
    leave();
    return changed;
}

static void *watch(void *unused) {
    for (bool needed = true; needed;) {
        const weyl_resident held = weyl_resident_memory();
        const int64_t spare =
            MAX(watched_limit - LEEWAY - held.all, FEWEST_RESIDENT - held.of_files);
        enter();
        needed = watching = regions && watched_limit > 0;
        for (const weyl_region *region = regions; region && spare < 0; region = region->next)
            (void)madvise(region->start, region->size, MADV_DONTNEED);
        leave();
        const int64_t nap = MIN(spare / BYTES_PER_NANOSECOND, LONGEST_NAP);
        (void)nanosleep(&(struct timespec){.tv_nsec = MAX(nap, SHORTEST_NAP)}, NULL);
    }
    return unused;
}

void weyl_watch_regions(int64_t limit) {
    enter();
    watched_limit = limit;
    if (!watching && regions && limit > 0) {
        pthread_t watcher;
        sigset_t all;
        sigset_t before;
        (void)sigfillset(&all); // Signals are for the program's own threads.
        (void)pthread_sigmask(SIG_SETMASK, &all, &before);
        watching = pthread_create(&watcher, NULL, watch, NULL) == 0;
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (watching)
            (void)pthread_detach(watcher);
    }
    leave();
}

void weyl_ask_for_runs(const weyl_region *region, weyl_runs runs) {
    for (int64_t i = 0; i < runs.count; i++) {
        const int64_t start = runs.first - region->start + i * runs.stride;
        for (int64_t done = 0; done < runs.size; done += LARGEST_REQUEST)
            (void)posix_fadvise(region->file, start + done, MIN(LARGEST_REQUEST, runs.size - done),
                                POSIX_FADV_WILLNEED);
    }
}

void weyl_walk_to(weyl_walk *walk, const void *at) {
    const weyl_region *region = walk->region;
    if (!region)
        return;
    const int64_t offset = ((const char *)at - region->start) / STRIDE * STRIDE;
    const char *here = region->start + offset;
    if (here == walk->behind)
        return;
    if (walk->behind && walk->behind < here)
        (void)madvise((void *)walk->behind, (size_t)(here - walk->behind), MADV_DONTNEED);
    const bool continues = walk->behind && walk->behind < here && here < walk->ahead;
    const char *from = continues ? walk->ahead : here;
    walk->behind = here;
    walk->ahead = here + MIN(LOOK_AHEAD, (int64_t)region->size - offset);
    if (walk->from_disk)
        weyl_ask_for_runs(region, (weyl_runs){from, 1, walk->ahead - from, 0});
}

void weyl_copy_runs(const weyl_region *region, weyl_runs runs, void *out, int64_t out_stride) {
    for (int64_t i = 0; i < runs.count; i++) {
        const char *from = runs.first + i * runs.stride;
        char *to = (char *)out + i * out_stride;
        // If the file is cut off or unreadable, this meets the same fault as any other access.
        if (pread(region->file, to, (size_t)runs.size, from - region->start) != runs.size)
            memcpy(to, from, (size_t)runs.size);
    }
}

void weyl_copy_into(const weyl_region *region, void *to, const void *from, int64_t size) {
    if (!region || pwrite(region->file, from, (size_t)size, (char *)to - region->start) != size)
        memcpy(to, from, (size_t)size);
}
