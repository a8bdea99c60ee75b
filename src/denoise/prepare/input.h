// The matrix as a fit sees it: scaled, centred, degenerate lines zeroed, and masked entries
// replaced. The mask holds the gaps and a placeholder diagonal.
// Candidates share an input until one of them changes its entries.
#pragma once

#include "denoise/prepare/problem.h"
#include "operator/mask.h"

/// What the noise in a small sample shows, before any fit of the whole.
typedef struct {
    bool done, unequal, serial[2];
} weyl_sampled_noise;

typedef struct {
    weyl_operator a; ///< Its `col_shift` holds the column means.
    weyl_scan scan;  ///< Of `a`.
    weyl_mask mask;  ///< The entries that count as unobserved, with the values in their place.

    /// Masked entries carry no noise. Their share of the lines that have any others, and of each
    /// line (or NULL). A symmetric matrix's diagonal is allowed for by its law instead.
    double share, *shares[2];
    bool diluted;   ///< Whether that share changes the noise's spectrum noticeably.
    int64_t rank;   ///< Of the estimate that they were imputed from.
    bool unsettled; ///< Whether the imputation failed to converge.
    bool few;       ///< Whether they are a few gaps that a sample predicted, and pass for observed.
    /// From weyl_impute_by_factors, and otherwise 0: its expected sum of squared errors, whether
    /// its components end well above the noise, and whether the observed entries form separate
    /// blocks.
    double loss;
    bool has_floor, unlinked;
    double largest; ///< The largest magnitude among the entries, once an imputation has needed it.

    bool serial; ///< Whether levelling left a residual whose neighbours are correlated.
    weyl_sampled_noise sampled;

    int users;
    weyl_scratch memory; ///< It holds this struct too.
} weyl_input;

/// An input with one user, whose scan is still to be made.
weyl_status weyl_new_input(weyl_job *job, weyl_operator a, weyl_input **input);

static inline weyl_input *weyl_share_input(weyl_input *input) {
    input->users++;
    return input;
}

/// Frees the input if this was its last user, and sets the pointer to NULL.
void weyl_drop_input(weyl_input **input);

/** Replaces `*input` by a private one that also masks `more`, if that is not NULL. An entry in both
 * gets the new value. Sets `*done` to false, changing nothing, if the matrix is too large to copy;
 * if `done` is NULL that is an error. Follow it with weyl_update_input. */
weyl_status weyl_extend_mask(const weyl_problem *problem, const weyl_mask *more, weyl_input **input,
                             bool *done);

/// Brings a private input's matrix, means and scan up to date with the values of its mask.
weyl_status weyl_update_input(const weyl_problem *problem, weyl_input *input);

/// Adds to the means what `scan`, of `input->a`, shows to be left of them.
void weyl_update_means(const weyl_problem *problem, const weyl_scan *scan, weyl_input *input);

/// Moves a matrix whose entries are slow to read into memory. `*done` is false if it is too large.
weyl_status weyl_materialize_input(const weyl_problem *problem, weyl_input *input, bool *done);
