#include "os/threads.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "os/machine.h"
#include "os/openmp.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static weyl_openmp omp;
static bool has_openmp;
static int chosen, limit, processors;
static double quota;

double weyl_seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/// The first of a variable's numbers, or 0.
static int count_in(const char *variable) {
    const char *text = getenv(variable);
    const long count = text ? strtol(text, NULL, 10) : 0;
    return count < 0 ? 0 : count < WEYL_MOST_THREADS ? (int)count : WEYL_MOST_THREADS;
}

static void read_settings(void) {
    has_openmp = weyl_find_openmp(NULL, &omp);
    chosen = count_in("OMP_NUM_THREADS");
    limit = count_in("OMP_THREAD_LIMIT");
    processors = has_openmp ? omp.get_num_procs() : weyl_processor_count();
    quota = chosen ? INFINITY : ceil(weyl_processor_quota(""));
}

int weyl_permitted_threads(int wanted) {
    (void)pthread_once(&once, read_settings);
    return has_openmp                ? weyl_openmp_permits(&omp, wanted)
           : limit && limit < wanted ? limit
                                     : wanted;
}

int weyl_default_threads(void) {
    (void)pthread_once(&once, read_settings);
    const int threads = weyl_permitted_threads(has_openmp ? omp.get_max_threads()
                                               : chosen   ? chosen
                                                          : processors);
    return threads > quota && threads == processors ? (int)quota : threads > 1 ? threads : 1;
}

/** Under OMP_PROC_BIND, the program's OpenMP runtime ties its first thread to one processor, and
 * new threads inherit that. They get all of the runtime's places instead. */
static void allow_every_place(pthread_attr_t *attributes) {
#ifdef __GLIBC__
    (void)pthread_once(&once, read_settings);
    const int places = omp.get_num_places ? omp.get_num_places() : 0;
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int place = 0; place < places; place++) {
        int ids[CPU_SETSIZE];
        const int count = omp.get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp.get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)ids[i], &allowed);
    }
    if (places > 0)
        (void)pthread_attr_setaffinity_np(attributes, sizeof allowed, &allowed);
#else
    (void)attributes;
#endif
}

void *weyl_start_thread(void *(*function)(void *), void *context) {
    enum { STACK_BYTES = 8 << 20 }; // glibc's usual size. musl would give 128 KB, and macOS 512.
    pthread_t thread;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return NULL;
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    allow_every_place(&attributes);
    const bool started = pthread_create(&thread, &attributes, function, context) == 0;
    (void)pthread_attr_destroy(&attributes);
    return started ? (void *)thread : NULL; // NOLINT(performance-no-int-to-ptr)
}

void weyl_join_thread(void *thread) {
    (void)pthread_join((pthread_t)thread, NULL);
}
