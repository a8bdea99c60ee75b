// Denoising: dense, sparse and stacked, and the use of a model.
#include "routes.h"
#include "schema/jobs.h"
#include "support/compressed.h"
#include "support/noises.h"
#include "support/results.h"

typedef struct {
    weyl_matrix y;
    weyl_denoise_options options;
    weyl_sparse sparse; ///< In place of `y`, if it has offsets.
    int64_t count;      ///< Of a stack, whose matrices lie one under another in `y`.
    bool used;          ///< Apply the model, and make its report.
    bool in_blocks;
} inputs;

static weyl_status use_model(const weyl_denoise_result *model, const inputs *in, attempt *a) {
    WEYL_SCRATCH(scratch);
    weyl_matrix out;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT32, model->rows, model->cols, &out, &a->error));
    WEYL_TRY(weyl_estimate(model, 0, &out, &a->run, &a->error));
    digest_matrix(a, out);
    WEYL_TRY(weyl_transform(model, &in->y, &out, &a->run, &a->error));
    out.cols = model->rank;
    WEYL_TRY(weyl_scores(model, &in->y, &out, &a->run, &a->error));
    out.cols = model->cols;
    digest_matrix(a, out);
    if (model->support != WEYL_SUPPORT_REAL)
        WEYL_TRY(weyl_rates(model, &in->y, NULL, &out, &a->run, &a->error));
    out.cols = model->rank;
    WEYL_TRY(weyl_embedding(model, NULL, &out, &a->run, &a->error));
    digest_matrix(a, out);
    WEYL_TRY(
        weyl_alloc_matrix(&scratch, WEYL_FLOAT64, model->rows, WEYL_DIAGNOSTICS, &out, &a->error));
    WEYL_TRY(weyl_diagnose(model, &in->y, &out, &a->run, &a->error));
    digest_matrix(a, out);
    weyl_report_input shown = in->sparse.offsets ? (weyl_report_input){.sparse = in->sparse}
                                                 : (weyl_report_input){.matrix = in->y};
    const char **colors = NULL;
    WEYL_ALLOC(colors, &scratch, model->rows, 1, &a->error);
    for (int64_t i = 0; i < model->rows; i++)
        colors[i] = i % 3 ? "treated" : "control";
    shown.colors = colors;
    shown.col_map_width = model->cols % 4 == 0 ? 4 : 0;
    return present(a, &weyl_denoise_schema, model, &(weyl_report_options){.inputs = {shown}});
}

static weyl_status denoise_matrix(const void *context, attempt *a) {
    const inputs *in = context;
    weyl_denoise_options options = in->options;
    options.run = a->run;
    options.run.threads += in->options.run.threads;
    FREED_BY(weyl_denoise_free) weyl_denoise_result result = {0};
    source s = {in->y, 0};
    const weyl_blocks blocks = blocks_of(&s);
    WEYL_TRY(in->in_blocks        ? weyl_denoise_blocks(&blocks, &options, &result, &a->error)
             : in->sparse.offsets ? weyl_denoise_sparse(&in->sparse, &options, &result, &a->error)
                                  : weyl_denoise(&in->y, &options, &result, &a->error));
    return in->used ? use_model(&result, in, a) : present(a, &weyl_denoise_schema, &result, NULL);
}

static weyl_status denoise_stack(const void *context, attempt *a) {
    WEYL_SCRATCH(scratch);
    const inputs *in = context;
    weyl_denoise_options options = in->options;
    options.run = a->run;
    const int64_t rows = in->y.rows / in->count;
    const weyl_stack y = {weyl_rows_of(in->y, 0, rows), in->count, rows * in->y.row_stride};
    FREED_BY(weyl_stack_free) weyl_stack_result result = {0};
    WEYL_TRY(weyl_denoise_stack(&y, &options, &result, &a->error));
    weyl_matrix all;
    WEYL_TRY(weyl_alloc_matrix(&scratch, in->y.type, in->y.rows, in->y.cols, &all, &a->error));
    const weyl_stack out = {weyl_rows_of(all, 0, rows), in->count, rows * all.cols};
    WEYL_TRY(weyl_stack_estimate(&result, &out, &a->run, &a->error));
    digest_matrix(a, all);
    const weyl_report_options shown = {.inputs = {{.matrix = y.first, .count = y.count}}};
    return present(a, &weyl_stack_schema, &result, in->used ? &shown : NULL);
}

