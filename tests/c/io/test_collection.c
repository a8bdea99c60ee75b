// Files that other programs wrote, against what SciPy, NumPy and h5py read from them. The
// repository does not hold them, and the test is skipped where they are absent.
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "files.h"
#include "io/read.h"

static void release(void *json) {
    json_decref(json);
}

static double number(const json_t *facts, const char *key) {
    return json_number_value(json_object_get(facts, key));
}

static double total(weyl_matrix a) {
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            sum += weyl_get(&a, i, j);
    return sum;
}

static void check_matrix(weyl_matrix a, const json_t *facts) {
    const double rounding = 1e-12 * number(facts, "frobenius") * sqrt((double)(a.rows * a.cols));
    assert_same(a.rows, number(facts, "rows"));
    assert_same(a.cols, number(facts, "cols"));
    assert_close(total(a), number(facts, "sum"), rounding);
    assert_close(total(weyl_rows_of(a, 0, 1)), number(facts, "first_row_sum"), rounding);
    assert_close(norm(a), number(facts, "frobenius"), rounding);
}

static void check_file(const char *name, const json_t *facts) {
    const char *refusal = json_string_value(json_object_get(facts, "refuse"));
    const char *dataset = json_string_value(json_object_get(facts, "name"));
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s", COLLECTION, name);
    describe_case("%s", name);
    if (refusal && strcmp(refusal, "2-D") == 0) {
        assert_true(table_in(path, NO_OPTIONS)->stack.count > 0);
        return;
    }
    if (!refusal)
        check_matrix(table_in(path, WITH(.name = dataset))->matrix, facts);
    weyl_table table;
    weyl_error error;
    const bool several = strstr("data_float64_forder.npz testmulti_7.4_GLNX86.mat v73_array.mat "
                                "v73_sparse.mat",
                                name);
    if (refusal || several) {
        assert_same(weyl_read_table(path, NULL, NULL, &table, &error), WEYL_ERR_DATA);
        assert_mentions(strstr(error.message, ": "), refusal ? refusal : "--name");
    } else {
        check_matrix(table_in(path, NO_OPTIONS)->matrix, facts);
    }
}

TEST(every_file_gives_its_known_sums) {
    json_t *expected = json_load_file(COLLECTION "/expected.json", 0, NULL);
    if (!expected)
        skip();
    defer(release, expected);
    const char *name = NULL;
    json_t *facts = NULL;
    json_object_foreach(expected, name, facts) {
        check_file(name, facts);
    }
}

RUN_TESTS(CASE(every_file_gives_its_known_sums))
