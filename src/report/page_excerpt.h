// Evenly spaced rows and columns of a matrix. Averages would hide the noise that a page is about.
#pragma once

#include "report/page.h"

typedef struct {
    int64_t rows, cols;            ///< Of the whole matrix.
    int64_t *row_of, *col_of;      ///< Where each row and column of the sample is in it.
    weyl_matrix input;             ///< Doubles. No data if the page has no input.
    weyl_matrix estimate, removed; ///< `removed` is the input less the estimate.
} weyl_excerpt;

/// Which of `count` lines is number `index` of `chosen` evenly spaced ones.
static inline int64_t weyl_spaced(int64_t index, int64_t chosen, int64_t count) {
    return (2 * index + 1) * count / (2 * chosen);
}

/// Samples the page's first input and the estimate of `model`.
weyl_status weyl_take_excerpt(weyl_page *page, const weyl_denoise_result *model, int64_t most_rows,
                              int64_t most_cols, weyl_excerpt *sample);

/// Heat maps of the input, the estimate and what was removed.
weyl_status weyl_draw_heat_maps(weyl_page *page, const weyl_denoise_result *model);
