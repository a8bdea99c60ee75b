// One call into the library: its threads, its progress and its error.
#pragma once

#include <stdatomic.h>

#include "base/status.h"
#include "os/threads.h"

typedef struct weyl_job {
    weyl_run run;      ///< With `threads` settled.
    weyl_error *error; ///< May be NULL.
    const char *stage; ///< What the progress callback is told.
    struct weyl_team *team;
    struct weyl_job *parent; ///< Of a job that runs inside one part of another.
    const void *caller;      ///< Identifies the thread that may call `run.progress`.
    double next_report;
    int64_t pass_count; ///< Over a whole matrix, so far.
    atomic_bool cancelled;
} weyl_job;

/// `run` may be NULL.
weyl_status weyl_start(weyl_job *job, const weyl_run *run, weyl_error *error);

/// A one-thread job for use inside a part of `parent`, with which it is cancelled.
weyl_job weyl_inner_job(weyl_job *parent, weyl_error *error);

/// Reports progress if that is due. False once the job is cancelled. Any thread may call it.
bool weyl_proceed(weyl_job *job, double fraction);

/// weyl_proceed as a status, for the thread that runs the job.
weyl_status weyl_poll(weyl_job *job, double fraction);

/// How many parts to split `work` arithmetic operations into: from 1 to the number of threads.
int weyl_parts(const weyl_job *job, double work);

/// Where part `part` of `parts` begins in 0..count: a multiple of `step`, or `count` at the end.
int64_t weyl_split(int64_t count, int64_t step, int part, int parts);

/** Runs every part once, in any order and on any thread; `parts` is at most the number of threads.
 * Results that depend only on `part` and `parts` are therefore the same on every run. */
void weyl_parallel(weyl_job *job, int parts, weyl_part_function *function, void *context);

/** Runs `function` for each index below `count`, on all threads, until one returns false or the job
 * is cancelled. Gives the least index that failed, or `count`. Unless `report`, progress stays 0.
 */
int64_t weyl_parallel_each(weyl_job *job, int64_t count, bool report,
                           bool (*function)(void *context, int64_t index), void *context);

/** Runs `body` on the calling thread while the others stand by for its weyl_parallel calls, which
 * then cost under a microsecond and never wait for a thread that is asleep or preempted.
 * Long LAPACK calls belong outside: the BLAS has threads of its own. */
weyl_status weyl_with_team(weyl_job *job, double work, weyl_status (*body)(void *), void *context);
