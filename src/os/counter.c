#include "os/counter.h"

#include <sched.h>

#include "os/threads.h"

enum { SPINS_BEFORE_YIELD = 64 };
/// Waking a thread takes tens of microseconds: a few percent of any wait that outlasts the spin.
static const double SPIN_SECONDS = 1e-3;

void weyl_open_counter(weyl_counter *counter) {
    *counter =
        (weyl_counter){.lock = PTHREAD_MUTEX_INITIALIZER, .advanced = PTHREAD_COND_INITIALIZER};
}

void weyl_close_counter(weyl_counter *counter) {
    (void)pthread_cond_destroy(&counter->advanced);
    (void)pthread_mutex_destroy(&counter->lock);
}

void weyl_await(weyl_counter *counter, unsigned seen, bool spin) {
    double deadline = 0;
    for (unsigned spins = 1; spin && counter->count == seen; spins++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
        if (spins % SPINS_BEFORE_YIELD)
            continue;
        if (spins == SPINS_BEFORE_YIELD)
            deadline = weyl_seconds() + SPIN_SECONDS;
        (void)sched_yield();
        spin = weyl_seconds() < deadline;
    }
    if (counter->count != seen)
        return;
    (void)pthread_mutex_lock(&counter->lock);
    for (counter->sleepers++; counter->count == seen;)
        (void)pthread_cond_wait(&counter->advanced, &counter->lock);
    counter->sleepers--;
    (void)pthread_mutex_unlock(&counter->lock);
}

// Each side writes its own atomic before it reads the other's, so no wake-up is lost.
void weyl_advance(weyl_counter *counter) {
    counter->count++;
    if (counter->sleepers > 0) {
        (void)pthread_mutex_lock(&counter->lock);
        (void)pthread_mutex_unlock(&counter->lock);
        (void)pthread_cond_broadcast(&counter->advanced);
    }
}
