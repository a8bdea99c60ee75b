// The sets of rows that resampling keeps together: single rows, groups, or stretches of a series.
#pragma once

#include "base/random.h"
#include "correlate/cca/pairs.h"

typedef enum { WEYL_DRAW_FOLDS, WEYL_DRAW_BOOTSTRAP, WEYL_DRAW_PERMUTATION } weyl_draw;

static inline uint64_t weyl_draw_seed(const weyl_job *job, weyl_draw kind, int64_t number) {
    return weyl_random_bits(weyl_random_bits(job->run.seed, kind), (uint64_t)number);
}

/// Fills `order` with a random permutation of 0 to `count - 1`.
void weyl_permute(uint64_t seed, int64_t count, int64_t *order);

/// Unit u has the rows from `rows[starts[u]]` up to `rows[starts[u + 1]]`.
typedef struct {
    int64_t count, *starts, *rows;
} weyl_units;

/** The groups of `data` in the order of their first rows; or for a series, `stretches` equal ones;
 * or else its single rows. */
weyl_status weyl_list_units(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                            int64_t stretches, weyl_units *units);

/// The fold of each row. `*folds` is lowered if there are fewer units.
weyl_status weyl_deal_folds(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                            int64_t *folds, int64_t **fold_of);

/// The rows of as many units as there are, drawn with replacement.
weyl_status weyl_draw_units(weyl_job *job, weyl_scratch *keep, const weyl_units *units,
                            uint64_t seed, int64_t **rows, int64_t *count);
