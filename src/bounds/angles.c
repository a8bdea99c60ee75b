// The method of Bjorck and Golub (1973), with sines and cosines both computed (Knyazev and
// Argentati 2002). One QR of [A B] first brings long columns down to their number.
#include "bounds/angles.h"

#include <math.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/svd.h"
#include "operator/finite.h"
#include "operator/tall_qr.h"
#include "weyl/perturbation.h"

weyl_status weyl_angles_between(weyl_job *job, weyl_matrix wide, weyl_matrix narrow,
                                double *angles) {
    WEYL_SCRATCH(scratch);
    const int64_t count = narrow.rows;
    weyl_matrix outside;
    double *sines = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, narrow.cols, &outside, job->error));
    WEYL_ALLOC(sines, &scratch, 2 + wide.rows, count, job->error);
    double *cosines = sines + count;
    double *overlaps = cosines + count;
    weyl_copy(job, outside, narrow);
    weyl_project_out(job, wide, outside, overlaps);
    WEYL_TRY(weyl_svd(job, weyl_doubles(overlaps, count, wide.rows), NULL, cosines, NULL));
    weyl_project_out(job, wide, outside, overlaps); // `wide` is orthonormal only up to rounding.
    WEYL_TRY(weyl_svd(job, outside, NULL, sines, NULL));
    for (int64_t i = 0; i < count; i++)
        angles[i] = atan2(fabs(sines[count - 1 - i]), fabs(cosines[i]));
    return WEYL_OK;
}

weyl_status weyl_check_pair(const weyl_matrix *a, const weyl_matrix *b, bool alike,
                            weyl_error *error) {
    WEYL_TRY(weyl_check_matrix(a, "A", error));
    WEYL_TRY(weyl_check_matrix(b, "B", error));
    if (a->rows == b->rows && (!alike || a->cols == b->cols))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "A is %" PRId64 " x %" PRId64 " and B is %" PRId64 " x %" PRId64
                     "; they must have the same %s",
                     a->rows, a->cols, b->rows, b->cols, alike ? "shape" : "number of rows");
}

weyl_status weyl_open_named(weyl_job *job, weyl_matrix y, const char *name, weyl_scratch *keep,
                            weyl_operator *a, weyl_scan *scan) {
    const weyl_status status = weyl_open(job, y, (weyl_names){0}, keep, a, scan);
    a->type = WEYL_FLOAT64;
    if (status == WEYL_ERR_DATA && job->error) {
        const weyl_error cause = *job->error;
        weyl_set_error(job->error, cause.row, cause.col, "%s: %s", name, cause.message);
    }
    return status;
}

/// Powers of two that bring each column's length near 1, so that none overflows or is lost.
static weyl_status column_scales(weyl_job *job, weyl_matrix y, const char *name, double *scales) {
    WEYL_SCRATCH(scratch);
    weyl_operator a;
    weyl_scan scan;
    WEYL_TRY(weyl_open_named(job, y, name, &scratch, &a, &scan));
    for (int64_t j = 0; j < y.cols; j++) {
        double size = sqrt(scan.cols.squares[j]) / weyl_scale_of(&a);
        if (!(scan.cols.squares[j] > 0x1p-100 && isfinite(size))) {
            size = 0;
            for (int64_t i = 0; i < y.rows; i++)
                size = fmax(size, fabs(weyl_get(&y, i, j)));
        }
        scales[j] = size > 0 ? ldexp(1, -(int)weyl_max(weyl_min(ilogb(size), 1000), -1000)) : 1;
    }
    return WEYL_OK;
}

