// The bytes of an input: mapped, piped, unpacked or recoded.
#pragma once

#include <stddef.h>

#include "base/job.h"

typedef struct {
    const char *data;
    size_t size;
    void *mapping; ///< NULL if the bytes belong to someone else.
    size_t mapped;
} weyl_source;

#define WEYL_SOURCE(name) __attribute__((cleanup(weyl_source_close))) weyl_source name = {0}

/// Maps a regular file; reads anything else, up to `memory` bytes. "-" is standard input.
weyl_status weyl_source_open(weyl_source *source, const char *path, int64_t memory, weyl_job *job);
void weyl_source_close(weyl_source *source);

/// These replace the bytes by at most `memory` new ones.
weyl_status weyl_source_gunzip(weyl_source *source, int64_t memory, weyl_job *job);
weyl_status weyl_source_to_utf8(weyl_source *source, const char *encoding, int64_t memory,
                                weyl_job *job);

/// `memory`, or the machine's if that is 0.
int64_t weyl_memory_limit(int64_t memory);

/// Refuses `what` if its `bytes` exceed `memory`.
weyl_status weyl_check_memory(const char *what, double bytes, int64_t memory, weyl_error *error);
