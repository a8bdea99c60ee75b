// With the other side's factors V on a line's observed entries z, its own have the precision
//     A = V'V + diag(sum of V's variances + noise / prior),   and the mean A^-1 (V'z + the
//     prior's).
// One pass gives V'z for all lines. V'V is the total less the gaps' part, unless those are most.
#include <string.h>

#include "fill/low_rank/model.h"
#include "linalg/basis.h"
#include "linalg/product.h"

enum { GATHERED = 48 }; // Lines of V at a time, which stay in the first cache.

static const double FIXED = 0x1p300; // The precision of a factor that is known.

/// The rows of a part's room, after its matrices.
enum { VARIANCES, PRODUCTS, IMAGE, WORK, VECTORS = WORK + WEYL_INVERSE_ROOM };

typedef struct {
    const weyl_low_rank *model;
    int side;
    const weyl_kernel_tables *tables;
    weyl_matrix total; ///< V'V, then the sums of the variances, then noise / prior.
    weyl_matrix rooms;
    int64_t room_rows;
} solving;

typedef struct {
    weyl_matrix gram, inverse, covariance, gathered, vectors;
} room;

static room room_of(const solving *s, int part) {
    const int64_t k = s->model->count;
    const int64_t first = part * s->room_rows;
    return (room){weyl_rows_of(s->rooms, first, k), weyl_rows_of(s->rooms, first + k, k),
                  weyl_rows_of(s->rooms, first + 2 * k, k),
                  weyl_rows_of(s->rooms, first + 3 * k, GATHERED),
                  weyl_rows_of(s->rooms, first + 3 * k + GATHERED, VECTORS)};
}

/// Adds some lines of V to the room's V'V, and their variances to its sums.
static void add_lines(const solving *s, const room *r, const int64_t *lines, int64_t count) {
    const weyl_factor_side *other = s->model->sides + !s->side;
    for (int64_t first = 0; first < count; first += GATHERED) {
        const weyl_matrix v = weyl_rows_of(r->gathered, 0, weyl_min(GATHERED, count - first));
        const weyl_matrix weights = weyl_transposed(v);
        s->tables->gather_lines(lines + first, v.cols, weyl_lines_of(v),
                                weyl_lines_of(other->factors), weyl_row(r->vectors, VARIANCES),
                                weyl_lines_of(other->variances));
        s->tables->of[WEYL_FLOAT64].combine(weyl_lines_of(r->gram), &weights, weyl_lines_of(v),
                                            v.cols, true, NULL);
    }
}

static void add_observed(const solving *s, const room *r, const int64_t *gaps, int64_t count) {
    const int64_t length = s->model->sides[!s->side].length;
    int64_t lines[GATHERED];
    for (int64_t j = 0, at = 0; j < length;) {
        int64_t found = 0;
        for (; j < length && found < GATHERED; j++) {
            const bool gap = at < count && gaps[at] == j;
            lines[found] = j;
            found += !gap;
            at += gap;
        }
        add_lines(s, r, lines, found);
    }
}

/// Sets the room's V'V and A^-1 for the gaps of one line.
static void invert_for(const solving *s, const room *r, const int64_t *gaps, int64_t count) {
    const int64_t k = s->model->count;
    const int64_t length = s->model->sides[!s->side].length;
    const bool complement = 2 * count <= length;
    double *variances = weyl_row(r->vectors, VARIANCES);
    memset(r->gram.data, 0, (size_t)(k * r->gram.row_stride) * sizeof(double));
    memset(variances, 0, (size_t)k * sizeof(double));
    (complement ? add_lines : add_observed)(s, r, gaps, count);
    for (int64_t i = 0; complement && i < k; i++) {
        double *restrict row = weyl_row(r->gram, i);
        const double *restrict total = weyl_row(s->total, i);
#pragma omp simd
        for (int64_t j = 0; j < k; j++)
            row[j] = total[j] - row[j];
        variances[i] = fmax(weyl_row(s->total, k)[i] - variances[i], 0);
    }
    memcpy(r->inverse.data, r->gram.data, (size_t)(k * r->gram.row_stride) * sizeof(double));
    for (int64_t i = 0; i < k; i++) {
        variances[i] += weyl_row(s->total, k + 1)[i];
        weyl_row(r->inverse, i)[i] += variances[i];
    }
    s->tables->invert_definite(r->inverse.data, k, r->inverse.row_stride,
                               weyl_row(r->vectors, WORK));
}

static void times(const solving *s, weyl_matrix a, const double *x, double *out) {
    memset(out, 0, (size_t)a.rows * sizeof *out);
    s->tables->of[WEYL_FLOAT64].dots(weyl_lines_of(a), (weyl_lines){(void *)x, 1, a.cols}, a.cols,
                                     out, a.rows, NULL);
}

