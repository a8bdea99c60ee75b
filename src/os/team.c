// A thread that runs an algorithm, and others that share its parallel loops without a barrier.
#include "os/counter.h"
#include "os/threads.h"

typedef struct weyl_team {
    weyl_status (*body)(void *), status;
    weyl_part_function *function;
    void *body_context, *context;
    atomic_int parts, unfinished;
    atomic_bool dismissed;
    weyl_counter started, finished;      // Counts of loops.
    atomic_bool open[WEYL_MOST_THREADS]; // Parts of this loop that no thread has claimed.
} team;

// A thread starts with its own part, whose data its cache may still hold, then takes what is left.
static void claim_parts(team *t, int own) {
    const int parts = t->parts;
    for (int i = 0; i < parts && own < parts; i++) {
        const int part = (own + i) % parts;
        if (t->open[part] && atomic_exchange(&t->open[part], false)) {
            t->function(t->context, part, t->parts);
            if (--t->unfinished == 0)
                weyl_advance(&t->finished);
        }
    }
}

void weyl_run_parts(team *t, int parts, weyl_part_function *function, void *context) {
    const unsigned finished = t->finished.count;
    t->function = function;
    t->context = context;
    t->parts = t->unfinished = parts;
    for (int part = 0; part < parts; part++)
        t->open[part] = true;
    weyl_advance(&t->started);
    claim_parts(t, 0);
    weyl_await(&t->finished, finished, true);
}

static void serve(void *context, int index) {
    team *t = context;
    if (index == 0) {
        t->status = t->body(t->body_context);
        t->dismissed = true;
        weyl_advance(&t->started);
    }
    for (unsigned seen = 0; !t->dismissed; claim_parts(t, index)) {
        weyl_await(&t->started, seen, true);
        seen = t->started.count;
    }
}

weyl_status weyl_lead_team(team **place, int threads, weyl_status (*body)(void *), void *context) {
    team t = {.body = body, .body_context = context};
    weyl_open_counter(&t.started);
    weyl_open_counter(&t.finished);
    *place = &t;
    weyl_on_threads(threads, serve, &t);
    *place = NULL;
    weyl_close_counter(&t.started);
    weyl_close_counter(&t.finished);
    return t.status;
}
