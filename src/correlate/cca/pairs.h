// Canonical pairs: what the plain and the ridge fit share.
#pragma once

#include "correlate/root.h"
#include "weyl/cca.h"

enum { WEYL_CONFOUNDS = 2, WEYL_CCA_TABLES = 3 }; ///< After WEYL_SIDE_X and WEYL_SIDE_Y.

typedef struct {
    weyl_named_table tables[WEYL_CCA_TABLES];
    bool center;
    const weyl_operator *joined; ///< As weyl_open_columns takes it.
    weyl_matrix groups;          ///< One column, or no data.
    bool series;
} weyl_cca_data;

static inline bool weyl_rows_depend(const weyl_cca_data *data) {
    return data->series || data->groups.data;
}

/// The data as a root, with the confounds taken out of both sides.
typedef struct {
    weyl_columns columns;
    int64_t first[WEYL_CCA_TABLES + 1]; ///< Where each table's columns begin.
    weyl_matrix r;
    /// In place of `r`, where the Gram matrix is accurate for each side: their own roots, and X'Y.
    weyl_root sides[2];
    weyl_matrix cross;
    double *per_length;  ///< 1 over the length left in each column, or 0 if that is rounding.
    weyl_span confounds; ///< Its `weights` has no columns if there are none.
    weyl_matrix removed; ///< What each side's columns had along the confounds' vectors, negated.
    double freedom;      ///< Rows, less the mean and the rank of the confounds.
    int64_t live[2];     ///< Columns with a `per_length`.
    weyl_solver solver;
} weyl_reduced;

/// One side's combinations, one in each column, in the data's units.
typedef struct {
    weyl_matrix weights, confound_weights, loadings;
    int64_t rank;
} weyl_variates;

typedef struct {
    int64_t count;
    double *correlations;
    weyl_variates sides[2];
} weyl_pairs;

/// With `plain`, the result serves only weyl_plain_pairs.
weyl_status weyl_reduce(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data, bool plain,
                        weyl_reduced *reduced);

static inline weyl_matrix weyl_side_of(const weyl_reduced *reduced, weyl_matrix a, int side) {
    return weyl_block_of(a, 0, reduced->first[side], a.rows,
                         reduced->first[side + 1] - reduced->first[side]);
}

/** From combinations of the scaled columns to the data's units. A combination of length 1 gets
 * variance 1. With `scores`, their images under the root as rows, it adds the loadings. */
weyl_status weyl_make_variates(weyl_job *job, weyl_scratch *keep, const weyl_reduced *reduced,
                               int side, weyl_matrix weights, const weyl_matrix *scores,
                               weyl_variates *out);

/** Every pair, without a ridge; none if a side has rank 0. With `complete`, the side of larger rank
 * gets further combinations that are uncorrelated with all others. */
weyl_status weyl_plain_pairs(weyl_job *job, weyl_scratch *keep, const weyl_reduced *reduced,
                             bool complete, weyl_pairs *pairs);

/// The first `out.cols` scores of one side of `data`, which need not be the fitted rows.
weyl_status weyl_score_side(weyl_job *job, const weyl_reduced *reduced, const weyl_pairs *pairs,
                            const weyl_cca_data *data, int side, weyl_matrix out);
