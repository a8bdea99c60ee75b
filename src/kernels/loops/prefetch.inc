// What the tiled kernels share.

/// Requests the next `bytes`, at most 256. The hardware's own prefetch would leave the memory bus
/// idle while a kernel works on what is already in the cache.
INLINE void pull(weyl_prefetch *ahead, int bytes) {
    UNROLLED
    for (int done = 0; done < bytes; done += 64) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch((const void *)(ahead->next + (uintptr_t)done), 0, 3);
    ahead->next += (uintptr_t)bytes;
    if (ahead->next >= ahead->run_end) {
        ahead->run_end += (uintptr_t)ahead->stride;
        ahead->next = ahead->run_end - (uintptr_t)ahead->run;
    }
}

/// The size of the next group when `left` lines go into groups of nearly equal size.
static inline int next_group(int64_t left, int most) {
    if (left <= most || left >= (int64_t)most * most)
        return (int)weyl_min(left, most);
    const int groups = ((int)left + most - 1) / most;
    return ((int)left + groups - 1) / groups;
}

// NOLINTBEGIN(bugprone-branch-clone)
/// Runs STEP(n) with a constant n equal to `count`, so that its loops unroll.
#define WITH_CONSTANT(count, most, STEP)                                                           \
    do {                                                                                           \
        if ((count) == 1)                                                                          \
            STEP(1);                                                                               \
        else if ((count) == 2 && (most) > 2)                                                       \
            STEP(2);                                                                               \
        else if ((count) == 3 && (most) > 3)                                                       \
            STEP(3);                                                                               \
        else if ((count) == 4 && (most) > 4)                                                       \
            STEP(4);                                                                               \
        else if ((count) == 5 && (most) > 5)                                                       \
            STEP(5);                                                                               \
        else                                                                                       \
            STEP(most);                                                                            \
    } while (0)
// NOLINTEND(bugprone-branch-clone)
