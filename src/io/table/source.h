// The bytes of an input: mapped, piped, unpacked or recoded.
#pragma once

#include <stddef.h>

#include "base/job.h"
#include "os/regions.h"

typedef struct {
    const char *data;
    size_t size;
    /// One of these holds the bytes, unless they belong to someone else.
    const weyl_region *region;
    void *buffer;
    size_t capacity; ///< Of `buffer`.
} weyl_source;

#define WEYL_SOURCE(name) __attribute__((cleanup(weyl_source_close))) weyl_source name = {0}

/// Maps a regular file; reads anything else, up to `room` bytes. "-" is standard input.
weyl_status weyl_source_open(weyl_source *source, const char *path, int64_t room, weyl_job *job);
void weyl_source_close(weyl_source *source);

static inline bool weyl_is_gzip(const weyl_source *bytes) {
    return bytes->size >= 2 && bytes->data[0] == '\x1F' && bytes->data[1] == '\x8B';
}

/// These replace the bytes by at most `room` new ones.
weyl_status weyl_source_gunzip(weyl_source *source, int64_t room, weyl_job *job);
weyl_status weyl_source_to_utf8(weyl_source *source, const char *encoding, int64_t room,
                                weyl_job *job);

/** Refuses `what` if its `bytes` exceed `room` or, if that is 0, what either the memory limit or
 * the temporary directory can hold. */
weyl_status weyl_check_room(const char *what, double bytes, int64_t room, weyl_error *error);

/// The same for what another library holds, which only the machine's memory can.
weyl_status weyl_check_memory(const char *what, double bytes, int64_t room, weyl_error *error);

/** Libraries report a failed allocation as damage. With errno zeroed before reading, this gives
 * `status` or, if it comes of that, the true cause. */
weyl_status weyl_true_cause(weyl_status status, weyl_error *error);
