#include "correlate/whiten/fit.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/algebra.h"
#include "correlate/root.h"
#include "correlate/rows.h"
#include "correlate/whiten/axes.h"
#include "correlate/whiten/eigenpairs.h"
#include "correlate/whiten/shrinkage.h"

static const double NOTABLE_GAIN =
    1e4; // Chosen: it lifts the fourth digit of a table to the first.

static bool is_standardised(weyl_method method) {
    return method == WEYL_METHOD_ZCA_COR || method == WEYL_METHOD_PCA_COR;
}

static double divisor_of(const weyl_whiten_result *r) {
    return r->divisor == WEYL_DIVISOR_1 ? 1 : (double)(r->rows - (r->divisor != WEYL_DIVISOR_N));
}

static weyl_status settle_ridge(weyl_whitening *w, double **ridge) {
    weyl_whiten_result *r = &w->result;
    double length = sqrt(fmax(r->ridge, 0)) * sqrt(divisor_of(r));
    if (r->ridge == WEYL_RIDGE_AUTO) {
        if (r->divisor == WEYL_DIVISOR_N_MINUS_1)
            r->divisor = WEYL_DIVISOR_N;
        WEYL_TRY(weyl_ledoit_wolf(w->job, &w->columns, &r->shrinkage, &length));
        r->ridge = length * length / divisor_of(r);
    }
    WEYL_ALLOC(w->unit, w->scratch, 2, r->cols, w->job->error);
    w->per_unit = w->unit + r->cols;
    for (int64_t j = 0; j < r->cols; j++)
        w->unit[j] = w->columns.scale[j] > 0 ? 1 / w->columns.scale[j] : 0;
    if (length > 0) {
        WEYL_ALLOC(*ridge, w->scratch, r->cols, 1, w->job->error);
        weyl_add_ridge(&w->columns, r->shrinkage, length, *ridge, w->unit);
    }
    for (int64_t j = 0; j < r->cols; j++)
        w->per_unit[j] = w->unit[j] > 0 ? 1 / w->unit[j] : 0;
    return WEYL_OK;
}

static weyl_status report_constant_columns(weyl_whitening *w) {
    const weyl_method method = w->options->method;
    const int64_t count = w->x.cols - w->columns.live;
    if (count == 0)
        return WEYL_OK;
    int64_t first = 0;
    while (w->unit[first] > 0)
        first++;
    const weyl_line_name name = weyl_name_line("column", first, w->options->col_names);
    if (method == WEYL_METHOD_CHOLESKY || is_standardised(method))
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "%s is constant, which %s cannot whiten; leave it out, or use zca, pca "
                         "or a ridge",
                         name.text, weyl_method_names()[method]);
    return weyl_note(&w->result.notes, w->keep, w->job->error,
                     "Constant columns get weight 0: %" PRId64 ", the first being %s.", count,
                     name.text);
}

static weyl_status weigh_columns(weyl_whitening *w) {
    double largest = 0;
    WEYL_ALLOC(w->weight, w->scratch, w->x.cols, 1, w->job->error);
    for (int64_t j = 0; j < w->x.cols; j++)
        largest = fmax(largest, w->unit[j]);
    for (int64_t j = 0; j < w->x.cols; j++)
        w->weight[j] = is_standardised(w->options->method) ? 1 : w->unit[j] / largest;
    return WEYL_OK;
}

static weyl_status whiten_scaled_columns(weyl_whitening *w, const double *ridge, weyl_root root) {
    WEYL_TRY(weyl_finish_root(w->job, w->scratch, &w->columns, ridge, &root));
    w->result.solver = root.inverse.data ? WEYL_SOLVER_GRAM : WEYL_SOLVER_EXACT;
    w->forward = root.inverse;
    w->back = root.r;
    if (root.inverse.data)
        return WEYL_OK;
    weyl_span span = {0};
    const int64_t most = ridge ? w->x.cols : w->x.rows - w->options->center;
    // Cholesky's method makes its triangle more accurately from singular vectors.
    if (!ridge && w->x.rows > w->x.cols && w->options->method != WEYL_METHOD_CHOLESKY)
        WEYL_TRY(weyl_span_of_triangle(w->job, w->scratch, root.r, w->columns.rounding, &span));
    if (!span.weights.data)
        WEYL_TRY(weyl_span_of(w->job, w->scratch, root.r, w->columns.rounding, most, &span));
    w->forward = span.weights;
    return weyl_times(w->job, w->scratch, span.vectors, root.r, &w->back);
}

