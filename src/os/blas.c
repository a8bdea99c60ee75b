// Keeping the BLAS out of the two situations in which OpenBLAS hangs or ends the process.
#include <omp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "os/threads.h"

static atomic_int callers;

static bool is_memory_limited(void) {
    struct rlimit space;
    struct rlimit data;
    return getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
           (space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY);
}

// OpenBLAS maps up to 128 MB for each caller, and retries for ever if it cannot. Its threaded
// products take a few more with malloc, and exit if that fails.
static bool has_headroom(int calls) {
    if (!is_memory_limited())
        return true;
    const size_t bytes = (size_t)calls * (136 << 20);
    void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

bool weyl_enter_blas(int threads, int *threads_before) {
    if (!has_headroom(++callers))
        return false;
    // Built on OpenMP it asks for this many threads outside a region, and hangs if it gets fewer.
    const int asked = omp_in_parallel() ? 1 : omp_get_max_threads();
    if (asked > 1 && (weyl_permitted_threads(threads) < asked || omp_get_dynamic())) {
        *threads_before = asked;
        omp_set_num_threads(1); // For any other number it resizes its buffers without a lock.
    }
    return true;
}

void weyl_leave_blas(const int *threads_before) {
    callers--;
    if (*threads_before)
        omp_set_num_threads(*threads_before);
}
