#include "denoise/result/publish.h"

#include "denoise/result/support.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/profile.h"

typedef struct {
    const weyl_job *job;
    const double *signs;
    weyl_matrix to, from;
} signed_copy;

static void copy_part(void *context, int part, int parts) {
    const signed_copy *c = context;
    const int64_t first = weyl_split(c->to.cols, WEYL_MOST_LANES, part, parts);
    const int64_t count = weyl_split(c->to.cols, WEYL_MOST_LANES, part + 1, parts) - first;
    const weyl_matrix from = weyl_block_of(c->from, 0, first, c->from.rows, count);
    weyl_kernels_for(c->job, c->to.type)
        ->pack(weyl_address(&c->to, 0, first), c->to.row_stride, &from,
               &(weyl_adjust){.row_scale = c->signs});
}

static weyl_status publish_vectors(const weyl_problem *p, const double *signs, weyl_matrix from,
                                   weyl_matrix *to) {
    WEYL_TRY(weyl_alloc_matrix(p->keep, p->y.data_type, from.rows, from.cols, to, p->job->error));
    signed_copy copy = {p->job, signs, *to, from};
    if (from.rows > 0)
        weyl_parallel(p->job, weyl_parts(p->job, 16 * (double)(from.rows * from.cols)), copy_part,
                      &copy);
    return WEYL_OK;
}

/// Lazy left vectors, from the rows' scores.
static weyl_status publish_scores(const weyl_problem *p, const weyl_factors *f, const double *signs,
                                  weyl_matrix *to) {
    WEYL_SCRATCH(scratch);
    const weyl_operator whole = f->source;
    const bool direct = whole.data_type == WEYL_FLOAT64;
    const int64_t rank = f->weights.rank;
    weyl_matrix weights;
    weyl_matrix image;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, rank, whole.cols, &weights, p->job->error));
    WEYL_TRY(weyl_alloc_matrix(direct ? p->keep : &scratch, WEYL_FLOAT64, rank, whole.rows, &image,
                               p->job->error));
    weyl_copy(p->job, weights, f->projection);
    for (int64_t k = 0; k < rank; k++)
        weyl_scale(weyl_row(weights, k), whole.cols, signs[k] / p->scale / f->weights.s[k]);
    WEYL_TRY(weyl_multiply(p->job, &whole, &weights, &image, NULL));
    *to = image;
    return direct ? WEYL_OK : publish_vectors(p, NULL, image, to);
}

/// In place of lazy left vectors, a view that repeats their means: all that new rows need of them.
static weyl_status publish_average(const weyl_problem *p, const weyl_factors *f,
                                   const double *signs, weyl_matrix *to) {
    const double *mean = f->source.adjust.col_shift;
    WEYL_TRY(weyl_alloc_matrix(p->keep, p->y.data_type, f->weights.rank, 1, to, p->job->error));
    for (int64_t k = 0; k < to->rows; k++) {
        double score = 0;
        for (int64_t j = 0; j < p->y.cols; j++)
            score += (p->totals[j] / (double)p->y.rows - (mean ? mean[j] : 0)) *
                     weyl_row(f->projection, k)[j];
        weyl_set(to, k, 0, signs[k] * score / p->scale / f->weights.s[k]);
    }
    to->cols = p->y.rows;
    to->col_stride = 0;
    return WEYL_OK;
}

static weyl_status publish_factors(const weyl_problem *p, weyl_factors *f,
                                   weyl_denoise_result *result) {
    const weyl_weights *w = &f->weights;
    const double scale = p->scale;
    double *signs = NULL;
    WEYL_ALLOC(signs, p->scratch, w->rank, 1, p->job->error);
    for (int64_t i = 0; i < w->rank; i++) {
        const double *right = weyl_row(f->right, i);
        signs[i] = copysign(1, right[weyl_peak(right, f->right.cols)]);
        w->observed[i] /= scale;
        w->s[i] /= scale;
        if (isinf(w->observed[i]) || isinf(w->s[i]))
            return weyl_fail(p->job->error, WEYL_ERR_DATA,
                             "the largest singular value is past 1.8e308; use smaller units");
    }
    WEYL_TRY(!f->lazy ? publish_vectors(p, signs, f->left, &result->u)
             : weyl_costs_of(&f->source).row_vectors_remote
                 ? publish_average(p, f, signs, &result->u)
                 : publish_scores(p, f, signs, &result->u));
    WEYL_TRY(publish_vectors(p, signs, f->right, &result->vt));
    WEYL_TRY(publish_vectors(p, signs, f->projection, &result->projection));
    result->u = weyl_transposed(result->u);
    result->projection = weyl_transposed(result->projection);
    if (f->source.adjust.col_shift) {
        WEYL_ALLOC(result->mean, p->keep, p->y.cols, 1, p->job->error);
        for (int64_t j = 0; j < p->y.cols; j++)
            result->mean[j] = f->source.adjust.col_shift[j] / scale;
    }
    result->rank = w->rank;
    result->threshold = w->threshold / scale;
    result->expected_mse = w->loss / ((double)p->y.rows * (double)p->y.cols) / scale / scale;
    result->observed = w->observed;
    result->s = w->s;
    result->left_cosines = w->left_cosines;
    result->right_cosines = w->right_cosines;
    return WEYL_OK;
}

