// A thread that runs an algorithm, and others that share its parallel loops without a barrier.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "os/threads.h"

enum { SPINS_BEFORE_YIELD = 64 };
/// Waking a thread takes tens of microseconds: a few percent of any wait that outlasts the spin.
static const double SPIN_SECONDS = 1e-3;

typedef struct weyl_team {
    weyl_status (*body)(void *), status;
    weyl_part_function *function;
    void *body_context, *context;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    atomic_int parts, unfinished, sleepers;
    atomic_uint started, finished; // Counts of loops.
    atomic_bool dismissed;
    atomic_bool open[WEYL_MOST_THREADS]; // Parts of this loop that no thread has claimed.
} team;

/// Returns once `*count` is no longer `seen`. It spins at first, and then sleeps.
static void await(team *t, const atomic_uint *count, unsigned seen) {
    double deadline = 0;
    for (unsigned spins = 1; *count == seen; spins++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (spins % SPINS_BEFORE_YIELD)
            continue;
        if (spins == SPINS_BEFORE_YIELD)
            deadline = weyl_seconds() + SPIN_SECONDS;
        (void)sched_yield();
        if (weyl_seconds() < deadline)
            continue;
        (void)pthread_mutex_lock(&t->lock);
        for (t->sleepers++; *count == seen;)
            (void)pthread_cond_wait(&t->advanced, &t->lock);
        t->sleepers--;
        (void)pthread_mutex_unlock(&t->lock);
    }
}

// Each side writes its own atomic before it reads the other's, so no wake-up is lost.
static void advance(team *t, atomic_uint *count) {
    ++*count;
    if (t->sleepers > 0) {
        (void)pthread_mutex_lock(&t->lock);
        (void)pthread_mutex_unlock(&t->lock);
        (void)pthread_cond_broadcast(&t->advanced);
    }
}

// A thread starts with its own part, whose data its cache may still hold, then takes what is left.
static void claim_parts(team *t, int own) {
    const int parts = t->parts;
    for (int i = 0; i < parts && own < parts; i++) {
        const int part = (own + i) % parts;
        if (t->open[part] && atomic_exchange(&t->open[part], false)) {
            t->function(t->context, part, t->parts);
            if (--t->unfinished == 0)
                advance(t, &t->finished);
        }
    }
}

void weyl_run_parts(team *t, int parts, weyl_part_function *function, void *context) {
    const unsigned finished = t->finished;
    t->function = function;
    t->context = context;
    t->parts = t->unfinished = parts;
    for (int part = 0; part < parts; part++)
        t->open[part] = true;
    advance(t, &t->started);
    claim_parts(t, 0);
    await(t, &t->finished, finished);
}

static void serve(void *context, int index) {
    team *t = context;
    if (index == 0) {
        t->status = t->body(t->body_context);
        t->dismissed = true;
        advance(t, &t->started);
    }
    for (unsigned seen = 0; !t->dismissed; claim_parts(t, index)) {
        await(t, &t->started, seen);
        seen = t->started;
    }
}

weyl_status weyl_lead_team(team **place, int threads, weyl_status (*body)(void *), void *context) {
    team t = {.body = body,
              .body_context = context,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .advanced = PTHREAD_COND_INITIALIZER};
    *place = &t;
    weyl_on_threads(threads, serve, &t);
    *place = NULL;
    return t.status;
}
