// Every method is one accurate whitener of the scaled columns, followed by a rotation. The output
// is therefore white however unequal the units are.
#include "weyl/whiten.h"
#include "base/arguments.h"

#include <math.h>
#include <string.h>

#include "base/notes.h"
#include "correlate/affine.h"
#include "correlate/algebra.h"
#include "correlate/root.h"
#include "correlate/shared.h"
#include "correlate/whiten/shrinkage.h"

enum { WIDEST_SQUARE = 30000 }; // Two matrices of this side take 14 GB.

static const double LEAST_RATIO =
    1e-3;                              // Eigenvectors give the rotation to epsilon over its square.
static const double MOST_SPREAD = 1e4; // Of units under which a projection keeps the output white.
static const double MILD_RATIO = 0.05; // From here the eigenvectors alone give a white output.
static const double NOTABLE_GAIN = 1e4;
static const double ZERO_ENTRY = 1e-14;

typedef struct {
    weyl_job *job;
    const weyl_whiten_options *options;
    weyl_matrix x;
    weyl_stream *stream;
    weyl_scratch *scratch, *keep;
    weyl_columns columns;
    double *unit, *per_unit; ///< The length of each column, and its inverse; 0 if constant.
    double *weight;          ///< What the method multiplies each scaled column by to find its axes.
    bool aligned;            ///< Whether the output already lies along those.
    /// For the scaled columns A: A forward has orthonormal columns, and times `back` it is A.
    weyl_matrix forward, back;
    weyl_whiten_result result;
} whitening;

const char *const *weyl_method_names(void) {
    static const char *const names[] = {"zca", "pca", "cholesky", "zca-cor", "pca-cor", NULL};
    return names;
}

const char *const *weyl_divisor_names(void) {
    static const char *const names[] = {"n-1", "n", "1", NULL};
    return names;
}

weyl_whiten_options weyl_whiten_defaults(void) {
    return (weyl_whiten_options){.center = true};
}

static bool is_pca(weyl_method method) {
    return method == WEYL_METHOD_PCA || method == WEYL_METHOD_PCA_COR;
}

static bool is_standardised(weyl_method method) {
    return method == WEYL_METHOD_ZCA_COR || method == WEYL_METHOD_PCA_COR;
}

static double divisor_of(const weyl_whiten_result *r) {
    return r->divisor == WEYL_DIVISOR_1 ? 1 : (double)(r->rows - (r->divisor != WEYL_DIVISOR_N));
}

static weyl_status settle_ridge(whitening *w, double **ridge) {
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

static weyl_status report_constant_columns(whitening *w) {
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

static weyl_status weigh_columns(whitening *w) {
    double largest = 0;
    WEYL_ALLOC(w->weight, w->scratch, w->x.cols, 1, w->job->error);
    for (int64_t j = 0; j < w->x.cols; j++)
        largest = fmax(largest, w->unit[j]);
    for (int64_t j = 0; j < w->x.cols; j++)
        w->weight[j] = is_standardised(w->options->method) ? 1 : w->unit[j] / largest;
    return WEYL_OK;
}

/// Makes entry k of axis k positive, or its largest entry if that one is 0.
static void fix_signs(const weyl_triplets *axes) {
    for (int64_t k = 0; k < axes->right.rows; k++) {
        double *axis = weyl_row(axes->right, k);
        double entry = axis[k];
        for (int64_t j = 0; fabs(axis[k]) < ZERO_ENTRY && j < axes->right.cols; j++)
            entry = fabs(axis[j]) > fabs(entry) ? axis[j] : entry;
        if (entry < 0) {
            weyl_scale(axis, axes->right.cols, -1);
            if (axes->left.data)
                weyl_scale(weyl_row(axes->left, k), axes->left.cols, -1);
        }
    }
}

/** The principal components of a wide table whose `count` directions all stand clear of rounding,
 * in a quarter of the products. With U the eigenvectors of its rows, `back` is U'A, and `forward`
 * the pseudo-inverse of that. Any other table is left as it is. */
static weyl_status try_wide_components(whitening *w, weyl_matrix a, int64_t count) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = w->job;
    double rounding = 0;
    for (int64_t j = 0; j < a.cols; j++)
        rounding = fmax(rounding, w->columns.rounding[j] * w->weight[j]);
    rounding *= 2 * (1 + sqrt((double)a.cols / (double)a.rows));
    weyl_matrix weighted;
    weyl_triplets axes;
    WEYL_TRY(weyl_scaled(job, &scratch, WEYL_FLOAT64, a, NULL, w->weight, &weighted));
    WEYL_TRY(weyl_row_eigenpairs(job, &scratch, weighted, count, &axes.values, &axes.left));
    if (!(sqrt(axes.values[count - 1]) > fmax(rounding, LEAST_RATIO * sqrt(axes.values[0]))))
        return WEYL_OK;
    WEYL_TRY(weyl_times(job, w->scratch, axes.left, a, &w->back));
    axes = (weyl_triplets){axes.values, w->back, weyl_rows_of(weighted, 0, count)};
    for (int64_t k = 0; k < count; k++) {
        axes.values[k] = 1 / sqrt(axes.values[k]);
        for (int64_t j = 0; j < a.cols; j++)
            weyl_row(axes.right, k)[j] = weyl_row(w->back, k)[j] * w->weight[j] * axes.values[k];
    }
    fix_signs(&axes);
    weyl_matrix factor; // Of nearly orthonormal axes, so nearly the identity.
    weyl_matrix inverse;
    WEYL_TRY(weyl_row_products(job, &scratch, axes.right, &factor));
    if (weyl_cholesky(job, factor) < count)
        return weyl_poll(job, NAN);
    WEYL_TRY(weyl_invert_factor(job, &scratch, factor, &inverse));
    WEYL_TRY(weyl_times(job, &scratch, weyl_transposed(inverse), inverse, &inverse));
    WEYL_TRY(weyl_times(job, w->scratch, weyl_transposed(axes.right), inverse, &w->forward));
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t k = 0; k < count; k++)
            weyl_row(w->forward, j)[k] *= w->weight[j] * axes.values[k];
    w->aligned = true;
    return WEYL_OK;
}

