#include "correlate/cca/ridge.h"

#include <math.h>

#include "correlate/algebra.h"

static const double LEAST_VARIANCE =
    1e-13; // Of the largest: 500 epsilons, below which all is rounding.

static weyl_status find_components(weyl_job *job, weyl_scratch *keep, int side,
                                   weyl_ridge_basis *basis) {
    WEYL_SCRATCH(scratch);
    const weyl_reduced *d = basis->reduced;
    if (d->live[side] == 0)
        return weyl_alloc_blank(job, keep, 0, d->r.rows, &basis->components[side]);
    weyl_matrix r;
    weyl_matrix vectors;
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, weyl_side_of(d, d->r, side), NULL,
                         d->per_length + d->first[side], &r));
    const bool wide = r.cols > r.rows;
    const int64_t most = weyl_min(weyl_min(r.rows, d->live[side]), (int64_t)fmax(d->freedom, 1));
    WEYL_TRY(weyl_row_eigenpairs(job, keep, wide ? r : weyl_transposed(r), most,
                                 &basis->variances[side], &vectors));
    const double *variances = basis->variances[side];
    while (vectors.rows > 0 && !(variances[vectors.rows - 1] > LEAST_VARIANCE * variances[0]))
        vectors.rows--;
    if (!wide)
        return weyl_times(job, keep, vectors, weyl_transposed(r), &basis->components[side]);
    for (int64_t k = 0; k < vectors.rows; k++)
        weyl_scale(weyl_row(vectors, k), vectors.cols, sqrt(variances[k]));
    basis->components[side] = vectors;
    return WEYL_OK;
}

weyl_status weyl_prepare_ridge(weyl_job *job, weyl_scratch *keep, const weyl_reduced *reduced,
                               weyl_ridge_basis *basis) {
    *basis = (weyl_ridge_basis){.reduced = reduced};
    for (int side = 0; side < 2; side++)
        WEYL_TRY(find_components(job, keep, side, basis));
    return weyl_times(job, keep, basis->components[0], weyl_transposed(basis->components[1]),
                      &basis->cross);
}

static weyl_status gains_of(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                            int side, double ridge, double **gains) {
    WEYL_ALLOC(*gains, keep, basis->components[side].rows, 1, job->error);
    for (int64_t k = 0; k < basis->components[side].rows; k++)
        (*gains)[k] = 1 / sqrt((1 - ridge) * basis->variances[side][k] + ridge);
    return WEYL_OK;
}

/// The rows of `mixes` combine the components. It overwrites them.
static weyl_status to_variates(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                               int side, weyl_matrix mixes, const weyl_matrix *scores,
                               weyl_variates *out) {
    WEYL_SCRATCH(scratch);
    const weyl_reduced *d = basis->reduced;
    const double *per_length = d->per_length + d->first[side];
    for (int64_t i = 0; i < mixes.rows; i++)
        for (int64_t k = 0; k < mixes.cols; k++)
            weyl_row(mixes, i)[k] /= basis->variances[side][k];
    weyl_matrix weights;
    WEYL_TRY(weyl_times(job, &scratch, mixes, basis->components[side], &weights));
    WEYL_TRY(weyl_times(job, &scratch, weights, weyl_side_of(d, d->r, side), &weights));
    for (int64_t i = 0; i < weights.rows; i++)
        for (int64_t j = 0; j < weights.cols; j++)
            weyl_row(weights, i)[j] *= per_length[j] * per_length[j];
    return weyl_make_variates(job, keep, d, side, weyl_transposed(weights), scores, out);
}

/// Fills the rows of `mixes` with one ridge's leading pairs.
static weyl_status mix(weyl_job *job, const weyl_ridge_basis *basis, double ridge,
                       const weyl_matrix *mixes) {
    WEYL_SCRATCH(scratch);
    double *gains[2];
    weyl_matrix cross;
    weyl_triplets found;
    for (int side = 0; side < 2; side++)
        WEYL_TRY(gains_of(job, &scratch, basis, side, ridge, &gains[side]));
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, basis->cross, gains[0], gains[1], &cross));
    WEYL_TRY(weyl_leading_triplets(job, &scratch, cross, mixes->rows, WEYL_RESOLVED_RATIO, &found));
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0; i < mixes->rows; i++) {
            const double *vector = weyl_row(side == WEYL_SIDE_X ? found.left : found.right, i);
            double *out = weyl_row(mixes[side], i);
            double square = 0;
            for (int64_t k = 0; k < mixes[side].cols; k++) {
                out[k] = vector[k] * gains[side][k];
                square += out[k] * out[k] * basis->variances[side][k];
            }
            weyl_scale(out, mixes[side].cols, 1 / sqrt(square));
        }
    }
    return WEYL_OK;
}

weyl_status weyl_ridge_pairs(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                             const double *ridges, int64_t count, int64_t each, weyl_pairs *pairs) {
    WEYL_SCRATCH(scratch);
    each = weyl_min(each, weyl_min(basis->cross.rows, basis->cross.cols));
    *pairs = (weyl_pairs){.count = each * count};
    weyl_matrix mixes[2];
    weyl_matrix scores[2];
    for (int side = 0; side < 2; side++) {
        pairs->sides[side].rank = basis->components[side].rows;
        WEYL_TRY(
            weyl_alloc_blank(job, &scratch, pairs->count, pairs->sides[side].rank, &mixes[side]));
    }
    if (each == 0)
        return WEYL_OK;
    for (int64_t i = 0; i < count; i++) {
        const weyl_matrix rows[] = {weyl_rows_of(mixes[0], i * each, each),
                                    weyl_rows_of(mixes[1], i * each, each)};
        WEYL_TRY(mix(job, basis, ridges[i], rows));
    }
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_times(job, &scratch, mixes[side], basis->components[side], &scores[side]));
        WEYL_TRY(
            to_variates(job, keep, basis, side, mixes[side], &scores[side], &pairs->sides[side]));
    }
    WEYL_ALLOC(pairs->correlations, keep, pairs->count, 1, job->error);
    for (int64_t k = 0; k < pairs->count; k++)
        pairs->correlations[k] = fmin(
            1, fmax(0, weyl_dot(weyl_row(scores[0], k), weyl_row(scores[1], k), scores->cols)));
    return WEYL_OK;
}

weyl_status weyl_ridge_whiteners(weyl_job *job, weyl_scratch *keep, const weyl_ridge_basis *basis,
                                 double ridge, weyl_pairs *pairs) {
    WEYL_SCRATCH(scratch);
    *pairs = (weyl_pairs){0};
    for (int side = 0; side < 2; side++) {
        const int64_t rank = pairs->sides[side].rank = basis->components[side].rows;
        double *gains = NULL;
        weyl_matrix mixes;
        WEYL_TRY(gains_of(job, &scratch, basis, side, ridge, &gains));
        WEYL_TRY(weyl_alloc_blank(job, &scratch, rank, rank, &mixes));
        for (int64_t k = 0; k < rank; k++)
            weyl_row(mixes, k)[k] = gains[k];
        WEYL_TRY(to_variates(job, keep, basis, side, mixes, NULL, &pairs->sides[side]));
    }
    return WEYL_OK;
}
