#include "denoise/fit/covariance.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"

weyl_noise_covariance weyl_white_covariance(const weyl_line_set *lines, int64_t length) {
    return (weyl_noise_covariance){
        .length = length, .used = lines->live, .scales = lines->mask, .variance = 1};
}

weyl_status weyl_diagonal_covariance(const weyl_line_set *lines, int64_t length, double *variances,
                                     const double *used, weyl_scratch *keep,
                                     weyl_noise_covariance *side, weyl_error *error) {
    double *scales = NULL;
    WEYL_ALLOC(scales, keep, length, 1, error);
    *side = (weyl_noise_covariance){WEYL_COVARIANCE_DIAGONAL, length, .scales = scales,
                                    .levels = variances};
    double mean = 0;
    for (int64_t i = 0; i < length; i++)
        mean += weyl_is_live(lines, i) ? variances[i] / (double)lines->live : 0;
    for (int64_t i = 0; i < length; i++) {
        const double variance = weyl_is_live(lines, i) ? variances[i] / mean : 0;
        const bool seen = variance > 0 && (!used || used[i] != 0);
        variances[i] = sqrt(variance);
        scales[i] = seen ? 1 / variances[i] : 0;
        side->used += seen;
        side->variance += seen ? variance : 0;
    }
    side->variance /= (double)weyl_max(side->used, 1);
    return WEYL_OK;
}

static weyl_status not_definite(weyl_error *error, const char *name, int64_t line) {
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%s is not positive definite, as its line %" PRId64 " shows; pass the noise's "
                     "covariance, with a little added to its diagonal if it is singular",
                     name, line + 1);
}

static weyl_status check_covariance(weyl_matrix c, const char *name, bool *diagonal,
                                    weyl_error *error) {
    *diagonal = true;
    for (int64_t i = 0; i < c.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double scale = sqrt(weyl_get(&c, i, i)) * sqrt(weyl_get(&c, j, j));
            if (!(fabs(weyl_get(&c, i, j) - weyl_get(&c, j, i)) <= 1e-5 * scale))
                return weyl_fail(error, WEYL_ERR_DATA,
                                 "%s is not finite and symmetric at row %" PRId64
                                 ", column %" PRId64 "; pass the noise's covariance",
                                 name, i + 1, j + 1);
            *diagonal &= weyl_get(&c, i, j) == 0;
        }
    }
    return WEYL_OK;
}

/// Makes a diagonal covariance a dense one, by Cholesky's factor of the correlations.
static weyl_status add_correlations(weyl_job *job, weyl_matrix c, const char *name,
                                    weyl_scratch *keep, weyl_noise_covariance *side) {
    const int64_t n = side->length;
    weyl_matrix upper;
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, n, n, &upper, job->error));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            const bool both = j != i && weyl_uses_line(side, i) && weyl_uses_line(side, j);
            weyl_row(upper, i)[j] =
                both ? weyl_get(&c, j, i) / sqrt(weyl_get(&c, i, i)) / sqrt(weyl_get(&c, j, j))
                     : i == j;
        }
    }
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, upper, 0, &pivots));
    for (int64_t i = 0; i < n; i++) // A pivot within the rounding of n entries counts as zero.
        if (i == pivots ||
            !(pow(weyl_row(upper, i)[i], 2) > 4 * weyl_epsilon(c.type) * sqrt((double)n)))
            return not_definite(job->error, name, i);
    WEYL_TRY(weyl_invert_factor(job, keep, upper, &side->inverse));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            weyl_row(upper, i)[j] *= j >= i ? side->levels[j] : 0;
            weyl_row(side->inverse, i)[j] *= side->scales[j];
        }
    }
    side->root = weyl_transposed(upper);
    side->kind = WEYL_COVARIANCE_DENSE;
    return WEYL_OK;
}

weyl_status weyl_known_covariance(weyl_job *job, const weyl_line_set *lines, int64_t length,
                                  weyl_matrix covariance, const char *name, weyl_scratch *keep,
                                  weyl_noise_covariance *side) {
    const bool line = covariance.rows == 1 || covariance.cols == 1;
    double *variances = NULL;
    WEYL_ALLOC(variances, keep, length, 1, job->error);
    for (int64_t i = 0; i < length; i++) {
        variances[i] =
            weyl_get(&covariance, covariance.rows > 1 ? i : 0, covariance.cols > 1 ? i : 0);
        if (!(variances[i] > 0 && isfinite(variances[i])))
            return not_definite(job->error, name, i);
    }
    bool diagonal = true;
    if (!line)
        WEYL_TRY(check_covariance(covariance, name, &diagonal, job->error));
    WEYL_TRY(weyl_diagonal_covariance(lines, length, variances, NULL, keep, side, job->error));
    return diagonal ? WEYL_OK : add_correlations(job, covariance, name, keep, side);
}

/// Entry t of W x is own x_t + behind[0] x_(t-1) + behind[1] x_(t-2).
typedef struct {
    double own, behind[2];
} filter_row;

static void filter_rows(const double lags[2], filter_row rows[3]) {
    const double first = 1 - lags[0] * lags[0];
    const double partial = weyl_partial_correlation(lags);
    const double second = 1 / sqrt(first * (1 - partial * partial));
    rows[0] = (filter_row){1, {0, 0}};
    rows[1] = (filter_row){1 / sqrt(first), {-lags[0] / sqrt(first), 0}};
    rows[2] = (filter_row){second, {-lags[0] * (1 - partial) * second, -partial * second}};
}