static weyl_status publish_levels(const weyl_problem *p, const weyl_candidate *c,
                                  weyl_denoise_result *result) {
    double **published[2] = {&result->row_noise, &result->col_noise};
    for (int side = 0; side < 2; side++) {
        const weyl_noise_covariance *s = c->cov + side;
        const weyl_line_set *lines = weyl_lines_of_side(p, side);
        const double *levels = weyl_is_levelled(c) ? c->levelled.levels[side] : s->levels;
        WEYL_ALLOC(*published[side], p->keep, s->length, 1, p->job->error);
        for (int64_t i = 0; i < s->length; i++) {
            const int64_t source = lines->source ? lines->source[i] : i;
            (*published[side])[i] = source < 0 ? 0 : result->sigma * (levels ? levels[source] : 1);
        }
    }
    return WEYL_OK;
}

static weyl_status publish_spectrum(const weyl_problem *p, const weyl_spectrum *spectrum,
                                    weyl_denoise_result *result) {
    WEYL_ALLOC(result->spectrum, p->keep, spectrum->count, 1, p->job->error);
    result->spectrum_count = spectrum->count;
    for (int64_t i = 0; i < spectrum->count; i++)
        result->spectrum[i] = sqrt(spectrum->squares[i]) / p->scale;
    return WEYL_OK;
}

static weyl_status publish_unchanged(const weyl_problem *p, const weyl_input *input,
                                     weyl_matrix *copy) {
    const weyl_operator y = weyl_operator_unadjusted(input->a);
    const weyl_costs costs = weyl_costs_of(&y);
    if (!costs.may_materialize && !costs.cheap_reads)
        return weyl_fail(
            p->job->error, WEYL_ERR_DATA,
            "with so few lines, noise cannot be told from signal; give sigma or the rank");
    WEYL_TRY(weyl_alloc_matrix(p->keep, y.data_type, y.rows, y.cols, copy, p->job->error));
    return weyl_read(p->job, &y, 0, 0, *copy);
}

static weyl_status list_empty(const weyl_problem *p, const weyl_line_set *lines, int64_t **list,
                              int64_t *count) {
    if (lines->empty > 0)
        WEYL_ALLOC(*list, p->keep, lines->empty, 1, p->job->error);
    for (int64_t i = 0; *count < lines->empty; i++)
        if (lines->source[i] == WEYL_EMPTY_LINE)
            (*list)[(*count)++] = i;
    return WEYL_OK;
}

weyl_status weyl_publish(const weyl_problem *p, const weyl_candidate *c, weyl_factors *f,
                         weyl_denoise_result *result) {
    const weyl_denoise_options *options = p->options;
    const weyl_decomposition *found = &c->fit.found;
    WEYL_TRY(publish_factors(p, f, result));
    if (found->spectrum.whole)
        WEYL_TRY(publish_spectrum(p, &found->spectrum, result));
    if (c->fit.estimate.residual == WEYL_RESIDUAL_TOO_SMALL)
        WEYL_TRY(publish_unchanged(p, c->input, &result->unchanged));
    if (options->solver == WEYL_SOLVER_LANCZOS && found->solver != WEYL_SOLVER_LANCZOS)
        WEYL_TRY(weyl_remark(p, "This matrix needs most of its spectrum, so the gram solver took "
                                "over from lanczos."));
    result->rows = p->y.rows;
    result->cols = p->y.cols;
    result->fitted_rows = (int64_t)c->law.rows;
    result->fitted_cols = (int64_t)c->law.cols;
    result->sigma = options->sigma >= 0   ? options->sigma
                    : weyl_is_levelled(c) ? c->levelled.sigma / p->scale
                                          : c->fit.estimate.sigma / p->scale;
    result->sigma_limit = c->floorless ? c->stein.sigma_limit / p->scale : NAN;
    result->useful_rank = result->unchanged.data ? WEYL_UNKNOWN
                          : c->floorless         ? weyl_min(c->stein.useful_rank, result->rank)
                                                 : result->rank;
    result->constant_rows = p->rows.values != NULL;
    result->zero_rows = options->center && p->rows.constant > 0;
    result->noise = c->noise;
    result->rule = c->rule;
    result->solver = found->solver;
    WEYL_TRY(list_empty(p, &p->rows, &result->empty_rows, &result->empty_row_count));
    WEYL_TRY(list_empty(p, &p->cols, &result->empty_cols, &result->empty_col_count));
    const int64_t entries = (p->y.rows - p->rows.empty) * (p->y.cols - p->cols.empty);
    result->missing = p->missing - (p->y.rows * p->y.cols - entries);
    result->expected_mse *= (double)p->y.rows * (double)p->y.cols / (double)entries;
    WEYL_TRY(weyl_publish_support(p, c, result));
    if (weyl_is_whitened(c))
        WEYL_TRY(publish_levels(p, c, result));
    if (result->unchanged.data && !(options->sigma >= 0))
        result->sigma = NAN;
    return WEYL_OK;
}
