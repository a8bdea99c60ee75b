#include "denoise/result/unchanged.h"

#include <math.h>

#include "base/notes.h"
#include "bounds/certificate.h"
#include "denoise/options.h"
#include "linalg/product.h"
#include "linalg/semidefinite.h"

enum {
    FIRST_CORNER = 4,
    CORNER_GROWTH = 8, // The smaller corners then cost a 500th of the last.
    LOW_RANK = 8,      // Chosen: few covariances come from fewer observations.
};

static bool is_mostly_zero(weyl_matrix a) {
    int64_t zeros = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            zeros += weyl_get(&a, i, j) == 0;
    return 4 * zeros >= 3 * a.rows * a.cols;
}

/// Whether it is symmetric, with ones on its diagonal and fractions, but nothing larger, elsewhere.
static bool holds_correlations(const weyl_semidefinite *s) {
    bool fractions = false;
    for (int64_t i = 0; s->unit_diagonal && i < s->correlation.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double size = fabs(weyl_row(s->correlation, i)[j]);
            if (size > 1 + WEYL_PRINTED_ROUNDING)
                return false;
            fractions |= size > 0 && size < 1;
        }
    }
    return fractions;
}

/// Every leading block of a covariance is one, and noise makes one of the first few indefinite.
static weyl_status test_corners(weyl_job *job, const weyl_operator *y, bool *possible) {
    *possible = true;
    for (int64_t side = FIRST_CORNER; *possible && side < y->rows; side *= CORNER_GROWTH) {
        WEYL_SCRATCH(scratch);
        weyl_matrix corner;
        weyl_semidefinite s;
        WEYL_TRY(weyl_alloc_matrix(&scratch, y->data_type, side, side, &corner, job->error));
        WEYL_TRY(weyl_read(job, y, 0, 0, corner));
        WEYL_TRY(weyl_test_semidefinite(job, &scratch, corner, &s));
        // A graph's Laplacian is semidefinite too, and may be too large to copy.
        *possible = (s.verdict == WEYL_SEMIDEFINITE || holds_correlations(&s)) &&
                    (side == FIRST_CORNER || !is_mostly_zero(corner));
    }
    return WEYL_OK;
}

weyl_status weyl_recognise_covariance(weyl_job *job, const weyl_operator *y,
                                      const weyl_denoise_options *o, weyl_scratch *keep,
                                      weyl_covariance_input *found) {
    WEYL_SCRATCH(scratch);
    *found = (weyl_covariance_input){0};
    if (y->rows != y->cols || o->rule != WEYL_RULE_SHRINK || o->noise != WEYL_NOISE_AUTO ||
        o->sigma >= 0 || o->rank >= 0 || weyl_has_covariance(o))
        return WEYL_OK;
    bool possible = false;
    weyl_operator dense = {0};
    WEYL_TRY(test_corners(job, y, &possible));
    if (possible)
        WEYL_TRY(weyl_materialize(job, y, keep, &dense));
    if (!dense.backend)
        return WEYL_OK;
    weyl_semidefinite s;
    WEYL_TRY(weyl_test_semidefinite(job, &scratch, dense.data, &s));
    // Few digits hide the rank of strong correlations, but noise would have spoilt their diagonal.
    const bool low_rank =
        !(s.rounded && s.unit_diagonal) && s.clear_rank < weyl_min(LOW_RANK, y->rows / 2 + 1);
    found->indefinite = s.verdict == WEYL_INDEFINITE && holds_correlations(&s);
    if (found->indefinite || (s.verdict == WEYL_SEMIDEFINITE && !low_rank))
        found->whole = dense.data;
    return WEYL_OK;
}

bool weyl_rules_out_correlations(const weyl_denoise_result *fit) {
    return fit->rank < weyl_max(weyl_min(LOW_RANK, fit->rows / 4 + 1), fit->rows / LOW_RANK);
}

weyl_status weyl_return_covariance(weyl_job *job, weyl_covariance_input found, weyl_scratch *keep,
                                   weyl_denoise_result *result) {
    const weyl_matrix whole = found.whole;
    WEYL_TRY(weyl_alloc_matrix(keep, whole.type, whole.rows, whole.cols, &result->unchanged,
                               job->error));
    weyl_copy(job, result->unchanged, whole);
    result->fit = WEYL_FIT_POOR;
    result->sigma = result->expected_mse = NAN;
    for (int64_t k = 0; k < result->rank; k++)
        result->left_cosines[k] = result->right_cosines[k] = NAN;
    *result->bounds = weyl_no_certificate(
        result->bounds->delta, "The errors of a covariance matrix are not independent noise.");
    result->notes = (weyl_notes){0};
    if (found.indefinite)
        return weyl_note(&result->notes, keep, job->error,
                         "This looks like a matrix of pairwise correlations, whose errors are not "
                         "independent noise, so it is returned unchanged. It is not positive "
                         "semidefinite, as weyl covariance --samples N needs, so run weyl "
                         "covariance on the table itself, gaps and all. To denoise it anyway, give "
                         "a rule, a noise model or the rank.");
    return weyl_note(&result->notes, keep, job->error,
                     "This looks like a covariance or correlation matrix, whose errors are not "
                     "independent noise, so it is returned unchanged. To clean it, run weyl "
                     "covariance --samples N, with the number of observations behind it. To "
                     "denoise it anyway, give a rule, a noise model or the rank.");
}
