// Block Lanczos that does not know the rank. It ends when the kept vectors have converged and the
// same basis shows that nothing above the demanded limit can have been missed.
#include <math.h>

#include "linalg/product.h"
#include "solvers/ritz.h"

enum {
    FIRST_CHECK = 3,        // Steps. Fewer give no usable Ritz values.
    LAST_RANK_ESTIMATE = 6, // Steps. It needs every Ritz vector, which soon costs too much.
    FEWEST_LEFT = 10,       // With fewer values past the kept ones, the whole spectrum is cheap.
    CROWDED_SHARE = 16,     // Once this share of the values is kept, the rank is estimated again.
};

static const double MARGIN = 1.02 * 1.02;  // A value this close to the limit may be missed.
static const double ROUGH_SHARE = 0.6;     // Of the usual steps.
static const double CHANCE_OF_MISS = 1e-3; // Chosen; docs/methods.md states it.
static const double NARROW_SPREAD = 1e5;   // Of squares. A vector errs by 2^-23 times its root.
static const double SINGLE_PRECISION_RANGE = 1e5; // Of the locked squares' sum over the rest.

// Of weyl_narrow_error. The error was measured at up to about three times that.
static const double MOST_NARROW_ERROR = 5e-7;

// Measured at ranks of 60 to 300. Above a floor of noise a component takes this many basis vectors.
// The bulk's spread then passes the second limit at one check at most, and never the first.
static const double PER_COMPONENT = 1.3;
static const double WIDE_BULK = 1.5, STAYING_WIDE = 1.15;

// The images of the basis may take a sixteenth of the matrix's memory, or this much.
static const double SPARE_BYTES = 1536 << 10;

typedef struct {
    double estimate; ///< The error allowed in the estimate, relative to its norm.
    double vector;   ///< The error allowed in any one vector, however weak.
    double range;    ///< The ratio of squares that one run resolves.
} tolerances;

// Chosen so that the estimate stays within 1e-6 of an exact solver's, or 1e-4 in single precision.
static const tolerances TOLERANCES[] = {
    [WEYL_FLOAT64] = {7e-7, 1e-4, 1e7}, [WEYL_FLOAT32] = {7e-5, 3e-3, 2e3}};

typedef enum { CONTINUE, FINISHED, RESTART, GIVE_UP } outcome;

typedef struct {
    const weyl_solve *solve;
    tolerances allowed;
    weyl_krylov krylov;
    weyl_locked locked;
    weyl_scratch scratch, shortcuts;
    double components; ///< The last estimate of the rank. It is repeated while that is large.
    double spread;     ///< Of the bulk, at the last check.
    bool floorless;    ///< Whether the bulk has shown itself too wide for noise.
    double spent;      ///< The cost of earlier runs.
    int64_t next_check, wanted;
    outcome outcome;
} lanczos;

static weyl_type arithmetic_of(const lanczos *l) {
    return l->krylov.narrow.copy.backend ? WEYL_FLOAT32 : l->krylov.a.type;
}

/// How many steps reduce an error by `factor`, for a value this far above the rest.
static double steps_to_gain(const weyl_operator *a, double factor, double value, double rest) {
    const double distance = (value - rest) / (rest * weyl_bulk_width(a));
    return factor <= 1 ? 0 : distance > 0 ? log(factor) / acosh(1 + 2 * distance) + 1e-9 : INFINITY;
}

static double expected_dimension(const lanczos *l, double components, bool rough) {
    return (rough ? ROUGH_SHARE : 1) *
           weyl_expected_dimension(&l->krylov.a, (int)l->krylov.block, components);
}

/// An estimate of the steps still needed; 0 when all is done.
static double steps_to_finish(const lanczos *l, const weyl_ritz *ritz, double level) {
    const weyl_krylov *k = &l->krylov;
    if (ritz->wanted == ritz->count || ritz->demand.keep >= l->solve->out->spectrum.count)
        return INFINITY;
    if (l->solve->request->rough) {
        const double enough = expected_dimension(l, (double)ritz->wanted, true);
        return fmax(enough / (double)k->block - (double)k->steps, 0);
    }
    const double rest = fmax(ritz->values[ritz->wanted], 0x1p-1000);
    const weyl_spectrum *spectrum = &l->solve->out->spectrum;
    double error = 0;
    double worst = 0;
    for (int64_t i = 0; i < ritz->wanted; i++) {
        const double angle = ritz->residuals[i] / (ritz->values[i] - rest + 0x1p-1000);
        error += (ritz->values[i] + rest) * angle * angle;
        worst = fmax(worst, angle);
    }
    const double norm = spectrum->tails[0] - spectrum->tails[ritz->demand.keep];
    const double excess =
        fmax(error > 0 ? sqrt(error / norm) / l->allowed.estimate : 0, worst / l->allowed.vector);
    const double chance = weyl_krylov_chance_of_miss(k, level);
    return fmax(
        ritz->wanted > 0 ? steps_to_gain(&k->a, excess, ritz->values[ritz->wanted - 1], rest) : 0,
        steps_to_gain(&k->a, pow(chance / CHANCE_OF_MISS, 1 / (double)k->block), level, rest));
}