static weyl_matrix sample(int64_t rows, int64_t cols) {
    return noisy(clear_signal((shape){rows, cols, 2}), 1);
}

static weyl_matrix with_gaps(weyl_matrix a) {
    const weyl_matrix y = affine(a, 1, 0);
    punch_gaps(y, 0.05);
    return y;
}

static weyl_matrix mirrored(weyl_matrix a, bool hollow) {
    const weyl_matrix y = sum(a, weyl_transposed(a));
    for (int64_t i = 0; hollow && i < y.rows; i++)
        weyl_set(&y, i, i, 0);
    return y;
}

/// Counts of full rank, whose singular values fall evenly.
static weyl_matrix fading_counts(void) {
    const weyl_matrix y = planted((shape){120, 60, 60}, 100, 3);
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            weyl_set(&y, i, j, fmax(round(weyl_get(&y, i, j) + 50), 0));
    return y;
}

/// Counts of low rank in their logarithms.
static weyl_matrix peaked_counts(void) {
    const weyl_matrix y = sample(40, 30);
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++) {
            const double u = (double)(i * 17 % 40) / 10 - 2;
            const double v = (double)(j * 7 % 30) / 8 - 2;
            const double rate = 5 * exp(1.5 * u * v);
            weyl_set(&y, i, j, fmax(round(rate + sqrt(rate) * (double)whole_number(-1, 1)), 0));
        }
    return y;
}

static weyl_matrix with_spikes(weyl_matrix a, int count, double size) {
    const weyl_matrix y = affine(a, 1, 0);
    for (int i = 0; i < count; i++)
        weyl_set(&y, whole_number(0, y.rows - 1), whole_number(0, y.cols - 1), size);
    return y;
}

static void add_shapes(void) {
    const weyl_matrix plain = sample(48, 36);
    const struct {
        const char *name;
        weyl_matrix y;
    } cases[] = {
        {"large", sample(110, 90)},
        {"wide float32", stored_as(sample(24, 90), WEYL_FLOAT32, STRIDED)},
        {"steep", noisy(planted((shape){60, 40, 3}, 1e9, 2), 1)},
        {"steep float32",
         stored_as(noisy(planted((shape){60, 40, 3}, 1e3, 2), 1), WEYL_FLOAT32, FORTRAN_ORDER)},
        {"huge", affine(plain, 1e200, 0)},
        {"copied and dead lines",
         side_by_side(side_by_side(plain, weyl_block_of(plain, 0, 0, 48, 3)), zeros(48, 2))},
        {"dependent lines", side_by_side(plain, product(plain, noise(GAUSSIAN, 36, 2)))},
        {"narrow", planted((shape){50, 4, 4}, 50, 1)},
        {"narrow with gaps", with_gaps(planted((shape){50, 4, 4}, 50, 1))},
        {"repeated values", planted((shape){40, 30, 12}, 5, 5)},
        {"zero", zeros(9, 12)},
        {"outlier", with_spikes(plain, 1, 1e3)},
        {"heavy tails", with_spikes(plain, 12, 9)},
        {"outliers among gaps",
         stored_as(with_gaps(with_spikes(sample(30, 50), 9, 90)), WEYL_FLOAT32, STRIDED)},
        {"symmetric outliers", mirrored(with_spikes(sample(40, 40), 3, 90), false)},
        {"symmetric", mirrored(sample(40, 40), false)},
        {"hollow", mirrored(sample(40, 40), true)},
        {"symmetric with gaps", mirrored(with_gaps(sample(30, 30)), false)},
    };
    for (unsigned run = 0; run < COUNT(cases) * SOLVERS; run++) {
        inputs in = {cases[run / SOLVERS].y, with_solver(run % SOLVERS),
                     .used = run % SOLVERS == 0};
        in.options.center = run % 5 == 2;
        ADD_ROUTE(denoise_matrix, &in, "%s, %s", cases[run / SOLVERS].name,
                  weyl_solver_names()[in.options.solver]);
        in.in_blocks = true;
        in.used = false;
        if (run < SOLVERS || run % SOLVERS == run / SOLVERS % SOLVERS || is_exhaustive())
            ADD_ROUTE(denoise_matrix, &in, "%s in blocks, %s", cases[run / SOLVERS].name,
                      weyl_solver_names()[in.options.solver]);
    }
}