static void solve_line(const solving *s, const room *r, int64_t i) {
    const weyl_low_rank *m = s->model;
    const weyl_factor_side *own = m->sides + s->side;
    const weyl_factor_side *other = m->sides + !s->side;
    const weyl_mask *gaps = m->pattern->sides + s->side;
    const int64_t k = m->count;
    double *products = weyl_row(r->vectors, PRODUCTS);
    double *image = weyl_row(r->vectors, IMAGE);
    double *x = weyl_row(own->factors, i);
    for (int64_t c = 0; c < k; c++)
        products[c] = weyl_row(own->across, c)[i];
    for (int64_t at = gaps->starts[i]; gaps->values && at < gaps->starts[i + 1]; at++) {
        if (!weyl_is_held(gaps, at))
            continue;
        const double held = gaps->values[at] * own->scales[i] * other->scales[gaps->cols[at]];
        const double *v = weyl_row(other->factors, gaps->cols[at]);
#pragma omp simd
        for (int64_t c = 0; c < k; c++)
            products[c] -= held * v[c];
    }
    const double *shifts = s->side && m->offset ? m->a.adjust.col_shift : NULL;
    for (int64_t c = 0; c < k; c++) {
        const double centre = own->centres[c] - (shifts && c == 0 ? shifts[i] : 0);
        image[c] = products[c] + weyl_row(s->total, k + 1)[c] * centre * own->scales[i];
    }
    times(s, r->inverse, image, x);
    times(s, r->gram, x, image);
    own->residuals[i] =
        fmax(own->totals[i] - 2 * weyl_dot(x, products, k) + weyl_dot(x, image, k), 0);
    own->spent[i] = (double)k;
    for (int64_t c = 0; c < k; c++) {
        const double inverse = weyl_row(r->inverse, c)[c];
        weyl_row(own->variances, i)[c] = c < k - m->fresh ? m->noise * inverse : 0;
        own->spent[i] -= weyl_row(r->vectors, VARIANCES)[c] * inverse;
    }
}

static void add_inverse(const room *r, double lines) {
    for (int64_t i = 0; lines > 0 && i < r->inverse.rows; i++) {
        double *restrict to = weyl_row(r->covariance, i);
        const double *restrict from = weyl_row(r->inverse, i);
#pragma omp simd
        for (int64_t j = 0; j < r->inverse.cols; j++)
            to[j] += lines * from[j];
    }
}

/// Complete lines come first, as they share one inverse. So do neighbours with the same gaps.
static void solve_part(void *context, int part, int parts) {
    const solving *s = context;
    const weyl_factor_side *own = s->model->sides + s->side;
    const weyl_mask *gaps = s->model->pattern->sides + s->side;
    const room r = room_of(s, part);
    const int64_t end = weyl_split(own->length, 1, part + 1, parts);
    int64_t last = -1;
    double sharing = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = weyl_split(own->length, 1, part, parts); i < end; i++) {
            if (own->scales[i] == 0 || (weyl_gaps_in(gaps, i) > 0) != pass)
                continue;
            if (i % 64 == 0 && !weyl_proceed(s->model->job, NAN))
                return;
            if (last < 0 || !weyl_same_gaps(gaps, i, last)) {
                add_inverse(&r, sharing);
                invert_for(s, &r, gaps->cols + gaps->starts[i], weyl_gaps_in(gaps, i));
                last = i;
                sharing = 0;
            }
            solve_line(s, &r, i);
            sharing++;
        }
    }
    add_inverse(&r, sharing);
}

static weyl_status find_totals(const weyl_low_rank *m, int side, weyl_matrix total) {
    const weyl_factor_side *own = m->sides + side;
    const weyl_factor_side *other = m->sides + !side;
    const int64_t k = m->count;
    const weyl_matrix factors = weyl_cols_of(other->factors, 0, k);
    const weyl_matrix across = weyl_rows_of(other->across, 0, k);
    const weyl_matrix products = weyl_rows_of(own->across, 0, k);
    const weyl_operator a = weyl_whitened(m);
    weyl_copy(m->job, across, weyl_transposed(factors));
    WEYL_TRY(side ? weyl_multiply(m->job, &a, NULL, &across, &products)
                  : weyl_multiply(m->job, &a, &across, &products, NULL));
    WEYL_TRY(weyl_product(m->job, WEYL_FLOAT64, weyl_rows_of(total, 0, k), across, factors, NULL));
    for (int64_t j = 0; j < other->length; j++)
        weyl_kernels_for(m->job, WEYL_FLOAT64)
            ->accumulate(weyl_row(total, k), weyl_row(other->variances, j), k);
    for (int64_t c = 0; c < k; c++)
        weyl_row(total, k + 1)[c] = fmin(m->noise / own->priors[c], FIXED);
    return WEYL_OK;
}

weyl_status weyl_solve_side(weyl_low_rank *m, int side) {
    WEYL_SCRATCH(scratch);
    const weyl_factor_side *own = m->sides + side;
    const int64_t k = m->count;
    if (k == 0) {
        memcpy(own->residuals, own->totals, (size_t)own->length * sizeof(double));
        memset(own->spent, 0, (size_t)own->length * sizeof(double));
        return WEYL_OK;
    }
    const double lines = (double)m->pattern->sides[0].count + (double)(own->length * k);
    const int parts = weyl_parts(m->job, 4 * lines * (double)(k * k + 100));
    const int64_t stride = weyl_padded(k, WEYL_FLOAT64);
    solving s = {m, side, weyl_tables(m->job), .room_rows = 3 * k + GATHERED + VECTORS};
    double *x = NULL;
    WEYL_ALLOC_ZEROS(x, &scratch, k + 2 + parts * s.room_rows, stride, m->job->error);
    s.total = weyl_cols_of(weyl_doubles(x, k + 2, stride), 0, k);
    s.rooms = weyl_cols_of(weyl_doubles(x + (k + 2) * stride, parts * s.room_rows, stride), 0, k);
    WEYL_TRY(find_totals(m, side, s.total));
    weyl_parallel(m->job, parts, solve_part, &s);
    for (int64_t i = 0; i < k; i++) {
        for (int64_t j = 0; j < k; j++) {
            double sum = 0;
            for (int part = 0; part < parts; part++)
                sum += weyl_row(room_of(&s, part).covariance, i)[j];
            weyl_row(own->covariance, i)[j] = sum * m->noise / (double)own->live;
        }
    }
    return weyl_poll(m->job, NAN);
}