/// Only the rounding of binary numbers is known. That of a table with few decimals is not.
static weyl_status report_gain(weyl_whitening *w) {
    double gain = 0;
    for (int64_t i = 0; i < w->forward.rows; i++) {
        const double *row = weyl_row(w->forward, i);
        gain = fmax(gain, sqrt(weyl_dot(row, row, w->forward.cols)));
    }
    if (gain < NOTABLE_GAIN)
        return WEYL_OK;
    return weyl_note(&w->result.notes, w->keep, w->job->error,
                     "Some columns nearly follow from others, and whitening magnifies what is left "
                     "%.1e times. If that is noise or rounding, use a ridge.",
                     gain);
}

static weyl_status whiten_and_rotate(weyl_whitening *w, const double *ridge, weyl_root root) {
    const weyl_whiten_options *o = w->options;
    WEYL_TRY(whiten_scaled_columns(w, ridge, root));
    w->result.rank = w->forward.cols;
    if (w->result.rank == 0)
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "the columns vary only by rounding error; whitening needs more digits");
    if (o->components > w->result.rank)
        return weyl_fail(w->job->error, WEYL_ERR_ARGUMENT,
                         "components is %" PRId64 "; a table of rank %" PRId64
                         " allows 1 to that many",
                         o->components, w->result.rank);
    WEYL_TRY(o->method == WEYL_METHOD_CHOLESKY ? weyl_make_triangular(w) : weyl_align_with_axes(w));
    if (o->components > 0)
        w->result.rank = o->components;
    if (weyl_is_pca(o->method)) {
        w->forward.cols = w->result.rank;
        w->back.rows = w->result.rank;
    }
    return report_gain(w);
}

static weyl_status publish(weyl_whitening *w) {
    weyl_whiten_result *r = &w->result;
    weyl_scale(w->per_unit, r->cols, sqrt(divisor_of(r)));
    weyl_scale(w->unit, r->cols, 1 / sqrt(divisor_of(r)));
    r->components = w->forward.cols;
    WEYL_TRY(weyl_scaled(w->job, w->keep, w->x.data_type, w->forward, w->per_unit, w->gains,
                         &r->matrix));
    WEYL_TRY(
        weyl_scaled(w->job, w->keep, w->x.data_type, w->back, w->per_gain, w->unit, &r->inverse));
    WEYL_ALLOC(r->mean, w->keep, r->cols, 1, w->job->error);
    memcpy(r->mean, w->columns.mean, (size_t)r->cols * sizeof *r->mean);
    // No direction is kept whose gain is near 1 / epsilon, so ordinary units cannot overflow.
    if (!(sqrt(weyl_dot(w->per_unit, w->per_unit, r->cols)) < FLT_MAX * DBL_EPSILON))
        WEYL_TRY(
            weyl_refuse_overflow(w->job, r->matrix, "the whitening matrix overflows its type"));
    WEYL_TRY(weyl_note_if_wide(w->job, w->keep, &r->notes, r->rows, r->cols));
    if (r->rank == w->columns.live || w->options->components > 0)
        return WEYL_OK;
    return weyl_note(&r->notes, w->keep, w->job->error,
                     r->rank < r->rows - w->options->center
                         ? "The columns depend on each other: %" PRId64 " directions are whitened, "
                           "and the others hold only rounding error."
                         : "The rows are too few for the columns: only their own %" PRId64
                           " directions are whitened, and new rows will not come out white. A "
                           "ridge of auto suits such data.",
                     r->rank);
}

weyl_status weyl_fit_whitener(void *context) {
    weyl_whitening *w = context;
    const weyl_whiten_options *o = w->options;
    const weyl_named_table table = {.data =
                                        weyl_row_major(NULL, w->x.data_type, w->x.rows, w->x.cols),
                                    .names = {o->row_names, o->col_names}};
    w->job->stage = "whitening";
    WEYL_TRY(weyl_open_columns(w->job, w->scratch, &table, 1, &w->x, o->center, &w->columns));
    if (w->columns.live == 0 && !(o->ridge > 0))
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "every column is constant; whitening needs one that varies");
    double *ridge = NULL;
    WEYL_TRY(settle_ridge(w, &ridge));
    WEYL_TRY(report_constant_columns(w));
    WEYL_TRY(weigh_columns(w));
    weyl_root root;
    WEYL_TRY(weyl_start_root(w->job, w->scratch, &w->columns, ridge, &root));
    if (o->method != WEYL_METHOD_CHOLESKY)
        WEYL_TRY(weyl_whiten_by_eigenpairs(w, root.gram, ridge));
    if (w->result.rank == 0)
        WEYL_TRY(whiten_and_rotate(w, ridge, root));
    return publish(w);
}
