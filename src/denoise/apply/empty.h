// Rows and columns with nothing observed stay missing in a model's output.
#pragma once

#include "weyl/denoise.h"

/// Writes NaN to the model's empty lines in `out`, which holds its rows from `first_row` on.
void weyl_blank_empty_lines(const weyl_denoise_result *model, int64_t first_row, weyl_matrix out);

/// Writes NaN to their vectors in `copy` instead, for a stack, which keeps no lists of lines.
void weyl_blank_empty_vectors(const weyl_denoise_result *model, const weyl_denoise_result *copy);

void weyl_find_empty_rows(weyl_matrix y, bool *empty);

/// Writes NaN to the `empty` new rows and the model's empty columns, unless the model averages.
void weyl_finish_new_rows(const weyl_denoise_result *model, const bool *empty, weyl_matrix out);
