// Denoising a stack. Threads take turns at runs of matrices. Each matrix goes through the lanes in
// its own precision, then if need be in double precision, and at last through weyl_denoise.
#include "denoise/stack/stack.h"

#include <string.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "denoise/apply/empty.h"
#include "denoise/denoise.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/product.h"

typedef struct {
    weyl_status status;
    int64_t index;
    weyl_error error;
} failure;

typedef struct {
    weyl_stack_worker worker;
    bool in_lanes;
    int64_t run; ///< Matrices that a thread takes at a time.
    _Atomic int64_t next, missing, filtered;
    _Atomic int64_t rules[WEYL_MOST_CHOICES],
        solvers[WEYL_MOST_CHOICES]; ///< How many matrices had each.
    atomic_bool failed;
    failure *failures; ///< One for each part.
} stack_job;

static weyl_status denoise_alone(const weyl_stack_worker *worker, int64_t index,
                                 weyl_denoise_result *alone) {
    weyl_job *job = worker->job;
    weyl_stack_result *result = worker->result;
    weyl_member *member = weyl_members(result) + index;
    WEYL_TRY(weyl_denoise_member(job, weyl_member_of(worker->y, index), worker->options,
                                 worker->white, alone));
    result->rank[index] = alone->rank;
    member->marker = alone->rank == 0 && (alone->empty_row_count > 0 || alone->empty_col_count > 0);
    const int64_t rank = alone->rank + member->marker;
    member->unchanged = alone->unchanged.data;
    WEYL_ALLOC_ZEROS(member->weights, worker->keep,
                     4 * rank + (worker->options->center ? result->cols : 0), 1, job->error);
    const int64_t entries = rank * (result->rows + result->cols) +
                            (member->unchanged ? result->rows * result->cols : 0);
    member->vectors = weyl_alloc_zeros(worker->keep, entries, 1, weyl_type_size(result->type));
    if (!member->vectors)
        return weyl_no_memory(job->error);
    const weyl_member_view to = weyl_view_member(result, index);
    const size_t bytes = (size_t)alone->rank * sizeof(double);
    memcpy(to.weights.observed, alone->observed, bytes);
    memcpy(to.weights.s, alone->s, bytes);
    memcpy(to.weights.left_cosines, alone->left_cosines, bytes);
    memcpy(to.weights.right_cosines, alone->right_cosines, bytes);
    if (to.mean && alone->mean)
        memcpy(to.mean, alone->mean, (size_t)result->cols * sizeof(double));
    weyl_copy(job, weyl_cols_of(to.u, 0, alone->rank), alone->u);
    weyl_copy(job, weyl_rows_of(to.vt, 0, alone->rank), alone->vt);
    if (member->unchanged)
        weyl_copy(job, weyl_row_major(to.unchanged, result->type, result->rows, result->cols),
                  alone->unchanged);
    weyl_denoise_result copy = weyl_member_factors(result, index);
    weyl_blank_empty_vectors(alone, &copy);
    result->sigma[index] = alone->sigma;
    result->threshold[index] = alone->threshold;
    result->expected_mse[index] = alone->expected_mse;
    result->fit[index] = alone->fit;
    result->noises[index] = alone->noise;
    result->outlier_counts[index] = alone->outliers.count;
    return WEYL_OK;
}

/// Leaves in `indices` the members that lanes of this type could not settle.
static weyl_status try_lanes(const weyl_stack_worker *worker, weyl_type type, weyl_scratch *scratch,
                             weyl_lanes **lanes, int64_t *indices, int *count) {
    const int width = weyl_kernels_for(worker->job, type)->lanes;
    int left = 0;
    for (int first = 0; first < *count; first += width) {
        if (!*lanes)
            WEYL_TRY(weyl_alloc_lanes(worker, type, scratch, lanes));
        int some = (int)weyl_min(width, *count - first);
        WEYL_TRY(weyl_denoise_lanes(worker, *lanes, indices + first, &some));
        memmove(indices + left, indices + first, (size_t)some * sizeof *indices);
        left += some;
    }
    *count = left;
    return WEYL_OK;
}

