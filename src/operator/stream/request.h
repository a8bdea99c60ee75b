// One pass as a question to each block of rows, whose answers merge into the answer for them all.
// Both are plain arrays, so that they can travel to another process.
#pragma once

#include "operator/operator.h"

typedef enum {
    WEYL_PASS_SCAN,     ///< Lines: sums, squares. Totals: those of the columns, then maybe A'A.
    WEYL_PASS_MULTIPLY, ///< Lines: A x. Totals, maybe: A' times that, or times the given image.
    WEYL_PASS_GRAM,     ///< Totals: A'A.
    WEYL_PASS_FACTOR,   ///< Totals: the triangle of A = QR.
    WEYL_PASS_EXTREMES, ///< Lines: least and greatest entries. Totals: those of the columns.
    WEYL_PASS_PROFILE,  ///< Lines: the energies of A x. Totals: maybe its Gram matrix; its peaks.
    WEYL_PASS_SURVEY,   ///< Totals: counts, extremes and powers of the entries, not adjusted.
} weyl_pass_kind;

/// The inputs of a pass: doubles with a `col_stride` of 1, and no rows where they do not apply.
enum {
    WEYL_IN_COL_SHIFT,
    WEYL_IN_COL_SCALE,
    WEYL_IN_DEFLATED,
    WEYL_IN_X,
    WEYL_IN_SQUARES,   ///< The squared singular values that go with `x`.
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

/// The pass over `a`, with its adjustments, that gives lines for every row.
weyl_block_request weyl_pass_over(const weyl_operator *a, weyl_pass_kind kind);

/// How many lines, and how many totals, an answer has.
int64_t weyl_answer_lines(const weyl_block_request *pass);
int64_t weyl_answer_totals(const weyl_block_request *pass);

/// How many of the rows before `row` are chosen.
static inline int64_t weyl_chosen_before(const weyl_block_request *pass, int64_t row) {
    return pass->step > 0 ? (row + pass->step - 1) / pass->step : 0;
}

/// Answers for `block`, which begins at row `first`. The inputs are cut to its rows already.
weyl_status weyl_answer_pass(weyl_job *job, const weyl_block_request *pass, weyl_matrix block,
                             int64_t first, const weyl_block_reply *answer);

/// Merges the totals of later rows into `totals`.
weyl_status weyl_merge_totals(weyl_job *job, const weyl_block_request *pass, double *totals,
                              const double *later);
