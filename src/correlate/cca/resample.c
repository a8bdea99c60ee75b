// Cross-validation and the bootstrap, which repeat the whole fit on some of the rows.
#include "correlate/cca/resample.h"

#include <math.h>
#include <stdlib.h>

#include "correlate/algebra.h"
#include "correlate/cca/ridge.h"

enum {
    CHOOSING_FOLDS = 5, // The usual number, as in scikit-learn.
    GAP_DIVISOR = 8,    // Chosen so that two gaps cost at most a quarter of the training rows.
    SIDE_BY_SIDE_ENTRIES = 1 << 24, // The copies that all threads hold then take 128 MiB.
};
// Chosen: far above the rounding of a held-out correlation, and far below its sampling error.
static const double TIED_CORRELATION = 1e-6;

// Chosen to span the range, in decades near its ends. Largest first, so that a tie goes to the
// safer ridge.
static const double RIDGES[] = {1, 0.99, 0.9, 0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6};
enum { RIDGE_COUNT = sizeof RIDGES / sizeof *RIDGES };

static weyl_status gather(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                          const int64_t *rows, int64_t count, weyl_cca_data *out) {
    *out = (weyl_cca_data){.center = data->center, .series = data->series};
    if (data->groups.data) {
        WEYL_TRY(weyl_alloc_matrix(keep, data->groups.type, count, 1, &out->groups, job->error));
        weyl_gather_rows(job, out->groups, data->groups, rows);
    }
    for (int t = 0; t < WEYL_CCA_TABLES && data->tables[t].data.cols > 0; t++) {
        const weyl_matrix from = data->tables[t].data;
        WEYL_TRY(
            weyl_alloc_matrix(keep, from.type, count, from.cols, &out->tables[t].data, job->error));
        weyl_gather_rows(job, out->tables[t].data, from, rows);
    }
    return WEYL_OK;
}

/// Repeats of one fit. Each adds its figures to its own row of `figures`.
typedef struct repeats {
    weyl_job *job;
    const weyl_cca_data *data;
    const double *ridges; ///< `ridge_count` values; a single one may be 0 or WEYL_RIDGE_AUTO.
    int64_t ridge_count, each;
    weyl_status (*run)(const struct repeats *r, weyl_job *job, int64_t number);
    weyl_matrix figures;
    int64_t *folds;        ///< Cross-validation: the fold of each row.
    weyl_matrix reference; ///< Bootstrap: X's scores, as rows,
    weyl_units units;      ///< and what is drawn.
    atomic_llong next;
    struct outcome {
        weyl_status status;
        weyl_error error;
    } * outcomes;
} repeats;

static void repeat_part(void *context, int part, int parts) {
    repeats *r = context;
    struct outcome *outcome = r->outcomes + part;
    weyl_job inner = weyl_inner_job(r->job, &outcome->error);
    for (int64_t i = r->next++; i < r->figures.rows && outcome->status == WEYL_OK &&
                                weyl_proceed(r->job, (double)i / (double)r->figures.rows);
         i = r->next++)
        outcome->status = r->run(r, parts > 1 ? &inner : r->job, i);
}

/// Small fits run side by side. Large ones take turns, as each holds a copy of its rows.
static weyl_status repeat(repeats *r) {
    WEYL_SCRATCH(scratch);
    const weyl_named_table *tables = r->data->tables;
    const int64_t entries = tables->data.rows * (tables[0].data.cols + tables[1].data.cols);
    const int threads = r->job->run.threads;
    const int parts =
        entries > SIDE_BY_SIDE_ENTRIES / threads ? 1 : (int)weyl_min(threads, r->figures.rows);
    WEYL_ALLOC_ZEROS(r->outcomes, &scratch, parts, 1, r->job->error);
    weyl_parallel(r->job, parts, repeat_part, r);
    for (int part = 0; part < parts; part++) {
        if (r->outcomes[part].status != WEYL_OK && parts > 1 && r->job->error)
            *r->job->error = r->outcomes[part].error;
        WEYL_TRY(r->outcomes[part].status);
    }
    return weyl_poll(r->job, 1);
}

