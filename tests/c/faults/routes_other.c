// Whitening, CCA, and the jobs of the theory.
#include <math.h>

#include "routes.h"
#include "schema/jobs.h"

typedef struct {
    weyl_matrix x, y;
    weyl_whiten_options whiten;
    weyl_cca_options cca;
    weyl_covariance_options covariance;
    weyl_simulate_options simulate;
    bool reported, in_blocks;
} inputs;

static weyl_status finish(attempt *a, const weyl_schema *type, const void *result,
                          const inputs *in) {
    const weyl_report_options shown = {.inputs = {{.matrix = in->x}, {.matrix = in->y}}};
    return present(a, type, result, in->reported ? &shown : NULL);
}

static weyl_status fill(const void *context, attempt *a) {
    WEYL_SCRATCH(scratch);
    const inputs *in = context;
    weyl_matrix y;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, in->x.rows, in->x.cols, &y, &a->error));
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            weyl_set(&y, i, j, (i + 3 * j) % 7 == 0 || i == 2 ? NAN : weyl_get(&in->x, i, j));
    const weyl_fill_options options = {.ordered = WEYL_ORDERED_BOTH, .run = a->run};
    FREED_BY(weyl_fill_free) weyl_fill_result result = {0};
    WEYL_TRY(weyl_fill(&y, &options, &result, &a->error));
    WEYL_TRY(weyl_fill_transform(&result, &y, &result.errors, &a->run, &a->error));
    digest_matrix(a, result.errors);
    return finish(a, &weyl_fill_schema, &result, in);
}

static weyl_status whiten(const void *context, attempt *a) {
    WEYL_SCRATCH(scratch);
    const inputs *in = context;
    weyl_whiten_options options = in->whiten;
    options.run = a->run;
    FREED_BY(weyl_whiten_free) weyl_whiten_result result = {0};
    source s = {in->x, 0};
    const weyl_blocks blocks = blocks_of(&s);
    WEYL_TRY(in->in_blocks ? weyl_whiten_blocks(&blocks, &options, &result, &a->error)
                           : weyl_whiten(&in->x, &options, &result, &a->error));
    weyl_matrix white;
    weyl_matrix back;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, in->x.rows, result.components, &white,
                               &a->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT32, in->x.rows, in->x.cols, &back, &a->error));
    WEYL_TRY(weyl_whiten_transform(&result, &in->x, &white, &a->run, &a->error));
    WEYL_TRY(weyl_whiten_inverse(&result, &white, &back, &a->run, &a->error));
    digest_matrix(a, back);
    return finish(a, &weyl_whiten_schema, &result, in);
}

static weyl_status cca(const void *context, attempt *a) {
    WEYL_SCRATCH(scratch);
    const inputs *in = context;
    weyl_cca_options options = in->cca;
    options.run = a->run;
    FREED_BY(weyl_cca_free) weyl_cca_result result = {0};
    WEYL_TRY(weyl_cca(&in->x, &in->y, &options, &result, &a->error));
    weyl_matrix out;
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, in->y.rows, result.components, &out, &a->error));
    WEYL_TRY(weyl_cca_scores(&result, WEYL_SIDE_Y, &in->y,
                             options.confounds.data ? &options.confounds : NULL, &out, &a->run,
                             &a->error));
    digest_matrix(a, out);
    return finish(a, &weyl_cca_schema, &result, in);
}

static weyl_status cca_in_blocks(const void *context, attempt *a) {
    const inputs *in = context;
    weyl_cca_options options = in->cca;
    options.run = a->run;
    source s = {in->x, 0};
    const weyl_blocks blocks = blocks_of(&s);
    FREED_BY(weyl_cca_free) weyl_cca_result result = {0};
    WEYL_TRY(weyl_cca_blocks(&blocks, 4, 3, &options, &result, &a->error));
    return finish(a, &weyl_cca_schema, &result, in);
}

static weyl_status covariance(const void *context, attempt *a) {
    const inputs *in = context;
    weyl_covariance_options options = in->covariance;
    options.run = a->run;
    FREED_BY(weyl_covariance_free) weyl_covariance_result result = {0};
    WEYL_TRY(weyl_covariance(&in->x, &options, &result, &a->error));
    return finish(a, &weyl_covariance_schema, &result, in);
}

