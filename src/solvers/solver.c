#include "solvers/solver.h"

#include <math.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "linalg/cholesky.h"
#include "solvers/solvers.h"

enum {
    PROBES = WEYL_WIDEST_BLOCK,
    PROBE_STREAM = 1000,   // Of random numbers: past those of Lanczos's restarts.
    WIDEST_EXPONENT = 400, // Twice this, and the square of rounding, fit the 1022 of a double.
};

// Lanczos must promise this share of the Gram solver's cost, since it may yet give up.
static const double LANCZOS_SHARE = 0.8;

// With a wider range of kept squares, A v / s is no longer orthogonal to working precision.
static const double ORTHOGONAL_RANGE = 1e3;
static const double ROUGH_RANGE = 1e10; // Orthogonal to five digits, in double precision.
static const double MANY_RANGE = 1e6;   // To ten digits, where more would double the fit's cost.
static const double NARROW_ORTHOGONAL_RANGE = 1e6; // After single precision: to a tenth.

/// Takes room for a spectrum of up to `request->size` values.
static weyl_status alloc_spectrum(const weyl_solve *solve) {
    weyl_spectrum *spectrum = &solve->out->spectrum;
    const int64_t room = solve->a->cols + 1;
    WEYL_ALLOC(spectrum->squares, solve->keep, 2, room, solve->job->error);
    spectrum->tails = spectrum->squares + room;
    return WEYL_OK;
}

static bool favours_lanczos(const weyl_solve *solve) {
    // Lanczos takes norms of A'A x, whose squares are fourth powers of the singular values.
    if (fabs(log2(solve->request->total)) > WIDEST_EXPONENT && solve->request->total > 0)
        return false;
    const weyl_operator priced = weyl_priced_as(solve, solve->a);
    const weyl_operator *a = &priced;
    if (solve->request->whole || solve->request->solver != WEYL_SOLVER_AUTO)
        return !solve->request->whole && solve->request->solver == WEYL_SOLVER_LANCZOS;
    weyl_operator narrow = *a;
    narrow.type = WEYL_FLOAT32;
    const bool exact = !solve->request->rough;
    const bool copied = exact && weyl_may_narrow(solve, WEYL_LANCZOS_LEAST_SHARE);
    const double dimension = weyl_expected_dimension(a, weyl_block_for(solve), WEYL_USUAL_RANK);
    return weyl_lanczos_cost(copied ? &narrow : a, dimension) +
               (copied ? weyl_narrow_copy_cost(a) : 0) <
           LANCZOS_SHARE * weyl_gram_cost(exact && weyl_may_narrow(solve, weyl_gram_least_share(a))
                                              ? &narrow
                                              : a);
}

weyl_status weyl_decompose(weyl_job *job, const weyl_operator *a, const weyl_request *request,
                           weyl_scratch *keep, weyl_decomposition *out) {
    WEYL_SCRATCH(scratch);
    weyl_operator live;
    WEYL_TRY(weyl_drop_dead_lines(job, a, &scratch, &live));
    if (live.backend) {
        weyl_request own = *request;
        own.with_images = false; // They would lack the dead rows.
        WEYL_TRY(weyl_decompose(job, &live, &own, keep, out));
        return weyl_restore_dead_columns(job, a, keep, &out->vectors);
    }
    weyl_solve solve = {job, a, request, keep, out, 0};
    *out = (weyl_decomposition){.rough = request->rough && a->type == WEYL_FLOAT64};
    WEYL_TRY(alloc_spectrum(&solve));
    if (request->solver == WEYL_SOLVER_EXACT)
        return weyl_solve_exact(&solve);
    WEYL_TRY(weyl_narrow_share(job, a, request->total, &solve.narrow_share));
    const bool may_hand_over = request->solver == WEYL_SOLVER_AUTO;
    weyl_status status = favours_lanczos(&solve) ? weyl_solve_lanczos(&solve) : WEYL_OK;
    if (status == WEYL_OK ? out->solver != WEYL_SOLVER_LANCZOS
                          : status == WEYL_ERR_CONVERGENCE && may_hand_over)
        status = weyl_solve_gram(&solve);
    return status == WEYL_ERR_CONVERGENCE && may_hand_over ? weyl_solve_exact(&solve) : status;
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
    weyl_operator probed = *a;
    probed.type = found->rounding > 0 ? WEYL_FLOAT32 : a->type;
    WEYL_TRY(weyl_multiply(job, &probed, &probes, NULL, &back));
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
                              const weyl_decomposition *found, int64_t count, weyl_scratch *keep,
                              weyl_matrix *left) {
    const double *squares = found->spectrum.squares;
    const weyl_matrix right = weyl_rows_of(found->vectors, 0, count);
    if (found->images.data)
        *left = weyl_rows_of(found->images, 0, count);
    else
        WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, count, a->rows, left, job->error));
    if (count == 0)
        return WEYL_OK;
    if (!found->images.data)
        WEYL_TRY(weyl_multiply(job, a, &right, left, NULL));
    if (found->rounding > 0 && squares[0] < NARROW_ORTHOGONAL_RANGE * squares[count - 1])
        return weyl_cholesky_orthonormalize(job, *left);
    const bool many = found->solver == WEYL_SOLVER_GRAM && a->type == WEYL_FLOAT64 &&
                      4 * count > found->spectrum.count;
    const double range = found->rounding > 0 ? ORTHOGONAL_RANGE
                         : found->rough      ? ROUGH_RANGE
                         : many              ? MANY_RANGE
                                             : ORTHOGONAL_RANGE;
    if (!(squares[0] < range * squares[count - 1]))
        return weyl_orthonormalize(job, *left, NULL);
    weyl_parallel(job, weyl_parts(job, 16 * (double)(count * left->cols)), normalize_part, left);
    return WEYL_OK;
}