static weyl_status whiten_scaled_columns(whitening *w, const double *ridge) {
    weyl_root root;
    WEYL_TRY(weyl_root_of(w->job, w->scratch, &w->columns, ridge, &root));
    w->result.solver = root.inverse.data ? WEYL_SOLVER_GRAM : WEYL_SOLVER_EXACT;
    w->forward = root.inverse;
    w->back = root.r;
    if (root.inverse.data)
        return WEYL_OK;
    weyl_span span = {0};
    const int64_t most = ridge ? w->x.cols : w->x.rows - w->options->center;
    if (!ridge && w->x.rows <= w->x.cols && is_pca(w->options->method))
        WEYL_TRY(try_wide_components(w, root.r, most));
    if (w->aligned)
        return WEYL_OK;
    // Cholesky's method makes its triangle more accurately from singular vectors.
    if (!ridge && w->x.rows > w->x.cols && w->options->method != WEYL_METHOD_CHOLESKY)
        WEYL_TRY(weyl_span_of_triangle(w->job, w->scratch, root.r, w->columns.rounding, &span));
    if (!span.weights.data)
        WEYL_TRY(weyl_span_of(w->job, w->scratch, root.r, w->columns.rounding, most, &span));
    w->forward = span.weights;
    return weyl_times(w->job, w->scratch, span.vectors, root.r, &w->back);
}

/// The output's new coordinates are the rows of `rotation`.
static weyl_status rotate(whitening *w, weyl_matrix rotation) {
    WEYL_TRY(weyl_times(w->job, w->scratch, w->forward, weyl_transposed(rotation), &w->forward));
    return weyl_times(w->job, w->scratch, rotation, w->back, &w->back);
}

static weyl_status make_triangular(whitening *w) {
    const int64_t n = w->x.cols;
    if (w->result.rank < n)
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "the %" PRId64 " columns have rank %" PRId64
                         ", and cholesky needs full rank; use zca, pca or a ridge",
                         n, w->result.rank);
    if (w->result.solver == WEYL_SOLVER_GRAM)
        return WEYL_OK;
    weyl_matrix rotation;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, w->forward, NULL, NULL, &rotation));
    WEYL_TRY(weyl_orthonormalize(w->job, rotation, NULL));
    WEYL_TRY(rotate(w, rotation));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++)
            weyl_row(w->forward, i)[j] = weyl_row(w->back, i)[j] = 0;
    return WEYL_OK;
}

/// Makes the map ignore what is orthogonal to the data, as a pseudo-inverse does.
static weyl_status confine_to_span(whitening *w, weyl_matrix axes, const double *weight) {
    double *inverse = NULL;
    WEYL_ALLOC(inverse, w->scratch, axes.cols, 1, w->job->error);
    for (int64_t j = 0; j < axes.cols; j++) {
        inverse[j] = weight[j] > 0 ? 1 / weight[j] : 0;
        if (inverse[j] > MOST_SPREAD)
            return WEYL_OK;
    }
    weyl_matrix into;
    weyl_matrix from;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, axes, NULL, inverse, &into));
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, axes, NULL, weight, &from));
    WEYL_TRY(weyl_times(w->job, w->scratch, into, w->forward, &into));
    return weyl_times(w->job, w->scratch, weyl_transposed(from), into, &w->forward);
}

