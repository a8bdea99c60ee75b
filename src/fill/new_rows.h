// The part of a result that fills new rows.
#pragma once

#include "fill/limits.h"
#include "fill/mix.h"
#include "fill/table.h"

/// Sets the result's `rank`, `mean` and model of a new row. Its shape is set already.
weyl_status weyl_publish_row_model(const weyl_gapped_table *table, const weyl_fill_methods *f,
                                   const weyl_mix *mix, const weyl_block_set *blocks,
                                   weyl_scratch *keep, weyl_fill_result *result);

typedef struct {
    double value, error;
} weyl_prediction;

/** Takes a prediction from the model's units to the data's, within its column's limits and the
 * range of `type`. One that no observed entry is `linked` to becomes the column's mean. */
weyl_prediction weyl_finish_prediction(const weyl_fill_result *r, int64_t col, bool linked,
                                       weyl_prediction prediction, weyl_type type);

/// Writes NaN where `y` has it, and 0 elsewhere.
void weyl_start_errors(weyl_matrix y, weyl_matrix errors);
