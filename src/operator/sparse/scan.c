// The moments of a sparse operator's lines: those of the shifts alone, which have a closed form,
// plus what each stored entry changes. Where that would cancel, the entries are read one by one.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "operator/sparse/passes.h"

// A sum of squares may be this much smaller than the terms that it is the difference of.
static const double CANCELLATION = 1e5;

typedef struct {
    double sum, square;
} moment;

typedef struct {
    const weyl_operator *a;
    weyl_job *job;
    moment *rows, *cols; ///< `cols` for each part.
} scan_pass;

__attribute__((always_inline)) static inline void
scan_runs(weyl_type type, weyl_index_type index_type, bool plain, const weyl_sparse_panel *p,
          moment *of_lines, moment *restrict of_indices) {
    const weyl_sparse s = *weyl_sparse_of(p->a);
    const weyl_adjust adjust = s.by_columns ? weyl_adjust_transposed(p->a->adjust) : p->a->adjust;
    const double scale = weyl_overall_scale(&adjust);
    for (int64_t run = 0; run < p->runs; run++) {
        const int64_t line = s.by_columns ? run : p->first + run;
        const double shift = weyl_shift_at(adjust.row_shift, line);
        const double factor = weyl_scale_at(adjust.row_scale, line);
        const int64_t end = p->ends[run];
        moment own = of_lines[line];
        for (int64_t at = p->starts[run]; at < end; at++) {
            const int64_t index = weyl_index_at(s.indices, index_type, at);
            double value = weyl_value_at(s.values, type, at);
            double square = value * value;
            if (!plain) {
                const double weight = factor * weyl_scale_at(adjust.col_scale, index);
                const double shifts = (shift + weyl_shift_at(adjust.col_shift, index)) * weight;
                value = value * scale * weight;
                square = value * (value - 2 * shifts);
            }
            own.sum += value;
            own.square += square;
            of_indices[index].sum += value;
            of_indices[index].square += square;
        }
        of_lines[line] = own;
    }
}

static void scan_part(void *context, int part, int parts) {
    const scan_pass *pass = context;
    const weyl_operator *a = pass->a;
    const weyl_adjust *adjust = &a->adjust;
    const bool plain = adjust->scale == 0 && !adjust->row_shift && !adjust->col_shift &&
                       !adjust->row_scale && !adjust->col_scale;
    moment *cols = pass->cols + part * a->cols;
    moment *of_lines = weyl_sparse_of(a)->by_columns ? cols : pass->rows;
    moment *of_indices = weyl_sparse_of(a)->by_columns ? pass->rows : cols;
    weyl_sparse_panel p = weyl_start_sparse_panels(a, part, parts);
    while (weyl_next_sparse_panel(&p, pass->job)) {
        if (plain)
            WEYL_WITH_TYPES(*weyl_sparse_of(a), scan_runs, true, &p, of_lines, of_indices);
        else
            WEYL_WITH_TYPES(*weyl_sparse_of(a), scan_runs, false, &p, of_lines, of_indices);
    }
}

/// Adds the shifts' share to the moments of the rows.
static weyl_status add_shifts(const weyl_operator *a, weyl_job *job, weyl_moments rows) {
    const weyl_adjust *adjust = &a->adjust;
    if (!adjust->row_shift && !adjust->col_shift)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    weyl_matrix line;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, 1, a->cols, &line, job->error));
    moment scales = {0};
    moment shifts = {0};
    double mixed = 0;
    for (int64_t j = 0; j < a->cols; j++) {
        const double scale = weyl_scale_at(adjust->col_scale, j);
        const double shift = weyl_shift_at(adjust->col_shift, j) * scale;
        scales = (moment){scales.sum + scale, scales.square + scale * scale};
        shifts = (moment){shifts.sum + shift, shifts.square + shift * shift};
        mixed += shift * scale;
    }
    for (int64_t i = 0; i < a->rows; i++) {
        const double scale = weyl_scale_at(adjust->row_scale, i);
        const double shift = weyl_shift_at(adjust->row_shift, i) * scale;
        const double squares = shift * shift * scales.square + scale * scale * shifts.square;
        rows.sums[i] -= shift * scales.sum + scale * shifts.sum;
        rows.squares[i] += squares + 2 * shift * scale * mixed;
        if (!(squares > CANCELLATION * rows.squares[i]))
            continue;
        WEYL_TRY(weyl_poll(job, NAN));
        WEYL_TRY(weyl_read(job, a, i, 0, line));
        rows.squares[i] = weyl_dot(line.data, line.data, a->cols);
        rows.sums[i] = 0;
        for (int64_t j = 0; j < a->cols; j++)
            rows.sums[i] += weyl_row(line, 0)[j];
    }
    return WEYL_OK;
}

static void sum_squares(const weyl_operator *a, weyl_scan *out) {
    out->total = 0;
    for (int64_t j = 0; j < a->cols; j++)
        out->total += out->cols.squares[j];
}

