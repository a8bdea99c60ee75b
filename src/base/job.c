#include "base/job.h"

#include <math.h>
#include <omp.h>
#include <sched.h>

#include "os/threads.h"

enum { SPINS_BEFORE_YIELD = 64 };
static const double REPORT_SECONDS = 0.05;
static const double WORK_PER_PART = 2e5;

struct weyl_team {
    weyl_part_function *function;
    void *context;
    int processor; // Where the calling thread started.
    atomic_int parts, unfinished;
    atomic_uint round;
    atomic_bool dismissed;
    atomic_bool open[WEYL_MOST_THREADS]; // Parts of this round that no thread has claimed.
};

static _Thread_local char this_thread;

weyl_status weyl_start(weyl_job *job, const weyl_run *run, weyl_error *error) {
    *job = (weyl_job){.error = error, .stage = "working", .caller = &this_thread};
    if (run)
        job->run = *run;
    if (job->run.threads < 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "threads is %d; use 1 or more, or 0 for all",
                         job->run.threads);
    if (job->run.threads == 0)
        job->run.threads = weyl_default_threads();
    if (job->run.threads > WEYL_MOST_THREADS)
        job->run.threads = WEYL_MOST_THREADS;
    if (job->run.progress)
        job->next_report = omp_get_wtime() + REPORT_SECONDS;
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
        omp_get_wtime() >= job->next_report) {
        job->cancelled = !job->run.progress(job->run.context, job->stage, fraction);
        job->next_report = omp_get_wtime() + REPORT_SECONDS;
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

static void wait_a_little(int *spins) {
    if (++*spins % SPINS_BEFORE_YIELD == 0) {
        *spins = 0;
        sched_yield();
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

// A thread starts with its own part, whose data its cache may still hold, then takes what is left.
static void claim_parts(struct weyl_team *team, int own) {
    const int parts = team->parts;
    for (int i = 0; i < parts && own < parts; i++) {
        const int part = (own + i) % parts;
        if (team->open[part] && atomic_exchange(&team->open[part], false)) {
            team->function(team->context, part, team->parts);
            team->unfinished--;
        }
    }
}

static int current_processor(void) {
#ifdef __linux__
    return sched_getcpu();
#else
    return -1;
#endif
}

// In a virtual machine Linux often wakes a thread on its waker's processor, and leaves both there
// for tens of milliseconds while another is idle. A moment's narrower affinity moves it at once.
static void step_aside(int processor) {
#ifdef __linux__
    cpu_set_t allowed;
    if (processor < 0 || processor != current_processor() ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)processor, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
#else
    (void)processor;
#endif
}

static void stand_by(struct weyl_team *team, int own) {
    step_aside(team->processor);
    int spins = 0;
    for (unsigned seen = 0; !team->dismissed; wait_a_little(&spins)) {
        const unsigned round = team->round;
        if (round != seen) {
            seen = round;
            claim_parts(team, own);
        }
    }
}

typedef struct {
    weyl_job *job;
    int parts;
    weyl_part_function *function;
    void *context;
} lone_round;

static void run_round(struct weyl_team *team, int parts, weyl_part_function *function,
                      void *context) {
    team->function = function;
    team->context = context;
    team->parts = team->unfinished = parts;
    for (int part = 0; part < parts; part++)
        team->open[part] = true;
    team->round++;
    claim_parts(team, 0);
    for (int spins = 0; team->unfinished > 0;)
        wait_a_little(&spins);
}

static weyl_status run_lone_round(void *context) {
    const lone_round *round = context;
    weyl_parallel(round->job, round->parts, round->function, round->context);
    return WEYL_OK;
}

void weyl_parallel(weyl_job *job, int parts, weyl_part_function *function, void *context) {
    if (job->run.threads <= 1 || parts == 1) {
        for (int part = 0; part < parts; part++)
            function(context, part, parts);
    } else if (job->team) {
        run_round(job->team, parts, function, context);
    } else {
        lone_round round = {job, parts, function, context};
        (void)weyl_with_team(job, INFINITY, run_lone_round, &round);
    }
}

static weyl_status lead(struct weyl_team *team, int threads, weyl_status (*body)(void *),
                        void *context) {
    weyl_status status = WEYL_OK;
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
        weyl_count_started_threads();
        status = body(context);
        team->dismissed = true;
    } else {
        stand_by(team, omp_get_thread_num());
    }
    return status;
}

weyl_status weyl_with_team(weyl_job *job, double work, weyl_status (*body)(void *), void *context) {
    if (job->team || weyl_parts(job, work) == 1)
        return body(context);
    struct weyl_team team = {.processor = current_processor()};
    const int threads = weyl_startable_threads(job->run.threads);
    job->team = &team;
    // Even a region of one thread needs memory, and libgomp exits if there is none.
    const weyl_status status = threads > 1 ? lead(&team, threads, body, context) : body(context);
    job->team = NULL;
    return status;
}
