#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/paging.h"
#include "os/machine.h"

enum { ALIGNMENT = 64 }; // A cache line, and the widest vector.

struct weyl_block {
    struct weyl_block *next;
    int64_t claimed;           // Bytes counted against the memory limit.
    const weyl_region *region; // The file that it lives in, or NULL.
};

static struct weyl_block *new_block(int64_t bytes, bool resident) {
    const int64_t claimed = weyl_memory_limit() < INT64_MAX ? bytes : 0;
    const weyl_region *region = NULL;
    if (claimed > 0 && !weyl_claim_memory(claimed, resident)) {
        region = weyl_spill(bytes);
        if (!region)
            return NULL;
    }
    struct weyl_block *block = region ? (void *)region->start : malloc((size_t)bytes);
    if (!block) {
        weyl_refund_memory(claimed);
        weyl_note_plain_shortage();
        return NULL;
    }
    *block = (struct weyl_block){NULL, region ? 0 : claimed, region};
    return block;
}

static void *allocate(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size,
                      bool resident) {
    ptrdiff_t bytes = 0;
    ptrdiff_t padded = 0;
    if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &bytes) ||
        __builtin_mul_overflow(bytes, size, &bytes) ||
        __builtin_add_overflow(bytes, ALIGNMENT + sizeof(struct weyl_block), &padded))
        return NULL;
    struct weyl_block *block = new_block(padded, resident);
    if (!block)
        return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    char *start = (char *)(block + 1) + (-(uintptr_t)(block + 1) & (ALIGNMENT - 1));
    if (bytes / 2 >= WEYL_LARGEST_PAGE && !block->region) // It then holds a whole one.
        weyl_prefer_huge_pages(start, (size_t)bytes);
    return start;
}

void *weyl_alloc(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    return allocate(scratch, rows, cols, size, false);
}

void *weyl_alloc_resident(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    return allocate(scratch, rows, cols, size, true);
}

bool weyl_can_sweep(int64_t rows, int64_t cols) {
    enum { LEEWAY = 40 << 20 }; // Of the 100 MB that the manual allows past the limit.
    return (double)rows * (double)cols * sizeof(double) - LEEWAY <= (double)weyl_memory_limit();
}

double *weyl_alloc_swept(weyl_scratch *scratch, int64_t rows, int64_t cols) {
    return allocate(scratch, rows, cols, sizeof(double), weyl_can_sweep(rows, cols));
}

void *weyl_alloc_zeros(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    void *start = weyl_alloc(scratch, rows, cols, size);
    if (start && !scratch->blocks->region) // A new file holds zeros already.
        memset(start, 0, (size_t)(rows * cols) * size);
    return start;
}

void weyl_release(weyl_scratch *scratch) {
    weyl_release_kept(weyl_keep(scratch));
}

void *weyl_keep(weyl_scratch *scratch) {
    void *memory = scratch->blocks;
    scratch->blocks = NULL;
    return memory;
}

void weyl_release_kept(void *memory) {
    for (struct weyl_block *block = memory, *next = NULL; block; block = next) {
        next = block->next;
        if (block->claimed > 0)
            weyl_refund_memory(block->claimed);
        if (block->region)
            weyl_remove_region(block->region);
        else
            free(block);
    }
}