/// A block finds no more copies of a value than it has vectors, and the last of them only slowly.
static bool may_hide_copies(const lanczos *l, const weyl_ritz *ritz) {
    const double rounding = 32 * weyl_epsilon(arithmetic_of(l)) * ritz->values[0];
    const int64_t safe = (l->krylov.block + 1) / 2;
    int64_t copies = 1;
    for (int64_t i = 1; i < ritz->wanted && copies <= safe; i++) {
        const double blur = 4 * (ritz->residuals[i - 1] + ritz->residuals[i]) + rounding;
        copies = ritz->values[i - 1] - ritz->values[i] < blur ? copies + 1 : 1;
    }
    return copies > safe;
}

static weyl_status lock_and_restart(lanczos *l, const weyl_ritz *ritz, int64_t count) {
    WEYL_SCRATCH(scratch);
    weyl_matrix vectors;
    WEYL_TRY(weyl_ritz_vectors(&l->krylov, ritz, count, &scratch, &vectors));
    l->outcome = RESTART;
    if (l->krylov.narrow.copy.backend) // What is locked needs every digit.
        return WEYL_OK;
    return weyl_lock(l->solve, &l->scratch, vectors, &l->locked);
}

/// With the limit lost in the rounding of the strongest values, those are locked once they settle.
static weyl_status lock_dominant(lanczos *l, const weyl_ritz *ritz) {
    const double settled = 16 * weyl_epsilon(l->krylov.a.type) * ritz->values[0];
    int64_t count = 0;
    for (; count < ritz->vectors.rows; count++) {
        if (ritz->values[count] * l->allowed.range < ritz->values[0])
            break;
        if (ritz->residuals[count] <= settled)
            continue;
        if (ritz->values[count] * sqrt(l->allowed.range) > ritz->values[0])
            return WEYL_OK;
        break;
    }
    return lock_and_restart(l, ritz, count);
}

static weyl_status finish(lanczos *l, const weyl_ritz *ritz, double level) {
    WEYL_SCRATCH(scratch);
    const weyl_solve *solve = l->solve;
    weyl_decomposition *out = solve->out;
    const int64_t kept = ritz->demand.keep;
    weyl_matrix own;
    WEYL_TRY(weyl_ritz_vectors(&l->krylov, ritz, ritz->wanted, &scratch, &own));
    WEYL_TRY(weyl_alloc_lines(solve->keep, WEYL_FLOAT64, kept, own.cols, &out->vectors,
                              solve->job->error));
    for (int64_t i = 0; i < kept; i++) {
        const int64_t from = ritz->order[i];
        weyl_copy(solve->job, weyl_rows_of(out->vectors, i, 1),
                  from < 0 ? weyl_rows_of(l->locked.vectors, ~from, 1)
                           : weyl_rows_of(own, from, 1));
    }
    const weyl_krylov *k = &l->krylov;
    if (k->images.rows > 0 && kept > 0) {
        WEYL_TRY(weyl_alloc_lines(solve->keep, WEYL_FLOAT64, kept, k->a.rows, &out->images,
                                  k->job->error));
        WEYL_TRY(weyl_product(k->job, k->images.type, out->images,
                              weyl_rows_of(ritz->vectors, 0, kept),
                              weyl_rows_of(k->images, 0, ritz->vectors.cols), NULL));
    }
    l->outcome = FINISHED;
    out->rounding = k->narrow.copy.backend ? weyl_narrow_rounding(solve->request->total) : 0;
    out->solver = WEYL_SOLVER_LANCZOS;
    out->ceiling = pow(sqrt(level) + out->rounding, 2);
    return weyl_ritz_john_statistic(&l->krylov, ritz, &out->concentration);
}

