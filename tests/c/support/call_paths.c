#include "support/call_paths.h"

#include <execinfo.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/random.h"

enum { DEEPEST = 40, SLOTS = 1 << 16 };

static _Atomic uint64_t seen[SLOTS];

static bool is_new(uint64_t key) {
    for (uint64_t step = 0; step < SLOTS; step++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&seen[(key / 2 + step) % SLOTS], &held, key))
            return true;
        if (held == key)
            return false;
    }
    abort();
}

bool is_new_call_path(void) {
    void *frames[DEEPEST];
    bool fresh = false;
    for (int depth = backtrace(frames, DEEPEST) - 1; depth > 0; depth--)
        fresh |=
            is_new(weyl_random_bits((uintptr_t)frames[depth], (uintptr_t)frames[depth - 1]) | 1);
    return fresh;
}

void forget_call_paths(void) {
    for (int slot = 0; slot < SLOTS; slot++)
        atomic_store_explicit(&seen[slot], 0, memory_order_relaxed);
}
