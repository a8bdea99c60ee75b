// Matrix Market files, and what every sparse format shares.
#include <stdio.h>
#include <string.h>

#include "base/sparse.h"
#include "files.h"
#include "support/compressed.h"

#define COORDINATE "%%MatrixMarket matrix coordinate real general\n"
#define ARRAY "%%MatrixMarket matrix array real general\n"

static void assert_reads_as(const char *text, int64_t rows, int64_t cols, const double *entries) {
    assert_identical(table_of(text, NO_OPTIONS)->matrix, weyl_doubles(entries, rows, cols));
}

TEST(every_way_of_writing_the_lines_gives_one_matrix) {
    const char *const texts[] = {
        COORDINATE "2 3 3\n1 1 1.5\n1 3 -2\n2 2 4\n",
        COORDINATE "2 3 4\n2 2 3\n1 3 -2\n1 1 1.5\n2 2 1",
        COORDINATE "%\n% note\n\n  2\t3  3 \n\n 1 1 +15D-1\n% 1 1 9\n1\t3\t-2. \n \n2 2 .4E1\n\n",
        "\xEF\xBB\xBF %%matrixmarket MATRIX Coordinate Real General\r\n2 3 3\r\n"
        "1 1 1.5\r\n1 3 -2\r\n2 2 4\r\n",
        "%MatrixMarket matrix coordinate double general\r2 3 3\r1 1 1.5\r2 2 4\r1 3 -2\r",
        ARRAY "2 3\n1.5\n0\n0\n4\n-2\n0\n",
    };
    for (int i = 0; i < COUNT(texts); i++)
        assert_reads_as(texts[i], 2, 3, (double[]){1.5, 0, -2, 0, 4, 0});
    assert_reads_as(COORDINATE "1 2 0\n", 1, 2, (double[]){0, 0});
    assert_reads_as(ARRAY "1 2\nnan\n1\n", 1, 2, (double[]){NAN, 1});
}

TEST(triangles_are_mirrored) {
    assert_reads_as("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", 2, 2,
                    (double[]){1, 1, 1, 0});
    assert_reads_as("%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 7\n", 2, 2,
                    (double[]){0, -7, 7, 0});
    assert_reads_as("%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", 3, 3,
                    (double[]){1, 2, 3, 2, 4, 5, 3, 5, 6});
    assert_reads_as("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3,
                    (double[]){0, -1, -2, 1, 0, -3, 2, 3, 0});
}

