#include "correlate/cca/pairs.h"

#include <math.h>

#include "correlate/affine.h"
#include "correlate/algebra.h"

static weyl_status remove_confounds(weyl_job *job, weyl_scratch *keep, weyl_reduced *d) {
    WEYL_SCRATCH(scratch);
    double *rounding = d->columns.rounding;
    const int64_t first = d->first[WEYL_CONFOUNDS];
    const weyl_matrix sides = weyl_cols_of(d->r, 0, first);
    WEYL_TRY(weyl_span_of(job, keep, weyl_side_of(d, d->r, WEYL_CONFOUNDS), rounding + first,
                          (int64_t)d->freedom, &d->confounds));
    WEYL_TRY(weyl_times(job, keep, d->confounds.vectors, sides, &d->removed));
    for (int64_t i = 0; i < d->removed.rows; i++)
        weyl_scale(weyl_row(d->removed, i), first, -1);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, sides, weyl_transposed(d->confounds.vectors),
                          d->removed, &sides));
    weyl_matrix slopes; // They carry the confounds' rounding into the residuals.
    WEYL_TRY(weyl_times(job, &scratch, d->confounds.weights, d->removed, &slopes));
    for (int64_t i = 0; i < slopes.rows; i++)
        for (int64_t j = 0; j < first; j++)
            rounding[j] = hypot(rounding[j], weyl_row(slopes, i)[j] * rounding[first + i]);
    d->freedom -= (double)d->removed.rows;
    return WEYL_OK;
}

/// Sets `cross` only if both sides have accurate roots.
static weyl_status factor_sides(weyl_job *job, weyl_scratch *keep, weyl_matrix gram,
                                weyl_reduced *d) {
    for (int side = 0; side < 2; side++) {
        const weyl_matrix columns = weyl_side_of(d, gram, side);
        WEYL_TRY(weyl_root_of_gram(job, keep, weyl_rows_of(columns, d->first[side], columns.cols),
                                   d->columns.rounding + d->first[side], &d->sides[side]));
        if (d->sides[side].r.rows == 0)
            return WEYL_OK;
    }
    d->cross = weyl_rows_of(weyl_side_of(d, gram, WEYL_SIDE_Y), 0, d->first[WEYL_SIDE_Y]);
    return WEYL_OK;
}

static weyl_matrix root_of_side(const weyl_reduced *d, int side) {
    return d->cross.data ? d->sides[side].r : weyl_side_of(d, d->r, side);
}

weyl_status weyl_reduce(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data, bool plain,
                        weyl_reduced *d) {
    *d = (weyl_reduced){.freedom = (double)(data->tables[0].data.rows - data->center)};
    for (int i = 0; i < WEYL_CCA_TABLES; i++)
        d->first[i + 1] = d->first[i] + data->tables[i].data.cols;
    weyl_root root;
    WEYL_TRY(weyl_open_columns(job, keep, data->tables, WEYL_CCA_TABLES, data->joined, data->center,
                               &d->columns));
    WEYL_TRY(weyl_start_root(job, keep, &d->columns, NULL, &root));
    if (plain && root.gram.data && data->tables[WEYL_CONFOUNDS].data.cols == 0)
        WEYL_TRY(factor_sides(job, keep, root.gram, d));
    if (!d->cross.data)
        WEYL_TRY(weyl_finish_root(job, keep, &d->columns, NULL, &root));
    d->r = root.r;
    d->solver = d->cross.data || root.inverse.data ? WEYL_SOLVER_GRAM : WEYL_SOLVER_EXACT;
    if (data->tables[WEYL_CONFOUNDS].data.cols > 0)
        WEYL_TRY(remove_confounds(job, keep, d));

    WEYL_ALLOC(d->per_length, keep, d->first[WEYL_CONFOUNDS], 1, job->error);
    for (int side = 0; side < 2; side++)
        weyl_column_squares(root_of_side(d, side), d->per_length + d->first[side]);
    for (int64_t j = 0; j < d->first[WEYL_CONFOUNDS]; j++) {
        const double length = sqrt(d->per_length[j]);
        const bool live =
            d->columns.rounding[j] > 0 && length > WEYL_VARYING_ROUNDINGS * d->columns.rounding[j];
        d->per_length[j] = live ? 1 / length : 0;
        d->columns.rounding[j] *= live;
        d->live[j >= d->first[WEYL_SIDE_Y]] += live;
    }
    return WEYL_OK;
}

static weyl_status in_units(weyl_job *job, weyl_scratch *keep, const weyl_reduced *d, int table,
                            weyl_matrix weights, weyl_matrix *out) {
    WEYL_TRY(weyl_scaled(job, keep, WEYL_FLOAT64, weights, d->columns.scale + d->first[table], NULL,
                         out));
    weyl_scale(out->data, out->rows * out->cols, sqrt(d->freedom));
    return WEYL_OK;
}