static weyl_status compare(const void *context, attempt *a) {
    const inputs *in = context;
    FREED_BY(weyl_compare_free) weyl_compare_result result = {0};
    WEYL_TRY(weyl_compare(&in->x, &in->y, &(weyl_compare_options){2, a->run}, &result, &a->error));
    return finish(a, &weyl_compare_schema, &result, in);
}

static weyl_status angles(const void *context, attempt *a) {
    const inputs *in = context;
    FREED_BY(weyl_angles_free) weyl_angles_result result = {0};
    WEYL_TRY(weyl_angles(&in->x, &in->y, &a->run, &result, &a->error));
    return finish(a, &weyl_angles_schema, &result, in);
}

static weyl_status spectrum(const void *context, attempt *a) {
    const inputs *in = context;
    FREED_BY(weyl_spectrum_free) weyl_spectrum_result result = {0};
    WEYL_TRY(weyl_spectrum_of(&in->x, &a->run, &result, &a->error));
    return finish(a, &weyl_spectrum_schema, &result, in);
}

static weyl_status bounds(const void *context, attempt *a) {
    weyl_bounds_result result;
    WEYL_TRY(weyl_bounds(&(weyl_bounds_options){90, 40, 1, 2, 0.01}, &result, &a->error));
    return finish(a, &weyl_bounds_schema, &result, context);
}

static weyl_status simulate(const void *context, attempt *a) {
    const inputs *in = context;
    weyl_simulate_options options = in->simulate;
    options.run = a->run;
    weyl_simulate_result result;
    WEYL_TRY(weyl_simulate(&options, &result, &a->error));
    return finish(a, &weyl_simulate_schema, &result, in);
}

enum { PLAIN, ILL_CONDITIONED, DEFICIENT, WIDE, TABLES };

static weyl_matrix table(unsigned which, int64_t rows) {
    const weyl_matrix plain = noise(GAUSSIAN, rows, which == WIDE ? rows + 6 : 8);
    if (which == ILL_CONDITIONED)
        return planted((shape){rows, 8, 8}, 1, 1e-8);
    return which == DEFICIENT ? side_by_side(plain, side_by_side(plain, zeros(rows, 1))) : plain;
}

static void add_correlations(void) {
    for (unsigned run = 0; run < TABLES * (WEYL_METHOD_PCA_COR + 1); run++) {
        inputs in = {table(run % TABLES, 30), .whiten = weyl_whiten_defaults(),
                     .reported = run < 2};
        in.whiten.method = run / TABLES;
        in.whiten.ridge = run % 3 == 0 ? WEYL_RIDGE_AUTO : 0;
        if (in.whiten.method >= WEYL_METHOD_CHOLESKY && run % TABLES >= DEFICIENT)
            in.whiten.ridge = 0.1;
        ADD_ROUTE(whiten, &in, "whiten %s, table %u", weyl_method_names()[in.whiten.method],
                  run % TABLES);
    }
    for (unsigned run = 0; run < TABLES; run++) {
        inputs in = {table(run, 40), .whiten = weyl_whiten_defaults(), .cca = weyl_cca_defaults(),
                     .in_blocks = true};
        in.whiten.ridge = run == PLAIN ? WEYL_RIDGE_AUTO : 0;
        ADD_ROUTE(whiten, &in, "whiten table %u in blocks", run);
        in.cca.folds = run == PLAIN ? 2 : 0;
        if (run <= ILL_CONDITIONED)
            ADD_ROUTE(cca_in_blocks, &in, "cca of table %u in blocks", run);
    }
    const weyl_matrix tall = table(PLAIN, 60);
    const inputs copied = {side_by_side(tall, weyl_block_of(tall, 0, 0, 60, 1)),
                           .whiten = weyl_whiten_defaults()};
    ADD_ROUTE(whiten, &copied, "whiten with one copied column");
    for (unsigned run = 0; run < TABLES * 2; run++) {
        inputs in = {table(run / 2, 40), stored_as(table(PLAIN, 40), run % 2, FORTRAN_ORDER),
                     .cca = weyl_cca_defaults(), .reported = run < 2};
        in.cca.permutations = 9;
        in.cca.folds = in.cca.bootstrap = 3;
        in.cca.ridge = run % 4 == 1 ? WEYL_RIDGE_AUTO : WEYL_RIDGE_IF_NEEDED;
        if (run % 3 == 0)
            in.cca.confounds = noise(GAUSSIAN, 40, 2);
        ADD_ROUTE(cca, &in, "cca %u", run);
    }
}