static weyl_status refit(const repeats *r, weyl_job *job, weyl_scratch *keep, const int64_t *rows,
                         int64_t count, weyl_cca_fit *fit) {
    *fit = (weyl_cca_fit){.job = job};
    WEYL_TRY(gather(job, keep, r->data, rows, count, &fit->data));
    const double *ridges = r->ridges;
    double chosen = 0;
    if (*ridges == WEYL_RIDGE_AUTO) {
        WEYL_TRY(weyl_choose_ridge(job, &fit->data, &chosen));
        ridges = &chosen;
    }
    WEYL_TRY(weyl_reduce(job, keep, &fit->data, *ridges == 0, &fit->reduced));
    if (*ridges == 0)
        return weyl_plain_pairs(job, keep, &fit->reduced, false, &fit->pairs);
    weyl_ridge_basis basis;
    WEYL_TRY(weyl_prepare_ridge(job, keep, &fit->reduced, &basis));
    return weyl_ridge_pairs(job, keep, &basis, ridges, r->ridge_count, r->each, &fit->pairs);
}

/// Up to `most` scores of one side of `data`, as rows.
static weyl_status scores_of(weyl_job *job, weyl_scratch *keep, const weyl_cca_fit *fit,
                             const weyl_cca_data *data, int side, int64_t most, weyl_matrix *out) {
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, weyl_min(most, fit->pairs.count),
                              data->tables->data.rows, out, job->error));
    return out->rows == 0 ? WEYL_OK
                          : weyl_score_side(job, &fit->reduced, &fit->pairs, data, side,
                                            weyl_transposed(*out));
}

typedef struct {
    double xy, xx, yy;
} sums;

static sums sums_of(weyl_matrix x, weyl_matrix y, int64_t k) {
    const double *a = weyl_row(x, k);
    const double *b = weyl_row(y, k);
    return (sums){weyl_dot(a, b, x.cols), weyl_dot(a, a, x.cols), weyl_dot(b, b, x.cols)};
}

static double cosine_of(sums s) {
    return s.xx > 0 && s.yy > 0 ? fmax(-1, fmin(1, s.xy / sqrt(s.xx * s.yy))) : NAN;
}

static weyl_status run_fold(const repeats *r, weyl_job *job, int64_t fold) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = r->data->tables->data.rows;
    int64_t *own = NULL;
    int64_t held = 0;
    WEYL_ALLOC_ZEROS(own, &scratch, rows, 1, job->error);
    for (int64_t i = 0; i < rows; i++)
        if (r->folds[i] == fold)
            own[held++] = i;
    // The rows beside a stretch of a series resemble it, and so do not train.
    const int64_t gap = r->data->series ? weyl_min(held / 2, (rows - held) / GAP_DIVISOR) : 0;
    int64_t *others = own + held;
    int64_t training = 0;
    for (int64_t i = 0; i < rows; i++)
        if (gap > 0 ? i < own[0] - gap || i > own[held - 1] + gap : r->folds[i] != fold)
            others[training++] = i;
    weyl_cca_fit fit;
    weyl_cca_data test;
    weyl_matrix scores[2];
    WEYL_TRY(refit(r, job, &scratch, others, training, &fit));
    WEYL_TRY(gather(job, &scratch, r->data, own, held, &test));
    for (int side = 0; side < 2; side++)
        WEYL_TRY(
            scores_of(job, &scratch, &fit, &test, side, r->ridge_count * r->each, &scores[side]));
    for (int64_t k = 0; k < scores->rows; k++)
        ((sums *)weyl_row(r->figures, fold))[k] = sums_of(scores[0], scores[1], k);
    return WEYL_OK;
}

/// The folds' sums are pooled, which a pair's sign does not affect and which suits folds of one
/// row.
static weyl_status cross_validate(repeats *r, int64_t folds, double *correlations) {
    WEYL_SCRATCH(scratch);
    const int64_t count = r->ridge_count * r->each;
    WEYL_TRY(weyl_deal_folds(r->job, &scratch, r->data, &folds, &r->folds));
    r->run = run_fold;
    WEYL_TRY(weyl_alloc_blank(r->job, &scratch, folds, 3 * count, &r->figures));
    WEYL_TRY(repeat(r));
    for (int64_t k = 0; k < count; k++) {
        sums all = {0};
        for (int64_t fold = 0; fold < r->figures.rows; fold++) {
            const sums s = ((const sums *)weyl_row(r->figures, fold))[k];
            all = (sums){all.xy + s.xy, all.xx + s.xx, all.yy + s.yy};
        }
        correlations[k] = cosine_of(all);
    }
    return WEYL_OK;
}

