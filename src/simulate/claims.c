// Each claim's trial. They call the code that serves users, so they test it as well as the theorem.
#include <math.h>

#include "bounds/compare.h"
#include "denoise/denoise.h"
#include "denoise/options.h"
#include "laws/bulk.h"
#include "laws/laws.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/symmetry.h"
#include "simulate/trial.h"
#include "solvers/values.h"

static weyl_bulk law_of(const weyl_trial *t) {
    return (weyl_bulk){(double)t->options->rows, (double)t->options->cols, t->symmetric};
}

static int64_t size_of(const weyl_trial *t) {
    return weyl_min(t->options->rows, t->options->cols);
}

static weyl_status values_of(weyl_trial *t, weyl_matrix a, double **values) {
    const weyl_operator dense = weyl_dense(a);
    WEYL_ALLOC(*values, t->scratch, size_of(t), 1, t->job->error);
    weyl_values_request request = {.relative = 1e-8, .values = *values};
    return t->symmetric ? weyl_eigen_all(t->job, &dense, *values, NULL)
                        : weyl_singular_values(t->job, weyl_upright(dense), &request);
}

static weyl_status noise_values(weyl_trial *t, double **values) {
    weyl_matrix noise;
    WEYL_TRY(weyl_draw_noise(t, &noise));
    return values_of(t, noise, values);
}

static weyl_status try_norm(weyl_trial *t, weyl_outcome *out) {
    const weyl_bulk law = law_of(t);
    const double delta = t->options->delta;
    double *values = NULL;
    WEYL_TRY(noise_values(t, &values));
    out->ratio = out->lecture_ratio = values[0] / weyl_tau(law.rows, law.cols, delta);
    if (t->options->dist == WEYL_DIST_GAUSSIAN)
        out->ratio = values[0] / weyl_gaussian_norm(law.rows, law.cols, delta);
    out->figure = values[0] > weyl_edge(law.rows, law.cols);
    return WEYL_OK;
}

static weyl_status try_law(weyl_trial *t, weyl_outcome *out) {
    const double n = (double)size_of(t);
    double *values = NULL;
    WEYL_TRY(noise_values(t, &values));
    out->figure = weyl_bulk_distance(law_of(t), 1, values, size_of(t));
    out->ratio = out->figure * n / (1 + log(n));
    return WEYL_OK;
}

/// The signal's gap after value `rank` ranges down to rounding, and the change from far below the
/// gap to beyond it. A quarter of the changes aim at the gap, where the bounds are nearly attained.
static weyl_status perturb(weyl_trial *t, weyl_compare_result *result) {
    const weyl_bulk law = law_of(t);
    const int64_t k = t->options->rank;
    const int64_t count = weyl_min(k + 2, size_of(t));
    const double gap = weyl_draw_log_uniform(t, t->seed % 3 ? 1e-3 : 1e-16, 1);
    const double size = gap * weyl_draw_log_uniform(t, 1e-3, 2);
    double *values = NULL;
    WEYL_ALLOC(values, t->scratch, k + 2, 1, t->job->error);
    for (int64_t i = 0; i < k; i++)
        values[i] = (double)(k - i);
    values[k] = 1 - gap;
    values[k + 1] = t->symmetric ? -2 * values[0] : values[k] / 2;
    weyl_signal signal;
    weyl_matrix changed;
    WEYL_TRY(weyl_draw_signal(t, values, count, &signal));
    WEYL_TRY(weyl_draw_noise(t, &changed));
    const bool aimed = t->seed % 4 == 0 && k < count;
    const double spread = size / weyl_edge(law.rows, law.cols);
    weyl_scale_and_add(changed, aimed ? spread / 100 : spread, signal.matrix);
    for (int64_t i = 0; aimed && i < changed.rows; i++)
        for (int64_t j = 0; j < changed.cols; j++)
            weyl_row(changed, i)[j] +=
                size * (weyl_row(signal.left, k - 1)[i] * weyl_row(signal.right, k)[j] +
                        weyl_row(signal.left, k)[i] * weyl_row(signal.right, k - 1)[j]);
    return weyl_compare_job(t->job, signal.matrix, changed, k, t->scratch, result);
}