static weyl_matrix with_gap(weyl_matrix a) {
    weyl_set(&a, 3, 1, NAN);
    return a;
}

static void add_dependent_rows(void) {
    const weyl_matrix groups = zeros(40, 1);
    for (int64_t i = 0; i < groups.rows; i++)
        weyl_set(&groups, i, 0, (double)(i % 7));
    for (unsigned run = 0; run < 3; run++) {
        inputs in = {with_gap(table(PLAIN, 40)), noise(GAUSSIAN, 40, 3),
                     .whiten = weyl_whiten_defaults(), .cca = weyl_cca_defaults()};
        in.cca.permutations = 9;
        in.cca.folds = in.cca.bootstrap = 2;
        in.cca.shuffle = run > 0 ? WEYL_SHUFFLE_SHIFT : WEYL_SHUFFLE_AUTO;
        in.cca.groups = run > 0 ? (weyl_matrix){0} : groups;
        in.cca.confounds = run == 1 ? noise(GAUSSIAN, 40, 2) : (weyl_matrix){0};
        in.cca.ridge = run == 2 ? 0.5 : 0;
        ADD_ROUTE(cca, &in, "cca of dependent rows %u", run);
        in.whiten.components = 2;
        if (run == 0)
            ADD_ROUTE(whiten, &in, "whiten complete rows to two components");
    }
}

static void add_empty_columns(void) {
    inputs in = {with_gap(table(PLAIN, 40)), .whiten = weyl_whiten_defaults(),
                 .covariance = weyl_covariance_defaults()};
    for (int64_t i = 0; i < in.x.rows; i++)
        weyl_set(&in.x, i, 1, NAN);
    ADD_ROUTE(whiten, &in, "whiten with an empty column");
    ADD_ROUTE(covariance, &in, "covariance with an empty column");
    ADD_ROUTE(spectrum, &in, "spectrum with an empty column");
}

static void add_covariances(void) {
    for (unsigned run = 0; run <= TABLES + 1; run++) {
        inputs in = {run < TABLES ? table(run, 20) : with_gap(table(PLAIN, 20)),
                     .covariance = weyl_covariance_defaults(), .reported = run == 0};
        if (run > TABLES) {
            in.x = zeros(6, 6);
            for (int64_t i = 0; i < 36; i++)
                weyl_set(&in.x, i / 6, i % 6, pow(0.7, (double)llabs(i / 6 - i % 6)));
            in.covariance.samples = 20;
        }
        ADD_ROUTE(covariance, &in, "covariance %u", run);
    }
}

static void add_theory(void) {
    const weyl_matrix square = noise(GAUSSIAN, 20, 20);
    const weyl_matrix symmetric = sum(square, weyl_transposed(square));
    for (unsigned run = 0; run <= TABLES + 1; run++) {
        inputs in = {run < TABLES    ? table(run, run == PLAIN ? 600 : 30)
                     : run == TABLES ? symmetric
                                     : planted((shape){30, 12, 3}, 1, 1),
                     .reported = run % TABLES == 0};
        ADD_ROUTE(spectrum, &in, "spectrum %u", run);
        in.y = run == TABLES ? affine(in.x, 1, 0.01) : noisy(in.x, 1e-3);
        ADD_ROUTE(compare, &in, "compare %u", run);
        ADD_ROUTE(angles, &in, "angles %u", run);
    }
    const inputs derived = {.x = noisy(clear_signal((shape){40, 10, 2}), 1)};
    copy_into(weyl_block_of(derived.x, 0, 0, 40, 1), weyl_block_of(derived.x, 0, 1, 40, 1));
    weyl_set(&derived.x, 3, 3, NAN);
    ADD_ROUTE(spectrum, &derived, "spectrum with a gap and a derived column");
    inputs in = {.simulate = weyl_simulate_defaults(), .reported = true};
    ADD_ROUTE(bounds, &in, "bounds");
    in.simulate.rows = in.simulate.cols = 16;
    in.simulate.trials = 4;
    for (; weyl_claim_names()[in.simulate.claim]; in.simulate.claim++)
        ADD_ROUTE(simulate, &in, "simulate %s", weyl_claim_names()[in.simulate.claim]);
}

void add_other_routes(void) {
    add_correlations();
    add_dependent_rows();
    add_empty_columns();
    add_covariances();
    add_theory();
    const inputs table = {.x = planted((shape){40, 16, 2}, 20, 10)};
    ADD_ROUTE(fill, &table, "%s", "fill");
}
