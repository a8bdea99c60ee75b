// Using a fitted model: weyl_estimate, weyl_scores and weyl_transform.
#include "support/results.h"

static weyl_matrix with_mean(const weyl_denoise_result *model, weyl_matrix a) {
    return model->mean ? sum(a, repeated_row(weyl_doubles(model->mean, 1, a.cols), a.rows)) : a;
}

static weyl_matrix from_factors(const weyl_denoise_result *model) {
    return with_mean(model, compose(model->u, model->s, model->vt));
}

static const weyl_denoise_result *fitted(weyl_matrix y, bool center) {
    weyl_denoise_options options = weyl_denoise_defaults();
    options.center = center;
    return denoise(y, options);
}

static weyl_matrix sample(shape size, weyl_type type) {
    return stored_as(affine(noisy(clear_signal(size), 1), 1, size.rank ? 3 : 0), type, C_ORDER);
}

TEST(the_estimate_is_the_product_of_the_factors_in_any_output) {
    const shape sizes[] = {{67, 45, 3}, {19, 131, 2}, {30, 23, 0}, {310, 170, 37}};
    for (unsigned i = 0; i < COUNT(sizes) * TYPES * 2; i++, release_all()) {
        const weyl_matrix y = sample(sizes[i / 2 / TYPES], i / 2 % TYPES);
        const weyl_denoise_result *model = fitted(y, i % 2);
        const weyl_matrix expected = from_factors(model);
        for (unsigned j = 0; j < LAYOUTS * TYPES; j++) {
            describe_case("model %u, output %u", i, j);
            const int64_t first = j % 3 ? whole_number(0, y.rows - 1) : 0;
            const int64_t count = j % 3 ? whole_number(1, y.rows - first) : y.rows;
            const weyl_matrix out = blank(count, y.cols, j % TYPES, j / TYPES);
            const weyl_run run = {.threads = 1 + (int)j % 4, .kernels = (i + j) % KERNEL_SETS};
            assert_same(weyl_estimate(model, first, &out, &run, NULL), WEYL_OK);
            assert_near(out, weyl_rows_of(expected, first, count),
                        16 * fmax(weyl_epsilon(y.type), weyl_epsilon(out.type)));
        }
    }
}

TEST(nothing_is_written_outside_the_output) {
    const weyl_matrix y = sample((shape){41, 27, 3}, WEYL_FLOAT64);
    const weyl_denoise_result *model = fitted(y, true);
    for (unsigned run = 0; run < 2 * LAYOUTS * TYPES; run++) {
        const weyl_matrix frame = stored_as(zeros(43, 45), run / 2 % TYPES, run / 2 / TYPES);
        const weyl_matrix out = weyl_block_of(frame, 1, 1, y.rows, y.cols);
        assert_same(run % 2 ? weyl_estimate(model, 0, &out, NULL, NULL)
                            : weyl_transform(model, &y, &out, NULL, NULL),
                    WEYL_OK);
        copy_into(out, zeros(y.rows, y.cols));
        assert_close(norm(frame), 0, 0);
    }
}

static void assert_fitted_rows_are_reproduced(weyl_matrix y, bool center) {
    const weyl_denoise_result *model = fitted(y, center);
    const weyl_matrix scores = blank(y.rows, model->rank, y.type, one_of(LAYOUTS));
    const weyl_matrix cleaned = blank(y.rows, y.cols, y.type, one_of(LAYOUTS));
    assert_same(weyl_scores(model, &y, &scores, NULL, NULL), WEYL_OK);
    assert_same(weyl_transform(model, &y, &cleaned, NULL, NULL), WEYL_OK);
    assert_near(with_mean(model, product(scores, model->vt)), from_factors(model),
                accuracy_of(y.type));
    assert_near(cleaned, estimate_of(model), accuracy_of(y.type));
}

TEST(the_fitted_rows_give_the_fitted_scores_and_estimate) {
    const shape sizes[] = {{150, 61, 4}, {35, 220, 3}, {40, 30, 0}, {500, 420, 3}};
    for (unsigned i = 0; i < COUNT(sizes) * TYPES * 2; i++, release_all()) {
        describe_case("model %u", i);
        assert_fitted_rows_are_reproduced(sample(sizes[i / 2 / TYPES], i / 2 % TYPES), i % 2);
    }
}

TEST(so_do_those_of_awkward_inputs) {
    const weyl_matrix live = sample((shape){120, 60, 3}, WEYL_FLOAT64);
    const weyl_matrix inputs[] = {
        side_by_side(live, zeros(120, 7)),
        side_by_side(repeated_row(noise(GAUSSIAN, 1, 7), 120), live),
        side_by_side(live, weyl_block_of(live, 0, 5, 120, 20)),
        weyl_transposed(side_by_side(live, weyl_block_of(live, 0, 5, 120, 20))),
        affine(live, 1e200, 0),
        clear_signal((shape){50, 40, 3}),
        planted((shape){150, 4, 4}, 50, 1),
    };
    for (unsigned i = 0; i < COUNT(inputs) * 2; i++) {
        describe_case("input %u, center %u", i / 2, i % 2);
        assert_fitted_rows_are_reproduced(inputs[i / 2], i % 2);
    }
}

