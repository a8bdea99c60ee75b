/// Denoising many small matrices at once, each with its own rank and sigma. Include weyl/weyl.h.
#ifndef WEYL_STACK_H
#define WEYL_STACK_H

#include "weyl/denoise.h"

/// A view of `count` matrices of one shape.
typedef struct {
    weyl_matrix first;
    int64_t count;
    int64_t stride; ///< Entries from one matrix to the next.
} weyl_stack;

static inline weyl_matrix weyl_member_of(const weyl_stack *stack, int64_t index) {
    weyl_matrix member = stack->first;
    member.data =
        (char *)member.data + index * stack->stride * (member.type == WEYL_FLOAT32 ? 4 : 8);
    return member;
}

/// Arrays have `count` entries, one per matrix. Free it with weyl_stack_free.
typedef struct {
    int64_t count, rows, cols;
    int64_t largest_rank; ///< At least 1 if a line is empty, as NaN in the vectors marks it.
    weyl_type type;
    weyl_noise noise; ///< That of most matrices, as are the next two.
    weyl_rule rule;
    weyl_solver solver;
    int64_t missing; ///< Entries that were filled in, over all matrices.
    int64_t *rank;
    double *sigma, *threshold, *expected_mse;
    weyl_fit *fit;
    weyl_noise *noises;
    int64_t *outlier_counts;
    weyl_notes notes;
    void *memory; ///< Private: the factors.
} weyl_stack_result;

/** Where weyl_stack_factors writes: arrays in C order, any of which may be NULL. With
 * k = `largest_rank`, what lies past a matrix's own rank is zero. */
typedef struct {
    double *observed, *s, *left_cosines, *right_cosines; ///< count x k.
    void *u;                                             ///< count x rows x k, of `type`.
    void *vt;                                            ///< count x k x cols, of `type`.
    double *mean;                                        ///< count x cols; zero without `center`.
} weyl_stack_arrays;

/** Does to each matrix what weyl_denoise does, except that WEYL_NOISE_AUTO is white noise,
 * perhaps with outliers or heavy tails, and that there are no bounds.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_denoise_stack(const weyl_stack *y, const weyl_denoise_options *options,
                                        weyl_stack_result *result, weyl_error *error);

WEYL_API void weyl_stack_free(weyl_stack_result *result);

/// Writes every estimate to `out`, which has the input's shape and type.
WEYL_API weyl_status weyl_stack_estimate(const weyl_stack_result *result, const weyl_stack *out,
                                         const weyl_run *run, weyl_error *error);

WEYL_API void weyl_stack_factors(const weyl_stack_result *result, const weyl_stack_arrays *out);

#endif