static bool gram_is_cheaper(const lanczos *l, double components) {
    const weyl_krylov *k = &l->krylov;
    const weyl_operator a =
        weyl_priced_as(l->solve, k->narrow.copy.backend && !l->floorless ? &k->narrow.copy : &k->a);
    const weyl_operator first = weyl_priced_as(l->solve, l->solve->a);
    const double done = weyl_lanczos_cost(&a, (double)weyl_krylov_dimension(k));
    const bool rough = l->solve->request->rough;
    const double expected = weyl_lanczos_cost(
        &a, rough || l->floorless ? expected_dimension(l, components, rough)
                                  : expected_dimension(l, 0, false) + PER_COMPONENT * components);
    return l->solve->request->solver == WEYL_SOLVER_AUTO &&
           fmax(expected - done, (l->spent + done) / 1.5) > weyl_gram_cost(&first);
}

/// Checks come every step while they cost little, and otherwise when the end is thought near.
static void schedule_check(lanczos *l, double steps_left) {
    const weyl_krylov *k = &l->krylov;
    const double dimension = (double)weyl_krylov_dimension(k);
    const weyl_operator a = weyl_priced_as(l->solve, &k->a);
    const double step_cost =
        (double)k->block * (weyl_product_cost(&a) + 4 * (double)k->a.cols * dimension);
    const double check_cost = 3 * weyl_eigen_cost(dimension + 12);
    const double caution = check_cost < step_cost / 8 ? 0.5 : 1;
    // This wait balances the cost of the checks against that of the steps past the end.
    const double longest =
        fmin((double)k->steps / 2, sqrt(2 * (double)k->steps * check_cost / step_cost));
    const double wait = fmin(caution * steps_left + caution, fmax(4, longest));
    l->next_check = k->steps + weyl_max(1, (int64_t)wait);
}

static weyl_status check(lanczos *l) {
    WEYL_SCRATCH(scratch);
    const weyl_krylov *k = &l->krylov;
    const bool crowded =
        !l->solve->request->rough && l->solve->request->solver == WEYL_SOLVER_AUTO &&
        CROWDED_SHARE * (fmax((double)l->wanted, l->components) + (double)k->locked) >=
            (double)l->solve->request->size;
    const bool counting = crowded || k->steps == FIRST_CHECK ||
                          (k->steps <= LAST_RANK_ESTIMATE && l->components > 3 * (double)k->block);
    weyl_ritz ritz;
    WEYL_TRY(weyl_ritz_pairs(l->solve, k, &l->locked, l->wanted + 1, counting, &scratch, &ritz));
    l->wanted = ritz.wanted;
    const double level = MARGIN * ritz.demand.limit;
    const bool dominated = ritz.values[0] > l->allowed.range * ritz.demand.smallest;
    const weyl_spectrum *spectrum = &l->solve->out->spectrum;
    if (k->narrow.copy.backend &&
        (dominated || WEYL_LANCZOS_LEAST_SHARE * spectrum->tails[0] >
                          spectrum->tails[weyl_min(ritz.demand.keep, spectrum->count)])) {
        l->outcome = RESTART;
        return WEYL_OK;
    }
    const double steps_left = dominated ? 0 : steps_to_finish(l, &ritz, level);
    if (!dominated && steps_left == 0) {
        // Only the first block holds much of a strong component, and a vector has this share of it.
        const double exposure = (double)k->block / (double)k->a.cols;
        if (k->narrow.copy.backend &&
            !(weyl_narrow_error(l->solve, ritz.demand.keep, exposure) <= MOST_NARROW_ERROR)) {
            l->outcome = RESTART;
            return WEYL_OK;
        }
        if (l->solve->request->rough || !may_hide_copies(l, &ritz))
            return finish(l, &ritz, level);
        WEYL_TRY(lock_and_restart(l, &ritz, ritz.wanted));
        l->spent += weyl_lanczos_cost(&k->a, (double)weyl_krylov_dimension(k));
        l->krylov.block = weyl_min(2 * k->block, WEYL_WIDEST_BLOCK);
        return WEYL_OK;
    }
    const weyl_bulk_estimate bulk =
        counting && !dominated ? weyl_ritz_estimate_bulk(k, &ritz) : (weyl_bulk_estimate){0};
    l->components = bulk.components;
    l->floorless |= bulk.spread > WIDE_BULK || fmin(bulk.spread, l->spread) > STAYING_WIDE;
    l->spread = bulk.spread;
    if (l->solve->request->most > 0)
        l->components = fmin(l->components, (double)l->solve->request->most);
    const bool many =
        gram_is_cheaper(l, fmax(l->components, (double)(ritz.demand.keep - k->locked)));
    // Strong components that are not yet resolved inflate the first estimate, so it is repeated.
    const bool early = many && !l->solve->request->rough && k->steps == FIRST_CHECK &&
                       l->components > (double)ritz.count;
    if (ritz.demand.keep + FEWEST_LEFT >= l->solve->request->size || (many && !early)) {
        l->solve->out->crowded = crowded;
        l->outcome = GIVE_UP;
        return WEYL_OK;
    }
    schedule_check(l, early ? 0 : steps_left);
    return dominated ? lock_dominant(l, &ritz) : WEYL_OK;
}

