#include "base/job.h"

#include <math.h>

static const double REPORT_SECONDS = 0.05; // As weyl_run documents.
/// Arithmetic operations: some ten microseconds, or ten times the cost of handing out a part.
static const double WORK_PER_PART = 2e5;

static _Thread_local char this_thread;

const char *weyl_version(void) {
    return WEYL_VERSION;
}

weyl_status weyl_start(weyl_job *job, const weyl_run *run, weyl_error *error) {
    *job = (weyl_job){.error = error, .stage = "working", .caller = &this_thread};
    if (run)
        job->run = *run;
    if (job->run.threads < 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "threads is %d; use 1 or more, or 0 for all",
                         job->run.threads);
    if (job->run.device != WEYL_DEVICE_CPU)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the device is unknown; use WEYL_DEVICE_CPU");
    if (job->run.threads == 0)
        job->run.threads = weyl_default_threads();
    if (job->run.threads > WEYL_MOST_THREADS)
        job->run.threads = WEYL_MOST_THREADS;
    if (job->run.progress)
        job->next_report = weyl_seconds() + REPORT_SECONDS;
    return WEYL_OK;
}

weyl_job weyl_inner_job(weyl_job *parent, weyl_error *error) {
    const weyl_run run = {.threads = 1, .seed = parent->run.seed, .kernels = parent->run.kernels};
    return (weyl_job){.run = run, .error = error, .parent = parent};
}

bool weyl_proceed(weyl_job *job, double fraction) {
    if (job->parent)
        return weyl_proceed(job->parent, NAN);
    if (job->run.progress && job->caller == &this_thread && !job->cancelled &&
        weyl_seconds() >= job->next_report) {
        job->cancelled = !job->run.progress(job->run.context, job->stage, fraction);
        job->next_report = weyl_seconds() + REPORT_SECONDS;
    }
    return !job->cancelled;
}

weyl_status weyl_poll(weyl_job *job, double fraction) {
    return weyl_proceed(job, fraction) ? WEYL_OK
                                       : weyl_fail(job->error, WEYL_ERR_CANCELLED, "cancelled");
}

int weyl_parts(const weyl_job *job, double work) {
    const double worthwhile = work / WORK_PER_PART;
    return worthwhile < 2 ? 1 : worthwhile < job->run.threads ? (int)worthwhile : job->run.threads;
}

int64_t weyl_split(int64_t count, int64_t step, int part, int parts) {
    const int64_t start = (count + step - 1) / step * part / parts * step;
    return start < count ? start : count;
}

typedef struct {
    weyl_job *job;
    int parts;
    weyl_part_function *function;
    void *context;
} lone_round;

static weyl_status run_lone_round(void *context) {
    const lone_round *round = context;
    weyl_parallel(round->job, round->parts, round->function, round->context);
    return WEYL_OK;
}

void weyl_parallel(weyl_job *job, int parts, weyl_part_function *function, void *context) {
    if (job->run.threads <= 1 || parts <= 1) {
        for (int part = 0; part < parts; part++)
            function(context, part, parts);
    } else if (job->team) {
        weyl_run_parts(job->team, parts, function, context);
    } else {
        lone_round round = {job, parts, function, context};
        (void)weyl_with_team(job, INFINITY, run_lone_round, &round);
    }
}

weyl_status weyl_with_team(weyl_job *job, double work, weyl_status (*body)(void *), void *context) {
    if (job->team || weyl_parts(job, work) == 1)
        return body(context);
    return weyl_lead_team(&job->team, job->run.threads, body, context);
}
