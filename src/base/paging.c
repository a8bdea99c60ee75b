#include "base/paging.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>

#include "os/machine.h"
#include "os/temporary.h"

enum { SMALLEST_SPILL = 1 << 20 }; // A file would save less than one of its pages can take.
// Mapping cached pages again takes from nothing (2 MiB pages) to 8e-11 (4 KiB, on two threads).
static const double CACHED_SECONDS_PER_BYTE = 4e-11;
static const double DISK_SECONDS_PER_BYTE = 1e-9; // A common solid-state disk.

static _Atomic int64_t limit = INT64_MAX, machine, claimed, failed_bytes;
static atomic_int failure;
static atomic_bool exceeded;

weyl_status weyl_limit_memory(int64_t bytes, const char *directory, weyl_error *error) {
    if (bytes < 0 && bytes != WEYL_MEMORY_AUTO)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the memory limit is %" PRId64 "; use a number of bytes, 0 for none, or "
                         "WEYL_MEMORY_AUTO",
                         bytes);
    if (!weyl_set_temporary_directory(directory))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the name of the temporary directory is too long; choose another");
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
    // Large arrays leave room for mapped pages and for small arrays, which are used most often.
    const int64_t ample = limit / 8 + (256 << 20);
    const int64_t reserve = ample < limit / 2 ? ample : limit / 2;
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

const weyl_region *weyl_spill(int64_t bytes) {
    const weyl_region *region = weyl_map_temporary(bytes);
    if (!region) {
        failure = errno;
        failed_bytes = bytes;
    }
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

void weyl_blame_temporary(weyl_error *error, int64_t bytes, int cause) {
    char text[96];
    weyl_set_error(
        error, -1, -1,
        "%.0f MiB that exceed the memory limit cannot be kept in the temporary directory "
        "%.200s: %s; set TMPDIR to a folder with room, or raise the limit (--memory)",
        ceil((double)bytes / 0x1p20), weyl_temporary_directory(),
        weyl_error_text(cause, text, sizeof text));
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