/// The textbook formulas, which take a third of the products. `weight` has no zeros.
static weyl_status use_eigenpairs(whitening *w, const weyl_triplets *axes, const double *weight) {
    const int64_t n = w->x.cols;
    double *roots = NULL;
    WEYL_ALLOC(roots, w->scratch, 3, n, w->job->error);
    double *per_root = roots + n;
    double *per_weight = per_root + n;
    for (int64_t j = 0; j < n; j++) {
        roots[j] = sqrt(axes->values[j]);
        per_root[j] = 1 / roots[j];
        per_weight[j] = 1 / weight[j];
    }
    fix_signs(axes);
    const weyl_matrix v = axes->right;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, weyl_transposed(v), weight, per_root,
                         &w->forward));
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, v, roots, per_weight, &w->back));
    return is_pca(w->options->method) ? WEYL_OK : rotate(w, weyl_transposed(v));
}

/// A lower bound on the condition number of the square `root`, from the lines of it and its
/// inverse.
static double least_condition(const whitening *w, weyl_matrix root) {
    double longest = 0;
    double gain = 0;
    for (int64_t j = 0; j < root.rows; j++) {
        const double *row = weyl_row(w->forward, j);
        longest = fmax(longest, weyl_dot(weyl_row(root, j), weyl_row(root, j), root.cols));
        gain = fmax(gain, sqrt(weyl_dot(row, row, root.cols)) / w->weight[j]);
    }
    return sqrt(longest) * gain;
}

static weyl_status align_with_axes(whitening *w) {
    const weyl_method method = w->options->method;
    const int64_t cols = w->x.cols;
    const double *weight = w->weight;
    weyl_matrix root;
    weyl_triplets axes;
    WEYL_TRY(weyl_scaled(w->job, w->scratch, WEYL_FLOAT64, w->back, NULL, weight, &root));
    if (root.rows < cols) {
        WEYL_TRY(weyl_leading_triplets(w->job, w->scratch, root, root.rows, LEAST_RATIO, &axes));
    } else {
        weyl_triplets turned;
        const weyl_matrix columns = weyl_transposed(root);
        if (least_condition(w, root) * LEAST_RATIO > 1) {
            WEYL_TRY(weyl_exact_triplets(w->job, w->scratch, columns, cols, &turned));
        } else {
            WEYL_TRY(weyl_row_eigenpairs(w->job, w->scratch, columns, cols, &turned.values,
                                         &turned.left));
            if (turned.values[cols - 1] > MILD_RATIO * MILD_RATIO * turned.values[0])
                return use_eigenpairs(
                    w, &(weyl_triplets){.values = turned.values, .right = turned.left}, weight);
            WEYL_TRY(weyl_finish_triplets(w->job, w->scratch, columns, LEAST_RATIO, &turned));
        }
        axes = (weyl_triplets){turned.values, turned.right, turned.left};
    }
    WEYL_TRY(weyl_resolve_graded(w->job, root, &axes));
    fix_signs(&axes);
    if (w->result.rank < w->columns.live)
        WEYL_TRY(confine_to_span(w, axes.right, weight));
    weyl_matrix rotation = axes.left;
    if (!is_pca(method))
        WEYL_TRY(weyl_times(w->job, w->scratch, weyl_transposed(axes.right), axes.left, &rotation));
    return rotate(w, rotation);
}

/// Only the rounding of binary numbers is known. That of a table with few decimals is not.
static weyl_status report_gain(whitening *w) {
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

static weyl_status publish(whitening *w) {
    weyl_whiten_result *r = &w->result;
    weyl_scale(w->per_unit, r->cols, sqrt(divisor_of(r)));
    weyl_scale(w->unit, r->cols, 1 / sqrt(divisor_of(r)));
    r->components = w->forward.cols;
    WEYL_TRY(weyl_scaled(w->job, w->keep, w->x.type, w->forward, w->per_unit, NULL, &r->matrix));
    WEYL_TRY(weyl_scaled(w->job, w->keep, w->x.type, w->back, NULL, w->unit, &r->inverse));
    WEYL_ALLOC(r->mean, w->keep, r->cols, 1, w->job->error);
    memcpy(r->mean, w->columns.mean, (size_t)r->cols * sizeof *r->mean);
    if (weyl_require_finite(&(weyl_named_table){.data = r->matrix}, NULL) != WEYL_OK)
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "the whitening matrix overflows its type; use larger numbers");
    if (r->rank == w->columns.live)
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

static weyl_status whiten(void *context) {
    whitening *w = context;
    const weyl_whiten_options *o = w->options;
    const weyl_named_table table = {.data = w->x, .names = {o->row_names, o->col_names}};
    w->job->stage = "whitening";
    WEYL_TRY(weyl_open_columns(w->job, w->scratch, &table, 1, w->stream, o->center, &w->columns));
    if (w->columns.live == 0 && !(o->ridge > 0))
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "every column is constant; whitening needs one that varies");
    double *ridge = NULL;
    WEYL_TRY(settle_ridge(w, &ridge));
    WEYL_TRY(report_constant_columns(w));
    WEYL_TRY(weigh_columns(w));
    WEYL_TRY(whiten_scaled_columns(w, ridge));
    w->result.rank = w->forward.cols;
    if (w->result.rank == 0)
        return weyl_fail(w->job->error, WEYL_ERR_DATA,
                         "the columns vary only by rounding error; whitening needs more digits");
    WEYL_TRY(report_gain(w));
    if (!w->aligned)
        WEYL_TRY(o->method == WEYL_METHOD_CHOLESKY ? make_triangular(w) : align_with_axes(w));
    return publish(w);
}