weyl_status weyl_choose_ridge(weyl_job *job, const weyl_cca_data *data, double *ridge) {
    double correlations[RIDGE_COUNT];
    repeats r = {.job = job, .data = data, .ridges = RIDGES, .ridge_count = RIDGE_COUNT, .each = 1};
    WEYL_TRY(cross_validate(&r, CHOOSING_FOLDS, correlations));
    int best = 0;
    for (int i = 1; i < RIDGE_COUNT; i++)
        best = correlations[i] > correlations[best] + TIED_CORRELATION ? i : best;
    *ridge = RIDGES[best];
    return WEYL_OK;
}

static repeats repeats_of(const weyl_cca_fit *fit, const double *ridge, int64_t count) {
    return (repeats){
        .job = fit->job, .data = &fit->data, .ridges = ridge, .ridge_count = 1, .each = count};
}

weyl_status weyl_held_out(const weyl_cca_fit *fit, double ridge, int64_t folds, int64_t count,
                          double *correlations) {
    repeats r = repeats_of(fit, &ridge, count);
    return cross_validate(&r, folds, correlations);
}

static weyl_status run_resample(const repeats *r, weyl_job *job, int64_t number) {
    WEYL_SCRATCH(scratch);
    const int64_t count = r->reference.cols;
    const uint64_t seed = weyl_draw_seed(job, WEYL_DRAW_BOOTSTRAP, number);
    int64_t *rows = NULL;
    int64_t drawn = 0;
    WEYL_TRY(weyl_draw_units(job, &scratch, &r->units, seed, &rows, &drawn));
    weyl_cca_fit fit;
    weyl_matrix scores;
    WEYL_TRY(refit(r, job, &scratch, rows, drawn, &fit));
    WEYL_TRY(scores_of(job, &scratch, &fit, r->data, WEYL_SIDE_X, r->each, &scores));
    for (int64_t k = 0; k < scores.rows; k++) {
        double *score = weyl_row(scores, k);
        double mean = 0;
        for (int64_t i = 0; r->data->center && i < count; i++)
            mean += score[i] / (double)count;
        for (int64_t i = 0; i < count; i++)
            score[i] -= mean;
        weyl_row(r->figures, number)[k] =
            fmax(0, fabs(cosine_of(sums_of(r->reference, scores, k))));
    }
    return WEYL_OK;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

weyl_status weyl_stability(const weyl_cca_fit *fit, double ridge, int64_t resamples, int64_t count,
                           double *stability) {
    WEYL_SCRATCH(scratch);
    repeats r = repeats_of(fit, &ridge, count);
    r.run = run_resample;
    // A series of n rows is cut into sqrt(n) stretches, so that their number and length both grow.
    const int64_t stretches = (int64_t)ceil(sqrt((double)r.data->tables->data.rows));
    WEYL_TRY(weyl_list_units(r.job, &scratch, r.data, stretches, &r.units));
    WEYL_TRY(scores_of(r.job, &scratch, fit, r.data, WEYL_SIDE_X, count, &r.reference));
    WEYL_TRY(weyl_alloc_blank(r.job, &scratch, resamples, count, &r.figures));
    WEYL_TRY(repeat(&r));
    weyl_matrix by_pair;
    WEYL_TRY(weyl_scaled(r.job, &scratch, WEYL_FLOAT64, weyl_transposed(r.figures), NULL, NULL,
                         &by_pair));
    for (int64_t k = 0; k < count; k++) {
        double *values = weyl_row(by_pair, k);
        qsort(values, (size_t)resamples, sizeof *values, ascending);
        stability[k] = (values[(resamples - 1) / 2] + values[resamples / 2]) / 2;
    }
    return WEYL_OK;
}
