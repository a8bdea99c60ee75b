// Whitening a table some of whose columns have no values.
#pragma once

#include "correlate/affine.h"
#include "operator/empty_columns.h"
#include "weyl/whiten.h"

/// Widens a result for the kept columns to all of them. The empty ones get weights of 0.
weyl_status weyl_add_empty_columns(const weyl_column_split *split, weyl_scratch *keep,
                                   weyl_whiten_result *result, weyl_error *error);

/// weyl_map_checked, which passes over the model's empty columns and leaves them missing.
weyl_status weyl_map_masked(weyl_job *job, const weyl_whiten_result *model, bool inverse,
                            const weyl_matrix *rows, const weyl_affine *map,
                            const weyl_matrix *out);
