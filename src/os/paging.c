#include "os/paging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/matrix.h"
#include "os/machine.h"
#include "os/temporary.h"

enum { SMALLEST_SPILL = 1 << 20 }; // A file would save less than one of its pages can take.
// Mapping cached pages again takes from nothing (2 MiB pages) to 8e-11 (4 KiB, on two threads).
static const double CACHED_SECONDS_PER_BYTE = 4e-11;
static const double DISK_SECONDS_PER_BYTE = 1e-9;

static _Atomic int64_t limit = INT64_MAX, machine, claimed, failed_bytes;
static atomic_int failure;
static atomic_bool exceeded;

weyl_status weyl_limit_memory(int64_t bytes, const char *directory, weyl_error *error) {
    if (bytes < 0 && bytes != WEYL_MEMORY_AUTO)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the memory limit is %" PRId64 "; use a number of bytes, 0 for none, or "
                         "WEYL_MEMORY_AUTO",
                         bytes);
    WEYL_TRY(weyl_set_temporary_directory(directory, error));
    machine = weyl_machine_memory("");
    limit = bytes > 0 ? bytes : bytes == 0 ? INT64_MAX : machine / 5 * 4;
    exceeded = false;
    failure = 0;
    weyl_watch_regions(0);
    return WEYL_OK;
}

int64_t weyl_memory_limit(void) {
    return atomic_load_explicit(&limit, memory_order_relaxed);
}

static void notice_growth(void) {
    const int64_t mapped = weyl_region_bytes();
    if (mapped > 0 && (exceeded || mapped > limit - claimed)) {
        exceeded = true;
        weyl_watch_regions(limit);
    }
}

bool weyl_claim_memory(int64_t bytes, bool urgent) {
    // Large arrays leave room for pages in use and for small arrays, which tend to be the busy
    // ones.
    const int64_t reserve = weyl_min(limit / 2, limit / 8 + (256 << 20));
    const int64_t budget = limit - (bytes > limit / 8 ? reserve : reserve / 2);
    if (!urgent && bytes >= SMALLEST_SPILL && bytes > budget - claimed)
        return false;
    claimed += bytes;
    if (!exceeded)
        notice_growth();
    return true;
}

void weyl_refund_memory(int64_t bytes) {
    claimed -= bytes;
}

/// Gives a value of errno. Without this, a full disk would show as SIGBUS at some later write.
static int reserve_space(int file, int64_t bytes) {
    int cause = bytes > weyl_temporary_room() ? ENOSPC : EINTR; // Trying would fill the disk.
    while (cause == EINTR)
        cause = posix_fallocate(file, 0, bytes);
    return cause;
}

const weyl_region *weyl_spill(int64_t bytes) {
    const int file = weyl_open_temporary();
    const int cause = file < 0 ? errno : reserve_space(file, bytes);
    const weyl_region *region = cause ? NULL : weyl_add_region(file, (size_t)bytes, true);
    if (!region) {
        failure = cause ? cause : errno;
        failed_bytes = bytes;
    }
    if (file >= 0)
        (void)close(file);
    exceeded = true;
    notice_growth();
    return region;
}

const weyl_region *weyl_map_input(int file, size_t size) {
    const weyl_region *region = weyl_add_region(file, size, false);
    notice_growth();
    return region;
}

void weyl_note_plain_shortage(void) {
    failure = 0;
}

void weyl_set_memory_error(weyl_error *error) {
    if (failure && failure != ENOMEM)
        weyl_blame_temporary(error, failed_bytes, failure);
    else
        weyl_set_error(error, -1, -1, "out of memory; free some, or use a smaller matrix");
}

const weyl_region *weyl_paged(const void *address) {
    return exceeded ? weyl_region_of(address) : NULL;
}

bool weyl_pages_from_disk(void) {
    return weyl_region_bytes() > machine - claimed;
}

double weyl_paging_cost(const void *address) {
    return !weyl_paged(address)     ? 0
           : weyl_pages_from_disk() ? DISK_SECONDS_PER_BYTE
                                    : CACHED_SECONDS_PER_BYTE;
}