static bool has_room(const lanczos *l, int64_t steps) {
    return l->locked.vectors.rows + (steps + 1) * l->krylov.block <= l->solve->request->size;
}

/// The first run, which is usually the only one, spends memory to save passes.
static weyl_status take_shortcuts(lanczos *l) {
    weyl_krylov *k = &l->krylov;
    const weyl_request *request = l->solve->request;
    const weyl_costs costs = weyl_costs_of(&k->a);
    if (weyl_may_narrow(l->solve, WEYL_LANCZOS_LEAST_SHARE))
        WEYL_TRY(weyl_plan_narrow_copy(k->job, &k->a, &l->shortcuts, &k->narrow));
    const weyl_type type = arithmetic_of(l);
    const double held = costs.stored * (double)weyl_type_size(k->a.data_type);
    const double bytes = fmin(fmax(held / 16, SPARE_BYTES), held / 2);
    // Forming the left vectors from more images than this would cost half a pass.
    const double most =
        fmin(bytes / (double)weyl_type_size(type), costs.stored / 2) / (double)k->a.rows;
    if (!request->with_images || costs.row_vectors_costly ||
        most < weyl_expected_dimension(&k->a, (int)k->block, 0))
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_lines(&l->shortcuts, WEYL_FLOAT64, k->block, k->a.rows, &k->image,
                              k->job->error));
    return weyl_alloc_spare(k->job, &l->shortcuts, &k->a, type, (int64_t)most, k->a.rows,
                            &k->images);
}

static weyl_status run(lanczos *l, uint64_t stream) {
    weyl_krylov *k = &l->krylov;
    l->outcome = has_room(l, FIRST_CHECK) ? CONTINUE : GIVE_UP;
    if (l->outcome == GIVE_UP)
        return WEYL_OK;
    if (l->solve->request->total > SINGLE_PRECISION_RANGE * l->locked.rest)
        k->a.type = WEYL_FLOAT64;
    weyl_release(&l->shortcuts);
    k->narrow = (weyl_narrow_copy){0};
    k->images = (weyl_matrix){0};
    if (stream == 0)
        WEYL_TRY(take_shortcuts(l));
    l->allowed.range = k->narrow.copy.backend ? NARROW_SPREAD : TOLERANCES[k->a.type].range;
    l->next_check = FIRST_CHECK;
    l->wanted = 0;
    l->components = 0;
    WEYL_TRY(weyl_krylov_start(k, l->locked.vectors, stream));
    while (l->outcome == CONTINUE) {
        WEYL_TRY(weyl_krylov_step(k));
        const bool last = !has_room(l, k->steps + 1);
        if (last || k->steps >= l->next_check)
            WEYL_TRY(check(l));
        if (last && l->outcome == CONTINUE)
            l->outcome = GIVE_UP;
    }
    return WEYL_OK;
}

weyl_status weyl_solve_lanczos(const weyl_solve *solve) {
    const weyl_operator *a = solve->a;
    lanczos l = {
        .solve = solve,
        .allowed = TOLERANCES[a->type],
        .krylov = {.job = solve->job, .a = *a, .block = weyl_block_for(solve)},
        .locked = {.rest = solve->request->total},
        .outcome = RESTART,
    };
    solve->job->stage = "Lanczos";
    weyl_status status = WEYL_OK;
    for (uint64_t stream = 0; status == WEYL_OK && l.outcome == RESTART; stream++)
        status = run(&l, stream);
    weyl_release(&l.krylov.memory);
    weyl_release(&l.scratch);
    weyl_release(&l.shortcuts);
    return status;
}