/// The columns of [A B], as rows, in coordinates that keep their lengths and angles.
static weyl_status compress(weyl_job *job, weyl_matrix a, weyl_matrix b, weyl_scratch *keep,
                            weyl_matrix *columns) {
    weyl_operator both = weyl_dense_pair(a, b);
    double *scales = NULL;
    WEYL_ALLOC(scales, keep, both.cols, 1, job->error);
    WEYL_TRY(column_scales(job, a, "A", scales));
    WEYL_TRY(column_scales(job, b, "B", scales + a.cols));
    both.type = WEYL_FLOAT64;
    both.adjust.col_scale = scales;
    const int64_t length = weyl_min(both.rows, both.cols);
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, both.cols, length, columns, job->error));
    const weyl_matrix upright = weyl_transposed(*columns);
    if (both.rows <= both.cols) {
        WEYL_TRY(weyl_read(job, &both, 0, 0, upright));
        return WEYL_OK;
    }
    double *r = NULL;
    WEYL_ALLOC(r, keep, length, length, job->error);
    WEYL_TRY(weyl_tall_qr(job, &both, r));
    weyl_copy(job, upright, weyl_doubles(r, length, length));
    return WEYL_OK;
}

/// Replaces the rows of `*vectors`, which stand for the columns of `y`, by an orthonormal basis.
static weyl_status span(weyl_job *job, weyl_matrix y, weyl_scratch *keep, weyl_matrix *vectors) {
    const int64_t most = weyl_min(vectors->rows, vectors->cols);
    double *values = NULL;
    WEYL_ALLOC(values, keep, most, vectors->cols + 1, job->error);
    for (int64_t j = 0; j < vectors->rows; j++) {
        double *x = weyl_row(*vectors, j);
        const double length = sqrt(weyl_dot(x, x, vectors->cols));
        weyl_scale(x, vectors->cols, length > 0 ? 1 / length : 0);
    }
    const double rounding =
        sqrt((double)y.cols) *
        (4 * weyl_epsilon(y.type) + (8 + sqrt((double)y.rows) / 4) * weyl_epsilon(WEYL_FLOAT64));
    WEYL_TRY(weyl_svd(job, *vectors, NULL, values, NULL));
    int64_t rank = 0;
    while (rank < most && values[rank] > rounding)
        rank++;
    if (rank == vectors->rows)
        return weyl_orthonormalize(job, *vectors, NULL);
    WEYL_TRY(weyl_svd(job, *vectors, NULL, values, values + most));
    *vectors = weyl_doubles(values + most, rank, vectors->cols);
    return WEYL_OK;
}

static weyl_status remark_on_span(const char *name, int64_t rank, int64_t cols, weyl_notes *notes,
                                  weyl_scratch *keep, weyl_error *error) {
    if (rank == 0)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%s is all zeros, so its rank is 0 and it has no angles", name);
    if (rank == cols)
        return WEYL_OK;
    return weyl_note(notes, keep, error,
                     "The %" PRId64 " columns of %s are dependent: their rank is %" PRId64 ".",
                     cols, name, rank);
}

weyl_status weyl_angles(const weyl_matrix *a, const weyl_matrix *b, const weyl_run *run,
                        weyl_angles_result *result, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    weyl_job job;
    weyl_matrix columns;
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(weyl_check_pair(a, b, false, error));
    WEYL_TRY(weyl_start(&job, run, error));
    WEYL_TRY(compress(&job, *a, *b, &scratch, &columns));
    weyl_matrix first = weyl_rows_of(columns, 0, a->cols);
    weyl_matrix second = weyl_rows_of(columns, a->cols, b->cols);
    WEYL_TRY(span(&job, *a, &scratch, &first));
    WEYL_TRY(span(&job, *b, &scratch, &second));
    weyl_angles_result r = {.rows = a->rows,
                            .cols = a->cols,
                            .rank_a = first.rows,
                            .rank_b = second.rows,
                            .count = weyl_min(first.rows, second.rows)};
    WEYL_TRY(remark_on_span("A", r.rank_a, a->cols, &r.notes, &keep, error));
    WEYL_TRY(remark_on_span("B", r.rank_b, b->cols, &r.notes, &keep, error));
    WEYL_ALLOC(r.angles, &keep, r.count, 1, error);
    const bool swap = first.rows < second.rows;
    WEYL_TRY(weyl_angles_between(&job, swap ? second : first, swap ? first : second, r.angles));
    r.sin_theta = sin(r.angles[r.count - 1]);
    r.memory = weyl_keep(&keep);
    *result = r;
    return WEYL_OK;
}

void weyl_angles_free(weyl_angles_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
