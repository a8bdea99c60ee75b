#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, PAGE = 4096, HUGE_ENOUGH = 4 << 20 };

struct weyl_block {
    struct weyl_block *next;
};

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

void *weyl_take(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    ptrdiff_t bytes = 0;
    ptrdiff_t padded = 0;
    if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &bytes) ||
        __builtin_mul_overflow(bytes, size, &bytes) ||
        __builtin_add_overflow(bytes, ALIGNMENT + sizeof(struct weyl_block), &padded))
        return NULL;
    struct weyl_block *block = malloc((size_t)padded);
    if (!block)
        return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    char *start = align_up((char *)(block + 1), ALIGNMENT);
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_ENOUGH) // Faulting in small pages costs more than filling them.
        (void)madvise(align_up(start, PAGE), (size_t)bytes - PAGE, MADV_HUGEPAGE);
#endif
    return start;
}

void *weyl_take_zeros(weyl_scratch *scratch, int64_t rows, int64_t cols, size_t size) {
    void *start = weyl_take(scratch, rows, cols, size);
    return start ? memset(start, 0, (size_t)(rows * cols) * size) : NULL;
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
        free(block);
    }
}
