#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "os/paging.h"

enum { ALIGNMENT = 64, PAGE = 4096, HUGE_ENOUGH = 4 << 20 };

struct weyl_block {
    struct weyl_block *next;
    int64_t claimed;           // Bytes counted against the memory limit.
    const weyl_region *region; // The file that it lives in, or NULL.
};

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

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

static void *take(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size, bool resident) {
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
    char *start = align_up((char *)(block + 1), ALIGNMENT);
#ifdef MADV_HUGEPAGE
    // Faulting in small pages costs more than filling them.
    if (bytes >= HUGE_ENOUGH && !block->region)
        (void)madvise(align_up(start, PAGE), (size_t)bytes - PAGE, MADV_HUGEPAGE);
#endif
    return start;
}

void *weyl_alloc(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    return take(scratch, rows, cols, size, false);
}

void *weyl_alloc_resident(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    return take(scratch, rows, cols, size, true);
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
