#include "denoise/verdict.h"

#include <math.h>

#include "base/random.h"
#include "denoise/fit.h"
#include "denoise/symmetric.h"
#include "linalg/basis.h"
#include "linalg/finite.h"
#include "linalg/product.h"

enum { SAMPLE_ENTRIES = 8192, SAMPLE_RUN = 128 };

static weyl_status find_outlier(weyl_problem *p, const weyl_factors *f, weyl_fit *fit) {
    const bool turned = f->left.cols < f->right.cols; // The short side is quicker to rule out.
    const weyl_matrix sides[2] = {turned ? f->left : f->right, turned ? f->right : f->left};
    for (int64_t i = 0; i < f->weights.rank; i++) {
        int64_t peaks[2] = {0};
        int side = 0;
        for (; side < 2; side++) {
            const double *x = weyl_row(sides[side], i);
            peaks[side] = weyl_peak(x, sides[side].cols);
            if (x[peaks[side]] * x[peaks[side]] <= WEYL_OUTLIER_SHARE)
                break;
        }
        if (side < 2)
            continue;
        *fit = WEYL_FIT_POOR;
        return weyl_remark(p,
                           "Component %" PRId64 " is one entry, at %s, %s. If that is an outlier, "
                           "correct it and run again.",
                           i + 1, weyl_name_line("row", peaks[!turned], p->options->row_names).text,
                           weyl_name_line("column", peaks[turned], p->options->col_names).text);
    }
    return WEYL_OK;
}

/// What the variance of a residual is divided by on each line: 0 where there is no residual.
static void line_weights(weyl_matrix vectors, int64_t first, int64_t count, const double *mask,
                         double *weights) {
    for (int64_t j = 0; j < count; j++)
        weights[j] = 0;
    for (int64_t i = 0; i < vectors.rows; i++) {
        const double *x = weyl_row(vectors, i) + first;
        for (int64_t j = 0; j < count; j++)
            weights[j] += x[j] * x[j];
    }
    for (int64_t j = 0; j < count; j++) {
        const bool live = weights[j] < WEYL_SPENT_LEVERAGE && (!mask || mask[first + j] != 0);
        weights[j] = live ? 1 / (1 - weights[j]) : 0;
    }
}

/// From runs of entries spread over the rows: all of a small matrix.
static weyl_status residual_kurtosis(weyl_problem *p, const weyl_factors *f, double *kurtosis) {
    WEYL_SCRATCH(scratch);
    const weyl_operator *a = &p->a;
    const int64_t k = f->weights.rank;
    const int64_t run = weyl_min(a->cols, weyl_max(SAMPLE_RUN, SAMPLE_ENTRIES / a->rows));
    const int64_t runs = weyl_min(a->rows, SAMPLE_ENTRIES / run);
    double *col_weights = NULL;
    WEYL_TAKE(col_weights, &scratch, 2 * run + k, 1, p->job->error);
    double *residual = col_weights + run;
    double *scores = residual + run;
    const weyl_matrix line = weyl_doubles(residual, 1, run);
    const weyl_matrix weights = weyl_doubles(scores, 1, k);
    double count = 0;
    double second = 0;
    double fourth = 0;
    for (int64_t r = 0; r < runs; r++) {
        const int64_t row = r * a->rows / runs;
        const int64_t col =
            (int64_t)(weyl_random_bits(0, (uint64_t)r) % (uint64_t)(a->cols - run + 1));
        double row_weight = 0;
        line_weights(f->left, row, 1, p->rows.mask, &row_weight);
        if (r == 0 || run < a->cols)
            line_weights(f->right, col, run, p->cols.mask, col_weights);
        for (int64_t i = 0; i < k; i++)
            scores[i] = -f->weights.observed[i] * weyl_row(f->left, i)[row];
        a->passes->read(a, p->job, row, col, &line);
        weyl_kernels_for(p->job, WEYL_FLOAT64)
            ->combine(weyl_lines_of(line), &weights,
                      weyl_lines_of(weyl_block_of(f->right, 0, col, k, run)), run, true, NULL);
        int64_t live = 0;
        for (int64_t j = 0; j < run; j++) {
            residual[j] *= residual[j] * col_weights[j];
            live += col_weights[j] > 0;
        }
        double sum = 0;
        for (int64_t j = 0; j < run; j++)
            sum += residual[j];
        count += row_weight > 0 ? (double)live : 0;
        second += row_weight * sum;
        fourth += row_weight * row_weight * weyl_dot(residual, residual, run);
    }
    *kurtosis = second > 0 ? count * fourth / (second * second) : 0;
    return WEYL_OK;
}

