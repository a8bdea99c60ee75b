// Surveys, masks and symmetry on every storage, against loops over the dense matrix.
#include "linalg/lapack.h"
#include "linalg/solve.h"
#include "operator/extremes.h"
#include "operator/mask.h"
#include "operator/open.h"
#include "operator/profile.h"
#include "operator/survey.h"
#include "operator/symmetry.h"
#include "solvers/solver.h"
#include "support/compressed.h"

enum { DENSE, SPARSE, BLOCKS, STORAGES };

static weyl_job job;

static void release(void *scratch) {
    weyl_release(scratch);
}

static weyl_scratch *lasting(void) {
    weyl_scratch *scratch = take(1, sizeof *scratch);
    defer(release, scratch);
    return scratch;
}

static weyl_status read_block(void *context, int64_t row, int64_t col, const weyl_matrix *block,
                              weyl_error *error) {
    (void)error;
    copy_into(*block, weyl_block_of(*(weyl_matrix *)context, row, col, block->rows, block->cols));
    return WEYL_OK;
}

/// Half of the time the storage holds the transpose.
static weyl_operator operator_of(weyl_matrix y, int storage) {
    const bool transposed = one_of(2);
    weyl_matrix *held = take(1, sizeof *held);
    *held = stored_as(transposed ? weyl_transposed(y) : y, y.type, one_of(LAYOUTS));
    const weyl_sparse view = compressed(*held, false);
    const weyl_blocks blocks = {y.type, held->rows, held->cols, read_block, held, 3000, 0, 0};
    weyl_operator a = weyl_dense(*held);
    assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
    if (storage == SPARSE)
        assert_same(weyl_sparse_operator(&job, &view, lasting(), &a), WEYL_OK);
    if (storage == BLOCKS)
        assert_same(weyl_open_blocks(&job, &blocks, NULL, lasting(), &a), WEYL_OK);
    return transposed ? weyl_operator_transposed(a) : a;
}

static weyl_matrix draw(int trial) {
    const int64_t longest = trial % 10 == 0 ? 400 : 40;
    return thinned(noise(GAUSSIAN, whole_number(1, longest), whole_number(1, longest)),
                   uniform(0.1, 1.2));
}

static const double *perhaps(int64_t count) {
    return one_of(2) ? noise(GAUSSIAN, 1, count).data : NULL;
}

static weyl_adjust any_adjustments(weyl_matrix y) {
    return (weyl_adjust){one_of(2) * 0.5, perhaps(y.rows), perhaps(y.cols), perhaps(y.rows),
                         perhaps(y.cols)};
}

static double adjusted(weyl_matrix y, weyl_adjust a, int64_t i, int64_t j) {
    return (weyl_get(&y, i, j) * (a.scale != 0 ? a.scale : 1) - (a.row_shift ? a.row_shift[i] : 0) -
            (a.col_shift ? a.col_shift[j] : 0)) *
           (a.row_scale ? a.row_scale[i] : 1) * (a.col_scale ? a.col_scale[j] : 1);
}

TEST(a_survey_counts_every_entry) {
    for (int trial = 0; trial < 60; trial++, release_all()) {
        const double unit = (double[]){1, 0x1p900, 0x1p-900, 1}[trial % 4];
        const weyl_matrix y = affine(draw(trial), unit, 0);
        weyl_survey truth = {.whole_numbers = true, .least = INFINITY, .greatest = -INFINITY};
        for (double *x = y.data; x < (double *)y.data + y.rows * y.cols; x++) {
            *x = one_of(50) == 0 ? NAN : trial % 4 == 3 ? round(9 * *x) : *x;
            truth.gaps += isnan(*x) != 0;
            if (isnan(*x))
                continue;
            truth.nonzeros += *x != 0;
            truth.whole_numbers &= *x == floor(*x);
            truth.least = fmin(truth.least, *x);
            truth.greatest = fmax(truth.greatest, *x);
        }
        const weyl_operator a = operator_of(y, trial % STORAGES);
        weyl_survey survey;
        assert_same(weyl_survey_entries(&job, &a, &survey), WEYL_OK);
        assert_same(survey.gaps, truth.gaps);
        assert_same(survey.nonzeros, truth.nonzeros);
        assert_same(survey.whole_numbers, truth.whole_numbers);
        assert_true(survey.least == truth.least && survey.greatest == truth.greatest);
    }
}

TEST(extremes_include_the_entries_that_are_not_stored) {
    for (int trial = 1; trial < 90; trial++, release_all()) {
        const weyl_matrix y = draw(trial);
        weyl_operator a = operator_of(y, trial % STORAGES);
        weyl_extremes lines[2];
        a.adjust = any_adjustments(y);
        assert_same(weyl_find_extremes(&job, &a, lasting(), lines, lines + 1), WEYL_OK);
        for (int side = 0; side < 2; side++) {
            for (int64_t i = 0; i < (side ? y.cols : y.rows); i++) {
                double least = INFINITY;
                double greatest = -INFINITY;
                for (int64_t j = 0; j < (side ? y.rows : y.cols); j++) {
                    least = fmin(least, adjusted(y, a.adjust, side ? j : i, side ? i : j));
                    greatest = fmax(greatest, adjusted(y, a.adjust, side ? j : i, side ? i : j));
                }
                assert_close(lines[side].least[i], least, 1e-12);
                assert_close(lines[side].greatest[i], greatest, 1e-12);
            }
        }
    }
}

