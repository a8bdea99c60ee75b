// Noise that is not white, and missing values.
#include "support/allocations.h"
#include "support/noises.h"
#include "support/results.h"

static const shape usual = {300, 200, 5};

static double rms(problem p) {
    return distance(p.y, p.signal) / sqrt((double)(p.y.rows * p.y.cols));
}

TEST(each_kind_of_noise_is_recognised_on_either_side) {
    for (unsigned run = 0; run < 2 * KINDS; run++) {
        describe_case("run %u", run);
        problem p = draw(run / 2, usual);
        p = run % 2 ? turned(p) : p;
        const weyl_denoise_result *found = denoise(p.y, p.options);
        assert_same(found->noise, p.model);
        assert_same(found->rank, usual.rank);
        assert_same(found->fit, WEYL_FIT_GOOD);
        assert_relative(found->sigma, rms(p), 0.05);
        assert_at_most(distance(estimate_of(found), p.signal), 1.2 * rms(p) * error_limit(usual));
        release_all();
    }
}

TEST(solvers_types_and_layouts_agree_with_and_without_gaps) {
    const shape size = {90, 60, 2};
    for (unsigned run = 0; run < 2 * KINDS; run++) {
        describe_case("run %u", run);
        problem p = draw(run / 2, size);
        p = one_of(2) ? turned(p) : p;
        p.options.center = one_of(2);
        const double sigma = rms(p);
        punch_gaps(p.y, run % 2 ? 0.15 : 0);
        p.options.solver = WEYL_SOLVER_EXACT;
        const weyl_denoise_result *expected = denoise(p.y, p.options);
        assert_same(expected->rank, size.rank);
        assert_at_most(distance(estimate_of(expected), p.signal), 1.5 * sigma * error_limit(size));
        p.options.solver = WEYL_SOLVER_LANCZOS;
        assert_agree(denoise(stored_as(p.y, WEYL_FLOAT64, one_of(LAYOUTS)), p.options), expected);
        p.options.solver = WEYL_SOLVER_GRAM;
        assert_agree(denoise(stored_as(p.y, WEYL_FLOAT32, one_of(LAYOUTS)), p.options), expected);
        release_all();
    }
}

static void assert_right_or_poor(weyl_matrix y, weyl_matrix signal, const char *word) {
    const weyl_denoise_result *found = denoise(y, weyl_denoise_defaults());
    if (found->fit == WEYL_FIT_POOR) {
        assert_mentions(notes_of(&found->notes), word);
        return;
    }
    assert_same(found->rank, usual.rank);
    assert_at_most(distance(estimate_of(found), signal), 1.2 * error_limit(usual));
}

/// Student's t with 2.5 degrees of freedom, by Bailey's polar method.
static double student(void) {
    return sqrt(2.5 * (pow(uniform(1e-300, 1), -2 / 2.5) - 1)) * cos(uniform(0, 2 * M_PI));
}

TEST(heavy_tails_and_an_outlier_are_never_passed_off_as_signal) {
    for (int run = 0; run < 3; run++) {
        const weyl_matrix signal = clear_signal(usual);
        const weyl_matrix y = noisy(signal, 1);
        weyl_set(&y, 40, 7, 1e4);
        assert_right_or_poor(y, signal, "row 41, column 8");
        for (int64_t i = 0; i < y.rows; i++)
            for (int64_t j = 0; j < y.cols; j++)
                weyl_set(&y, i, j, weyl_get(&signal, i, j) + student() / sqrt(5));
        assert_right_or_poor(y, signal, "outlier");
    }
}

TEST(the_empirical_rules_give_their_reference_values) {
    const weyl_matrix y =
        with_spectrum((shape){16, 8, 8}, (double[]){10, 6, 3, 2.5, 2, 1.5, 1, 0.5});
    for (weyl_solver solver = 0; solver < SOLVERS; solver++) {
        weyl_denoise_options options = with_solver(solver);
        options.rule = WEYL_RULE_SCREENOT;
        options.max_rank = 2;
        const weyl_denoise_result *found = denoise(y, options);
        assert_same(found->rank, 2);
        assert_close(found->threshold, 5.860758, 1e-6);
        assert_close(found->s[1], 6, 1e-9);
        options.rule = WEYL_RULE_OPTSHRINK;
        options.rank = 2;
        found = denoise(y, options);
        assert_close(found->s[0], 9.435940, 1e-6);
        assert_close(found->s[1], 4.983615, 1e-6);
    }
}

TEST(new_rows_with_gaps_are_cleaned_even_after_failed_allocations) {
    const shape size = {61, 43, 3};
    const problem p = draw(UNEQUAL, size);
    const weyl_denoise_result *model = denoise(p.y, p.options);
    const weyl_matrix y = stored_as(p.y, WEYL_FLOAT32, STRIDED);
    const weyl_matrix out = blank(size.rows, size.cols, WEYL_FLOAT64, REVERSED);
    punch_gaps(y, 0.2);
    const int64_t held = live_allocations();
    bool failed = true;
    for (int64_t successes = 0; failed; successes++) {
        fail_allocation_after(successes);
        const weyl_status status = weyl_transform(model, &y, &out, NULL, NULL);
        failed = stop_failing_allocations();
        assert_same(status, failed ? WEYL_ERR_MEMORY : WEYL_OK);
        assert_same(live_allocations(), held);
    }
    assert_at_most(distance(out, p.signal), 1.4 * distance(estimate_of(model), p.signal));
}

RUN_TESTS(CASE(each_kind_of_noise_is_recognised_on_either_side),
          CASE(solvers_types_and_layouts_agree_with_and_without_gaps),
          CASE(heavy_tails_and_an_outlier_are_never_passed_off_as_signal),
          CASE(the_empirical_rules_give_their_reference_values),
          CASE(new_rows_with_gaps_are_cleaned_even_after_failed_allocations))
