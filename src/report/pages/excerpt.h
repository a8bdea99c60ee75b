// Evenly spaced rows and columns of a matrix. Averages would hide the noise that a page is about.
#pragma once

#include "report/pages/page.h"

typedef struct {
    int64_t rows, cols;            ///< Of the whole matrix.
    int64_t *row_of, *col_of;      ///< Where each row and column of the sample is in it.
    weyl_matrix input;             ///< Doubles. No data if the page has no input.
    weyl_matrix estimate, removed; ///< `removed` is the input less the estimate.
} weyl_excerpt;

/// The least step that leaves at most `most` of `count` lines.
static inline int64_t weyl_thinning(int64_t count, int64_t most) {
    return (count - 1) / most + 1;
}

/// A view of the rows at that step.
static inline weyl_matrix weyl_thinned(weyl_matrix a, int64_t most) {
    const int64_t step = weyl_thinning(a.rows, most);
    a.rows = (a.rows - 1) / step + 1;
    a.row_stride *= step;
    return a;
}

/// A copy in doubles of at most `most` rows and columns.
weyl_status weyl_pick_evenly(weyl_page *page, const weyl_matrix *a, int64_t most, weyl_matrix *out);

/// Of a row, without its NaNs and at any scale.
double weyl_root_mean_square(const weyl_matrix *a, int64_t row);

/// Samples the page's first input and the estimate of `model`.
weyl_status weyl_sample_excerpt(weyl_page *page, const weyl_denoise_result *model,
                                int64_t most_rows, int64_t most_cols, weyl_excerpt *sample);

/// Spans all but the outer 1% of the cells at each end, so that outliers do not take the colours.
weyl_status weyl_fit_colors(weyl_page *page, weyl_heat *heat);

/// Heat maps of the input, the estimate and what was removed.
weyl_status weyl_draw_heat_maps(weyl_page *page, const weyl_denoise_result *model);

/// One heat map. A `diverging` one has 0 in the middle of its colours.
weyl_status weyl_draw_matrix(weyl_page *page, const char *title, const weyl_report_input *matrix,
                             bool diverging);