static void add_noises(void) {
    for (unsigned run = 0; run < 4 * KINDS; run++) {
        const problem drawn = draw(run / 4, (shape){32, 40, 1});
        const problem p = run & 1 ? turned(drawn) : drawn;
        inputs in = {run & 2 ? with_gaps(p.y) : p.y, p.options, .used = run % 4 == 3};
        in.options.center = run % 3 == 0;
        if (run & 1 && run / 4 < VARIANCES)
            in.options.noise = p.model;
        ADD_ROUTE(denoise_matrix, &in, "noise %u, variant %u", run / 4, run % 4);
        in.in_blocks = true;
        if (run % 4 == run / 4 % 2 || is_exhaustive())
            ADD_ROUTE(denoise_matrix, &in, "noise %u in blocks, variant %u", run / 4, run % 4);
    }
    for (weyl_rule rule = WEYL_RULE_SVT; rule <= WEYL_RULE_OPTSHRINK; rule++) {
        inputs in = {sample(40, 30), weyl_denoise_defaults(), .used = rule >= RULES};
        in.options.rule = rule;
        in.options.rank = rule % 3 ? WEYL_UNKNOWN : 3;
        in.options.sigma = rule < WEYL_RULE_SOFT ? 1 : WEYL_UNKNOWN;
        in.options.noise = rule == WEYL_RULE_SVT ? WEYL_NOISE_SUBGAUSSIAN : WEYL_NOISE_AUTO;
        ADD_ROUTE(denoise_matrix, &in, "rule %s", weyl_rule_names()[rule]);
    }
}

