/** Matrices whose blocks other processes hold. A pass is one request to each block of rows, and the
 * replies merge. Both are plain arrays, so that they can travel. Include weyl/weyl.h. */
#ifndef WEYL_DISTRIBUTED_H
#define WEYL_DISTRIBUTED_H

#include "weyl/cca.h"

typedef enum {
    WEYL_PASS_SCAN,     ///< Lines: sums, squares. Totals: those of the columns, then maybe A'A.
    WEYL_PASS_MULTIPLY, ///< Lines: A x. Totals, maybe: A' times that, or times the given image.
    WEYL_PASS_GRAM,     ///< Totals: A'A.
    WEYL_PASS_FACTOR,   ///< Totals: the triangle of A = QR.
    WEYL_PASS_EXTREMES, ///< Lines: least and greatest entries. Totals: those of the columns.
    WEYL_PASS_PROFILE,  ///< Lines: the energies of A x. Totals: maybe its Gram matrix; its peaks.
    WEYL_PASS_SURVEY,   ///< Totals: counts and extremes of the entries, not adjusted.
    /** Over the entries z that are not 0, with x = image' X. Lines: the sum of z (z - 2 x), and the
     * least (z - x)^2. Totals: those of the columns, then the sum of (z - x)^4. */
    WEYL_PASS_NONZEROS,
} weyl_pass_kind;

/// The inputs of a pass: doubles with a `col_stride` of 1, and no rows where they do not apply.
enum {
    WEYL_IN_COL_SHIFT,
    WEYL_IN_COL_SCALE,
    WEYL_IN_DEFLATED,
    WEYL_IN_X,
    WEYL_IN_SQUARES,   ///< The squared singular values that go with `x`.
    WEYL_IN_PATCHES,   ///< Entries to replace first: a row, a column and a value in each row.
    WEYL_IN_ROW_SHIFT, ///< From here on there is a column for each row of the block.
    WEYL_IN_ROW_SCALE,
    WEYL_IN_IMAGE,
    WEYL_PASS_INPUTS,
};

typedef struct {
    weyl_pass_kind kind;
    weyl_type type; ///< Of the arithmetic.
    int64_t cols;
    int64_t step; ///< Every row whose number is a multiple of this gets its lines; with 0, none.
    bool optional_totals;
    double scale;
    weyl_matrix inputs[WEYL_PASS_INPUTS];
} weyl_block_request;

typedef struct {
    weyl_matrix per_row; ///< One column for each chosen row.
    double *reduced;
} weyl_block_reply;

/// How many lines, and how many totals, an answer has.
WEYL_API int64_t weyl_answer_lines(const weyl_block_request *pass);
WEYL_API int64_t weyl_answer_totals(const weyl_block_request *pass);

/// How many of the rows before `row` are chosen.
static inline int64_t weyl_chosen_before(const weyl_block_request *pass, int64_t row) {
    return pass->step > 0 ? (row + pass->step - 1) / pass->step : 0;
}

/// Replies for `block`, which begins at row `first`. The inputs are cut to its rows already.
WEYL_API weyl_status weyl_reply_for_block(const weyl_block_request *request,
                                          const weyl_matrix *block, int64_t first,
                                          const weyl_block_reply *reply, const weyl_run *run,
                                          weyl_error *error);

/// Merges the `reduced` of later rows into that of earlier ones.
WEYL_API weyl_status weyl_merge_replies(const weyl_block_request *request, double *reduced,
                                        const double *later, const weyl_run *run,
                                        weyl_error *error);

/// Copies `block` to `out`, which has its shape, and any type and strides.
WEYL_API weyl_status weyl_copy_block(const weyl_matrix *block, const weyl_matrix *out,
                                     const weyl_run *run, weyl_error *error);

/// A block to copy to `out`, and the place of its first entry.
typedef struct {
    int64_t row, col;
    weyl_matrix out;
} weyl_piece;

/// Processes that hold the blocks of an upright matrix, and answer for them.
typedef struct {
    /// Fills `answer` by weyl_reply_for_block and weyl_merge_replies.
    weyl_status (*run)(void *context, const weyl_block_request *pass,
                       const weyl_block_reply *answer, weyl_error *error);
    /// Fills pieces that have the matrix's type.
    weyl_status (*gather)(void *context, const weyl_piece *pieces, int64_t count,
                          weyl_error *error);
    void *context;
    int64_t blocks;
} weyl_workers;

/** weyl_denoise_blocks, for blocks that `workers` hold unless that is NULL. If the result's `u`
 * then has a `row_stride` of 0, it only repeats its mean, and the true one is the scores over `s`.
 */
WEYL_API weyl_status weyl_denoise_distributed(const weyl_blocks *y, const weyl_workers *workers,
                                              const weyl_denoise_options *options,
                                              weyl_denoise_result *result, weyl_error *error);

/// The same for weyl_whiten_blocks.
WEYL_API weyl_status weyl_whiten_distributed(const weyl_blocks *x, const weyl_workers *workers,
                                             const weyl_whiten_options *options,
                                             weyl_whiten_result *result, weyl_error *error);

/// `shapes` are those of X, Y and the confounds, each with the type that it had before joining.
WEYL_API weyl_status weyl_cca_distributed(const weyl_blocks *source, const weyl_workers *workers,
                                          const weyl_matrix shapes[3],
                                          const weyl_cca_options *options, weyl_cca_result *result,
                                          weyl_error *error);

#endif