static weyl_status check(const weyl_matrix *x, const weyl_whiten_options *o, weyl_error *error) {
    if ((unsigned)o->method > WEYL_METHOD_PCA_COR || (unsigned)o->divisor > WEYL_DIVISOR_1)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the method or the divisor is unknown; use one of the header's values");
    if (o->ridge != WEYL_RIDGE_AUTO && !(o->ridge >= 0 && isfinite(o->ridge)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "ridge is %g; it must be finite and 0 or more, or auto", o->ridge);
    if (x->rows < 2 && (o->center || o->divisor == WEYL_DIVISOR_N_MINUS_1))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the matrix has 1 row; a covariance needs 2 or more");
    if (x->cols > WIDEST_SQUARE && (!is_pca(o->method) || o->ridge != 0))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "%" PRId64 " columns are past the limit of %d for a square whitening "
                         "matrix; use pca or pca-cor without a ridge",
                         x->cols, WIDEST_SQUARE);
    return WEYL_OK;
}

/// With a `stream`, `x` is only a shape.
static weyl_status run(weyl_job *job, weyl_matrix x, weyl_stream *stream,
                       const weyl_whiten_options *o, weyl_whiten_result *result) {
    WEYL_SCRATCH(scratch);
    WEYL_SCRATCH(keep);
    whitening w = {
        .job = job, .options = o, .x = x, .stream = stream, .scratch = &scratch, .keep = &keep};
    w.result = (weyl_whiten_result){.rows = x.rows,
                                    .cols = x.cols,
                                    .method = o->method,
                                    .divisor = o->divisor,
                                    .ridge = o->ridge};
    const double work = (double)x.rows * (double)x.cols * (double)x.cols;
    WEYL_TRY(weyl_run_on_stream(job, stream, work, whiten, &w));
    *result = w.result;
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

weyl_status weyl_whiten(const weyl_matrix *x, const weyl_whiten_options *options,
                        weyl_whiten_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_whiten_options o = options ? *options : weyl_whiten_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_matrix(x, "the matrix", error));
    WEYL_TRY(check(x, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    return run(&job, *x, NULL, &o, result);
}

weyl_status weyl_whiten_distributed(const weyl_blocks *x, const weyl_workers *workers,
                                    const weyl_whiten_options *options, weyl_whiten_result *result,
                                    weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_whiten_options o = options ? *options : weyl_whiten_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_stream stream;
    WEYL_TRY(weyl_open_stream(x, workers, &stream, error));
    weyl_matrix table = weyl_row_major(NULL, x->type, x->rows, x->cols);
    WEYL_TRY(check(&table, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    if (weyl_is_short(x))
        WEYL_TRY(weyl_hold(&job, &stream, &scratch, &table));
    return run(&job, table, table.data ? NULL : &stream, &o, result);
}

weyl_status weyl_whiten_blocks(const weyl_blocks *x, const weyl_whiten_options *options,
                               weyl_whiten_result *result, weyl_error *error) {
    return weyl_whiten_distributed(x, NULL, options, result, error);
}

void weyl_whiten_free(weyl_whiten_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}

static weyl_status start_with(const weyl_whiten_result *model, weyl_job *job, const weyl_run *run,
                              weyl_error *error) {
    if (!model || !model->mean)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the model is empty; pass a result of weyl_whiten");
    return weyl_start(job, run, error);
}

weyl_status weyl_whiten_transform(const weyl_whiten_result *model, const weyl_matrix *x,
                                  const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(start_with(model, &job, run, error));
    return weyl_map_checked(&job, x, NULL, &(weyl_affine){model->mean, model->matrix, NULL}, out);
}

weyl_status weyl_whiten_inverse(const weyl_whiten_result *model, const weyl_matrix *z,
                                const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    weyl_job job;
    WEYL_TRY(start_with(model, &job, run, error));
    const weyl_matrix mean = {model->mean, WEYL_FLOAT64, z ? z->rows : 0, model->cols, 0, 1};
    return weyl_map_checked(&job, z, NULL, &(weyl_affine){NULL, model->inverse, &mean}, out);
}
