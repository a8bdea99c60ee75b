#include "support/results.h"

#include <float.h>
#include <string.h>

#include "base/random.h"
#include "os/libc.h"

weyl_denoise_options with_solver(weyl_solver solver) {
    weyl_denoise_options options = weyl_denoise_defaults();
    options.solver = solver;
    return options;
}

double accuracy_of(weyl_type type) {
    return type == WEYL_FLOAT32 ? 1e-4 : 1e-6;
}

static uint64_t fingerprint(weyl_matrix a) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            uint64_t bits = 0;
            const double entry = weyl_get(&a, i, j);
            memcpy(&bits, &entry, sizeof bits);
            hash += weyl_random_bits(bits, (uint64_t)(i * a.cols + j));
        }
    return hash;
}

static void assert_matrix_is(weyl_matrix a, weyl_type type, int64_t rows, int64_t cols) {
    assert_same(a.type, type);
    assert_same(a.rows, rows);
    assert_same(a.cols, cols);
}

void assert_components(weyl_matrix u, weyl_matrix vt) {
    assert_at_most(orthonormality_error(u), accuracy_of(u.type));
    assert_at_most(orthonormality_error(weyl_transposed(vt)), accuracy_of(vt.type));
    for (int64_t k = 0; k < vt.rows; k++) {
        double highest = 0;
        double lowest = 0;
        for (int64_t j = 0; j < vt.cols; j++) {
            highest = fmax(highest, weyl_get(&vt, k, j));
            lowest = fmin(lowest, weyl_get(&vt, k, j));
        }
        assert_at_most(-lowest, highest);
    }
}

static void assert_well_formed(const weyl_denoise_result *result, weyl_matrix y, bool rank_given) {
    assert_same(result->rows, y.rows);
    assert_same(result->cols, y.cols);
    assert_within((double)result->rank, 0, (double)weyl_min(y.rows, y.cols));
    if (result->unchanged.data)
        assert_true(isnan(result->sigma));
    else
        assert_within(result->sigma, 0, DBL_MAX);
    assert_within(result->threshold, 0, DBL_MAX);
    assert_same(result->solver == WEYL_SOLVER_AUTO || result->noise == WEYL_NOISE_AUTO, false);
    assert_matrix_is(result->u, y.type, y.rows, result->rank);
    assert_matrix_is(result->vt, y.type, result->rank, y.cols);
    assert_matrix_is(result->projection, y.type, y.cols, result->rank);
    assert_components(result->u, result->vt);
    for (int64_t k = 0; k < result->rank; k++) {
        assert_within(result->s[k], rank_given ? 0 : DBL_TRUE_MIN, k ? result->s[k - 1] : DBL_MAX);
        assert_within(result->observed[k], 0, DBL_MAX);
    }
    if (result->unchanged.data) { // Without a noise level nothing can be predicted.
        assert_same(isnan(result->expected_mse) != 0, true);
        return;
    }
    assert_within(result->expected_mse, 0, INFINITY); // A square, which may overflow.
    for (int64_t k = 0; k < result->rank; k++) {
        assert_within(result->left_cosines[k], 0, 1);
        assert_within(result->right_cosines[k], 0, 1);
    }
}

static void free_result(void *result) {
    weyl_denoise_free(result);
}

weyl_denoise_result *new_result(void) {
    weyl_denoise_result *result = take(1, sizeof *result);
    defer(free_result, result);
    return result;
}

const weyl_denoise_result *denoise(weyl_matrix y, weyl_denoise_options options) {
    weyl_denoise_result *result = new_result();
    weyl_error error = {0};
    const uint64_t before = fingerprint(y);
    const weyl_status status = weyl_denoise(&y, &options, result, &error);
    if (status != WEYL_OK)
        print_error("%s\n", error.message);
    assert_same(status, WEYL_OK);
    assert_same(fingerprint(y) == before, true);
    assert_same(result->rule, options.rule);
    assert_well_formed(result, y, options.rank != WEYL_UNKNOWN);
    return result;
}

weyl_matrix estimate_of(const weyl_denoise_result *result) {
    const weyl_matrix out = blank(result->rows, result->cols, WEYL_FLOAT64, C_ORDER);
    assert_same(weyl_estimate(result, 0, &out, NULL, NULL), WEYL_OK);
    return out;
}

void assert_agree(const weyl_denoise_result *result, const weyl_denoise_result *expected) {
    const double accuracy = fmax(accuracy_of(result->u.type), accuracy_of(expected->u.type));
    assert_same(result->rank, expected->rank);
    assert_same(result->fit, expected->fit);
    assert_same(isnan(result->sigma) != 0, isnan(expected->sigma) != 0);
    if (!isnan(expected->sigma))
        assert_relative(result->sigma, expected->sigma, 100 * accuracy);
    const weyl_matrix reference = estimate_of(expected);
    assert_near(estimate_of(result), reference, accuracy);
}

double error_limit(shape size) {
    return 1.25 * sqrt((double)(size.rank * (size.rows + size.cols - size.rank)));
}

const char *notes_of(const weyl_notes *notes) {
    size_t length = 1;
    for (int64_t i = 0; i < notes->count; i++)
        length += strlen(notes->text[i]) + 1;
    char *text = take((int64_t)length, 1);
    char *end = text;
    for (int64_t i = 0; i < notes->count; i++)
        end = weyl_append(weyl_append(end, notes->text[i]), " ");
    return text;
}
