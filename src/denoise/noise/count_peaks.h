// Whether the few large counts that an estimate of a thin table removes are signal.
#pragma once

#include "denoise/noise/log_link.h"
#include "denoise/prepare/input.h"

/// The rows, or columns, in which an estimate removes most.
typedef struct {
    int64_t count, lines[WEYL_LOG_LINK_SIDE];
    double cutoff; ///< No other line has more squared residuals, in squared counts.
} weyl_line_list;

/** `counts`, with NaN for gaps, and their `estimate` are where the listed lines cross. `removed` is
 * the sum of the squared residuals in the whole table, in squared counts. */
bool weyl_peaks_are_signal(const weyl_problem *problem, const weyl_input *input,
                           const weyl_line_list lists[2], weyl_matrix counts, weyl_matrix estimate,
                           double removed);
