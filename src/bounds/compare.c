// Measuring what changed between two matrices.
#include "bounds/compare.h"

#include <math.h>

#include "base/arguments.h"
#include "base/notes.h"
#include "bounds/angles.h"
#include "linalg/basis.h"
#include "operator/finite.h"
#include "operator/symmetry.h"
#include "solvers/solver.h"
#include "solvers/values.h"

enum { LARGEST_EXACT = 128, BAND = 64 };

/// One of the two matrices.
typedef struct {
    weyl_operator a;
    weyl_scan scan;
    double norm; ///< Frobenius, in the input's units.
    weyl_matrix left, right;
} side;

typedef struct {
    weyl_job *job;
    weyl_scratch *scratch;
    side sides[2];
    weyl_compare_result result;
    weyl_matrix change; ///< B - A, times `scale`.
    double scale;
} comparison;

static void subtract_part(void *context, int part, int parts) {
    const comparison *c = context;
    const weyl_matrix *a = &c->sides[0].a.data;
    const weyl_matrix *b = &c->sides[1].a.data;
    const int64_t end = weyl_split(a->rows, BAND, part + 1, parts);
    const int64_t width = a->col_stride == 1 && b->col_stride == 1 ? a->cols : BAND;
    for (int64_t top = weyl_split(a->rows, BAND, part, parts); top < end; top += BAND)
        for (int64_t col = 0; col < a->cols && weyl_proceed(c->job, NAN); col += width)
            for (int64_t i = top; i < weyl_min(top + BAND, end); i++)
                for (int64_t j = col; j < weyl_min(col + width, a->cols); j++)
                    weyl_row(c->change, i)[j] =
                        weyl_get(b, i, j) * c->scale - weyl_get(a, i, j) * c->scale;
}

/// A limit above the top value spares the search for a second one.
static weyl_demand want_top(void *context, const weyl_spectrum *spectrum) {
    (void)context;
    const double top = spectrum->count > 0 ? spectrum->squares[0] : 0;
    return (weyl_demand){.keep = 1, .limit = 2 * top, .smallest = top};
}

static weyl_status measure_change(void *context) {
    WEYL_SCRATCH(scratch);
    comparison *c = context;
    weyl_job *job = c->job;
    const weyl_compare_result *r = &c->result;
    const side *larger = c->sides + (c->sides[1].norm > c->sides[0].norm);
    c->scale = weyl_scale_of(&larger->a);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, r->rows, r->cols, &c->change, job->error));
    weyl_parallel(job, weyl_parts(job, 16 * (double)r->rows * (double)r->cols), subtract_part, c);
    WEYL_TRY(weyl_poll(job, NAN));
    weyl_operator change;
    weyl_scan scan;
    WEYL_TRY(weyl_open(job, c->change, (weyl_names){0}, &scratch, &change, &scan));
    if (scan.total == 0)
        return WEYL_OK;
    change = weyl_upright(change);
    const weyl_request request = {.size = r->count,
                                  .total = scan.total,
                                  .demand_of = want_top,
                                  .solver = r->count <= LARGEST_EXACT ? WEYL_SOLVER_GRAM
                                                                      : WEYL_SOLVER_AUTO};
    weyl_decomposition found;
    WEYL_TRY(weyl_decompose(job, &change, &request, &scratch, &found));
    c->result.noise_norm = sqrt(found.spectrum.squares[0]) / weyl_scale_of(&change) / c->scale;
    return WEYL_OK;
}

static weyl_status singular_side(comparison *c, side *s, double *values) {
    weyl_job *job = c->job;
    weyl_compare_result *r = &c->result;
    const weyl_operator a = weyl_upright(s->a);
    const double scale = weyl_scale_of(&a);
    weyl_values_request request = {.values = values};
    if (r->count > LARGEST_EXACT) { // Shifts need no more digits than the change and the data have.
        request.absolute = scale * (1e-6 * r->noise_norm + weyl_epsilon(a.data_type) * s->norm);
        request.relative = r->noise_norm > 0 ? 0 : 1e-10;
    }
    weyl_matrix along;
    WEYL_TRY(
        weyl_alloc_lines(c->scratch, WEYL_FLOAT64, r->rank, a.cols, &request.vectors, job->error));
    WEYL_TRY(weyl_alloc_lines(c->scratch, WEYL_FLOAT64, r->rank, a.rows, &along, job->error));
    WEYL_TRY(weyl_singular_values(job, a, &request));
    WEYL_TRY(weyl_multiply(job, &a, &request.vectors, &along, NULL));
    WEYL_TRY(weyl_orthonormalize(job, along, NULL));
    s->left = r->rows < r->cols ? request.vectors : along;
    s->right = r->rows < r->cols ? along : request.vectors;
    weyl_scale(values, r->count, 1 / scale);
    r->rounding += request.error / scale;
    return WEYL_OK;
}