static weyl_status try_shifts(weyl_trial *t, weyl_outcome *out) {
    weyl_compare_result r;
    WEYL_TRY(perturb(t, &r));
    out->ratio = r.max_shift / (r.noise_norm + r.rounding);
    return WEYL_OK;
}

static weyl_status try_turn(weyl_trial *t, weyl_outcome *out) {
    weyl_compare_result r;
    WEYL_TRY(perturb(t, &r));
    out->ratio = fmax(r.left_sin, r.right_sin) / r.bound;
    out->lecture_ratio = fmax(r.left_sin, r.right_sin) / r.lecture_bound;
    out->failed = fmax(r.left_distance, r.right_distance) > r.distance_bound;
    return WEYL_OK;
}

typedef struct {
    double *values; ///< Of the signal, descending, with zeros past its rank.
    weyl_signal signal;
    weyl_matrix noise;
    weyl_denoise_result result;
    double error; ///< Frobenius.
} denoised;

static void forget(denoised *d) {
    weyl_denoise_free(&d->result);
}

/// Denoises a signal whose values lie between `level` / 5 and 10 `level`.
static weyl_status plant_and_denoise(weyl_trial *t, double level, weyl_denoise_options options,
                                     denoised *d) {
    const int64_t k = t->options->rank;
    const double last = level * weyl_draw_log_uniform(t, 0.2, 5);
    const double first = weyl_draw_log_uniform(t, last, 10 * level);
    weyl_matrix y;
    WEYL_ALLOC_ZEROS(d->values, t->scratch, size_of(t), 1, t->job->error);
    for (int64_t i = 0; i < k; i++)
        d->values[k - 1 - i] = last * pow(first / last, (double)i / (double)weyl_max(k - 1, 1));
    WEYL_TRY(weyl_draw_signal(t, d->values, k, &d->signal));
    WEYL_TRY(weyl_draw_noise(t, &d->noise));
    WEYL_TRY(weyl_alloc_matrix(t->scratch, WEYL_FLOAT64, d->noise.rows, d->noise.cols, &y,
                               t->job->error));
    weyl_copy(t->job, y, d->noise);
    weyl_scale_and_add(y, 1, d->signal.matrix);
    options.delta = t->options->delta;
    if (options.noise == WEYL_NOISE_AUTO) // The theorems are about white noise.
        options.noise = WEYL_NOISE_WHITE;
    WEYL_TRY(weyl_check_denoise(&y, &options, t->job->error));
    WEYL_TRY(weyl_denoise_operator(t->job, weyl_dense(y), &options, &d->result));
    WEYL_TRY(weyl_estimate(&d->result, 0, &y, &t->job->run, t->job->error));
    weyl_scale_and_add(y, -1, d->signal.matrix);
    d->error = sqrt(weyl_dot(y.data, y.data, y.rows * y.cols));
    return WEYL_OK;
}

static weyl_status try_svt(weyl_trial *t, weyl_outcome *out) {
    const weyl_bulk law = law_of(t);
    const double tau = weyl_tau(law.rows, law.cols, t->options->delta);
    weyl_denoise_options options = weyl_denoise_defaults();
    options.rule = WEYL_RULE_SVT;
    options.sigma = 1;
    __attribute__((cleanup(forget))) denoised d = {0};
    WEYL_TRY(plant_and_denoise(t, tau, options, &d));
    double capped = 0;
    for (int64_t i = 0; i < t->options->rank; i++)
        capped += pow(fmin(tau, d.values[i]), 2);
    out->ratio = d.error * d.error / (9 * (double)t->options->rank * tau * tau);
    out->lecture_ratio = d.error * d.error / (144 * capped);
    return WEYL_OK;
}

