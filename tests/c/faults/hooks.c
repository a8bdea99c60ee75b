#include "hooks.h"

#include <unistd.h>

#include "base/job.h"
#include "support/call_paths.h"

typedef weyl_status team_body(void *);

// The linker's --wrap fixes the symbols' names.
double hasty_clock(void) __asm__("__wrap_weyl_seconds");
int most_parts(const weyl_job *job, double work) __asm__("__wrap_weyl_parts");
weyl_status real_team(weyl_job *, double, team_body *, void *) __asm__("__real_weyl_with_team");
weyl_status eager_team(weyl_job *, double, team_body *, void *) __asm__("__wrap_weyl_with_team");
void real_parallel(weyl_job *, int, weyl_part_function *, void *) __asm__("__real_weyl_parallel");
void even_parallel(weyl_job *, int, weyl_part_function *, void *) __asm__("__wrap_weyl_parallel");

double hasty_clock(void) {
    static _Thread_local double now;
    return ++now;
}

int most_parts(const weyl_job *job, double work) {
    return work > 0 ? job->run.threads : 1;
}

weyl_status eager_team(weyl_job *job, double work, team_body *body, void *context) {
    return real_team(job, work * 1e9, body, context);
}

static bool meeting;

void give_each_part_a_thread(bool on) {
    meeting = on;
    forget_call_paths();
}

typedef struct {
    weyl_part_function *function;
    void *context;
    atomic_int arrived;
} meeting_point;

static void meet(void *context, int part, int parts) {
    enum { PATIENCE = 10000 }; // Fewer threads may have started.
    meeting_point *point = context;
    point->arrived++;
    for (int naps = 0; point->arrived < parts && naps < PATIENCE; naps++)
        usleep(50);
    point->function(point->context, part, parts);
}

void even_parallel(weyl_job *job, int parts, weyl_part_function *function, void *context) {
    meeting_point point = {function, context, 0};
    if (meeting && parts > 1 && job->run.threads > 1 && is_new_call_path())
        real_parallel(job, parts, meet, &point);
    else
        real_parallel(job, parts, function, context);
}