static weyl_status decompose_both(void *context) {
    comparison *c = context;
    const weyl_compare_result *r = &c->result;
    for (int i = 0; i < 2; i++) {
        side *s = c->sides + i;
        double *values = i == 0 ? r->values_a : r->values_b;
        if (r->theorem == WEYL_THEOREM_WEDIN) {
            WEYL_TRY(singular_side(c, s, values));
            continue;
        }
        WEYL_TRY(
            weyl_alloc_lines(c->scratch, WEYL_FLOAT64, r->rank, r->cols, &s->right, c->job->error));
        WEYL_TRY(weyl_eigen_all(c->job, &s->a, values, &s->right));
        WEYL_TRY(weyl_orthonormalize(c->job, s->right, NULL));
        weyl_scale(values, r->count, 1 / weyl_scale_of(&s->a));
        s->left = s->right;
    }
    return WEYL_OK;
}

static double aligned_distance(weyl_matrix first, weyl_matrix second) {
    const double *x = first.data;
    const double *y = second.data;
    const double sign = copysign(1, weyl_dot(x, y, first.cols));
    double sum = 0;
    for (int64_t j = 0; j < first.cols; j++)
        sum += (x[j] - sign * y[j]) * (x[j] - sign * y[j]);
    return sqrt(sum);
}

static weyl_status measure_turn(comparison *c) {
    weyl_compare_result *r = &c->result;
    const side *a = c->sides;
    const side *b = c->sides + 1;
    WEYL_TRY(weyl_angles_between(c->job, a->left, b->left, r->left_angles));
    WEYL_TRY(weyl_angles_between(c->job, a->right, b->right, r->right_angles));
    r->left_sin = sin(r->left_angles[r->rank - 1]);
    r->right_sin = sin(r->right_angles[r->rank - 1]);
    r->left_distance = aligned_distance(a->left, b->left);
    r->right_distance = aligned_distance(a->right, b->right);
    return WEYL_OK;
}

static weyl_status open_side(comparison *c, int index, weyl_matrix y, bool *symmetric) {
    side *s = c->sides + index;
    const char *name = index == 0 ? "A" : "B";
    WEYL_TRY(weyl_open_named(c->job, y, name, c->scratch, &s->a, &s->scan));
    s->norm = sqrt(s->scan.total) / weyl_scale_of(&s->a);
    if (isinf(2 * s->norm))
        return weyl_fail(c->job->error, WEYL_ERR_DATA,
                         "the norm of %s is past 9e307; use smaller units", name);
    return *symmetric ? weyl_test_symmetry(c->job, &s->a, s->scan.total, symmetric) : WEYL_OK;
}

weyl_status weyl_compare_job(weyl_job *job, weyl_matrix a, weyl_matrix b, int64_t rank,
                             weyl_scratch *keep, weyl_compare_result *result) {
    WEYL_SCRATCH(scratch);
    comparison c = {.job = job, .scratch = &scratch};
    weyl_compare_result *r = &c.result;
    *r = (weyl_compare_result){
        .rows = a.rows, .cols = a.cols, .rank = rank, .count = weyl_min(a.rows, a.cols)};
    bool symmetric = true;
    WEYL_TRY(open_side(&c, 0, a, &symmetric));
    WEYL_TRY(open_side(&c, 1, b, &symmetric));
    r->theorem = symmetric ? WEYL_THEOREM_DAVIS_KAHAN : WEYL_THEOREM_WEDIN;
    WEYL_ALLOC(r->values_a, keep, 2, r->count + rank, job->error);
    r->values_b = r->values_a + r->count;
    r->left_angles = r->values_b + r->count;
    r->right_angles = r->left_angles + rank;

    const double work = 8 * (double)a.rows * (double)a.cols;
    const double norm = fmax(c.sides[0].norm, c.sides[1].norm);
    WEYL_TRY(weyl_with_team(job, work, measure_change, &c));
    WEYL_TRY(weyl_with_team(job, work, decompose_both, &c));
    WEYL_TRY(measure_turn(&c));

    const double coarsest = fmax(weyl_epsilon(a.type), weyl_epsilon(b.type));
    // Only one triangle of a symmetric matrix is read, and the other may differ by its rounding.
    r->rounding += norm * (32 * weyl_epsilon(WEYL_FLOAT64) + (symmetric ? 2 * coarsest : 0));
    weyl_apply_theorems(r, r->rounding + 2 * coarsest * norm);
    if (isnan(r->bound))
        WEYL_TRY(weyl_note(&r->notes, keep, job->error,
                           "The gap after value %" PRId64 " is no wider than the change, so the "
                           "leading subspace is free to turn. Choose a rank at which the values "
                           "drop further.",
                           rank));
    *result = *r;
    return WEYL_OK;
}

weyl_compare_options weyl_compare_defaults(void) {
    return (weyl_compare_options){.rank = 1};
}

weyl_status weyl_compare(const weyl_matrix *a, const weyl_matrix *b,
                         const weyl_compare_options *options, weyl_compare_result *result,
                         weyl_error *error) {
    WEYL_SCRATCH(keep);
    const weyl_compare_options o = options ? *options : weyl_compare_defaults();
    weyl_job job;
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(weyl_check_pair(a, b, true, error));
    WEYL_TRY(weyl_check_rank(o.rank, 1, a->rows, a->cols, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_compare_job(&job, *a, *b, o.rank, &keep, result));
    result->memory = weyl_keep(&keep);
    return WEYL_OK;
}

void weyl_compare_free(weyl_compare_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