/// How far the rows of `found` reach outside the span of `truth`.
static weyl_status sine_to(weyl_trial *t, weyl_matrix truth, weyl_matrix found, double *sine) {
    weyl_matrix outside;
    double *room = NULL;
    WEYL_TRY(weyl_alloc_lines(t->scratch, WEYL_FLOAT64, found.rows, found.cols, &outside,
                              t->job->error));
    WEYL_ALLOC_ZEROS(room, t->scratch, truth.rows, found.rows + 1, t->job->error);
    if (found.rows > 0) {
        weyl_copy(t->job, outside, found);
        weyl_project_out(t->job, truth, outside, room);
        WEYL_TRY(weyl_svd(t->job, outside, NULL, room, NULL));
    }
    *sine = room[0];
    return WEYL_OK;
}

static weyl_status try_coverage(weyl_trial *t, weyl_outcome *out) {
    const weyl_bulk law = law_of(t);
    __attribute__((cleanup(forget))) denoised d = {0};
    WEYL_TRY(plant_and_denoise(t, weyl_edge(law.rows, law.cols), weyl_denoise_defaults(), &d));
    const weyl_certificate *c = d.result.bounds;
    if (!c->proved || t->options->rank > c->max_rank)
        return WEYL_OK;
    double left = 0;
    double right = 0;
    double *noise = NULL;
    WEYL_TRY(sine_to(t, d.signal.left, weyl_transposed(d.result.u), &left));
    WEYL_TRY(sine_to(t, d.signal.right, d.result.vt, &right));
    WEYL_TRY(values_of(t, d.noise, &noise));
    out->ratio = fmax(d.error / c->error, fmax(left / c->left_sin, right / c->right_sin));
    out->failed = noise[0] > c->noise_norm || c->rank_at_least > t->options->rank;
    for (int64_t i = 0; i < c->components; i++)
        out->failed |= d.values[i] < c->signal_low[i] || d.values[i] > c->signal_high[i];
    return WEYL_OK;
}

const weyl_claim_test *weyl_test_of(weyl_claim claim) {
    static const weyl_claim_test tests[] = {
        [WEYL_CLAIM_NORM] = {"The norm of noise is at most tau and, if it is Gaussian, at most "
                             "sqrt(rows) + sqrt(cols) + sqrt(2 ln(1/delta)).",
                             WEYL_BUT_FOR_DELTA, false, try_norm},
        [WEYL_CLAIM_SVT] = {"Keeping the singular values above 2 tau leaves a squared error of at "
                            "most 9 rank tau^2.",
                            WEYL_BUT_FOR_DELTA, false, try_svt},
        [WEYL_CLAIM_WEYL] = {"No singular value moves by more than the norm of the change.",
                             WEYL_ALWAYS, false, try_shifts},
        [WEYL_CLAIM_DAVIS_KAHAN] = {"The leading eigenvectors of a symmetric matrix turn by a sine "
                                    "of at most the norm of the change over the gap.",
                                    WEYL_ALWAYS, true, try_turn},
        [WEYL_CLAIM_WEDIN] = {"The leading left and right singular vectors turn by a sine of at "
                              "most the norm of the change over the gap.",
                              WEYL_ALWAYS, false, try_turn},
        [WEYL_CLAIM_SEMICIRCLE] = {"The n eigenvalues of symmetric noise follow the semicircle "
                                   "law, here to within (1 + ln n) / n in distribution.",
                                   WEYL_IN_THE_LIMIT, true, try_law},
        [WEYL_CLAIM_MARCHENKO_PASTUR] =
            {"The n singular values of noise follow the Marchenko-Pastur law, here to within (1 + "
             "ln n) / n in distribution.",
             WEYL_IN_THE_LIMIT, false, try_law},
        [WEYL_CLAIM_COVERAGE] = {"Every bound that denoise gives holds, with sigma estimated, for "
                                 "signals from strong to hidden.",
                                 WEYL_IF_GAUSSIAN, false, try_coverage},
    };
    return tests + claim;
}
