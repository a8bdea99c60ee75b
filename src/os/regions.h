// Mapped files, whose pages can be given back to the system at any time without loss.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Touching one byte of a mapped file can make this many resident.
enum { WEYL_LARGEST_PAGE = 2 << 20 };

typedef struct weyl_region {
    struct weyl_region *next;
    char *start;
    size_t size;
    int file;
    bool writable;
    int64_t modified; ///< In nanoseconds.
} weyl_region;

/// Maps the first `size` bytes of `file`, which the caller may then close. Or NULL, with errno.
const weyl_region *weyl_add_region(int file, size_t size, bool writable);
void weyl_remove_region(const weyl_region *region);

/// NULL if `address` is ordinary memory.
const weyl_region *weyl_region_of(const void *address);

/// The size of all regions together.
int64_t weyl_region_bytes(void);

/// Whether someone has written to a file since it was mapped for reading.
bool weyl_regions_changed(void);

/// Has a thread empty the regions whenever the process holds more than `limit` bytes. 0 stops it.
void weyl_watch_regions(int64_t limit);

/// One thread's way through a region, from lower addresses to higher. With no region it is idle.
typedef struct {
    const weyl_region *region;
    /// Whether to read far ahead. That fills the cache with small pages, which slow a second pass.
    bool from_disk;
    const char *behind, *ahead;
} weyl_walk;

/// Gives back the pages that the walk has passed on its way to `at`, and has the next ones read.
void weyl_walk_to(weyl_walk *walk, const void *at);

/// Runs of `size` bytes, `stride` bytes apart.
typedef struct {
    const char *first;
    int64_t count, size, stride;
} weyl_runs;

/// Copies runs from the region to `out`, `out_stride` bytes apart, and makes no page resident.
void weyl_copy_runs(const weyl_region *region, weyl_runs runs, void *out, int64_t out_stride);

/// Copies `size` bytes to `to`, by way of its region's file unless that is NULL. New pages are then
/// not cleared first.
void weyl_copy_into(const weyl_region *region, void *to, const void *from, int64_t size);

/// Has the system start reading runs from the disk.
void weyl_ask_for_runs(const weyl_region *region, weyl_runs runs);