enum { LONGEST_RUN = 8 * WEYL_MOST_LANES };

static weyl_status work_through(stack_job *s, const weyl_stack_worker *worker, int64_t *at) {
    WEYL_SCRATCH(scratch);
    weyl_lanes *lanes[2] = {NULL, NULL};
    const int64_t total = worker->y->count;
    while (!s->failed && (*at = atomic_fetch_add(&s->next, s->run)) < total) {
        if (!weyl_proceed(s->worker.job, (double)*at / (double)total))
            return WEYL_OK;
        int64_t indices[LONGEST_RUN];
        int count = (int)weyl_min(s->run, total - *at);
        for (int i = 0; i < count; i++)
            indices[i] = *at + i;
        const int taken = count;
        if (s->in_lanes && worker->result->type == WEYL_FLOAT32)
            WEYL_TRY(try_lanes(worker, WEYL_FLOAT32, &scratch, lanes, indices, &count));
        if (s->in_lanes)
            WEYL_TRY(try_lanes(worker, WEYL_FLOAT64, &scratch, lanes + 1, indices, &count));
        s->rules[worker->options->rule] += taken - count;
        s->solvers[WEYL_SOLVER_GRAM] += taken - count;
        for (int i = 0; i < count; i++) {
            __attribute__((cleanup(weyl_denoise_free))) weyl_denoise_result alone = {0};
            *at = indices[i];
            WEYL_TRY(denoise_alone(worker, *at, &alone));
            s->missing += alone.missing;
            s->filtered += alone.filtered != WEYL_ORDERED_NONE;
            s->rules[alone.rule]++;
            s->solvers[alone.solver]++;
        }
    }
    return WEYL_OK;
}

static void stack_part(void *context, int part, int parts) {
    stack_job *s = context;
    failure *f = s->failures + part;
    weyl_job job = weyl_inner_job(s->worker.job, &f->error);
    if (parts == 1) // A few large matrices: the threads work within each.
        job.run.threads = s->worker.job->run.threads;
    weyl_stack_worker worker = s->worker;
    WEYL_SCRATCH(keep);
    worker.job = &job;
    worker.keep = &keep;
    f->status = work_through(s, &worker, &f->index);
    ((weyl_stack_store *)worker.result->memory)->parts[part].blocks = weyl_keep(&keep);
    if (f->status != WEYL_OK)
        s->failed = true;
}

static weyl_status report_first(const failure *failures, int parts, weyl_error *error) {
    const failure *first = NULL;
    for (const failure *f = failures; f < failures + parts; f++)
        if (f->status != WEYL_OK && (!first || f->index < first->index))
            first = f;
    if (!first)
        return WEYL_OK;
    if (first->status == WEYL_ERR_MEMORY) // That is no fault of the matrix.
        return weyl_fail(error, WEYL_ERR_MEMORY, "%s", first->error.message);
    weyl_set_error(error, first->error.row, first->error.col, "matrix %" PRId64 " of the stack: %s",
                   first->index + 1, first->error.message);
    return first->status;
}

static weyl_status take_result(const weyl_stack *y, int parts, weyl_stack_result *r,
                               weyl_error *error) {
    WEYL_SCRATCH(keep);
    weyl_stack_store *store = NULL;
    WEYL_ALLOC_ZEROS(store, &keep, 1, 1, error);
    WEYL_ALLOC_ZEROS(store->parts, &keep, parts + 1, 1, error); // The last holds the notes.
    WEYL_ALLOC(store->members, &keep, y->count, 1, error);
    WEYL_ALLOC(r->rank, &keep, y->count, 1, error);
    WEYL_ALLOC(r->sigma, &keep, 3, y->count, error);
    WEYL_ALLOC(r->noises, &keep, y->count, 1, error);
    WEYL_ALLOC(r->outlier_counts, &keep, y->count, 1, error);
    WEYL_ALLOC(r->fit, &keep, y->count, 1, error);
    r->threshold = r->sigma + y->count;
    r->expected_mse = r->threshold + y->count;
    r->count = y->count;
    r->rows = y->first.rows;
    r->cols = y->first.cols;
    r->type = y->first.type;
    r->memory = store;
    store->part_count = parts + 1;
    store->memory = weyl_keep(&keep);
    return WEYL_OK;
}

