// Reading a stack's result.
#include <math.h>
#include <string.h>

#include "denoise/options.h"
#include "denoise/stack/stack.h"
#include "linalg/product.h"

weyl_denoise_result weyl_member_factors(const weyl_stack_result *r, int64_t index) {
    const weyl_member_view m = weyl_view_member(r, index);
    return (weyl_denoise_result){
        .rows = r->rows,
        .cols = r->cols,
        .rank = m.vt.rows,
        .s = m.weights.s,
        .u = m.u,
        .vt = m.vt,
        .mean = m.mean,
        .support = weyl_is_count_noise(r->noise) ? WEYL_SUPPORT_COUNTS : WEYL_SUPPORT_REAL,
        .unchanged = weyl_row_major(m.unchanged, r->type, r->rows, r->cols)};
}

void weyl_stack_free(weyl_stack_result *result) {
    if (!result)
        return;
    weyl_stack_store *store = result->memory;
    for (int part = 0; store && part < store->part_count; part++)
        weyl_release(store->parts + part);
    weyl_release_kept(store ? store->memory : NULL);
    *result = (weyl_stack_result){0};
}

typedef struct {
    weyl_job *job;
    const weyl_stack_result *result;
    int64_t offset; ///< The member that `out` begins with.
    const weyl_stack *out;
    char *rooms;
    int64_t room_bytes;
    atomic_bool failed;
} estimating;

// weyl_estimate's preparations would take longer than the product of a small matrix.
static bool is_plain(const weyl_member_view *m, weyl_matrix out) {
    return out.col_stride == 1 && !m->unchanged &&
           (m->vt.rows == 0 || (m->weights.s[0] < 0x1p100 && m->weights.s[0] > 0x1p-100));
}

static void estimate_part(void *context, int part, int parts) {
    estimating *e = context;
    const weyl_stack_result *r = e->result;
    const weyl_kernels *kernels = weyl_kernels_for(e->job, r->type);
    const weyl_run alone = {.threads = parts == 1 ? e->job->run.threads : 1,
                            .kernels = e->job->run.kernels};
    const bool small = weyl_suits_lanes(r->rows, r->cols) && !weyl_is_count_noise(r->noise);
    const int64_t first = weyl_split(e->out->count, 1, part, parts);
    const int64_t end = weyl_split(e->out->count, 1, part + 1, parts);
    for (int64_t i = first; i < end; i++) {
        if ((!small || i % 64 == 0) &&
            !weyl_proceed(e->job, (double)(i - first) / (double)(end - first)))
            return;
        const weyl_member_view model = weyl_view_member(r, e->offset + i);
        const weyl_matrix out = weyl_member_of(e->out, i);
        weyl_prefetch_member(e->out, i + 2);
        if (!small || !is_plain(&model, out)) {
            const weyl_denoise_result factors = weyl_member_factors(r, e->offset + i);
            if (weyl_estimate(&factors, 0, &out, &alone, NULL) != WEYL_OK)
                e->failed = true;
            continue;
        }
        const weyl_lines weighted = {e->rooms + part * e->room_bytes, model.vt.rows,
                                     weyl_padded(r->cols, r->type)};
        kernels->pack(weighted.data, weighted.stride, &model.vt,
                      &(weyl_adjust){.row_scale = model.weights.s});
        if (model.mean)
            weyl_copy(e->job, out, (weyl_matrix){model.mean, WEYL_FLOAT64, r->rows, r->cols, 0, 1});
        kernels->combine(weyl_lines_of(out), &model.u, weighted, r->cols, model.mean, NULL);
    }
}

weyl_status weyl_estimate_members(const weyl_stack_result *result, int64_t first,
                                  const weyl_stack *out, const weyl_run *run, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    const double work = 16 * (double)out->count * (double)result->rows * (double)result->cols;
    const int parts = out->count < job.run.threads ? 1 : weyl_parts(&job, work);
    estimating e = {.job = &job, .result = result, .offset = first, .out = out};
    e.room_bytes = result->largest_rank * weyl_padded(result->cols, result->type) *
                   (int64_t)weyl_type_size(result->type);
    WEYL_ALLOC(e.rooms, &scratch, parts, e.room_bytes, error);
    job.stage = "building the estimates";
    weyl_parallel(&job, parts, estimate_part, &e);
    if (e.failed)
        return weyl_no_memory(error);
    return weyl_poll(&job, 1);
}

weyl_status weyl_stack_estimate(const weyl_stack_result *result, const weyl_stack *out,
                                const weyl_run *run, weyl_error *error) {
    if (!result || !result->memory || !out || !out->first.data || out->count != result->count ||
        out->first.rows != result->rows || out->first.cols != result->cols ||
        out->first.type != result->type)
        return weyl_fail(
            error, WEYL_ERR_ARGUMENT,
            "pass a result of weyl_denoise_stack, and an output of its shape and type");
    return weyl_estimate_members(result, 0, out, run, error);
}

/// Writes `from` into the top left corner of matrix `index` of an array, and zeros around it.
static void pad(const weyl_job *job, void *array, int64_t index, int64_t rows, int64_t cols,
                weyl_matrix from) {
    if (!array)
        return;
    const size_t bytes = (size_t)(rows * cols) * weyl_type_size(from.type);
    void *to = memset((char *)array + (size_t)index * bytes, 0, bytes);
    weyl_copy(job, (weyl_matrix){to, from.type, from.rows, from.cols, cols, 1}, from);
}

void weyl_stack_factors(const weyl_stack_result *result, const weyl_stack_arrays *out) {
    const weyl_job job = {0};
    const int64_t k = result->largest_rank;
    for (int64_t i = 0; i < result->count; i++) {
        const weyl_member_view m = weyl_view_member(result, i);
        pad(&job, out->observed, i, 1, k, weyl_doubles(m.weights.observed, 1, m.vt.rows));
        pad(&job, out->s, i, 1, k, weyl_doubles(m.weights.s, 1, m.vt.rows));
        pad(&job, out->left_cosines, i, 1, k, weyl_doubles(m.weights.left_cosines, 1, m.vt.rows));
        pad(&job, out->right_cosines, i, 1, k, weyl_doubles(m.weights.right_cosines, 1, m.vt.rows));
        pad(&job, out->u, i, result->rows, k, m.u);
        pad(&job, out->vt, i, k, result->cols, m.vt);
        pad(&job, out->mean, i, 1, result->cols,
            weyl_doubles(m.mean, m.mean ? 1 : 0, result->cols));
    }
}