TEST(far_entries_are_found_in_order) {
    for (int trial = 0; trial < 90; trial++, release_all()) {
        const weyl_matrix y = draw(trial);
        const int64_t rank = whole_number(1, 4);
        const weyl_matrix left = noise(GAUSSIAN, rank, y.rows);
        const weyl_matrix right = affine(noise(GAUSSIAN, rank, y.cols), 0.5, 0);
        const weyl_matrix fit = product(weyl_transposed(left), right);
        const double limit = uniform(0.5, 4);
        weyl_operator a = operator_of(y, trial % STORAGES);
        weyl_mask far;
        a.adjust = any_adjustments(y);
        assert_same(weyl_find_entries_beyond(&job, &a, left, right, limit, lasting(), &far),
                    WEYL_OK);
        int64_t at = 0;
        for (int64_t i = 0; i < y.rows; i++) {
            assert_same(far.starts[i], at);
            for (int64_t j = 0; j < y.cols; j++) {
                const double residual = adjusted(y, a.adjust, i, j) - weyl_get(&fit, i, j);
                if (fabs(residual) <= limit)
                    continue;
                assert_same(far.cols[at], j);
                assert_close(far.values[at++], residual, 1e-11);
            }
        }
        assert_same(far.count, at);
        assert_same(far.starts[y.rows], at);
    }
}

static void assert_holds(const weyl_operator *a, weyl_matrix expected) {
    weyl_operator whole;
    assert_same(weyl_materialize(&job, a, lasting(), &whole), WEYL_OK);
    assert_same(distance(whole.data, expected), 0);
}

TEST(an_overlay_replaces_gaps_and_entries_that_are_not_stored) {
    for (int trial = 0; trial < 45; trial++, release_all()) {
        const weyl_matrix y = draw(trial);
        const weyl_matrix gappy = affine(y, 1, 0);
        const weyl_matrix filled = affine(y, 1, 0);
        for (int64_t at = 0; at < y.rows * y.cols; at++) {
            if (one_of(8) == 0) {
                ((double *)gappy.data)[at] = NAN;
                ((double *)filled.data)[at] = (double)at;
            }
        }
        const weyl_operator with_gaps = operator_of(gappy, trial % STORAGES);
        const weyl_operator a = one_of(2) ? with_gaps : operator_of(y, trial % STORAGES);
        weyl_mask gaps;
        weyl_operator overlay;
        assert_same(weyl_find_missing(&job, &with_gaps, (weyl_names){0}, lasting(), &gaps),
                    WEYL_OK);
        assert_same(weyl_overlay(&job, &a, &gaps, lasting(), &overlay), WEYL_OK);
        for (int64_t i = 0; i < y.rows; i++)
            for (int64_t at = gaps.starts[i]; at < gaps.starts[i + 1]; at++)
                gaps.values[at] = (double)(i * y.cols + gaps.cols[at]);
        weyl_rewrite_overlay(&overlay, &gaps);
        assert_holds(&overlay, filled);
        assert_same(overlay.data.data == NULL, trial % STORAGES == SPARSE);
        weyl_survey input;
        assert_same(weyl_survey_entries(&job, &with_gaps, &input), WEYL_OK);
        assert_same(input.gaps, gaps.count);
    }
}

TEST(infinity_is_named_on_every_storage) {
    for (int storage = 0; storage < STORAGES; storage++) {
        const weyl_matrix y = noise(GAUSSIAN, 30, 50);
        weyl_set(&y, 4, 40, NAN);
        weyl_set(&y, 7, 3, -INFINITY);
        const weyl_operator a = operator_of(y, storage);
        weyl_error error;
        weyl_mask gaps;
        weyl_found_entry first;
        job.error = &error;
        assert_same(weyl_find_missing(&job, &a, (weyl_names){0}, lasting(), &gaps), WEYL_ERR_DATA);
        assert_mentions(error.message, "infinity at row 8, column 4");
        assert_same(weyl_find_nonfinite(&job, &a, &first), WEYL_OK);
        assert_true(first.row == 4 && first.col == 40);
    }
}

TEST(symmetry_has_one_answer) {
    for (int trial = 0; trial < 30; trial++, release_all()) {
        const weyl_matrix half = thinned(noise(GAUSSIAN, 90, 90), 0.2);
        const weyl_matrix y = sum(half, weyl_transposed(half));
        const double total = pow(norm(y), 2);
        // Nothing, rounding, a small difference, a pair of gaps, a lone gap.
        const int change = trial / STORAGES % 5;
        weyl_set(&y, 70, 11, weyl_get(&y, 70, 11) + (double[]){0, 1e-15, 1e-11, NAN, NAN}[change]);
        if (change == 3)
            weyl_set(&y, 11, 70, NAN);
        const weyl_operator a = operator_of(y, trial % STORAGES);
        bool symmetric = false;
        assert_same(weyl_test_symmetry(&job, &a, total, &symmetric), WEYL_OK);
        assert_same(symmetric, change != 2 && change != 4);
    }
}

