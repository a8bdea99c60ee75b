// One trial of a claim: its random inputs, and how it came out.
#pragma once

#include "operator/operator.h"
#include "weyl/simulate.h"

typedef struct {
    weyl_job *job;
    const weyl_simulate_options *options; ///< With nothing left unknown.
    bool symmetric;
    uint64_t seed, drawn;
    weyl_scratch *scratch; ///< Lasts for the trial.
} weyl_trial;

/// A ratio is what happened over its bound, or NaN where there was none.
typedef struct {
    double ratio, lecture_ratio;
    double figure; ///< The claim's own, of which the mean is reported.
    bool failed;   ///< For a statement that has no ratio.
} weyl_outcome;

typedef enum { WEYL_ALWAYS, WEYL_BUT_FOR_DELTA, WEYL_IF_GAUSSIAN, WEYL_IN_THE_LIMIT } weyl_strength;

typedef struct {
    const char *statement;
    weyl_strength holds;
    bool symmetric;
    weyl_status (*run)(weyl_trial *trial, weyl_outcome *outcome);
} weyl_claim_test;

const weyl_claim_test *weyl_test_of(weyl_claim claim);

double weyl_draw_log_uniform(weyl_trial *trial, double low, double high);

/// Noise of level 1, in C order; symmetric if the trial is.
weyl_status weyl_draw_noise(weyl_trial *trial, weyl_matrix *noise);

typedef struct {
    weyl_matrix matrix;
    weyl_matrix left, right; ///< Orthonormal rows; the same if the trial is symmetric.
} weyl_signal;

/// A matrix with these values and uniformly random vectors.
weyl_status weyl_draw_signal(weyl_trial *trial, const double *values, int64_t count,
                             weyl_signal *signal);

/// y = factor y + x, for doubles in C order.
void weyl_scale_and_add(weyl_matrix y, double factor, weyl_matrix x);
