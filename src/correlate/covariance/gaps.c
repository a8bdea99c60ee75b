#include "correlate/covariance/gaps.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "correlate/affine.h"
#include "operator/mask.h"

enum {
    AVERAGED_ROUNDS = 8, // A draw adds no more variance than the gaps cost; this leaves an eighth.
    MOST_WARM_ROUNDS = 60, // Enough for a column that is two thirds gaps.
};
// Each round keeps the missing share of the information. That is the share of gaps if they fall at
// random, and was measured near its fourth root if they depend on other columns. EM runs until a
// thousandth of its start is left in that case.
static const double FORGOTTEN = 1e-12;

typedef struct {
    weyl_job *job;
    weyl_matrix z;
    weyl_mask gaps;
    int64_t widest; ///< The most gaps in one row.
    double *mean, *variances;
    weyl_matrix precision;
    const double *weights;
    weyl_matrix slopes; ///< (z - mean) precision.
    weyl_matrix *rooms; ///< For each part, a block of the precision and two vectors.
    uint64_t seed;
} chain;

static bool has_gaps_of(const weyl_mask *gaps, int64_t row, int64_t other) {
    const int64_t count = gaps->starts[row + 1] - gaps->starts[row];
    return other >= 0 && count == gaps->starts[other + 1] - gaps->starts[other] &&
           memcmp(gaps->cols + gaps->starts[row], gaps->cols + gaps->starts[other],
                  (size_t)count * sizeof *gaps->cols) == 0;
}

/// With U'U the precision's block on the gaps, they move by U^-1 (noise - U^-T slopes).
static void draw_row(const chain *c, int64_t row, weyl_matrix u, double *step, double *noise) {
    const int64_t *cols = c->gaps.cols + c->gaps.starts[row];
    weyl_random_normals(weyl_random_bits(c->seed, (uint64_t)row), u.rows, noise);
    for (int64_t i = 0; i < u.rows; i++) // Below its diagonal `u` holds -U'.
        step[i] = (weyl_dot(weyl_row(u, i), step, i) - weyl_row(c->slopes, row)[cols[i]]) /
                  weyl_row(u, i)[i];
    const double level = 1 / sqrt(c->weights[row]);
    for (int64_t i = u.rows - 1; i >= 0; i--) {
        const double *own = weyl_row(u, i) + i;
        step[i] += level * noise[i] - weyl_dot(own + 1, step + i + 1, u.rows - i - 1);
        step[i] /= *own;
        weyl_row(c->z, row)[cols[i]] += step[i];
    }
}

static void draw_part(void *context, int part, int parts) {
    const chain *c = context;
    const weyl_matrix room = c->rooms[part];
    weyl_job job = weyl_inner_job(c->job, NULL);
    const int64_t end = weyl_split(c->z.rows, 1, part + 1, parts);
    int64_t factored = -1;
    int64_t pivots = 0;
    for (int64_t row = weyl_split(c->z.rows, 1, part, parts);
         row < end && weyl_proceed(c->job, NAN); row++) {
        const int64_t *cols = c->gaps.cols + c->gaps.starts[row];
        const int64_t count = c->gaps.starts[row + 1] - c->gaps.starts[row];
        const weyl_matrix u = weyl_block_of(room, 2, 0, count, count);
        if (count > 0 && !has_gaps_of(&c->gaps, row, factored)) {
            for (int64_t i = 0; i < count; i++)
                for (int64_t j = i; j < count; j++)
                    weyl_row(u, i)[j] = weyl_row(c->precision, cols[i])[cols[j]];
            (void)weyl_cholesky(&job, u, 0, &pivots); // The caller sees a cancellation.
            factored = row;
        }
        if (count > 0 && pivots == count)
            draw_row(c, row, u, weyl_row(room, 0), weyl_row(room, 1));
    }
}

static weyl_status draw_gaps(chain *c, const weyl_spectral_covariance *estimate) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = c->job;
    const double work = (double)c->gaps.count * (double)(c->widest * c->widest + 100);
    const int parts = weyl_parts(job, work);
    WEYL_ALLOC(c->rooms, &scratch, parts, 1, job->error);
    for (int part = 0; part < parts; part++)
        WEYL_TRY(weyl_alloc_blank(job, &scratch, c->widest + 2, c->widest, c->rooms + part));
    WEYL_TRY(weyl_expand_covariance(job, estimate, true, c->precision));
    WEYL_TRY(weyl_map_rows(job, &(weyl_named_table){.data = c->z},
                           &(weyl_affine){c->mean, c->precision, NULL}, c->slopes));
    c->weights = estimate->weights;
    c->seed = weyl_random_bits(c->seed, 0);
    weyl_parallel(job, parts, draw_part, c);
    return weyl_poll(job, NAN);
}

