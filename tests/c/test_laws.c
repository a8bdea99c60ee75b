// The noise laws against published tables, 30-digit arithmetic, identities and simulation.
#include "laws/laws.h"
#include "laws/special.h"
#include "support/signals.h"

TEST(norm_bounds_match_their_formulas) {
    assert_close(weyl_edge(100, 49), 17, 0);
    assert_close(weyl_tau(100, 50, 0.05), 59.667749, 1e-6);
    assert_close(weyl_gaussian_norm(100, 50, 0.05), 19.518815, 1e-6);
    assert_close(weyl_edge_99(20, 20), 9.577259, 1e-6);
    assert_close(weyl_edge_99(100, 100), 20.533556, 1e-6);
    assert_close(weyl_edge_99(1000, 50), 39.210997, 1e-6);
}

TEST(noise_passes_the_guard_once_in_a_hundred_and_never_the_bounds) {
    enum { DRAWS = 3000, ROWS = 20, COLS = 10 };
    int above_guard = 0;
    for (unsigned draw = 0; draw < DRAWS; draw++, release_all()) {
        const double top = reference_svd(noise(GAUSSIAN, ROWS, COLS)).s[0];
        above_guard += top > weyl_edge_99(ROWS, COLS);
        assert_at_most(top, weyl_gaussian_norm(ROWS, COLS, 1e-4));
    }
    assert_within(above_guard, 14, 46); // Three standard deviations around 30.
}

TEST(special_functions_match_high_precision_values) {
    const double beta[][4] = {
        {0.5, 0.5, 0.3, 0.3690101195655454},   {4.5, 3.5, 0.125, 0.00191124448472993},
        {2, 30, 0.2, 0.9913344197250024},      {250, 40, 0.8, 0.002547161508588826},
        {1e4, 2e4, 0.335, 0.7301346342435686}, {100, 3, 0.01, 5.049505e-197}};
    for (unsigned i = 0; i < COUNT(beta); i++)
        assert_relative(weyl_incomplete_beta(beta[i][0], beta[i][1], beta[i][2]), beta[i][3], 1e-9);
    const double airy[][2] = {{-8, -0.0527050503563862},
                              {-2.5, -0.1123250676929661},
                              {0, 0.3550280538878172},
                              {6, 9.947694360252889e-6}};
    for (unsigned i = 0; i < COUNT(airy); i++)
        assert_close(weyl_airy(airy[i][0]), airy[i][1], 1e-11);
    assert_close(weyl_log_gamma(0.5), log(M_PI) / 2, 1e-15);
    assert_close(weyl_incomplete_beta(2, 3, -1), 0, 0);
    assert_close(weyl_incomplete_beta(2, 3, 1), 1, 0);
    assert_relative(weyl_log_incomplete_beta(5000, 1, 0.5), 5000 * log(0.5), 1e-13);
}

TEST(incomplete_beta_obeys_its_recurrence) {
    for (unsigned draw = 0; draw < 500; draw++) {
        const double a = exp(uniform(-1, 7));
        const double b = exp(uniform(-1, 7));
        const double x = pow(a / (a + b), uniform(0.8, 1.25));
        const double mixture =
            a * weyl_incomplete_beta(a + 1, b, x) + b * weyl_incomplete_beta(a, b + 1, x);
        assert_close(weyl_incomplete_beta(a, b, x), mixture / (a + b), 1e-10);
    }
}

TEST(tracy_widom_matches_its_table) {
    assert_close(weyl_tracy_widom_cdf(0), 0.831908, 1e-6);
    assert_close(weyl_tracy_widom_cdf(0.97932), 0.95, 1e-6);
    assert_close(weyl_tracy_widom_cdf(3.27220), 0.999, 1e-7);
    assert_close(weyl_tracy_widom_quantile(0.99), WEYL_TW_99, 1e-5);
    assert_close(weyl_tracy_widom_cdf(-9), 0, 0);
    assert_close(weyl_tracy_widom_cdf(9), 1, 0);
}

TEST(tracy_widom_has_its_mean_and_variance) {
    // Binning a smooth law keeps its mean and adds step^2 / 12 to its variance (Sheppard).
    const double step = 0.5;
    double below = 0;
    double mean = 0;
    double square = 0;
    for (int bin = -16; bin <= 17; bin++) {
        const double mass = weyl_tracy_widom_cdf(bin * step) - below;
        const double middle = (bin - 0.5) * step;
        assert_within(mass, 0, 1);
        mean += mass * middle;
        square += mass * middle * middle;
        below += mass;
    }
    assert_close(mean, WEYL_TW_MEAN, 1e-5);
    assert_close(square - mean * mean - step * step / 12, WEYL_TW_VARIANCE, 1e-5);
}

TEST(marchenko_pastur_matches_quadrature) {
    const double cdf[][3] = {{1, 0.001, 0.0201308459901345},
                             {1, 2, 0.818309886183791},
                             {0.3, 0.5, 0.22224246302384},
                             {0.3, 2.3, 0.993484700239179},
                             {0.001, 1.01, 0.603209080632247},
                             {0.25, 0.2, 0},
                             {0.25, 2.3, 1}};
    for (unsigned i = 0; i < COUNT(cdf); i++)
        assert_close(weyl_marchenko_pastur_cdf(cdf[i][0], cdf[i][1]), cdf[i][2], 1e-12);
    assert_close(weyl_marchenko_pastur_cdf(1, 0.652776), 0.5, 1e-6);
    assert_close(weyl_marchenko_pastur_cdf(0.5, 0.830466), 0.5, 1e-6);
    assert_close(weyl_marchenko_pastur_cdf(0.1, 0.966565), 0.5, 1e-6);
}

TEST(noise_follows_marchenko_pastur) {
    enum { ROWS = 400, COLS = 100 };
    for (noise_law law = 0; law < NOISE_LAWS; law++) {
        const double *s = reference_svd(noise(law, ROWS, COLS)).s;
        for (unsigned i = 0; i < COLS; i++)
            assert_close(weyl_marchenko_pastur_cdf(0.25, s[i] * s[i] / ROWS), 1 - (i + 0.5) / COLS,
                         0.03);
    }
}

TEST(top_share_tail_bounds_the_exact_law_of_two_columns) {
    assert_close(weyl_top_share_tail(4, 4, 14), 0.011258, 1e-6);
    assert_close(weyl_top_share_tail(4, 4, 16), 0, 0);
    assert_close(weyl_top_share_tail(4, 4, 0), 1, 0);
    assert_close(weyl_top_share_tail(5000, 5000, 1e6), 0, 1e-300);
    for (unsigned draw = 0; draw < 200; draw++) {
        const double rows = (double)whole_number(2, 60);
        const double rest = exp(uniform(-9, log(0.5))); // The smaller value's share.
        const double exact = pow(4 * rest * (1 - rest), (rows - 1) / 2);
        const double bound = weyl_top_share_tail(rows, 2, 2 * rows * (1 - rest));
        assert_within(bound, exact, exact / (1 - 2 * rest));
    }
}

RUN_TESTS(CASE(norm_bounds_match_their_formulas),
          CASE(noise_passes_the_guard_once_in_a_hundred_and_never_the_bounds),
          CASE(special_functions_match_high_precision_values),
          CASE(incomplete_beta_obeys_its_recurrence), CASE(tracy_widom_matches_its_table),
          CASE(tracy_widom_has_its_mean_and_variance), CASE(marchenko_pastur_matches_quadrature),
          CASE(noise_follows_marchenko_pastur),
          CASE(top_share_tail_bounds_the_exact_law_of_two_columns))
