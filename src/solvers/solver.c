#include <math.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "operator/sparse/sparse.h"
#include "solvers/solvers.h"

enum { PROBES = 24, PROBE_STREAM = 1000 };

// With a wider range of kept squares, A v / s is no longer orthogonal to working precision.
static const double ORTHOGONAL_RANGE = 1e3;

void weyl_sum_tails(weyl_spectrum *spectrum) {
    spectrum->tails[spectrum->count] = 0;
    for (int64_t i = spectrum->count - 1; i >= 0; i--) {
        spectrum->squares[i] = spectrum->squares[i] > 0 ? spectrum->squares[i] : 0;
        spectrum->tails[i] = spectrum->tails[i + 1] + spectrum->squares[i];
    }
}

/// Takes room for a spectrum of up to `request->size` values.
static weyl_status take_spectrum(const weyl_solve *solve) {
    weyl_spectrum *spectrum = &solve->out->spectrum;
    const int64_t room = solve->a->cols + 1;
    WEYL_ALLOC(spectrum->squares, solve->keep, 2, room, solve->job->error);
    spectrum->tails = spectrum->squares + room;
    return WEYL_OK;
}

static bool favours_lanczos(const weyl_solve *solve) {
    const weyl_operator *a = solve->a;
    if (solve->request->whole || solve->request->solver != WEYL_SOLVER_AUTO)
        return !solve->request->whole && solve->request->solver == WEYL_SOLVER_LANCZOS;
    const int block = weyl_first_block(solve->job, a);
    return weyl_lanczos_cost(a, weyl_expected_dimension(a, block, WEYL_USUAL_RANK)) <
           0.8 * weyl_gram_cost(a);
}

weyl_status weyl_decompose(weyl_job *job, const weyl_operator *a, const weyl_request *request,
                           weyl_scratch *keep, weyl_decomposition *out) {
    if (weyl_is_mostly_dead(a)) {
        WEYL_SCRATCH(scratch);
        weyl_operator live;
        WEYL_TRY(weyl_live_operator(job, a, &scratch, &live));
        WEYL_TRY(weyl_decompose(job, &live, request, keep, out));
        return weyl_restore_dead_columns(job, a, keep, &out->vectors);
    }
    const weyl_solve solve = {job, a, request, keep, out};
    *out = (weyl_decomposition){0};
    WEYL_TRY(take_spectrum(&solve));
    if (request->solver == WEYL_SOLVER_EXACT)
        return weyl_solve_exact(&solve);
    if (favours_lanczos(&solve))
        WEYL_TRY(weyl_solve_lanczos(&solve));
    return out->solver == WEYL_SOLVER_LANCZOS ? WEYL_OK : weyl_solve_gram(&solve);
}

weyl_status weyl_probe(weyl_job *job, const weyl_operator *a, weyl_decomposition *found) {
    WEYL_SCRATCH(scratch);
    double *numbers = NULL;
    double *taken = NULL;
    WEYL_ALLOC(numbers, &scratch, 2L * PROBES, a->cols, job->error);
    WEYL_ALLOC(taken, &scratch, PROBES, found->vectors.rows, job->error);
    const int64_t length = PROBES * a->cols;
    const weyl_matrix probes = weyl_doubles(numbers, PROBES, a->cols);
    const weyl_matrix back = weyl_doubles(numbers + length, PROBES, a->cols);
    weyl_random_direction(weyl_random_bits(job->run.seed, PROBE_STREAM), length, numbers);
    weyl_avoid_dead_columns(a, probes);
    weyl_project_out(job, found->vectors, probes, taken);
    WEYL_TRY(weyl_multiply(job, a, &probes, NULL, &back));
    weyl_project_out(job, found->vectors, back, taken);
    const double value = weyl_dot(back.data, back.data, length) *
                         weyl_dot(numbers, numbers, length) /
                         pow(weyl_dot(numbers, back.data, length), 2);
    weyl_john_statistic *c = &found->concentration;
    c->value += (value - c->value) * PROBES / (double)(c->probes + PROBES);
    c->probes += PROBES;
    return WEYL_OK;
}

static void normalize_part(void *context, int part, int parts) {
    const weyl_matrix *vectors = context;
    for (int64_t i = part; i < vectors->rows; i += parts) {
        double *x = weyl_row(*vectors, i);
        weyl_scale(x, vectors->cols, 1 / sqrt(weyl_dot(x, x, vectors->cols)));
    }
}

weyl_status weyl_left_vectors(weyl_job *job, const weyl_operator *a,
                              const weyl_decomposition *found, weyl_matrix left) {
    if (left.rows == 0)
        return WEYL_OK;
    const double *squares = found->spectrum.squares;
    const weyl_matrix right = weyl_rows_of(found->vectors, 0, left.rows);
    WEYL_TRY(weyl_multiply(job, a, &right, &left, NULL));
    if (!(squares[0] < ORTHOGONAL_RANGE * squares[left.rows - 1]))
        return weyl_orthonormalize(job, left, NULL);
    weyl_parallel(job, weyl_parts(job, 16 * (double)(left.rows * left.cols)), normalize_part,
                  &left);
    return WEYL_OK;
}