static int commonest(const _Atomic int64_t *tally) {
    int best = 0;
    for (int choice = 1; choice < WEYL_MOST_CHOICES; choice++)
        best = tally[choice] > tally[best] ? choice : best;
    return best;
}

/// Names what most matrices had, and says where that of the options had to give way.
static weyl_status name_methods(const stack_job *s, weyl_scratch *keep) {
    weyl_stack_result *r = s->worker.result;
    const weyl_denoise_options *o = s->worker.options;
    weyl_error *error = s->worker.job->error;
    r->rule = (weyl_rule)commonest(s->rules);
    r->solver = (weyl_solver)commonest(s->solvers);
    for (unsigned rule = 0; rule < WEYL_MOST_CHOICES; rule++)
        if (rule != o->rule && s->rules[rule] > 0)
            WEYL_TRY(weyl_note(&r->notes, keep, error,
                               "No serial model fits the noise in %" PRId64 " of %" PRId64
                               " matrices, so there the rule %s took over from %s.",
                               (int64_t)s->rules[rule], r->count, weyl_rule_names()[rule],
                               weyl_rule_names()[o->rule]));
    if (o->ordered != WEYL_ORDERED_NONE)
        WEYL_TRY(weyl_note(&r->notes, keep, error,
                           "Filtering along the order helped in %" PRId64 " of %" PRId64
                           " matrices.",
                           (int64_t)s->filtered, r->count));
    if (o->delta != weyl_denoise_defaults().delta && o->rule != WEYL_RULE_SVT)
        WEYL_TRY(
            weyl_note(&r->notes, keep, error, "A stack has no bounds, so delta changed nothing."));
    const int64_t others = r->count - s->solvers[o->solver];
    if (o->solver == WEYL_SOLVER_AUTO || others == 0)
        return WEYL_OK;
    return weyl_note(&r->notes, keep, error,
                     "Another solver took over from %s in %" PRId64 " of %" PRId64
                     " matrices. Denoise one alone to see why.",
                     weyl_solver_names()[o->solver], others, r->count);
}

/// Names the noise model that most matrices had, and says how many had another.
static weyl_status name_noise(weyl_stack_result *r, weyl_scratch *keep, weyl_error *error) {
    int64_t most = 0;
    int64_t outliers = 0;
    for (unsigned noise = 0; weyl_noise_names()[noise]; noise++) {
        int64_t count = 0;
        for (int64_t i = 0; i < r->count; i++)
            count += r->noises[i] == noise;
        r->noise = count > most ? noise : r->noise;
        most = weyl_max(most, count);
    }
    for (int64_t i = 0; i < r->count; i++)
        outliers += r->outlier_counts[i];
    if (most < r->count)
        WEYL_TRY(weyl_note(&r->notes, keep, error,
                           "The noise model is not %s in %" PRId64 " of %" PRId64
                           " matrices; noises lists them.",
                           weyl_noise_names()[r->noise], r->count - most, r->count));
    if (outliers == 0)
        return WEYL_OK;
    return weyl_note(&r->notes, keep, error,
                     "Outliers replaced: %" PRId64 ". Denoise a matrix alone to list its own.",
                     outliers);
}

