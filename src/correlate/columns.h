// The columns of one table, or of several side by side, centred and scaled to length 1.
#pragma once

#include "operator/finite.h"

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

/** Scans up to three tables with the same rows, and refuses entries that are not finite.
 * A third table may have no columns; otherwise it is copied together with the second.
 * @param stream  NULL, or the tables side by side. Their `data` are then only shapes. */
weyl_status weyl_open_columns(weyl_job *job, weyl_scratch *keep, const weyl_named_table *tables,
                              int count, struct weyl_stream *stream, bool center,
                              weyl_columns *columns);

/// Refuses the first entry that is not finite, if there is one.
weyl_status weyl_require_finite(const weyl_named_table *table, weyl_error *error);
/// Refuses this entry if it is not finite.
weyl_status weyl_require_entry(const weyl_named_table *table, int64_t row, int64_t col,
                               weyl_error *error);