/// The number of components once entries far from the estimate are pulled towards it.
static weyl_status clipped_rank(weyl_problem *p, const weyl_level *level, const weyl_factors *f,
                                int64_t *rank) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = p->job;
    const double reach = WEYL_CLIP_SIGMAS * level->sigma;
    weyl_matrix clipped;
    weyl_matrix weighted;
    double *entries = NULL;
    WEYL_TRY(weyl_take_matrix(&scratch, p->a.type, p->a.rows, p->a.cols, &clipped, job->error));
    WEYL_TRY(
        weyl_take_matrix(&scratch, WEYL_FLOAT64, f->right.rows, p->a.cols, &weighted, job->error));
    WEYL_TAKE(entries, &scratch, p->a.cols, 1, job->error);
    weyl_copy(job, weighted, f->right);
    for (int64_t i = 0; i < weighted.rows; i++)
        weyl_scale(weyl_row(weighted, i), weighted.cols, f->weights.s[i]);
    WEYL_TRY(weyl_product(job, WEYL_FLOAT64, clipped, weyl_transposed(f->left), weighted, NULL));
    const weyl_matrix line = weyl_doubles(entries, 1, p->a.cols);
    bool changed = false;
    for (int64_t i = 0; i < clipped.rows; i++) {
        p->a.passes->read(&p->a, job, i, 0, &line);
        for (int64_t j = 0; j < clipped.cols; j++) {
            const double fitted = weyl_get(&clipped, i, j);
            const bool far = fabs(entries[j] - fitted) > reach;
            weyl_set(&clipped, i, j,
                     far ? fitted + copysign(reach, entries[j] - fitted) : entries[j]);
            changed |= far;
        }
    }
    *rank = level->rank;
    if (!changed)
        return WEYL_OK;
    const weyl_operator a = weyl_dense(clipped);
    weyl_scan scan;
    weyl_white_fit fit;
    WEYL_TRY(a.passes->scan(&a, job, &scratch, &scan));
    WEYL_TRY(weyl_fit_white(job, &a, scan.total, &p->model, WEYL_SOLVER_AUTO, &scratch, &fit));
    *rank = fit.level.rank;
    return WEYL_OK;
}

static weyl_status find_heavy_tails(weyl_problem *p, const weyl_level *level, const weyl_factors *f,
                                    weyl_fit *fit) {
    double kurtosis = 0;
    int64_t rank = level->rank;
    WEYL_TRY(residual_kurtosis(p, f, &kurtosis));
    if (kurtosis > WEYL_HEAVY_KURTOSIS)
        WEYL_TRY(clipped_rank(p, level, f, &rank));
    if (rank == level->rank)
        return WEYL_OK;
    *fit = WEYL_FIT_POOR;
    return weyl_remark(p,
                       "The noise has heavy tails (kurtosis %.3g; Gaussian noise has 3), and with "
                       "extreme entries clipped there are %" PRId64 " components, not %" PRId64
                       ". Look for outliers, or transform the data first.",
                       kurtosis, rank, level->rank);
}

static weyl_status remark_on_idle_components(weyl_problem *p, const weyl_weights *w) {
    int64_t idle = 0;
    for (int64_t i = 0; i < w->rank; i++)
        idle += w->s[i] == 0;
    if (idle == 0)
        return WEYL_OK;
    return weyl_remark(p,
                       "Of the %" PRId64 " components asked for, %" PRId64 " cannot be told from "
                       "noise and got weight 0. The rule hard keeps them whole.",
                       w->rank, idle);
}

weyl_status weyl_give_verdict(weyl_problem *p, const weyl_level *level, const weyl_factors *f,
                              weyl_fit *fit) {
    const double scale = weyl_scale_of(&p->a);
    *fit = WEYL_FIT_POOR;
    WEYL_TRY(remark_on_idle_components(p, &f->weights));
    if (level->left == WEYL_LEFT_TOO_LITTLE)
        return weyl_remark(p, "The table is too small to tell its noise from its signal, so it is "
                              "returned unchanged. To denoise it, give sigma or the rank.");
    // A sub-Gaussian level only limits the variance from above, and allows any spectrum.
    const bool loose = p->options->noise == WEYL_NOISE_SUBGAUSSIAN;
    if (weyl_sigma_misfits(&p->model, level) && (!loose || level->measured > level->sigma))
        return weyl_remark(p,
                           "Sigma was given as %.4g, but what the components leave has a level of "
                           "%.4g. Leave sigma out to have it estimated.",
                           level->sigma / scale, level->measured / scale);
    *fit = WEYL_FIT_GOOD;
    if (loose || level->left == WEYL_LEFT_NOTHING)
        return WEYL_OK;
    if (p->model.symmetric)
        WEYL_TRY(weyl_judge_symmetric(p, level, f, fit));
    if (level->left == WEYL_LEFT_NOT_WHITE && *fit == WEYL_FIT_GOOD) {
        *fit = WEYL_FIT_POOR;
        WEYL_TRY(weyl_remark(p, "What the components leave does not have the spectrum of white "
                                "noise. The noise may be unequal or correlated, or the signal may "
                                "have no clear rank; giving sigma or the rank overrides the fit."));
    }
    WEYL_TRY(find_outlier(p, f, fit));
    if (*fit == WEYL_FIT_GOOD && p->model.rank < 0 && !p->symmetry.graph)
        WEYL_TRY(find_heavy_tails(p, level, f, fit));
    return WEYL_OK;
}
