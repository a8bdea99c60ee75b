// The threads that all calls share. They start on first use, and sleep between calls.
#include <stdlib.h>
#include <strings.h>

#include "os/counter.h"
#include "os/system.h"
#include "os/threads.h"

enum { MOST_WORKERS = 4 * WEYL_MOST_THREADS }; // Over all calls at once. Past it they get fewer.

typedef struct {
    void (*function)(void *context, int index);
    void *context;
} task;

typedef struct {
    _Alignas(64) weyl_counter calls;
    weyl_counter returns;
    const task *_Atomic offered; // Until the worker takes it, or its caller takes it back.
    int index;
    unsigned returned; // The count of `returns` when the task was offered.
    void *thread;
    bool busy; // Under the lock.
} worker;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static worker workers[MOST_WORKERS];
static int used; // No later worker has a thread.
static const task RETIRE;

static void *work(void *context) {
    worker *self = context;
    const char *policy = getenv("OMP_WAIT_POLICY");
    const bool spin = !policy || strcasecmp(policy, "passive") != 0;
    for (unsigned seen = 0;;) {
        weyl_await(&self->calls, seen, spin);
        seen = self->calls.count;
        const task *taken = atomic_exchange(&self->offered, NULL);
        if (taken == &RETIRE)
            return NULL;
        if (taken) {
            taken->function(taken->context, self->index);
            weyl_advance(&self->returns);
        }
    }
}

static bool has_thread(worker *w) {
    if (!w->thread) {
        weyl_open_counter(&w->calls);
        weyl_open_counter(&w->returns);
        w->thread = weyl_start_thread(work, w);
    }
    return w->thread != NULL;
}

static int reserve(worker **crew, int wanted) {
    int count = 0;
    (void)pthread_mutex_lock(&lock);
    for (int i = 0; i < MOST_WORKERS && count < wanted; i++) {
        if (workers[i].busy)
            continue;
        if (!has_thread(&workers[i]))
            break;
        workers[i].busy = true;
        crew[count++] = &workers[i];
        used = i < used ? used : i + 1;
    }
    (void)pthread_mutex_unlock(&lock);
    return count;
}

static void offer(worker *w, const task *what, int index) {
    w->index = index;
    w->returned = w->returns.count;
    w->offered = what;
    weyl_advance(&w->calls);
}

void weyl_on_threads(int threads, void (*function)(void *context, int index), void *context) {
    const task shared = {function, context};
    worker *crew[WEYL_MOST_THREADS];
    const int count = reserve(crew, weyl_permitted_threads(threads) - 1);
    for (int i = 0; i < count; i++)
        offer(crew[i], &shared, i + 1);
    function(context, 0);
    for (int i = 0; i < count; i++)
        if (!atomic_exchange(&crew[i]->offered, NULL))
            weyl_await(&crew[i]->returns, crew[i]->returned, true);
    (void)pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++)
        crew[i]->busy = false;
    (void)pthread_mutex_unlock(&lock);
}

// Python warns of a fork from a process with threads, so the idle ones end first.
static void lock_and_retire(void) {
    (void)pthread_mutex_lock(&lock);
    for (worker *w = workers; w < workers + used; w++) {
        if (w->busy || !w->thread)
            continue;
        offer(w, &RETIRE, 0);
        weyl_join_thread(w->thread);
        w->thread = NULL;
    }
}

static void unlock(void) {
    (void)pthread_mutex_unlock(&lock);
}

static void forget_in_child(void) {
    for (; used > 0; used--)
        workers[used - 1] = (worker){0};
    unlock();
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    weyl_at_fork(lock_and_retire, unlock, forget_in_child);
}

#ifndef _WIN32
// No thread may be left in the code of a library that is unloaded.
__attribute__((destructor)) static void retire_at_end(void) {
    lock_and_retire();
    unlock();
}
#endif
