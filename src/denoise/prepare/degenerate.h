// Rows and columns that hold no fresh noise: constant ones, exact copies, and empty ones.
#pragma once

#include "operator/operator.h"

enum { WEYL_CONSTANT_LINE = -1, WEYL_EMPTY_LINE = -2, WEYL_REPEATED_LINE = -3 };

/// A line that is a combination of live ones.
typedef struct {
    int64_t line, terms;
    int64_t *of;
    double *factors;
} weyl_repeat;

/// Shorter lines can be copies, or a constant other than zero, by chance.
enum { WEYL_SHORTEST_COPY = 50, WEYL_SHORTEST_CONSTANT = 8 };

/// The rows, or the columns, of a matrix. The arrays are NULL if every line is live.
typedef struct {
    int64_t live, constant, copies, empty;
    int64_t *source; ///< For each line: itself, the line that it copies, or one of the above.
    double *mask;    ///< 1 for a live line, else 0.
    double *values;  ///< Of the constant lines, as the operator has them. NULL if all are 0.
    const weyl_repeat *repeats;
    int64_t repeat_count;
} weyl_line_set;

static inline double weyl_constant_of(const weyl_line_set *lines, int64_t line) {
    return lines->values ? lines->values[line] : 0;
}

static inline bool weyl_is_live(const weyl_line_set *lines, int64_t line) {
    return !lines->source || lines->source[line] == line;
}

/// Starts a set in which only lines whose share of `missing` values is 1 are not live. That may be
/// NULL.
weyl_status weyl_list_lines(int64_t count, const double *missing, weyl_scratch *keep,
                            weyl_line_set *lines, weyl_error *error);

/// The set keeps the array.
weyl_status weyl_set_aside_repeats(weyl_line_set *lines, const weyl_repeat *repeats, int64_t count,
                                   weyl_scratch *keep, weyl_error *error);

/// Takes copies back if so little is left without them that the matrix is more likely free of
/// noise.
void weyl_reconsider_copies(weyl_line_set *rows, weyl_line_set *cols);

/// What chance is known to make, and so holds fresh noise after all. Lines of zeros never do.
typedef struct {
    bool constants, copies;
} weyl_by_chance;

/// Sets aside the constant and copied rows of `a`, given its rows' and columns' moments.
weyl_status weyl_find_degenerate_rows(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                                      weyl_moments across, weyl_by_chance chance,
                                      weyl_scratch *keep, weyl_line_set *rows);
