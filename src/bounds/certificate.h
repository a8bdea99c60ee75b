// Bounds on an estimate that reweights the singular values of Y, from the spectrum alone.
#pragma once

#include "solvers/solver.h"
#include "weyl/certificate.h"

typedef enum {
    WEYL_ASSUME_GAUSSIAN,
    WEYL_ASSUME_WIGNER,
    WEYL_ASSUME_SUBGAUSSIAN, ///< Needs `sigma`.
    WEYL_ASSUME_GRAPH,       ///< Symmetric, with independent entries of 0 or 1.
} weyl_assumption;

typedef struct {
    weyl_assumption noise;
    bool whitened;     ///< Whether the matrix was whitened first.
    bool estimated;    ///< Whether that was by a model estimated from the same data.
    bool centred;      ///< Whether column means were taken out, and are part of the estimate.
    double rows, cols; ///< Lines that carry noise, less one row for the means.
    double sigma;      ///< Or WEYL_UNKNOWN.
    double delta;
    int64_t max_rank; ///< Or WEYL_UNKNOWN, for twice the components found plus 2.
    weyl_type type;   ///< Of the data.
    double rounding;  ///< An allowance for rounding, as a norm.
    const weyl_decomposition *found;
    int64_t kept; ///< Components in the estimate; at most those found.
    const double *weights;
} weyl_evidence;

/** Fills `c`, with memory from `keep`.
 * @param distance  Receives a bound on the largest singular value of the estimate less Theta. */
weyl_status weyl_certificate_from(const weyl_evidence *evidence, weyl_scratch *keep,
                                  weyl_certificate *c, double *distance, weyl_error *error);

/// A certificate that promises nothing. `reason` must outlive it.
weyl_certificate weyl_no_certificate(double delta, const char *reason);

/** Rewrites the intervals and sines for any estimate within `distance` of Theta whose singular
 * values are `values`. With a `distance` of NaN it withholds them. */
weyl_status weyl_certify_by_distance(weyl_certificate *c, double distance, const double *values,
                                     int64_t count, weyl_scratch *keep, weyl_error *error);

/// Changes the units of every figure that has them.
void weyl_scale_certificate(weyl_certificate *c, double factor);
