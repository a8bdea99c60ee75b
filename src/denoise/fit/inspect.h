// Tests of what a spectrum does not show: single entries, tails, loud lines and clipping.
#pragma once

#include "denoise/fit/candidate.h"

/// In a stack, the share of a component in its largest entry from which that may be an outlier.
/// Small matrices often pass a lower one by chance.
#define WEYL_SPIKE_SHARE 0.4

typedef struct {
    double kurtosis;
    double isolated;     ///< Without a floor: the share of that from entries that stand alone.
    bool heavy;          ///< Whether that is beyond Gaussian noise's.
    double farthest;     ///< The largest residual that was seen, over its limit.
    double leverages[2]; ///< The largest of a row, and of a column.
    bool lone;           ///< Whether both are so large that a component may be a few entries.
    bool loud;           ///< Whether some line has more residual than chance allows.
    bool clipped;        ///< Whether entries pile up at the largest or the smallest value.
    bool cleaned;        ///< Whether the fit is of pseudo-data. The caller sets it.
} weyl_findings;

/// In sigmas. Gaussian noise passes it anywhere among this many entries in one draw of 500 or
/// fewer.
static inline double weyl_far_limit(double entries) {
    return sqrt(2 * log(100 * entries));
}

typedef struct {
    double far, kurtosis;
} weyl_tail_limits;

/** Beyond these a residual is suspect. The kurtosis has five standard errors above the Gaussian's
 * 3, and 0.15 for errors in the lines' levels (measured). In a stack a false alarm costs as much as
 * 200 matrices, so there they are a hundred times rarer, and one far entry is not a heavy tail. */
static inline weyl_tail_limits weyl_tail_limits_of(double entries, double sampled, bool stacked) {
    const double one_entry = stacked ? pow(weyl_far_limit(entries), 4) / sampled : 0;
    return (weyl_tail_limits){weyl_far_limit(stacked ? 100 * entries : entries),
                              3.15 + 5 * sqrt(24 / sampled) + one_entry};
}

/// Whether the largest leverages of a row and a column allow a component to be a few entries.
bool weyl_is_lone(const double leverages[2], int64_t rank, double rows, double cols, bool stacked);

/** It reads a few lines: those with the largest residuals and leverages, and some at even steps.
 * An entry that could become a component raises its line's sum enough to be among them. */
weyl_status weyl_inspect_residual(const weyl_problem *problem, const weyl_candidate *candidate,
                                  weyl_findings *found);

/// The same for what at most `rank` of the components leave.
weyl_status weyl_inspect_at_rank(const weyl_problem *problem, const weyl_candidate *candidate,
                                 int64_t rank, weyl_findings *found);

/// Whether a component or a bound may rest on noise that the model does not describe.
static inline bool weyl_has_findings(const weyl_findings *f) {
    return f->heavy || f->farthest > 1 || f->lone || f->loud || f->clipped;
}
