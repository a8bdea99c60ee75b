#include "os/regions.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/machine.h"
#include "os/system.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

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
    weyl_at_fork(enter, leave, leave_in_child);
}

const weyl_region *weyl_add_region(int file, size_t size, bool writable) {
    int64_t modified = 0;
    weyl_region *region =
        weyl_file_state(file, &(int64_t){0}, &modified) ? malloc(sizeof *region) : NULL;
    const int own = region ? weyl_duplicate_file(file) : -1;
    void *start = own < 0 ? NULL : weyl_map_file(own, size, writable);
    if (!start) {
        const int cause = errno;
        if (own >= 0)
            (void)close(own);
        free(region);
        errno = cause;
        return NULL;
    }
    // Large pages map faster. Working arrays are used in many places at once, so theirs stay small.
    if (!writable)
        weyl_prefer_huge_pages(start, size);
    enter();
    *region = (weyl_region){regions, start, size, own, writable, modified};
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
    weyl_unmap_file(removed->start, removed->size);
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
    int64_t size = 0;
    int64_t modified = 0;
    enter();
    for (const weyl_region *region = regions; region; region = region->next)
        changed |= !region->writable && weyl_file_state(region->file, &size, &modified) &&
                   ((size_t)size < region->size || modified != region->modified);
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
            weyl_drop_pages(region->start, region->size);
        leave();
        const int64_t nap = MIN(spare / BYTES_PER_NANOSECOND, LONGEST_NAP);
        (void)nanosleep(&(struct timespec){.tv_nsec = (long)MAX(nap, SHORTEST_NAP)}, NULL);
    }
    return unused;
}

void weyl_watch_regions(int64_t limit) {
    enter();
    watched_limit = limit;
    if (!watching && regions && limit > 0)
        watching = weyl_start_background_thread(watch);
    leave();
}

void weyl_ask_for_runs(const weyl_region *region, weyl_runs runs) {
    for (int64_t i = 0; i < runs.count; i++) {
        const int64_t start = runs.first - region->start + i * runs.stride;
        for (int64_t done = 0; done < runs.size; done += LARGEST_REQUEST)
            weyl_read_ahead(region->file, start + done, MIN(LARGEST_REQUEST, runs.size - done));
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
        weyl_drop_pages(walk->behind, (size_t)(here - walk->behind));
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
        if (!weyl_read_at(region->file, to, runs.size, from - region->start))
            memcpy(to, from, (size_t)runs.size);
    }
}

void weyl_copy_into(const weyl_region *region, void *to, const void *from, int64_t size) {
    if (!region || !weyl_write_at(region->file, from, size, (char *)to - region->start))
        memcpy(to, from, (size_t)size);
}