TEST(a_profile_describes_the_image) {
    for (int storage = 0; storage < STORAGES; storage++) {
        const weyl_matrix y = thinned(noise(GAUSSIAN, 300, 20), 0.5);
        const weyl_matrix x = noise(GAUSSIAN, 2, 20);
        const weyl_matrix image = product(x, weyl_transposed(y));
        const weyl_operator a = operator_of(y, storage);
        weyl_profile p;
        assert_same(weyl_profile_image(&job, &a, x, (double[]){4, 1}, 7, true, lasting(), &p),
                    WEYL_OK);
        assert_near(p.gram, product(image, weyl_transposed(image)), 1e-13);
        assert_same(p.peak_places[0], weyl_peak(image.data, 300));
        assert_same(p.energies.cols, 43);
        for (int64_t i = 0; i < 43; i++)
            assert_close(weyl_get(&p.energies, WEYL_LEVERAGE, i),
                         pow(norm(weyl_block_of(image, 0, 7 * i, 2, 1)), 2), 1e-11);
    }
}

TEST(a_small_system_is_solved_or_called_singular) {
    const weyl_matrix a = noise(GAUSSIAN, 7, 7);
    const weyl_matrix x = noise(GAUSSIAN, 7, 3);
    const weyl_matrix system = side_by_side(a, product(a, x));
    assert_same(weyl_solve_small(system), WEYL_OK);
    assert_near(weyl_block_of(system, 0, 7, 7, 3), x, 1e-10);
    assert_same(weyl_solve_small(weyl_doubles((double[]){1, 2, 3, 2, 4, 6}, 2, 3)), WEYL_ERR_DATA);
}

static weyl_demand keep_three(void *context, const weyl_spectrum *spectrum) {
    (void)context;
    return (weyl_demand){3, spectrum->squares[2] / 2, spectrum->squares[2]};
}

static weyl_status decompose(weyl_matrix y, weyl_solver solver, weyl_decomposition *found) {
    const weyl_operator a = operator_of(y, DENSE);
    const weyl_request request = {
        .size = y.cols, .total = pow(norm(y), 2), .solver = solver, .demand_of = keep_three};
    return weyl_decompose(&job, &a, &request, lasting(), found);
}

TEST(solvers_work_where_fourth_powers_overflow) {
    const weyl_matrix y = noisy(clear_signal((shape){400, 250, 3}), 1);
    const double largest = reference_svd(y).s[0];
    for (weyl_solver solver = 0; solver <= WEYL_SOLVER_LANCZOS; solver++) {
        weyl_decomposition found;
        assert_same(decompose(affine(y, 1e140, 0), solver, &found), WEYL_OK);
        assert_relative(sqrt(found.spectrum.squares[0]), 1e140 * largest, 1e-9);
    }
}

// NOLINTBEGIN(readability-non-const-parameter): LAPACK's signature.
static void failing_dstedc(char *compz, int *n, double *d, double *e, double *z, int *ldz,
                           double *work, int *lwork, int *iwork, int *liwork, int *info) {
    (void)compz, (void)n, (void)d, (void)e, (void)z, (void)ldz, (void)work, (void)lwork;
    (void)iwork, (void)liwork;
    *info = 1;
}
// NOLINTEND(readability-non-const-parameter)

TEST(under_auto_a_solver_that_fails_hands_over) {
    const weyl_matrix y = zeros(40, 12); // Equal values need dstedc.
    for (int64_t i = 0; i < y.cols; i++)
        weyl_set(&y, i, i, i < 3 ? 5 : 1);
    const weyl_lapack_table working = weyl_lapack;
    weyl_decomposition found;
    weyl_lapack.dstedc = failing_dstedc;
    const weyl_status named = decompose(y, WEYL_SOLVER_GRAM, &found);
    const weyl_status automatic = decompose(y, WEYL_SOLVER_AUTO, &found);
    weyl_lapack = working;
    assert_same(named, WEYL_ERR_CONVERGENCE);
    assert_same(automatic, WEYL_OK);
    assert_same(found.solver, WEYL_SOLVER_EXACT);
    assert_relative(found.spectrum.squares[2], 25, 1e-14);
    assert_relative(norm(product(y, weyl_transposed(found.vectors))), 5 * sqrt(3), 1e-14);
}

RUN_TESTS(CASE(a_survey_counts_every_entry), CASE(extremes_include_the_entries_that_are_not_stored),
          CASE(far_entries_are_found_in_order),
          CASE(an_overlay_replaces_gaps_and_entries_that_are_not_stored),
          CASE(infinity_is_named_on_every_storage), CASE(symmetry_has_one_answer),
          CASE(a_profile_describes_the_image), CASE(a_small_system_is_solved_or_called_singular),
          CASE(solvers_work_where_fourth_powers_overflow),
          CASE(under_auto_a_solver_that_fails_hands_over))
