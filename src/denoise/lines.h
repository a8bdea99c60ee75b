// Rows and columns that hold no fresh noise: constant ones, and exact copies.
#pragma once

#include "linalg/operator.h"

enum { WEYL_CONSTANT_LINE = -1 };

/// Shorter lines can be copies, or a constant other than zero, by chance.
enum { WEYL_SHORTEST_COPY = 50, WEYL_SHORTEST_CONSTANT = 8 };

/// The rows, or the columns, of a matrix. The arrays are NULL if every line is live.
typedef struct {
    int64_t live, constant, copies;
    int64_t *source; ///< For each line: itself, the line that it copies, or WEYL_CONSTANT_LINE.
    double *mask;    ///< 1 for a live line, else 0.
} weyl_line_set;

/// Sorts the rows of `a`, whose moments are given.
weyl_status weyl_sort_rows(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                           weyl_scratch *keep, weyl_line_set *rows);