TEST(faults_are_named) {
    const char *const cases[][2] = {
        {COORDINATE "2 2 2\n1 1 1\n3 1 1\n", "line 4 is \"3 1 1\""},
        {COORDINATE "2 2 1\n0 1 1\n", "from 1"},
        {COORDINATE "2 2 1\n\r\n1 1\n", "line 4"},
        {COORDINATE "2 2 1\n1 1 1 1\n", "one number"},
        {COORDINATE "2 2 1\n1 1.5\n", "line 3"},
        {COORDINATE "2 2 1\n1 1 1,5\n", "line 3"},
        {COORDINATE "2 2 1\n1 1 x\n", "line 3"},
        {COORDINATE "2 2 1\n18446744073709551617 1 1\n", "line 3"},
        {COORDINATE "2 2 2\n1 1 1\n", "cut off"},
        {COORDINATE "2 2 1\n1 1 1\n2 2 1\n", "promises 1 entries"},
        {COORDINATE "2 2 999999999999999\n1 1 1\n", "cut off"},
        {COORDINATE "999999999999 999999999999 1\n1 1 1\n", "MiB of memory"},
        {COORDINATE "10000000 10000000 1\n1 1 1\n", "for only 1 entries"},
        {COORDINATE "2 2\n", "rows, columns and entries"},
        {COORDINATE "% only a comment", "cut off"},
        {ARRAY "999999999999 999999999999\n1\n", "cut off"},
        {ARRAY "1 2\n1 2\n", "one on each line"},
        {"%%MatrixMarket matrix array real symmetric\n2 3\n", "as many rows as columns"},
        {"%%MatrixMarket matrix array complex general\n1 1\n1 1\n", "complex"},
        {"%%MatrixMarket vector array real general\n1\n1\n", "line 1"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_mentions(refusal_of(cases[i][0], NO_OPTIONS), cases[i][1]);
    assert_mentions(refusal_of(COORDINATE "9000 9000 0\n", WITH(.room = 1 << 20)),
                    "only denoise keeps a matrix sparse");
    assert_mentions(refusal_of(COORDINATE "1 1 0\n", WITH(.name = "x")), "leave out --name");
}

/// The entries by rows, by columns or shuffled.
static const char *coordinates_of(weyl_matrix a, int order) {
    char *text = take(a.rows * a.cols + 4, 40);
    const int64_t *shuffled = permutation(a.rows * a.cols);
    char *at = text + 80;
    int count = 0;
    for (int64_t k = 0; k < a.rows * a.cols; k++) {
        const int64_t place = order == 2 ? shuffled[k] : k;
        const int row = (int)(order == 1 ? place % a.rows : place / a.cols);
        const int col = (int)(order == 1 ? place / a.rows : place % a.cols);
        if (weyl_get(&a, row, col) != 0)
            at += snprintf(at, 40, "\n%d %d %.17g", row + 1, col + 1, weyl_get(&a, row, col));
        count += weyl_get(&a, row, col) != 0;
    }
    const int size = snprintf(text, 80, "%s%d %d %d", COORDINATE, (int)a.rows, (int)a.cols, count);
    memset(text + size, ' ', (size_t)(80 - size));
    return text;
}

static void release(void *scratch) {
    weyl_release(scratch);
}

TEST(entries_in_any_order_and_many_pieces_are_read_exactly) {
    for (int draw = 0; draw < 30; draw++) {
        const int64_t side = draw < 3 ? 700 : 9;
        const weyl_matrix a = thinned(noise(GAUSSIAN, side, side + whole_number(-4, 4)), 0.85);
        const char *text = coordinates_of(a, draw % 3);
        const weyl_table *table = table_of(text, WITH(.keep_sparse = true, .transpose = true));
        weyl_scratch *scratch = take(1, sizeof *scratch);
        weyl_job job;
        weyl_matrix dense;
        defer(release, scratch);
        assert_null(table->matrix.data);
        assert_same(weyl_start(&job, NULL, NULL), WEYL_OK);
        assert_same(weyl_expand_sparse(&job, scratch, &table->sparse, &dense), WEYL_OK);
        assert_identical(dense, weyl_transposed(a));
        if (draw >= 3)
            assert_identical(
                table_of(text, WITH(.columns = "2,4-5"))->matrix,
                side_by_side(weyl_block_of(a, 0, 1, a.rows, 1), weyl_block_of(a, 0, 3, a.rows, 2)));
        release_all();
    }
}

TEST(numbers_survive_a_write_and_a_read) {
    enter_new_folder();
    const weyl_matrix a = noise(GAUSSIAN, 700, 201);
    for (int packed = 0; packed < 2; packed++) {
        const char *path = packed ? "a.mtx.gz" : "a.mtx";
        write_as(path, rows_of(a, NULL));
        assert_identical(table_in(path, NO_OPTIONS)->matrix, a);
    }
    const weyl_table *turned = table_of("name,a,b,c\nx,1,2,3\ny,4,5,6\n", WITH(.transpose = true));
    write_as("b.mtx", rows_of(turned->matrix, turned));
    assert_string_equal(contents_of("b.mtx"), ARRAY "2 3\n1\n4\n2\n5\n3\n6\n");
}

RUN_TESTS(CASE(every_way_of_writing_the_lines_gives_one_matrix), CASE(triangles_are_mirrored),
          CASE(faults_are_named), CASE(entries_in_any_order_and_many_pieces_are_read_exactly),
          CASE(numbers_survive_a_write_and_a_read))