/// Adds to each row 0.7 times the row before.
static weyl_matrix smoothed(weyl_matrix a) {
    const weyl_matrix y = affine(a, 1, 0);
    for (int64_t i = 1; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            weyl_set(&y, i, j, weyl_get(&y, i, j) + 0.7 * weyl_get(&y, i - 1, j));
    return y;
}

static void add_real_data(void) {
    const weyl_matrix plain = sample(48, 24);
    const weyl_matrix fading = planted((shape){48, 24, 24}, 1e4, 10);
    const weyl_matrix flagged = side_by_side(fading, zeros(48, 1));
    for (int64_t i = 0; i < flagged.rows; i += 3)
        weyl_set(&flagged, i, fading.cols, 1);
    const struct {
        const char *name;
        weyl_matrix y;
    } cases[] = {
        {"no floor", fading},
        {"no floor, with outliers", with_spikes(fading, 6, 1e5)},
        {"heavy innovations", smoothed(with_spikes(plain, 20, 200))},
        {"a column of two values", flagged},
        {"other units", side_by_side(plain, affine(weyl_block_of(plain, 0, 0, 48, 5), 2.54, 0))},
        {"correlated both ways", smoothed(weyl_transposed(smoothed(sample(40, 32))))},
        {"a serial pilot", smoothed(sample(4200, 24))},
        {"an unequal pilot", draw(UNEQUAL, (shape){4200, 24, 2}).y},
    };
    for (unsigned run = 0; run < COUNT(cases); run++) {
        inputs in = {cases[run].y, weyl_denoise_defaults(), .used = run < 2};
        ADD_ROUTE(denoise_matrix, &in, "%s", cases[run].name);
    }
}

static void add_sparse(void) {
    const weyl_matrix cases[] = {thinned(sample(100, 80), 0.15),
                                 thinned(draw(COUNTS, (shape){50, 70, 2}).y, 0.2),
                                 mirrored(thinned(sample(40, 40), 0.1), true), sample(20, 15),
                                 thinned(with_gaps(sample(40, 30)), 0.3)};
    for (unsigned run = 0; run < 2 * SOLVERS + 3; run++) {
        const weyl_matrix y = cases[run < 2 * SOLVERS ? run / SOLVERS : run - 2 * SOLVERS + 2];
        inputs in = {y, with_solver(run % SOLVERS), compressed(y, run % 2), .used = run < 2};
        in.options.center = run % 3 == 0;
        ADD_ROUTE(denoise_matrix, &in, "sparse %u", run);
    }
    const weyl_matrix thin[] = {cases[1], with_gaps(cases[1]),
                                thinned(draw(COUNTS, (shape){400, 10, 1}).y, 0.5), fading_counts(),
                                with_gaps(peaked_counts())};
    for (unsigned run = 0; run < COUNT(thin); run++) {
        inputs in = {thin[run], weyl_denoise_defaults(), .used = true, .in_blocks = run == 0};
        ADD_ROUTE(denoise_matrix, &in, "levelled counts %u", run);
    }
}

static void add_stacks(void) {
    enum { COUNT = 40, ROWS = 16, COLS = 10 };
    const weyl_matrix y = sample((int64_t)COUNT * ROWS, COLS);
    copy_into(weyl_rows_of(y, 0, ROWS), with_gaps(sample(ROWS, COLS)));
    copy_into(weyl_rows_of(y, ROWS, ROWS), noisy(planted((shape){ROWS, COLS, 2}, 1e3, 2), 1));
    copy_into(weyl_rows_of(y, y.rows - ROWS, ROWS), planted((shape){ROWS, COLS, COLS}, 100, 0.1));
    inputs in = {stored_as(y, WEYL_FLOAT32, PADDED_ROWS), weyl_denoise_defaults(), .count = COUNT,
                 .used = true};
    ADD_ROUTE(denoise_stack, &in, "stack in lanes");
    in = (inputs){sample(120, 30), weyl_denoise_defaults(), .count = 4};
    in.options.noise = WEYL_NOISE_UNEQUAL;
    in.options.center = true;
    ADD_ROUTE(denoise_stack, &in, "stack in unequal noise");
    in = (inputs){sample(8400, 8), weyl_denoise_defaults(), .count = 2};
    ADD_ROUTE(denoise_stack, &in, "stack of a few large matrices");
}

/// Allocations that only a particular input reaches.
static void add_corners(void) {
    const weyl_matrix rows = sample(64, 52);
    copy_into(weyl_rows_of(rows, 0, 1), weyl_rows_of(rows, 1, 1));
    copy_into(weyl_rows_of(rows, 2, 1), affine(zeros(1, rows.cols), 0, 3));
    inputs in = {.y = rows, .options = weyl_denoise_defaults()};
    in.options.sigma = 1;
    ADD_ROUTE(denoise_matrix, &in, "a copied and a constant row, with bounds");
    in.in_blocks = true;
    ADD_ROUTE(denoise_matrix, &in, "a copied row in blocks");
    const problem p = turned(draw(VARIANCES, (shape){80, 100, 2}));
    in = (inputs){.y = p.y, .options = p.options};
    in.options.solver = WEYL_SOLVER_LANCZOS;
    in.options.run.threads = 1;
    ADD_ROUTE(denoise_matrix, &in, "scaled rows, with a thread more");
    in = (inputs){.y = thinned(sample(400, 30), 0.02), .options = with_solver(WEYL_SOLVER_GRAM)};
    weyl_set(&in.y, 0, 0, 1e9);
    in.sparse = compressed(in.y, false);
    ADD_ROUTE(denoise_matrix, &in, "very sparse and steep");
    if (!is_exhaustive())
        return;
    in = (inputs){.y = draw(UNEQUAL, (shape){2000, 1600, 2}).y, .options = weyl_denoise_defaults()};
    ADD_ROUTE(denoise_matrix, &in, "so large that a sample is fitted first");
}

static void add_paged(void) {
    const weyl_matrix y = sample(16500, 8);
    limit_routes(1);
    for (unsigned order = C_ORDER; order <= FORTRAN_ORDER; order++) {
        inputs in = {.y = stored_as(y, WEYL_FLOAT64, order), .options = weyl_denoise_defaults()};
        in.options.noise = WEYL_NOISE_WHITE;
        ADD_ROUTE(denoise_matrix, &in, "paged, order %u", order);
    }
    limit_routes(0);
}

void add_denoise_routes(void) {
    add_corners();
    add_paged();
    add_shapes();
    add_noises();
    add_real_data();
    add_sparse();
    add_stacks();
}
