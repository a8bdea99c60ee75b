// The Gram matrix of a sparse operator.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "operator/sparse/passes.h"

enum { GRAM_VECTORS = 8, BAND_ENTRIES = 1 << 16 };

// Above these shares of stored entries, dense blocks give the Gram matrix sooner than pairs of
// entries do, or products.
static const double DENSE_BEFORE_PAIRS = 0.1;
static const double DENSE_BEFORE_PRODUCTS = 0.03;

static weyl_status gram_by_blocks(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram) {
    WEYL_SCRATCH(scratch);
    weyl_matrix room;
    weyl_matrix share = *gram;
    WEYL_TRY(
        weyl_alloc_dense_rows(a, job, a->cols, &scratch, &room)); // Or adding up would dominate.
    for (int64_t first = 0; first < a->rows; first += room.rows) {
        if (first == room.rows)
            WEYL_TRY(
                weyl_alloc_lines(&scratch, WEYL_FLOAT64, a->cols, a->cols, &share, job->error));
        const weyl_operator block = weyl_dense_rows(a, job, first, room);
        WEYL_TRY(weyl_gram(job, &block, share));
        for (int64_t i = 0; first > 0 && i < a->cols; i++)
            weyl_kernels_for(job, WEYL_FLOAT64)
                ->accumulate(weyl_row(*gram, i), weyl_row(share, i), a->cols);
    }
    return WEYL_OK;
}

static weyl_status gram_by_products(const weyl_operator *a, weyl_job *job,
                                    const weyl_matrix *gram) {
    WEYL_SCRATCH(scratch);
    double *numbers = NULL;
    WEYL_ALLOC(numbers, &scratch, GRAM_VECTORS, a->cols, job->error);
    for (int64_t first = 0; first < a->cols; first += GRAM_VECTORS) {
        const weyl_matrix units =
            weyl_doubles(numbers, weyl_min(GRAM_VECTORS, a->cols - first), a->cols);
        const weyl_matrix back = weyl_rows_of(*gram, first, units.rows);
        memset(numbers, 0, (size_t)(units.rows * units.cols) * sizeof *numbers);
        for (int64_t i = 0; i < units.rows; i++)
            weyl_row(units, i)[first + i] = 1;
        WEYL_TRY(weyl_sparse_multiply(a, job, &units, NULL, &back));
    }
    for (int64_t i = 0; i < a->cols; i++)
        for (int64_t j = 0; j < i; j++)
            weyl_row(*gram, j)[i] = weyl_row(*gram, i)[j];
    return WEYL_OK;
}

/// Threads divide the rows of the Gram matrix, and each goes through all rows of the data.
typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    weyl_matrix gram;
    double *sums;     ///< Of each column's entries, each times the square of its row's scale.
    weyl_sparse band; ///< Some rows of `a`, stored by rows.
    int64_t first;    ///< The first of them.
} pairing;

__attribute__((always_inline)) static inline void
add_pairs(weyl_type type, weyl_index_type index_type, const pairing *p, int part, int parts) {
    enum { ROWS_PER_POLL = 1024 };
    const weyl_sparse s = p->band;
    const double scale = weyl_overall_scale(&p->a->adjust);
    const int64_t top = (int64_t)((double)s.cols * sqrt((double)part / parts));
    const int64_t bottom = (int64_t)((double)s.cols * sqrt((double)(part + 1) / parts));
    for (int64_t j = top; p->first == 0 && j < bottom; j++)
        memset(weyl_row(p->gram, j), 0, (size_t)(j + 1) * sizeof(double));
    for (int64_t i = 0; i < s.rows && (i % ROWS_PER_POLL || weyl_proceed(p->job, NAN)); i++) {
        const double level = weyl_scale_at(p->a->adjust.row_scale, p->first + i);
        for (int64_t at = s.offsets[i]; at < s.offsets[i + 1]; at++) {
            const int64_t j = weyl_index_at(s.indices, index_type, at);
            if (j < top || j >= bottom)
                continue;
            const double weight = weyl_value_at(s.values, type, at) * scale * level * level;
            double *row = weyl_row(p->gram, j);
            p->sums[j] += weight;
            for (int64_t other = s.offsets[i]; other <= at; other++)
                row[weyl_index_at(s.indices, index_type, other)] +=
                    weight * (weyl_value_at(s.values, type, other) * scale);
        }
    }
}

static void pairs_part(void *context, int part, int parts) {
    const pairing *p = context;
    WEYL_WITH_TYPES(p->band, add_pairs, p, part, parts);
}

/** Copies `rows` rows from `first` on of a matrix stored by columns, and stores them by rows.
 * `next` holds each column's first entry that has not been copied yet. */