/// Fills the gaps with independent draws, and counts the rounds that it takes to forget them.
static weyl_status start_chain(chain *c, weyl_scratch *keep, int64_t *warm_rounds) {
    weyl_job *job = c->job;
    const weyl_operator z = weyl_dense(c->z);
    double *shares = NULL;
    WEYL_TRY(weyl_find_missing(job, &z, (weyl_names){0}, keep, &c->gaps));
    WEYL_ALLOC_ZEROS(shares, keep, 3, z.cols, job->error);
    c->mean = shares + z.cols;
    c->variances = c->mean + z.cols;
    weyl_random_normals(c->seed, c->gaps.count, c->gaps.values);
    weyl_rewrite_overlay(&z, &c->gaps);
    double most = 0;
    for (int64_t at = 0; at < c->gaps.count; at++)
        most = fmax(most, shares[c->gaps.cols[at]] += 1 / (double)(z.rows + 1));
    for (int64_t i = 0; i < z.rows; i++)
        c->widest = weyl_max(c->widest, c->gaps.starts[i + 1] - c->gaps.starts[i]);
    *warm_rounds = weyl_min((int64_t)ceil(log(FORGOTTEN) / log(most)), MOST_WARM_ROUNDS);
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, z.cols, z.cols, &c->precision, job->error));
    return weyl_alloc_lines(keep, WEYL_FLOAT64, z.rows, z.cols, &c->slopes, job->error);
}

static weyl_status describe_draw(const chain *c, bool center, weyl_sample *sample) {
    WEYL_SCRATCH(scratch);
    weyl_scan scan;
    sample->table = weyl_dense(c->z);
    WEYL_TRY(weyl_scan_lines(c->job, &sample->table, &scratch, &scan));
    for (int64_t j = 0; j < c->z.cols; j++) {
        c->mean[j] = center ? scan.cols.sums[j] / (double)c->z.rows : 0;
        c->variances[j] = (scan.cols.squares[j] - c->mean[j] * scan.cols.sums[j]) / sample->freedom;
    }
    sample->table.adjust.col_shift = c->mean;
    sample->variances = c->variances;
    return WEYL_OK;
}

weyl_status weyl_estimate_with_gaps(weyl_job *job, weyl_scratch *keep, weyl_matrix z,
                                    weyl_sample sample, double *mean, weyl_matrix covariance,
                                    weyl_spectral_covariance *last) {
    WEYL_SCRATCH(scratch);
    const weyl_kernels *kernels = weyl_kernels_for(job, WEYL_FLOAT64);
    chain c = {.job = job, .z = z, .seed = job->run.seed};
    int64_t warm_rounds = 0;
    WEYL_TRY(start_chain(&c, &scratch, &warm_rounds));
    for (int64_t j = 0; j < z.cols; j++)
        memset(weyl_row(covariance, j), 0, (size_t)z.cols * sizeof(double));
    for (int64_t round = -warm_rounds; round < AVERAGED_ROUNDS; round++) {
        WEYL_SCRATCH(own);
        const bool is_last = round == AVERAGED_ROUNDS - 1;
        WEYL_TRY(describe_draw(&c, mean, &sample));
        WEYL_TRY(weyl_estimate_covariance(job, is_last ? keep : &own, &sample, last));
        if (!is_last)
            WEYL_TRY(draw_gaps(&c, last));
        if (round < 0)
            continue;
        WEYL_TRY(weyl_expand_covariance(job, last, false, c.precision));
        for (int64_t j = 0; j < z.cols; j++) {
            weyl_scale(weyl_row(c.precision, j), z.cols, 1.0 / AVERAGED_ROUNDS);
            kernels->accumulate(weyl_row(covariance, j), weyl_row(c.precision, j), z.cols);
            if (mean)
                mean[j] += c.mean[j] / AVERAGED_ROUNDS;
        }
    }
    return WEYL_OK;
}
