// A noise family estimates a candidate's covariances from the data. select.c lists and compares
// them.
#pragma once

#include "denoise/fit/fit.h"

/// In the hooks, `baseline` is the fit to improve on, or NULL if that has not been made yet.
typedef struct weyl_noise_family weyl_noise_family;
struct weyl_noise_family {
    weyl_noise noise;
    int side;         ///< For a serial family: the side that it treats, or 2 for both.
    bool mixes_lines; ///< Whether whitening does, and so needs a dense copy.

    /// Under auto, families are tried in falling order of this, and not at all at 0.
    double (*priority)(const weyl_noise_family *family, const weyl_problem *problem,
                       const weyl_candidate *baseline);
    /// A test that costs passes, made just before the family's turn. May be NULL.
    weyl_status (*screen)(const weyl_noise_family *family, const weyl_problem *problem,
                          weyl_input *input, weyl_candidate *baseline, bool *promising);
    /// Sets the covariances of a reset candidate, or leaves them white if the family does not
    /// apply.
    weyl_status (*estimate)(const weyl_noise_family *family, const weyl_problem *problem,
                            const weyl_candidate *baseline, weyl_candidate *candidate);
    /// Under auto, whether the fitted candidate is plausible for this family. May be NULL.
    bool (*is_plausible)(const weyl_candidate *candidate);
    /// Under auto, a last test that reads entries, for a candidate that passed the rest. May be
    /// NULL.
    weyl_status (*confirm)(const weyl_problem *problem, const weyl_candidate *candidate,
                           bool *holds);
    /// If not NULL, a named family must leave white noise, and this prepares the fit if none does.
    weyl_status (*fall_back)(const weyl_problem *problem, weyl_candidate *candidate);
};

extern const weyl_noise_family weyl_poisson_noise, weyl_unequal_noise, weyl_serial_noise[3];

/// Whether the white fit would be slow under another model's noise, so that models are tried first.
static inline bool weyl_is_large(const weyl_problem *problem) {
    // From here on, fitting a 128 x 128 sample costs a few percent of a fit.
    return (double)problem->y.rows * (double)problem->y.cols >= 2 << 20 &&
           weyl_law_size(&problem->law) >= 384;
}

/// Whether a model fits so well that no other need be tried.
static inline bool weyl_is_convincing(const weyl_candidate *candidate) {
    return weyl_is_whitened(candidate) && weyl_residual_is_white(candidate, WEYL_CLOSE_FIT) &&
           weyl_has_low_rank(candidate);
}

/** One round of estimating a variance for each line of one side, from the candidate's current fit,
 * into `next`. It clears `*settled` unless the variances hardly moved. */
weyl_status weyl_update_side_variances(const weyl_problem *problem, int side, bool predicted,
                                       weyl_candidate *candidate, weyl_noise_covariance *next,
                                       bool *settled);

/// Whether a component lies so much in one line that only a predicted variance shows its noise.
bool weyl_has_line_component(const weyl_candidate *candidate);

/// The variance of the logarithms of a side's variances.
double weyl_level_spread(const weyl_noise_covariance *side);

/** Gives a reset candidate the covariances of Poisson noise. It sets `implied_sigma` unless too few
 * lines have enough counts. */
weyl_status weyl_scale_for_poisson(const weyl_problem *problem, weyl_candidate *candidate);

/// Fails with the place of the first negative entry, of which there must be one.
weyl_status weyl_refuse_negative_count(const weyl_problem *problem);
