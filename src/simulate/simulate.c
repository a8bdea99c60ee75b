// Running trials side by side. Each has its own seed and place, so threads change nothing.
#include <math.h>

#include "base/arguments.h"
#include "base/random.h"
#include "simulate/trial.h"

enum { USUAL_ROWS = 60, USUAL_COLS = 40, USUAL_RANK = 3, MOST_TRIALS = 10000000 };

static const double MOST_ENTRIES = 1e8; // Each thread holds several such matrices, of 800 MB.

const char *const *weyl_claim_names(void) {
    static const char *const names[] = {
        "norm",     "svt", "weyl", "davis-kahan", "wedin", "semicircle", "marchenko-pastur",
        "coverage", NULL};
    return names;
}

const char *const *weyl_dist_names(void) {
    static const char *const names[] = {"gaussian", "rademacher", "uniform", NULL};
    return names;
}

weyl_simulate_options weyl_simulate_defaults(void) {
    return (weyl_simulate_options){.rows = WEYL_UNKNOWN,
                                   .cols = WEYL_UNKNOWN,
                                   .rank = WEYL_UNKNOWN,
                                   .trials = 1000,
                                   .delta = 0.01};
}

static weyl_status settle(weyl_simulate_options *o, weyl_error *error) {
    if ((unsigned)o->claim > WEYL_CLAIM_COVERAGE || (unsigned)o->dist > WEYL_DIST_UNIFORM)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the claim or dist is unknown; use one of the header's values");
    const bool symmetric = weyl_test_of(o->claim)->symmetric;
    if (o->rows == WEYL_UNKNOWN)
        o->rows = symmetric && o->cols != WEYL_UNKNOWN ? o->cols : USUAL_ROWS;
    if (symmetric || o->cols == WEYL_UNKNOWN)
        o->cols = symmetric ? o->rows : USUAL_COLS;
    if (o->rank == WEYL_UNKNOWN)
        o->rank = weyl_min(USUAL_RANK, weyl_min(o->rows, o->cols));
    WEYL_TRY(weyl_check_rank(o->rank, 1, o->rows, o->cols, error));
    if ((double)o->rows * (double)o->cols > MOST_ENTRIES)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "rows times cols is past the limit of %g; use a smaller shape",
                         MOST_ENTRIES);
    if (o->trials < 1 || o->trials > MOST_TRIALS)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "trials is %" PRId64 "; use 1 to %d", o->trials,
                         MOST_TRIALS);
    const weyl_strength holds = weyl_test_of(o->claim)->holds;
    if ((holds == WEYL_ALWAYS || holds == WEYL_IN_THE_LIMIT) &&
        o->delta != weyl_simulate_defaults().delta)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the claim %s has no rate of failure; leave out delta",
                         weyl_claim_names()[o->claim]);
    return weyl_check_delta(o->delta, error);
}

typedef struct {
    weyl_job *job;
    const weyl_simulate_options *options;
    weyl_outcome *outcomes;
    atomic_bool failed;
    weyl_status status; ///< Of the first trial that failed to run.
} simulation;

static bool run_trial(void *context, int64_t i) {
    WEYL_SCRATCH(scratch);
    simulation *s = context;
    const weyl_simulate_options *o = s->options;
    const weyl_claim_test *test = weyl_test_of(o->claim);
    weyl_error error;
    weyl_job job = weyl_inner_job(s->job, &error);
    const uint64_t seed = weyl_random_bits(weyl_random_bits(o->run.seed, 0), (uint64_t)i);
    weyl_trial trial = {&job, o, test->symmetric, seed, 0, &scratch};
    s->outcomes[i] = (weyl_outcome){NAN, NAN, NAN, false};
    const weyl_status status = test->run(&trial, s->outcomes + i);
    if (status != WEYL_OK && !atomic_exchange(&s->failed, true))
        s->status = weyl_fail(s->job->error, status, "%s", error.message);
    return status == WEYL_OK;
}

static void tally(const weyl_simulate_options *o, const weyl_outcome *outcomes,
                  weyl_simulate_result *r) {
    int64_t lectures = 0;
    double figure = 0;
    r->worst_ratio = NAN;
    for (const weyl_outcome *out = outcomes; out < outcomes + o->trials; out++) {
        r->violations += out->failed || out->ratio > 1;
        r->worst_ratio = fmax(r->worst_ratio, out->ratio);
        figure += out->figure / (double)o->trials;
        if (!isnan(out->ratio)) {
            r->tested++;
            r->mean_ratio += out->ratio;
        }
        if (!isnan(out->lecture_ratio)) {
            lectures++;
            r->lecture_ratio += out->lecture_ratio;
            r->lecture_violations += out->lecture_ratio > 1;
        }
    }
    r->mean_ratio = r->tested > 0 ? r->mean_ratio / (double)r->tested : NAN;
    r->lecture_ratio = lectures > 0 ? r->lecture_ratio / (double)lectures : NAN;
    r->lecture_violations = lectures > 0 ? r->lecture_violations : WEYL_UNKNOWN;
    r->edge_rate = o->claim == WEYL_CLAIM_NORM ? figure : NAN;
    r->law_distance = o->claim == WEYL_CLAIM_NORM ? NAN : figure;
}

static double allowed_rate(const weyl_simulate_options *o) {
    const weyl_strength holds = weyl_test_of(o->claim)->holds;
    const bool covered =
        holds == WEYL_BUT_FOR_DELTA || (holds == WEYL_IF_GAUSSIAN && o->dist == WEYL_DIST_GAUSSIAN);
    return holds == WEYL_ALWAYS ? 0 : covered ? o->delta : NAN;
}

weyl_status weyl_simulate(const weyl_simulate_options *options, weyl_simulate_result *result,
                          weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_simulate_options o = options ? *options : weyl_simulate_defaults();
    weyl_job job;
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(settle(&o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    simulation s = {.job = &job, .options = &o};
    WEYL_ALLOC(s.outcomes, &scratch, o.trials, 1, error);
    job.stage = "simulating";
    (void)weyl_parallel_each(&job, o.trials, true, run_trial, &s);
    WEYL_TRY(weyl_poll(&job, 1));
    WEYL_TRY(s.status);
    const bool planted =
        o.claim != WEYL_CLAIM_NORM && weyl_test_of(o.claim)->holds != WEYL_IN_THE_LIMIT;
    *result = (weyl_simulate_result){.claim = o.claim,
                                     .dist = o.dist,
                                     .statement = weyl_test_of(o.claim)->statement,
                                     .rows = o.rows,
                                     .cols = o.cols,
                                     .rank = planted ? o.rank : 0,
                                     .trials = o.trials,
                                     .allowed_rate = allowed_rate(&o)};
    tally(&o, s.outcomes, result);
    return WEYL_OK;
}