static weyl_status scan_entries(const weyl_operator *a, weyl_job *job, weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    const int parts = weyl_sparse_parts(a, job, 8);
    scan_pass pass = {.a = a, .job = job};
    WEYL_ALLOC_ZEROS(pass.rows, &scratch, a->rows, 1, job->error);
    WEYL_ALLOC_ZEROS(pass.cols, &scratch, parts, a->cols, job->error);
    weyl_parallel(job, parts, scan_part, &pass);
    job->pass_count++;
    WEYL_TRY(weyl_poll(job, NAN));
    for (int64_t i = 0; i < a->rows; i++) {
        out->rows.sums[i] = pass.rows[i].sum;
        out->rows.squares[i] = pass.rows[i].square;
    }
    for (const moment *cols = pass.cols; cols < pass.cols + parts * a->cols; cols += a->cols) {
        for (int64_t j = 0; j < a->cols; j++) {
            out->cols.sums[j] += cols[j].sum;
            out->cols.squares[j] += cols[j].square;
        }
    }
    const weyl_operator transposed = weyl_operator_transposed(*a);
    WEYL_TRY(add_shifts(a, job, out->rows));
    WEYL_TRY(add_shifts(&transposed, job, out->cols));
    sum_squares(a, out);
    return WEYL_OK;
}

/// Takes the directions `v` out of the moments of `a`, by Pythagoras' theorem.
static weyl_status take_out(const weyl_operator *a, weyl_job *job, weyl_matrix v, weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    weyl_matrix image;
    weyl_matrix back;
    weyl_matrix rest;
    double *taken = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, v.rows, a->rows, &image, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, v.rows, a->cols, &back, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, 1, a->cols, &rest, job->error));
    WEYL_ALLOC(taken, &scratch, v.rows, 1, job->error);
    WEYL_TRY(weyl_sparse_multiply(a, job, &v, &image, &back));
    weyl_project_out(job, v, weyl_doubles(out->cols.sums, 1, a->cols), taken);
    for (int64_t k = 0; k < v.rows; k++) {
        const double *direction = weyl_row(v, k);
        const double *scores = weyl_row(image, k);
        memcpy(rest.data, weyl_row(back, k), (size_t)a->cols * sizeof(double));
        weyl_project_out(job, v, rest, taken);
        double sum = 0;
        for (int64_t j = 0; j < a->cols; j++) {
            sum += direction[j];
            out->cols.squares[j] -= direction[j] * (weyl_row(back, k)[j] + weyl_row(rest, 0)[j]);
        }
        for (int64_t i = 0; i < a->rows; i++) {
            out->rows.sums[i] -= scores[i] * sum;
            out->rows.squares[i] = fmax(out->rows.squares[i] - scores[i] * scores[i], 0);
        }
    }
    for (int64_t j = 0; j < a->cols; j++)
        out->cols.squares[j] = fmax(out->cols.squares[j], 0);
    sum_squares(a, out);
    return WEYL_OK;
}

static weyl_status scan_dense_rows(const weyl_operator *a, weyl_job *job, weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    const weyl_kernels *kernels = weyl_kernels_for(job, WEYL_FLOAT64);
    weyl_matrix room;
    WEYL_TRY(weyl_alloc_dense_rows(a, job, WEYL_MOST_LANES, &scratch, &room));
    memset(out->cols.sums, 0, (size_t)a->cols * sizeof(double));
    memset(out->cols.squares, 0, (size_t)a->cols * sizeof(double));
    for (int64_t first = 0; first < a->rows; first += room.rows) {
        WEYL_SCRATCH(lines);
        const weyl_operator block = weyl_dense_rows(a, job, first, room);
        weyl_scan part;
        WEYL_TRY(weyl_scan_lines(job, &block, &lines, &part));
        memcpy(out->rows.sums + first, part.rows.sums, (size_t)block.rows * sizeof(double));
        memcpy(out->rows.squares + first, part.rows.squares, (size_t)block.rows * sizeof(double));
        kernels->accumulate(out->cols.sums, part.cols.sums, a->cols);
        kernels->accumulate(out->cols.squares, part.cols.squares, a->cols);
    }
    sum_squares(a, out);
    return WEYL_OK;
}

weyl_status weyl_sparse_scan(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                             weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    weyl_operator live = {0};
    if (a->deflated.rows > 0) // Deflated rows may be made dense.
        WEYL_TRY(weyl_drop_dead_lines(job, a, &scratch, &live));
    if (live.backend)
        return weyl_scan_live(a, &live, job, keep, out);
    *out = (weyl_scan){0};
    WEYL_ALLOC(out->rows.sums, keep, 2, a->rows, job->error);
    WEYL_ALLOC_ZEROS(out->cols.sums, keep, 2, a->cols, job->error);
    out->rows.squares = out->rows.sums + a->rows;
    out->cols.squares = out->cols.sums + a->cols;
    weyl_operator whole = *a;
    whole.deflated = (weyl_matrix){0};
    WEYL_TRY(scan_entries(&whole, job, out));
    if (a->deflated.rows == 0)
        return WEYL_OK;
    const double total = out->total;
    WEYL_TRY(take_out(&whole, job, a->deflated, out));
    return total > CANCELLATION * out->total ? scan_dense_rows(a, job, out) : WEYL_OK;
}