static weyl_status sum_up(weyl_stack_result *r, weyl_scratch *keep, weyl_error *error) {
    int64_t poor = 0;
    int64_t unchanged = 0;
    int64_t first = 0;
    for (int64_t i = r->count - 1; i >= 0; i--) {
        r->largest_rank = weyl_max(r->largest_rank, r->rank[i] + weyl_members(r)[i].marker);
        unchanged += weyl_members(r)[i].unchanged;
        poor += r->fit[i] == WEYL_FIT_POOR;
        first = r->fit[i] == WEYL_FIT_POOR ? i : first;
    }
    if (poor > 0)
        WEYL_TRY(weyl_note(&r->notes, keep, error,
                           "The fit is poor for %" PRId64 " of %" PRId64
                           " matrices, first for matrix "
                           "%" PRId64 ". Denoise that one alone to see why.",
                           poor, r->count, first + 1));
    if (unchanged > 0)
        WEYL_TRY(weyl_note(&r->notes, keep, error,
                           "In %" PRId64
                           " of them noise cannot be told from signal at this size, so "
                           "they are returned unchanged. Give sigma or the rank to denoise them.",
                           unchanged));
    return WEYL_OK;
}

static weyl_status denoise_stack(weyl_job *job, const weyl_stack *y, weyl_denoise_options *options,
                                 weyl_stack_result *result) {
    WEYL_SCRATCH(scratch);
    const weyl_matrix first = y->first;
    const double entries = (double)first.rows * (double)first.cols;
    // The model is that of a matrix with a squared norm of 1, which each lane scales.
    weyl_noise_law law = weyl_noise_law_of((double)(first.rows - options->center),
                                           (double)first.cols, first.type, 1);
    weyl_rank_settings settings = weyl_rank_defaults();
    const weyl_shrinker shrinker = weyl_apply_options(options, options->rule, 1, &law, &settings);
    stack_job s = {.worker = {job, y, options, &law, &settings, &shrinker, result, NULL, false},
                   .run = 1};
    s.worker.white = options->noise == WEYL_NOISE_WHITE ||
                     (options->noise == WEYL_NOISE_AUTO && !weyl_has_covariance(options) &&
                      !weyl_is_empirical(options->rule));
    s.in_lanes = weyl_suits_lanes(first.rows, first.cols) && s.worker.white &&
                 !weyl_is_empirical(options->rule) && options->ordered == WEYL_ORDERED_NONE &&
                 (options->solver == WEYL_SOLVER_AUTO || options->solver == WEYL_SOLVER_GRAM);
    if (s.in_lanes) {
        WEYL_TRY(weyl_tabulate_tests(&law, &scratch, job->error));
        s.run = y->count < 4L * LONGEST_RUN * job->run.threads ? WEYL_MOST_LANES : LONGEST_RUN;
    }
    const int parts = !s.in_lanes && y->count < job->run.threads
                          ? 1
                          : weyl_parts(job, 100 * entries * (double)y->count);
    WEYL_ALLOC_ZEROS(s.failures, &scratch, parts, 1, job->error);
    WEYL_TRY(take_result(y, parts, result, job->error));
    weyl_stack_store *store = result->memory;
    store->centred = options->center;
    job->stage = "denoising the stack";
    weyl_parallel(job, parts, stack_part, &s);
    WEYL_TRY(weyl_poll(job, 1));
    WEYL_TRY(report_first(s.failures, parts, job->error));
    result->missing = s.missing;
    WEYL_TRY(name_noise(result, store->parts + parts, job->error));
    WEYL_TRY(name_methods(&s, store->parts + parts));
    WEYL_TRY(weyl_remark_on_shared_components(result, store->parts + parts, job->error));
    return sum_up(result, store->parts + parts, job->error);
}

weyl_status weyl_denoise_stack(const weyl_stack *y, const weyl_denoise_options *options,
                               weyl_stack_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    if (!y)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the stack is NULL; pass a view of the numbers");
    if (y->count < 1)
        return weyl_fail(error, WEYL_ERR_DATA, "the stack is empty; it needs at least one matrix");
    weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_denoise(&y->first, &o, error));
    WEYL_TRY(weyl_refuse_bound_options(&o, "a stack", error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    const weyl_status status = denoise_stack(&job, y, &o, result);
    if (status != WEYL_OK)
        weyl_stack_free(result);
    return status;
}
