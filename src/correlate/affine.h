// Mapping rows: out = (rows - shift) weights + start.
#pragma once

#include "correlate/columns.h"

typedef struct {
    const double *shift; ///< May be NULL.
    weyl_matrix weights;
    const weyl_matrix *start; ///< NULL, `out` itself, or a view that repeats one row.
} weyl_affine;

/// Reads the rows once, and refuses infinity. A row with NaN gives NaN.
weyl_status weyl_map_rows(weyl_job *job, const weyl_named_table *rows, const weyl_affine *map,
                          weyl_matrix out);

/// weyl_map_rows for a caller's views, whose shapes it checks. `rows` may be NULL.
weyl_status weyl_map_checked(weyl_job *job, const weyl_matrix *rows, const char *name,
                             const weyl_affine *map, const weyl_matrix *out);
