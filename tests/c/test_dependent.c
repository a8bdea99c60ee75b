// Tables whose short side has lines that are combinations of others.
#include "support/results.h"

static weyl_matrix centred(weyl_matrix a) {
    return sum(a, affine(repeated_row(column_means(a), a.rows), -1, 0));
}

TEST(a_table_that_was_centred_beforehand_is_recovered) {
    const shape sizes[] = {{6, 500, 1}, {12, 600, 2}, {40, 1500, 3}};
    int recovered = 0;
    for (unsigned run = 0; run < 4 * COUNT(sizes); run++) {
        describe_case("run %u", run);
        const shape size = sizes[run / 4];
        const weyl_matrix raw = clear_signal(size);
        const weyl_matrix signal = centred(raw);
        const weyl_matrix y = stored_as(centred(noisy(raw, 1)), run / 2 % TYPES, C_ORDER);
        const bool turned = run % 2;
        const weyl_denoise_result *r =
            denoise(turned ? weyl_transposed(y) : y, weyl_denoise_defaults());
        recovered += r->rank == size.rank && r->fit == WEYL_FIT_GOOD;
        assert_close(r->sigma, 1, 0.06);
        assert_at_most(distance(estimate_of(r), turned ? weyl_transposed(signal) : signal),
                       error_limit(size));
        assert_mentions(notes_of(&r->notes), turned ? "columns are comb" : "rows are comb");
        assert_false(r->bounds->proved);
        release_all();
    }
    assert_within(recovered, 11, 12);
}

TEST(a_given_sigma_explains_small_values_without_dependence) {
    weyl_denoise_options options = weyl_denoise_defaults();
    options.sigma = 1;
    const weyl_denoise_result *r =
        denoise(noisy(planted((shape){200, 8, 7}, 1e4, 1e3), 1), options);
    assert_same(r->rank, 7);
    assert_same(r->notes.count, 0);
}

RUN_TESTS(CASE(a_table_that_was_centred_beforehand_is_recovered),
          CASE(a_given_sigma_explains_small_values_without_dependence))
