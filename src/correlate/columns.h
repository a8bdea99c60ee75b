// The columns of one table, or of several side by side, centred and scaled to length 1.
#pragma once

#include "operator/finite.h"
#include "operator/open.h"

/// A table with what messages call it.
typedef struct {
    weyl_matrix data;
    const char *name; ///< As in "X", or NULL if there is only one.
    weyl_names names;
} weyl_named_table;

typedef struct {
    weyl_operator a; ///< (data - mean) scale, without a copy.
    double *mean;
    double *scale;    ///< 0 for a constant column.
    double *rounding; ///< The length of the error that each scaled column may hold.
    int64_t live;     ///< Columns that are not constant.
} weyl_columns;

/// A column varies if its length is this many times its rounding: two equal values can differ so.
#define WEYL_VARYING_ROUNDINGS 2

/// The relative error of a stored number. For doubles it allows for text with 15 digits.
static inline double weyl_stored_rounding(weyl_type type) {
    return (type == WEYL_FLOAT32 ? 1 : 32) * weyl_epsilon(type);
}

/** Scans up to three tables with the same rows, and refuses entries that are not finite.
 * A third table may have no columns; otherwise it is copied together with the second.
 * @param joined  NULL, or the tables side by side. Their `data` are then only shapes. */
weyl_status weyl_open_columns(weyl_job *job, weyl_scratch *keep, const weyl_named_table *tables,
                              int count, const weyl_operator *joined, bool center,
                              weyl_columns *columns);

/// Whether a table is hardly larger than its own Gram matrix, so that it is simply read whole.
static inline bool weyl_is_short(const weyl_operator *table) {
    return table->rows <= 2 * table->cols + 2;
}

/// weyl_open_blocks, except that a short table may always be materialised.
weyl_status weyl_open_table(weyl_job *job, const weyl_blocks *blocks, const weyl_workers *workers,
                            weyl_scratch *keep, weyl_operator *a);

/// Refuses the first entry that is not finite. The arguments are those of weyl_open_columns.
weyl_status weyl_require_finite(weyl_job *job, const weyl_named_table *tables, int count,
                                const weyl_operator *joined);
/// Fails with `message` if an entry of `result` is not finite.
weyl_status weyl_refuse_overflow(weyl_job *job, weyl_matrix result, const char *message);
/// Refuses this entry if it is not finite.
weyl_status weyl_require_entry(const weyl_named_table *table, int64_t row, int64_t col,
                               weyl_error *error);
