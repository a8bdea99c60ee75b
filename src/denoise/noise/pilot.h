// What keeps the search for a noise model cheap: trying it on a part of the matrix first, and
// giving up once further rounds cannot make it fit.
#pragma once

#include "denoise/fit/fit.h"

/// The matrix's first rows and columns, as a problem of their own.
typedef struct {
    weyl_problem problem;
    weyl_candidate candidate;
    weyl_scratch memory;
    weyl_job *job;
    int64_t pass_count; ///< The job's, in which passes over a part do not count.
} weyl_pilot;

void weyl_pilot_free(weyl_pilot *pilot);
#define WEYL_PILOT(name) __attribute__((cleanup(weyl_pilot_free))) weyl_pilot name = {0}

/// Leaves `pilot->candidate.input` NULL if the search may not give up, or no part is much smaller.
weyl_status weyl_start_pilot(const weyl_problem *problem, const weyl_input *input,
                             weyl_pilot *pilot);

/// Sets `input->sampled` from the residual of a white fit to small blocks all over a large matrix.
weyl_status weyl_sample_noise(const weyl_problem *problem, weyl_input *input);

/// Whether a model may be dropped before its estimate has settled.
static inline bool weyl_may_give_up(const weyl_problem *problem, const weyl_input *input) {
    return problem->options->noise == WEYL_NOISE_AUTO && !input->diluted;
}

/// The misfit of the values that any model's rank would leave, or 0 if they are not known.
double weyl_floor_misfit(const weyl_candidate *candidate);

/** Whether a rough fit, made under the covariances `old`, is so far from a floor that the rounds
 * after the one that gave the candidate's own cannot reach it. */
bool weyl_cannot_reach_floor(const weyl_candidate *candidate, const weyl_noise_covariance old[2]);
