#include "os/blas.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "os/openmp.h"
#include "os/threads.h"

// OpenBLAS maps up to 128 MB for each caller, and retries for ever if it cannot. Its threaded
// products take a few more with malloc, and exit if that fails.
enum { BYTES_PER_CALLER = 136 << 20 };
enum { OPENBLAS_PTHREADS = 1, OMP_PAUSE_SOFT = 1 }; // From cblas.h and omp.h.

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int callers;
static bool inspected, has_openmp;
static bool may_hang; // In a child of fork, if OpenMP's threads could not be ended before.
static weyl_openmp omp;
static _Thread_local int pooled = 1; // How many of OpenMP's threads this one is known to get.

/// An OpenBLAS with threads of its own, as in SciPy's wheels. It has one count for the process.
static struct {
    int (*get)(void);
    void (*set)(int);
    int lowerers, before;
} own;

static void inspect(weyl_any_function *routine) {
    static const char *const names[][3] = {
        {"scipy_openblas_get_parallel", "scipy_openblas_get_num_threads",
         "scipy_openblas_set_num_threads"},
        {"openblas_get_parallel", "openblas_get_num_threads", "openblas_set_num_threads"}};
    inspected = true;
    for (size_t i = 0; i < sizeof names / sizeof *names && !own.set; i++) {
        int (*kind)(void) = (int (*)(void))weyl_find_function(routine, names[i][0]);
        if (kind && kind() == OPENBLAS_PTHREADS &&
            (own.get = (int (*)(void))weyl_find_function(routine, names[i][1])))
            own.set = (void (*)(int))weyl_find_function(routine, names[i][2]);
    }
#ifdef __linux__ // Elsewhere the search could wake another package's runtime.
    has_openmp = !own.set && weyl_find_openmp(routine, &omp);
#endif
}

static void *wait_at(void *gate) {
    (void)pthread_mutex_lock(gate);
    (void)pthread_mutex_unlock(gate);
    return NULL;
}

/** libgomp ends the process if it cannot start a thread, so try first. They live at the same time,
 * since a limit on tasks counts only those that have not ended. Twice as many are tried, since a
 * thread still counts for a moment after it has been joined. */
static bool can_start(int threads) {
    if (threads <= pooled)
        return true;
    const bool sized = getenv("OMP_STACKSIZE") || getenv("GOMP_STACKSIZE");
    if (threads > WEYL_MOST_THREADS || (sized && weyl_address_space_is_limited()))
        return false;
    void *trials[2 * WEYL_MOST_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int count = 0;
    (void)pthread_mutex_lock(&gate);
    while (count < 2 * threads && (trials[count] = weyl_start_thread(wait_at, &gate)))
        count++;
    (void)pthread_mutex_unlock(&gate);
    for (int i = 0; i < count; i++)
        weyl_join_thread(trials[i]);
    pooled = count == 2 * threads ? threads : pooled;
    return pooled == threads;
}

// Built on OpenMP it asks for this many threads outside a region, and hangs if it gets fewer.
static void limit_openmp(int threads, weyl_blas_scope *scope) {
    const int asked = omp.get_active_level() > 0 ? 1 : omp.get_max_threads();
    if (asked > 1 && (weyl_openmp_permits(&omp, threads) < asked || omp.get_dynamic() || may_hang ||
                      !can_start(asked))) {
        scope->openmp_threads = asked;
        omp.set_num_threads(1); // For any other number it resizes its buffers without a lock.
    }
}

bool weyl_enter_blas(weyl_any_function *routine, int threads, weyl_blas_scope *scope) {
    const size_t bytes = (size_t)++callers * BYTES_PER_CALLER;
    (void)pthread_mutex_lock(&lock);
    if (!inspected)
        inspect(routine);
    scope->lowered = own.set && threads < (own.lowerers > 0 ? own.before : own.get());
    if (scope->lowered && own.lowerers++ == 0)
        own.before = own.get();
    if (scope->lowered && threads < own.get())
        own.set(threads);
    (void)pthread_mutex_unlock(&lock);
    if (has_openmp)
        limit_openmp(threads, scope);
    return !weyl_address_space_is_limited() || weyl_address_space_has(bytes);
}

void weyl_leave_blas(const weyl_blas_scope *scope) {
    callers--;
    if (scope->openmp_threads)
        omp.set_num_threads(scope->openmp_threads);
    if (!scope->lowered)
        return;
    (void)pthread_mutex_lock(&lock);
    if (--own.lowerers == 0)
        own.set(own.before);
    (void)pthread_mutex_unlock(&lock);
}

// A child of fork inherits libgomp's record of threads but not the threads, and would hang. A soft
// pause ends them too, and unlike a hard one leaves LLVM's runtime to other threads that use it.
static void before_fork(void) {
    (void)pthread_mutex_lock(&lock);
    if (omp.pause_resource_all && omp.get_active_level() == 0 &&
        omp.pause_resource_all(OMP_PAUSE_SOFT) == 0)
        pooled = 1;
}

static void in_parent(void) {
    (void)pthread_mutex_unlock(&lock);
}

static void in_child(void) {
    may_hang = !omp.pause_resource_all;
    callers = own.lowerers = 0;
    (void)pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    weyl_at_fork(before_fork, in_parent, in_child);
}
