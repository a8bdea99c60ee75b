#include "os/threads.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#include "os/machine.h"

static _Thread_local int pooled = 1; // The size of this thread's last outermost team.
static double quota;

double weyl_seconds(void) {
    return omp_get_wtime();
}

static void read_quota(void) {
    quota = getenv("OMP_NUM_THREADS") ? INFINITY : ceil(weyl_processor_quota(""));
}

int weyl_permitted_threads(int wanted) {
    if (omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    return wanted < omp_get_thread_limit() ? wanted : omp_get_thread_limit();
}

int weyl_default_threads(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_quota);
    const int threads = weyl_permitted_threads(omp_get_max_threads());
    return threads > quota && threads == omp_get_num_procs() ? (int)quota : threads;
}

void *weyl_start_thread(void *(*function)(void *), void *context) {
    pthread_t thread;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return pthread_create(&thread, NULL, function, context) == 0 ? (void *)thread : NULL;
}

void weyl_join_thread(void *thread) {
    (void)pthread_join((pthread_t)thread, NULL);
}

static void *wait_at(void *gate) {
    (void)pthread_mutex_lock(gate);
    (void)pthread_mutex_unlock(gate);
    return NULL;
}

/// They live at the same time, since a limit on tasks counts only those that have not ended.
static int try_threads(int wanted) {
    pthread_t trials[WEYL_MOST_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int count = 0;
    (void)pthread_mutex_lock(&gate);
    while (count < wanted && pthread_create(&trials[count], NULL, wait_at, &gate) == 0)
        count++;
    (void)pthread_mutex_unlock(&gate);
    for (int i = 0; i < count; i++)
        (void)pthread_join(trials[i], NULL);
    return count;
}

// libgomp ends the process if it cannot start a thread, so try first. Fewer do the same parts.
static int startable_threads(int wanted) {
    const int threads = weyl_permitted_threads(wanted);
    const int ready = omp_get_level() == 0 ? pooled : 1; // A nested region starts all anew.
    if (threads <= ready)
        return threads;
    // Keep clear of a limit: a thread still counts for a moment after it has been joined.
    const int started = try_threads(threads - ready + 1);
    return started > threads - ready ? threads : ready + started / 2;
}

void weyl_on_threads(int threads, void (*function)(void *context, int index), void *context) {
    threads = startable_threads(threads);
    if (threads <= 1) { // Even a region of one thread needs memory, and libgomp exits without it.
        function(context, 0);
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() == 0 && omp_get_level() == 1 && omp_get_num_threads() > 1)
            pooled = omp_get_num_threads();
        function(context, omp_get_thread_num());
    }
}

// A child of fork inherits libgomp's record of threads but not the threads, and would hang. A soft
// pause ends them too, and unlike a hard one leaves LLVM's runtime to other threads that use it.
static void retire_threads(void) {
    if (omp_get_level() == 0 && omp_pause_resource_all(omp_pause_soft) == 0)
        pooled = 1;
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    (void)pthread_atfork(retire_threads, NULL, NULL);
}
