#include "support/allocations.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stddef.h>

#ifdef _WIN32
#define malloc_usable_size(block) ((block) ? _msize(block) : 0)
#endif

// The linker's --wrap fixes the symbols' names.
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void real_free(void *block) __asm__("__real_free");
void *watched_malloc(size_t size) __asm__("__wrap_malloc");
void *watched_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void watched_free(void *block) __asm__("__wrap_free");

static _Atomic int64_t until_failure = INT64_MAX;
static _Atomic int64_t made, blocks, bytes, peak;
static bool (*is_chosen)(void);

static bool is_to_fail(void) {
    made++;
    if (is_chosen && is_chosen()) {
        is_chosen = NULL;
        until_failure = 0;
    }
    if (until_failure-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *count_in(void *block, int64_t new_blocks, size_t old_bytes) {
    if (!block)
        return NULL;
    blocks += new_blocks;
    const int64_t growth = (int64_t)malloc_usable_size(block) - (int64_t)old_bytes;
    const int64_t held = atomic_fetch_add(&bytes, growth) + growth;
    int64_t seen = peak;
    while (held > seen && !atomic_compare_exchange_weak(&peak, &seen, held)) {
    }
    return block;
}

void *watched_malloc(size_t size) {
    return is_to_fail() ? NULL : count_in(real_malloc(size), 1, 0);
}

void *watched_realloc(void *block, size_t size) {
    const size_t old_bytes = malloc_usable_size(block);
    const bool fresh = !block;
    return is_to_fail() ? NULL : count_in(real_realloc(block, size), fresh, old_bytes);
}

void watched_free(void *block) {
    blocks -= block != NULL;
    bytes -= (int64_t)malloc_usable_size(block);
    real_free(block);
}

void fail_allocation_after(int64_t successes) {
    until_failure = successes;
}

void fail_allocation_when(bool (*chosen)(void)) {
    is_chosen = chosen;
}

bool stop_failing_allocations(void) {
    is_chosen = NULL;
    return atomic_exchange(&until_failure, INT64_MAX) < 0;
}

int64_t allocations_made(void) {
    return made;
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