weyl_status weyl_make_variates(weyl_job *job, weyl_scratch *keep, const weyl_reduced *d, int side,
                               weyl_matrix weights, const weyl_matrix *scores, weyl_variates *out) {
    WEYL_SCRATCH(scratch);
    weyl_matrix product;
    WEYL_TRY(in_units(job, keep, d, side, weights, &out->weights));
    if (d->confounds.weights.rows > 0) {
        WEYL_TRY(weyl_times(job, &scratch, weyl_side_of(d, d->removed, side), weights, &product));
        WEYL_TRY(weyl_times(job, &scratch, d->confounds.weights, product, &product));
        WEYL_TRY(in_units(job, keep, d, WEYL_CONFOUNDS, product, &out->confound_weights));
    }
    if (!scores)
        return WEYL_OK;
    WEYL_TRY(weyl_times(job, &scratch, *scores, root_of_side(d, side), &product));
    return weyl_scaled(job, keep, WEYL_FLOAT64, weyl_transposed(product),
                       d->per_length + d->first[side], NULL, &out->loadings);
}

/// Adds rows to the orthonormal `vectors` until they are square.
static weyl_status complete_basis(weyl_job *job, weyl_scratch *keep, weyl_matrix *vectors) {
    weyl_matrix square;
    WEYL_TRY(weyl_alloc_blank(job, keep, vectors->cols, vectors->cols, &square));
    weyl_copy(job, weyl_rows_of(square, 0, vectors->rows), *vectors);
    *vectors = square;
    return weyl_orthonormalize(job, square, NULL);
}

weyl_status weyl_plain_pairs(weyl_job *job, weyl_scratch *keep, const weyl_reduced *d,
                             bool complete, weyl_pairs *pairs) {
    WEYL_SCRATCH(scratch);
    weyl_span spans[2];
    *pairs = (weyl_pairs){0};
    for (int side = 0; side < 2; side++) {
        spans[side] = (weyl_span){.weights = d->sides[side].inverse}; // Its vectors would be I.
        if (!d->cross.data)
            WEYL_TRY(weyl_span_of(job, &scratch, weyl_side_of(d, d->r, side),
                                  d->columns.rounding + d->first[side], (int64_t)d->freedom,
                                  &spans[side]));
        pairs->sides[side].rank = spans[side].weights.cols;
    }
    pairs->count = weyl_min(pairs->sides[0].rank, pairs->sides[1].rank);
    if (pairs->count == 0)
        return WEYL_OK;
    weyl_matrix cosines;
    weyl_triplets found;
    if (d->cross.data) {
        WEYL_TRY(weyl_times(job, &scratch, d->cross, spans[1].weights, &cosines));
        WEYL_TRY(weyl_times(job, &scratch, weyl_transposed(spans[0].weights), cosines, &cosines));
    } else {
        WEYL_TRY(weyl_times(job, &scratch, spans[0].vectors, weyl_transposed(spans[1].vectors),
                            &cosines));
    }
    WEYL_TRY(
        weyl_leading_triplets(job, &scratch, cosines, pairs->count, WEYL_RESOLVED_RATIO, &found));
    WEYL_ALLOC(pairs->correlations, keep, pairs->count, 1, job->error);
    for (int64_t k = 0; k < pairs->count; k++)
        pairs->correlations[k] = fmin(found.values[k], 1);
    for (int side = 0; side < 2; side++) {
        weyl_matrix turn = side == WEYL_SIDE_X ? found.left : found.right;
        weyl_matrix weights;
        if (complete && turn.rows < turn.cols)
            WEYL_TRY(complete_basis(job, &scratch, &turn));
        WEYL_TRY(weyl_times(job, &scratch, spans[side].weights, weyl_transposed(turn), &weights));
        weyl_matrix scores = turn;
        if (!d->cross.data)
            WEYL_TRY(weyl_times(job, &scratch, turn, spans[side].vectors, &scores));
        WEYL_TRY(weyl_make_variates(job, keep, d, side, weights, &scores, &pairs->sides[side]));
    }
    return WEYL_OK;
}

weyl_status weyl_score_side(weyl_job *job, const weyl_reduced *d, const weyl_pairs *pairs,
                            const weyl_cca_data *data, int side, weyl_matrix out) {
    const weyl_variates *v = &pairs->sides[side];
    const weyl_affine own = {d->columns.mean + d->first[side],
                             weyl_cols_of(v->weights, 0, out.cols), NULL};
    WEYL_TRY(weyl_map_rows(job, &data->tables[side], &own, out));
    if (v->confound_weights.rows == 0)
        return WEYL_OK;
    const weyl_affine confounds = {d->columns.mean + d->first[WEYL_CONFOUNDS],
                                   weyl_cols_of(v->confound_weights, 0, out.cols), &out};
    return weyl_map_rows(job, &data->tables[WEYL_CONFOUNDS], &confounds, out);
}
