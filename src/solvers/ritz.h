// What a Krylov basis, together with the locked components, says about the spectrum.
#pragma once

#include "solvers/krylov.h"
#include "solvers/solvers.h"

typedef struct {
    weyl_demand demand;
    int64_t count;       ///< Ritz values computed.
    int64_t wanted;      ///< How many of them are among the kept values.
    double *values;      ///< Descending.
    weyl_matrix vectors; ///< Eigenvectors of T: at least the first `wanted`.
    double *residuals;   ///< One for each of `vectors`.
    /** The kept values in order: Ritz value i stands as i, and locked value i as ~i. */
    int64_t *order;
} weyl_ritz;

/** Computes leading Ritz values until `demand_of` has seen enough, leaving `solve->out->spectrum`
 * as it saw them. It computes at least `least` values, and with `all` every value and vector. */
weyl_status weyl_ritz_pairs(const weyl_solve *solve, const weyl_krylov *k,
                            const weyl_locked *locked, int64_t least, bool all,
                            weyl_scratch *scratch, weyl_ritz *ritz);

/// The first `count` Ritz vectors, in the operator's coordinates.
weyl_status weyl_ritz_vectors(const weyl_krylov *k, const weyl_ritz *ritz, int64_t count,
                              weyl_scratch *scratch, weyl_matrix *vectors);

typedef struct {
    double components; ///< How many eigenvalues lie above the bulk.
    double spread;     ///< Its relative variance over that of white noise; near 0 until resolved.
} weyl_bulk_estimate;

/// It needs all the pairs.
weyl_bulk_estimate weyl_ritz_estimate_bulk(const weyl_krylov *k, const weyl_ritz *ritz);

/// Uses the first block, less the wanted vectors, as probes of the rest of the spectrum.
weyl_status weyl_ritz_john_statistic(const weyl_krylov *k, const weyl_ritz *ritz,
                                     weyl_john_statistic *concentration);