static weyl_status copy_band(weyl_job *job, const weyl_sparse *s, int64_t first, int64_t rows,
                             int64_t *next, weyl_scratch *keep, weyl_sparse *band) {
    int64_t *offsets = NULL; // Those of the rows after them, until their entries are in place.
    WEYL_ALLOC_ZEROS(offsets, keep, rows + 2, 1, job->error);
    int64_t *ends = NULL;
    WEYL_ALLOC(ends, keep, s->cols, 1, job->error);
    for (int64_t j = 0; j < s->cols; j++) {
        ends[j] = weyl_seek_index(s, next[j], s->offsets[j + 1], first + rows);
        for (int64_t at = next[j]; at < ends[j]; at++)
            offsets[weyl_index_at(s->indices, s->index_type, at) - first + 2]++;
    }
    for (int64_t i = 2; i < rows + 2; i++)
        offsets[i] += offsets[i - 1];
    double *values = NULL;
    int64_t *indices = NULL;
    WEYL_ALLOC(values, keep, offsets[rows + 1], 1, job->error);
    WEYL_ALLOC(indices, keep, offsets[rows + 1], 1, job->error);
    for (int64_t j = 0; j < s->cols; j++) {
        for (; next[j] < ends[j]; next[j]++) {
            const int64_t row = weyl_index_at(s->indices, s->index_type, next[j]) - first;
            const int64_t to = offsets[row + 1]++;
            values[to] = weyl_value_at(s->values, s->type, next[j]);
            indices[to] = j;
        }
    }
    *band =
        (weyl_sparse){values, WEYL_FLOAT64, rows, s->cols, offsets, indices, WEYL_INDEX64, false};
    return WEYL_OK;
}

static weyl_status add_band(pairing *p) {
    const double stored = (double)weyl_stored(&p->band);
    weyl_parallel(p->job, weyl_parts(p->job, 8 * stored * (1 + stored / (double)p->band.rows)),
                  pairs_part, p);
    return weyl_poll(p->job, NAN);
}

static weyl_status add_bands_of_columns(pairing *p) {
    WEYL_SCRATCH(scratch);
    const weyl_sparse *s = weyl_sparse_of(p->a);
    const int64_t bands = (weyl_stored(s) + s->rows) / weyl_max(BAND_ENTRIES, 16 * s->cols) + 1;
    const int64_t height = (s->rows - 1) / bands + 1;
    int64_t *next = NULL;
    WEYL_ALLOC(next, &scratch, s->cols, 1, p->job->error);
    memcpy(next, s->offsets, (size_t)s->cols * sizeof *next);
    for (; p->first < s->rows; p->first += height) {
        WEYL_SCRATCH(room);
        WEYL_TRY(copy_band(p->job, s, p->first, weyl_min(height, s->rows - p->first), next, &room,
                           &p->band));
        WEYL_TRY(add_band(p));
    }
    return WEYL_OK;
}

/** Adds up the products of the entries that share a row, then allows for the columns' shifts.
 * `done` is false if those cancelled too much of a column. */
static weyl_status gram_by_pairs(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram,
                                 bool *done) {
    WEYL_SCRATCH(scratch);
    const weyl_adjust *adjust = &a->adjust;
    pairing p = {.job = job, .a = a, .gram = *gram, .band = *weyl_sparse_of(a)};
    WEYL_ALLOC_ZEROS(p.sums, &scratch, a->cols, 1, job->error);
    WEYL_TRY(weyl_sparse_of(a)->by_columns ? add_bands_of_columns(&p) : add_band(&p));
    job->pass_count++;
    double count = 0;
    for (int64_t i = 0; i < a->rows; i++)
        count += weyl_scale_at(adjust->row_scale, i) * weyl_scale_at(adjust->row_scale, i);
    *done = true;
    for (int64_t i = 0; i < a->cols; i++) {
        double *row = weyl_row(*gram, i);
        const double shift = weyl_shift_at(adjust->col_shift, i);
        const double scale = weyl_scale_at(adjust->col_scale, i);
        const double sum = p.sums[i] - count * shift;
        *done &= scale == 0 || row[i] - shift * (p.sums[i] + sum) >= row[i] / 4;
        for (int64_t j = 0; j <= i; j++)
            row[j] = weyl_row(*gram, j)[i] =
                (row[j] - shift * p.sums[j] - sum * weyl_shift_at(adjust->col_shift, j)) * scale *
                weyl_scale_at(adjust->col_scale, j);
    }
    return WEYL_OK;
}

static double stored_share(const weyl_operator *a) {
    return (double)weyl_stored(weyl_sparse_of(a)) / (double)a->rows / (double)a->cols;
}

double weyl_gram_pairs(const weyl_operator *a) {
    if (stored_share(a) > DENSE_BEFORE_PAIRS || a->adjust.row_shift || a->deflated.rows > 0)
        return INFINITY;
    const double stored = (double)weyl_stored(weyl_sparse_of(a));
    if (weyl_sparse_of(a)
            ->by_columns) // The rows' lengths are unknown, and copying them counts too.
        return (double)a->rows + stored * (2 + stored / (double)a->rows / 2);
    return (double)a->rows + weyl_cuts_of(a)->pairs;
}

weyl_status weyl_sparse_gram(const weyl_operator *a, weyl_job *job, const weyl_matrix *out) {
    bool done = false;
    if (isfinite(weyl_gram_pairs(a)))
        WEYL_TRY(gram_by_pairs(a, job, out, &done));
    if (done)
        return WEYL_OK;
    return stored_share(a) > DENSE_BEFORE_PRODUCTS ? gram_by_blocks(a, job, out)
                                                   : gram_by_products(a, job, out);
}
