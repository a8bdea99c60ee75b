#include "support/allocations.h"

#include <malloc.h>
#include <stdatomic.h>

// The linker's --wrap fixes the symbols' names.
void *real_malloc(size_t size) __asm__("__real_malloc");
void real_free(void *block) __asm__("__real_free");
void *watched_malloc(size_t size) __asm__("__wrap_malloc");
void watched_free(void *block) __asm__("__wrap_free");

static _Atomic int64_t until_failure = INT64_MAX;
static _Atomic int64_t blocks, bytes, peak;

void *watched_malloc(size_t size) {
    void *block = until_failure-- == 0 ? NULL : real_malloc(size);
    if (!block)
        return NULL;
    blocks++;
    const int64_t usable = (int64_t)malloc_usable_size(block);
    const int64_t held = atomic_fetch_add(&bytes, usable) + usable;
    int64_t seen = peak;
    while (held > seen && !atomic_compare_exchange_weak(&peak, &seen, held)) {
    }
    return block;
}

void watched_free(void *block) {
    blocks -= block != NULL;
    bytes -= (int64_t)malloc_usable_size(block);
    real_free(block);
}

void fail_allocation_after(int64_t successes) {
    until_failure = successes;
}

bool stop_failing_allocations(void) {
    return atomic_exchange(&until_failure, INT64_MAX) < 0;
}

int64_t live_allocations(void) {
    return blocks;
}

void reset_peak_bytes(void) {
    bytes = 0;
    peak = 0;
}

int64_t peak_bytes(void) {
    return peak;
}
