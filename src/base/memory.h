// Memory that is released all at once, when its scope ends or its result is freed.
#pragma once

#include <stddef.h>

#include "base/status.h"

typedef struct {
    struct weyl_block *blocks;
} weyl_scratch;

#define WEYL_SCRATCH(name) __attribute__((cleanup(weyl_release))) weyl_scratch name = {0}

/** Uninitialised room for rows x cols items, aligned to 64 bytes. NULL on failure or overflow.
 * Beyond the memory limit it lives in a temporary file. */
void *weyl_alloc(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size);
void *weyl_alloc_zeros(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size);
/// Never in a file: for a buffer whose size the caller has fitted to the limit.
void *weyl_alloc_resident(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size);

/** For doubles that are gone through once for each of their rows, as by a reduction to tridiagonal
 * form. From a file that is over ten times slower, so they stay in memory if they alone fit. */
double *weyl_alloc_swept(weyl_scratch *scratch, int64_t rows, int64_t cols);
bool weyl_can_sweep(int64_t rows, int64_t cols);
void weyl_release(weyl_scratch *scratch);

/// Hands the blocks over to a result's `memory` field, to be freed by weyl_release_kept.
void *weyl_keep(weyl_scratch *scratch);
void weyl_release_kept(void *memory);

/// Points `pointer` at rows x cols new items, or returns WEYL_ERR_MEMORY from the caller.
#define WEYL_ALLOC(pointer, scratch, rows, cols, error)                                            \
    WEYL_ALLOC_WITH(weyl_alloc, pointer, scratch, rows, cols, error)
#define WEYL_ALLOC_ZEROS(pointer, scratch, rows, cols, error)                                      \
    WEYL_ALLOC_WITH(weyl_alloc_zeros, pointer, scratch, rows, cols, error)
#define WEYL_ALLOC_WITH(allocate, pointer, scratch, rows, cols, error)                             \
    do {                                                                                           \
        (pointer) = allocate(scratch, rows, cols, sizeof *(pointer));                              \
        if (!(pointer))                                                                            \
            return weyl_no_memory(error);                                                          \
    } while (0)
