// What the parts of a stack's job share.
#pragma once

#include "denoise/rank/rules.h"
#include "weyl/stack.h"

/// One matrix's factors. Its rank is in the result's array.
typedef struct {
    double *weights; ///< As weyl_weights_in lays them out; then the column means, if centred.
    void *vectors;   ///< The left vectors, then the right ones; then the input, if `unchanged`.
    bool unchanged;
    /// Its rank is 0, and it has one component of weight 0, whose NaNs mark its empty lines.
    bool marker;
} weyl_member;

/// What a result's `memory` points to.
typedef struct {
    weyl_member *members;
    bool centred;
    int part_count;
    weyl_scratch *parts; ///< The factors that each thread made.
    void *memory;        ///< Everything else, this struct included.
} weyl_stack_store;

/// One thread's view of the job.
typedef struct {
    weyl_job *job;
    const weyl_stack *y;
    const weyl_denoise_options *options;
    const weyl_noise_law *law;
    const weyl_rank_settings *settings;
    const weyl_shrinker *shrinker;
    weyl_stack_result *result;
    weyl_scratch *keep;
    bool white; ///< Whether the noise is taken to be, but for outliers.
} weyl_stack_worker;

/// Starts to bring in the beginning of a member, if there is one: small ones end before the
/// hardware notices. Unless it is inlined at once, GCC finds it has no effect and drops its calls.
__attribute__((always_inline)) static inline void weyl_prefetch_member(const weyl_stack *stack,
                                                                       int64_t index) {
    const int64_t bytes =
        weyl_min(stack->stride * (int64_t)weyl_type_size(stack->first.type), 2048);
    for (int64_t at = 0; index + 1 < stack->count && at < bytes; at += 64)
        __builtin_prefetch((const char *)weyl_member_of(stack, index).data + at);
}

static inline weyl_member *weyl_members(const weyl_stack_result *result) {
    return ((const weyl_stack_store *)result->memory)->members;
}

/// A member's arrays, named as in a single result.
typedef struct {
    weyl_weights weights;
    weyl_matrix u, vt;
    double *mean;
    void *unchanged; ///< In C order.
} weyl_member_view;

static inline weyl_member_view weyl_view_member(const weyl_stack_result *r, int64_t index) {
    const weyl_stack_store *store = r->memory;
    const weyl_member member = store->members[index];
    const int64_t rank = r->rank[index] + member.marker;
    const int64_t size = (int64_t)weyl_type_size(r->type);
    char *right = (char *)member.vectors + rank * r->rows * size;
    return (weyl_member_view){weyl_weights_in(member.weights, rank),
                              {member.vectors, r->type, r->rows, rank, 1, r->rows},
                              {right, r->type, rank, r->cols, r->cols, 1},
                              store->centred ? member.weights + 4 * rank : NULL,
                              member.unchanged ? right + rank * r->cols * size : NULL};
}

/// A member as a single result, with the fields that weyl_estimate reads.
weyl_denoise_result weyl_member_factors(const weyl_stack_result *result, int64_t index);

/// weyl_stack_estimate for the `out->count` members from `first` on. It checks no shapes.
weyl_status weyl_estimate_members(const weyl_stack_result *result, int64_t first,
                                  const weyl_stack *out, const weyl_run *run, weyl_error *error);

/// Suggests `sample_axes` if the members have the same components.
weyl_status weyl_remark_on_shared_components(weyl_stack_result *result, weyl_scratch *keep,
                                             weyl_error *error);

/// The room in which matrices are denoised side by side, in one precision.
typedef struct weyl_lanes weyl_lanes;

/// Whether matrices of this shape are faster side by side than one at a time.
bool weyl_suits_lanes(int64_t rows, int64_t cols);

weyl_status weyl_alloc_lanes(const weyl_stack_worker *worker, weyl_type type, weyl_scratch *scratch,
                             weyl_lanes **lanes);

/** Denoises the `*count` members in `indices`, at most a vector's lanes. Those that need more
 * precision or care stay in the list. */
weyl_status weyl_denoise_lanes(const weyl_stack_worker *worker, weyl_lanes *lanes, int64_t *indices,
                               int *count);