static void filter(const weyl_noise_covariance *side, const filter_row rows[3],
                   weyl_covariance_map map, double *x) {
    double unused = 0;
    double *places[2] = {&unused, &unused};
    double before[2] = {0, 0}; // The coloured entries.
    for (int64_t i = 0, t = 0; i < side->length; i++) {
        if (!weyl_uses_line(side, i))
            continue;
        const filter_row row = rows[weyl_min(t++, 2)];
        const double entry = x[i];
        const double past = row.behind[0] * before[0] + row.behind[1] * before[1];
        x[i] = map == WEYL_COLOUR   ? (entry - past) / row.own
               : map == WEYL_WHITEN ? row.own * entry + past
                                    : row.own * entry;
        if (map == WEYL_WHITEN_TRANSPOSED) {
            *places[0] += row.behind[0] * entry;
            *places[1] += row.behind[1] * entry;
        }
        places[1] = places[0];
        places[0] = x + i;
        before[1] = before[0];
        before[0] = map == WEYL_COLOUR ? x[i] : entry;
    }
}

/// The last used line before `line`, or 0.
static int64_t used_before(const weyl_noise_covariance *side, int64_t line) {
    while (line > 0 && !weyl_uses_line(side, --line)) {
    }
    return line;
}

/// Whitens many series at once. Entry t of them all is row t of `lines`.
static void whiten_together(const weyl_noise_covariance *side, const filter_row rows[3],
                            weyl_matrix lines) {
    int64_t t = 0;
    for (int64_t i = 0; i < side->length; i++)
        t += weyl_uses_line(side, i);
    for (int64_t i = used_before(side, side->length); t-- > 0; i = used_before(side, i)) {
        const filter_row row = rows[weyl_min(t, 2)];
        double *x = weyl_row(lines, i);
        const double *last = weyl_row(lines, used_before(side, i));
        const double *second = weyl_row(lines, used_before(side, used_before(side, i)));
        for (int64_t j = 0; j < lines.cols; j++)
            x[j] = row.own * x[j] + (row.behind[0] * last[j] + row.behind[1] * second[j]);
    }
}

/// Whitens one series that has every entry.
static void whiten_whole(const filter_row rows[3], int64_t length, double *x) {
    const filter_row row = rows[2];
    for (int64_t i = length - 1; i >= 2; i--)
        x[i] = row.own * x[i] + (row.behind[0] * x[i - 1] + row.behind[1] * x[i - 2]);
    x[1] = rows[1].own * x[1] + rows[1].behind[0] * x[0];
    x[0] *= rows[0].own;
}

typedef struct {
    const weyl_noise_covariance *side;
    weyl_covariance_map map;
    weyl_matrix vectors;
    filter_row rows[3];
} mapping;

static void map_part(void *context, int part, int parts) {
    const mapping *m = context;
    const weyl_noise_covariance *side = m->side;
    const int64_t first = weyl_split(m->vectors.rows, WEYL_MOST_LANES, part, parts);
    const weyl_matrix vectors = weyl_rows_of(
        m->vectors, first, weyl_split(m->vectors.rows, WEYL_MOST_LANES, part + 1, parts) - first);
    const bool whitens = side->kind == WEYL_COVARIANCE_SERIAL && m->map == WEYL_WHITEN;
    if (whitens && vectors.col_stride != 1) {
        whiten_together(side, m->rows, weyl_transposed(vectors));
        return;
    }
    for (int64_t i = 0; i < vectors.rows; i++) {
        double *x = weyl_row(vectors, i);
        if (whitens && !side->scales && side->length > 1)
            whiten_whole(m->rows, side->length, x);
        else if (side->kind == WEYL_COVARIANCE_SERIAL)
            filter(side, m->rows, m->map, x);
        for (int64_t j = 0; side->kind == WEYL_COVARIANCE_DIAGONAL && j < side->length; j++)
            x[j] *=
                m->map == WEYL_COLOUR && side->scales[j] != 0 ? side->levels[j] : side->scales[j];
    }
}

static weyl_status map_dense(weyl_job *job, const weyl_noise_covariance *side,
                             weyl_covariance_map map, weyl_matrix vectors) {
    WEYL_SCRATCH(scratch);
    weyl_matrix old;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, vectors.rows, vectors.cols, &old, job->error));
    weyl_copy(job, old, vectors);
    const weyl_matrix factor =
        map == WEYL_WHITEN_TRANSPOSED
            ? side->inverse
            : weyl_transposed(map == WEYL_COLOUR ? side->root : side->inverse);
    return weyl_product(job, WEYL_FLOAT64, vectors, old, factor, NULL);
}

weyl_status weyl_apply_covariance(weyl_job *job, const weyl_noise_covariance *side,
                                  weyl_covariance_map map, weyl_matrix vectors) {
    if (side->kind == WEYL_COVARIANCE_DENSE)
        return map_dense(job, side, map, vectors);
    mapping m = {side, map, .vectors = vectors};
    filter_rows(side->lags, m.rows);
    m.rows[0].own = exp(-side->first_log_variance / 2);
    weyl_parallel(job, weyl_parts(job, 16 * (double)vectors.rows * (double)vectors.cols), map_part,
                  &m);
    return weyl_poll(job, NAN);
}