TEST(new_rows_are_cleaned_about_as_well_as_the_fitted_ones) {
    const weyl_matrix signal = affine(clear_signal((shape){800, 90, 4}), 1, 50);
    const weyl_matrix y = noisy(signal, 1);
    const weyl_denoise_result *model = fitted(weyl_rows_of(y, 0, 400), true);
    const double fitted_error = distance(estimate_of(model), weyl_rows_of(signal, 0, 400));
    for (unsigned run = 0; run < LAYOUTS * TYPES; run++) {
        const weyl_matrix rows = stored_as(weyl_rows_of(y, 400, 400), run % TYPES, run / TYPES);
        const weyl_matrix out = blank(400, 90, WEYL_FLOAT64, C_ORDER);
        assert_same(weyl_transform(model, &rows, &out, NULL, NULL), WEYL_OK);
        assert_at_most(distance(out, weyl_rows_of(signal, 400, 400)), 1.1 * fitted_error);
    }
}

TEST(a_model_can_be_assembled_from_its_arrays) {
    const weyl_matrix y = sample((shape){70, 50, 3}, WEYL_FLOAT64);
    const weyl_denoise_result *model = fitted(y, true);
    for (layout order = 0; order < LAYOUTS; order++) {
        const weyl_denoise_result copy = {.rows = y.rows,
                                          .cols = y.cols,
                                          .rank = model->rank,
                                          .s = model->s,
                                          .mean = model->mean,
                                          .u = stored_as(model->u, y.type, order),
                                          .vt = stored_as(model->vt, y.type, order),
                                          .projection =
                                              stored_as(model->projection, y.type, order)};
        const weyl_matrix out = blank(y.rows, y.cols, y.type, C_ORDER);
        assert_same(weyl_transform(&copy, &y, &out, NULL, NULL), WEYL_OK);
        assert_near(out, from_factors(model), 1e-6);
        assert_near(estimate_of(&copy), from_factors(model), 1e-14);
    }
}

TEST(wrong_shapes_are_refused) {
    const weyl_matrix y = sample((shape){30, 20, 2}, WEYL_FLOAT64);
    const weyl_denoise_result *model = fitted(y, false);
    const weyl_matrix right = zeros(30, 20);
    const weyl_matrix narrow = zeros(30, 19);
    const weyl_matrix short_out = zeros(29, 20);
    const weyl_matrix scores = zeros(30, model->rank);
    const weyl_status statuses[] = {
        weyl_estimate(model, 0, &narrow, NULL, NULL),
        weyl_estimate(model, 1, &right, NULL, NULL),
        weyl_estimate(model, -1, &short_out, NULL, NULL),
        weyl_estimate(model, INT64_MAX, &right, NULL, NULL),
        weyl_estimate(model, 0, NULL, NULL, NULL),
        weyl_estimate(NULL, 0, &right, NULL, NULL),
        weyl_scores(model, &narrow, &scores, NULL, NULL),
        weyl_scores(model, &y, &right, NULL, NULL),
        weyl_scores(model, NULL, &scores, NULL, NULL),
        weyl_scores(model, &y, NULL, NULL, NULL),
        weyl_scores(NULL, &y, &scores, NULL, NULL),
        weyl_transform(model, &y, &short_out, NULL, NULL),
        weyl_transform(model, &y, NULL, NULL, NULL),
        weyl_transform(NULL, &y, &right, NULL, NULL),
    };
    for (unsigned i = 0; i < COUNT(statuses); i++) {
        describe_case("call %u", i);
        assert_within(statuses[i], WEYL_ERR_ARGUMENT, WEYL_ERR_DATA);
    }
    weyl_error error;
    assert_within(weyl_transform(model, &narrow, &narrow, NULL, &error), WEYL_ERR_ARGUMENT,
                  WEYL_ERR_DATA);
    assert_mentions(error.message, "19");
    assert_mentions(error.message, "20");
}

TEST(infinity_in_new_rows_is_refused) {
    const weyl_matrix y = sample((shape){30, 20, 2}, WEYL_FLOAT64);
    const weyl_denoise_result *model = fitted(y, false);
    const weyl_matrix out = zeros(30, 20);
    weyl_error error;
    weyl_set(&y, 11, 4, INFINITY);
    assert_same(weyl_transform(model, &y, &out, NULL, &error), WEYL_ERR_DATA);
    assert_same(error.row, 11);
    assert_same(error.col, 4);
}

RUN_TESTS(CASE(the_estimate_is_the_product_of_the_factors_in_any_output),
          CASE(nothing_is_written_outside_the_output),
          CASE(the_fitted_rows_give_the_fitted_scores_and_estimate),
          CASE(so_do_those_of_awkward_inputs),
          CASE(new_rows_are_cleaned_about_as_well_as_the_fitted_ones),
          CASE(a_model_can_be_assembled_from_its_arrays), CASE(wrong_shapes_are_refused),
          CASE(infinity_in_new_rows_is_refused))
