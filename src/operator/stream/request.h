// One pass as a question to each block of rows, whose answers merge into the answer for them all.
// Both are plain arrays, so that they can travel to another process.
#pragma once

#include "operator/operator.h"

/// The pass over `a`, with its adjustments, that gives lines for every row.
weyl_block_request weyl_pass_over(const weyl_operator *a, weyl_pass_kind kind);

/// Answers for `block`, which begins at row `first`. The inputs are cut to its rows already.
weyl_status weyl_answer_pass(weyl_job *job, const weyl_block_request *pass, weyl_matrix block,
                             int64_t first, const weyl_block_reply *answer);

/// Merges the totals of later rows into `totals`.
weyl_status weyl_merge_totals(weyl_job *job, const weyl_block_request *pass, double *totals,
                              const double *later);
