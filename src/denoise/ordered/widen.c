#include "denoise/ordered/widen.h"

#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"

/// The Frobenius norm of P' S Q' - P S Q = (P' - P) S Q' + P S (Q' - Q), free of cancellation.
static weyl_status distance_between(weyl_job *job, const double *s, const weyl_matrix before[2],
                                    const weyl_matrix after[2], double *distance) {
    WEYL_SCRATCH(scratch);
    const int64_t k = before[0].rows;
    double *grams = NULL;
    WEYL_ALLOC(grams, &scratch, 8 * k, k, job->error);
    for (int side = 0; side < 2; side++) {
        weyl_matrix terms;
        WEYL_TRY(
            weyl_alloc_lines(&scratch, WEYL_FLOAT64, 2 * k, before[side].cols, &terms, job->error));
        for (int64_t i = 0; i < k; i++) {
            const double weight = side == WEYL_ROWS ? s[i] : 1;
            for (int64_t j = 0; j < terms.cols; j++) {
                const double old = weight * weyl_row(before[side], i)[j];
                const double new = weight *weyl_row(after[side], i)[j];
                weyl_row(terms, side * k + i)[j] = new - old;
                weyl_row(terms, !side * k + i)[j] = side == WEYL_ROWS ? old : new;
            }
        }
        weyl_dots(job, terms, terms, grams + 4 * k * k * side);
    }
    *distance = sqrt(fmax(weyl_dot(grams, grams + 4 * k * k, 4 * k * k), 0));
    return WEYL_OK;
}

/// The largest sine between the two spans: the norm of what one leaves of the other's basis.
static weyl_status sine_between(weyl_job *job, weyl_matrix before, weyl_matrix after,
                                double *sine) {
    WEYL_SCRATCH(scratch);
    const int64_t k = before.rows;
    double *room = NULL;
    WEYL_ALLOC(room, &scratch, k + 1, k, job->error);
    WEYL_TRY(weyl_orthonormalize(job, before, NULL));
    WEYL_TRY(weyl_orthonormalize(job, after, NULL));
    weyl_project_out(job, before, after, room);
    weyl_dots(job, after, after, room);
    WEYL_TRY(weyl_svd(job, weyl_doubles(room, k, k), NULL, room + k * k, NULL));
    *sine = sqrt(room[k * k]);
    return WEYL_OK;
}

weyl_status weyl_widen_certificate(weyl_job *job, const weyl_candidate *c, const double *weights,
                                   const weyl_matrix before[2], const weyl_matrix after[2],
                                   weyl_pending_certificate *pending) {
    weyl_certificate *bounds = &pending->certificate;
    double *sines[2] = {&bounds->left_sin, &bounds->right_sin};
    double distance = 0;
    for (int side = 0; side < 2; side++) { // The bounds speak of the whitened matrix.
        WEYL_TRY(weyl_apply_covariance(job, c->cov + side, WEYL_WHITEN, before[side]));
        WEYL_TRY(weyl_apply_covariance(job, c->cov + side, WEYL_WHITEN, after[side]));
    }
    WEYL_TRY(distance_between(job, weights, before, after, &distance));
    bounds->error += distance;
    pending->distance += distance;
    for (int side = 0; side < 2; side++) {
        double sine = 0;
        WEYL_TRY(sine_between(job, before[side], after[side], &sine));
        *sines[side] = *sines[side] + sine < 1 ? *sines[side] + sine : NAN;
        if (isnan(*sines[side]) && !bounds->withheld)
            bounds->withheld = "Filtering turned the vectors too far for a bound on their angles.";
    }
    return WEYL_OK;
}
