// Text tables as people save them.
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "files.h"
#include "io/read.h"
#include "support/allocations.h"

#define ROWS "1.5,-2,3\n4,5.25,6000\n7,8,0.125\n"
static const double VALUES[] = {1.5, -2, 3, 4, 5.25, 6000, 7, 8, 0.125};

static void assert_usual(const weyl_table *table) {
    assert_identical(table->matrix, weyl_doubles(VALUES, 3, 3));
}

TEST(every_spelling_gives_the_same_table) {
    const char *const texts[] = {
        "a,b,c\n" ROWS,
        "\xEF\xBB\xBF"
        "a,b,c\r\n1.5,-2,3\r\n4,5.25,6000\r\n7,8,0.125",
        "a,b,c\r1.5,-2,3\r4,5.25,6000\r7,8,0.125\r",
        "sep=;\na;b;c\n1,5;-2;3\n4;5,25;6.000,0\n7;8;0,125\n",
        "a\tb\tc\n1,5\t\u22122\t3\n4\t5,25\t6 000\n7\t8\t0,125\n",
        "a|b|c\n1.5|-2|3\n4|5.25|6,000.0\n7|8|.125\n",
        "  a   b  c\n  1.5 -2  +3 \n  4\t5.25 6.0D+03\n  7 8 1.25E-1\n",
        "a b c\n1,5 -2 3\n4 5,25 6000\n7 8 0,125\n",
        "\"a\",\"b\",\"c\"\n\"1,5\",-2,3\n4,\"5,25\",6000\n7,8,\"0,125\"\n",
        "a , b , c\n1.5, -2, \" 3\"\n4 , 5.25 , 6000 \n7,8,0.125\n",
        "Run 3, March\nRows,3,\n\na,b,c\n" ROWS,
        "Device,XR,\nRows,3,\n,,\na,b,c\n" ROWS,
        "Results,,\n,,\na,b,c\n1.5,-2,3\n,,\n \n4,5.25,6000\n# 5\" disk, 2\n7,8,0.125\n\"\",,\n\n",
        "# made by hand\n# a,b,c\n" ROWS,
        "left,left,right\na,b,c\nmm,mm,kg\n" ROWS,
        "a,b,c,\n1.5,-2,3,\n4,5.25,6000,\n7,8,0.125,\n",
        "a,b,c\n1.5,-2,3,\n4,5.25,6000,\n7,8,0.125,\n",
        "a,b,c,\n" ROWS,
        ",,a,b,c\nx,0,1.5,-2,3\nx,1,4,5.25,6000\ny,0,7,8,0.125\n",
        ",l,l,r\n,a,b,c\nname,,,\nx,1.5,-2,3\ny,4,5.25,6000\nz,7,8,0.125\n",
        "SUBJECTID,a,b,c,Sample No\n9,1.5,-2,3,4\n2,4,5.25,6000,1\n5,7,8,0.125,7\n",
        ",a,b,c\n0,1.5,-2,3\n1,4,5.25,6000\n2,7,8,0.125\n",
        "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 3\n\"2\" 4 5.25 6000\n\"3\" 7 8 0.125\n",
        "n,a,b,c\n#1,1.5,-2,3\n\"x,\n\"\"y\",4,5.25,6000\n5\" "
        "z,7,8,0.125\nTotal,12.5,11.25,6003.125\n",
        "a,Plot ID,b,Year,c\n1.5,9,-2,2007,3\n4,2,5.25,2009,6000\n7,2,8,2007,0.125\n",
        "n\ta\tb\tc\nrun 1\t1.5\t-2\t3\nrun 2\t4\t5.25\t6000\nrun 3\t7\t8\t0.125\n",
        "n,a,b,c\nk;p,1.5,-2,3\nk;q,4,5.25,6000\nk;r,7,8,0.125\n",
    };
    for (int i = 0; i < COUNT(texts); i++) {
        const weyl_table *table = table_of(texts[i], NO_OPTIONS);
        assert_usual(table);
        assert_non_null(table->col_names);
        assert_string_equal(table->col_names[0], "a");
        assert_string_equal(table->col_names[2], "c");
    }
    assert_usual(table_of(ROWS, NO_OPTIONS));
    assert_usual(table_of("Results,,\n" ROWS, NO_OPTIONS));
    assert_usual(table_of("x,1.5,-2,3\ny,4,5.25,6000\nz,7,8,0.125\n", NO_OPTIONS));
}

TEST(three_decimals_are_a_fraction_unless_the_user_says_otherwise) {
    const char *text = "a\tb\n1.234\t5.000\n2.500\t1.125\n";
    const weyl_table *table = table_of(text, NO_OPTIONS);
    assert_close(weyl_get(&table->matrix, 1, 0), 2.5, 0);
    assert_mentions(table->notes.text[0], "--decimal comma");
    assert_close(weyl_get(&table_of(text, WITH(.decimal = "comma"))->matrix, 1, 0), 2500, 0);
}

TEST(missing_cells_are_nan) {
    const weyl_table *table = table_of("a,b,c\n,NA,1\nnan,2,N/A\n#N/A,NULL,\n", NO_OPTIONS);
    const double expected[] = {NAN, NAN, 1, NAN, 2, NAN, NAN, NAN, NAN};
    assert_identical(table->matrix, weyl_doubles(expected, 3, 3));
}

TEST(faults_are_named) {
    const char *const cases[][2] = {
        {"", "input: it is empty"},
        {"\n# x\n,,\n", "only empty rows"},
        {"a,b\n", "no rows of data"},
        {"a,b\nx,y\nz,w\n", "no column of numbers"},
        {"a,b,c\n1,2,3\n4,5\n7,8,9\n", "line 3 has 2 fields where the table has 3"},
        {"1 2 3\n4 5 \n7 8 9\n", "line 2 has 2 fields"},
        {"1,2\n" ROWS, "line 1 has 2 fields"},
        {"a,b,c\n" ROWS "1,2,3,4\n", "line 5 has 4 fields"},
        {"a,b,c,d\n" ROWS, "line 2 has 3 fields"},
        {"a,b\n" ROWS "2,1,1\n", "one name fewer"},
        {"a,b,c\n" ROWS "1,2", "cut off"},
        {"a,b,c\n" ROWS "1,oops,3\n", "line 5, column 2 (b): \"oops\" is not a number"},
        {"1,oops,3\n" ROWS, "line 1, column 2: \"oops\""},
        {"a,b,c\n" ROWS "a,b,c\n" ROWS, "line 5, column 1 (a)"},
        {"a,b\n1,ND\n2,ND\n5,0.5\n", "line 2, column 2 (b)"},
        {"a,b,c\n" ROWS "1,-Inf,3\n", "\"-Inf\" is infinite"},
        {"a,b,c\n" ROWS "1,1e999,3\n", "is infinite"},
        {"a,b\n1,5%\n2,7%\n", "\"5%\" has a symbol"},
        {"a,b\n1,5-\n2,7-\n", "\"5-\" has a symbol"},
        {"a,b\n\"x,1\ny,2\n\"z,3\n", "line 2, column 1 (a): \"x opens a quote"},
        {"a,b\ncaf\xE9,1\ny,2\n", "--encoding"},
        {"a\tb\n1,234\t5\n2,345\t6\n", "--decimal"},
        {"a;b\n1.234;5\n2.345;6\n", "--decimal"},
        {"a\tb\n1.234\t5\n987\t6\n", "--decimal"},
        {"a\tb\n0.5\t5\n1,234\t6\n", "line 3, column 1 (a)"},
        {"a\tb\n0.5\t0.25\n1,5\t6\n", "does not fit the decimal point"},
        {"1,2,3\n" ROWS, "--header yes or --header no"},
        {"patient,5,2,9\ncontrol,4,7,1\n", "--header yes or --header no"},
        {"PK\x03\x04 sheet", "save the matrix as CSV"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_mentions(refusal_of(cases[i][0], NO_OPTIONS), cases[i][1]);
}

TEST(headers_of_numbers_are_recognised) {
    const char *const texts[] = {
        ("0,1,2\n" ROWS),
        ",450,420,510\nx,1.5,-2,3\ny,4,5.25,6000\nz,7,8,0.125\n",
        "Title,,,\ncountry,1960,1970,1990\nx,1.5,-2,3\ny,4,5.25,6000\nz,7,8,0.125\n",
    };
    for (int i = 0; i < COUNT(texts); i++)
        assert_usual(table_of(texts[i], NO_OPTIONS));
    const weyl_table *table =
        table_of("850.5,852.5,854.5,856.5,858.5,860.5\n3,1,4,1,5,9\n2,6,5,3,5,8\n", NO_OPTIONS);
    assert_string_equal(table->col_names[1], "852.5");
    assert_usual(table_of("1,2,3\n" ROWS, WITH(.header = WEYL_YES)));
    assert_same(table_of("0,1,2\n" ROWS, WITH(.header = WEYL_NO))->matrix.rows, 4);
}

TEST(random_measurements_lose_no_row_or_column) {
    enter_new_folder();
    for (int trial = 0; trial < 200; trial++) {
        const weyl_matrix a = noise(GAUSSIAN, whole_number(1, 30), whole_number(1, 12));
        for (int64_t i = 0; i < a.rows; i++) {
            weyl_set(&a, i, 0, 100 + 3 * (double)i); // Sorted, whole and evenly spaced.
            for (int64_t j = 1; j < a.cols && trial % 2; j++)
                weyl_set(&a, i, j, round(1000 + 100 * weyl_get(&a, i, j)));
        }
        write_as("a.csv", rows_of(a, NULL));
        assert_identical(table_of(contents_of("a.csv"), NO_OPTIONS)->matrix, a);
    }
}

// A header, then `rows` rows of `format` with the row's number and a measurement, then `ending`.
static const char *long_table(const char *header, const char *format, int rows,
                              const char *ending) {
    char *text = take(rows + 8, 64);
    char *end = stpcpy(text, header);
    for (int i = 1; i <= rows; i++)
        end += sprintf(end, format, i, i * i % 17);
    (void)stpcpy(end, ending);
    return text;
}

TEST(labels_need_a_name_and_values_that_fit) {
    const struct {
        const char *header, *format;
        int cols;
    } cases[] = {
        {"Time (s),a\n", "%d.5,%d\n", 1}, {"sample_id,a\n", "%d0,%d\n", 1},
        {"n,a\n", "%d,%d\n", 1},          {"", "%d,%d\n", 1},
        {"Jahr,a\n", "19%02d,%d\n", 1},   {"samples,a\n", "%d0,%d\n", 2},
        {"a,time\n", "%d0,%d\n", 2},      {"lipid,NO\n", "%d0,%d\n", 2},
        {"T,index\n", "%d.5,%d\n", 2},    {"weight,ID\n", "%d0,%d.5\n", 2},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        const char *text = long_table(cases[i].header, cases[i].format, 20, "");
        assert_same(table_of(text, NO_OPTIONS)->matrix.cols, cases[i].cols);
        assert_same(table_of(text, WITH(.labels = WEYL_NO))->matrix.cols, 2);
        assert_same(table_of(text, WITH(.labels = WEYL_YES))->matrix.cols, 1);
    }
}

TEST(late_rows_count_as_much_as_early_ones) {
    enum { MANY = 3000 };
    const weyl_table *table = table_of(long_table("a;b\n", "%d;%d\n", MANY, "7;2,5\n"), NO_OPTIONS);
    assert_same(table->matrix.cols, 2);
    assert_close(weyl_get(&table->matrix, MANY, 1), 2.5, 0);
    table = table_of(long_table("a,b,c\n", "%d0,%d,\n", MANY, "7,2,remark\n"), NO_OPTIONS);
    assert_same(table->matrix.cols, 2);
    assert_mentions(table->notes.text[0], "Column 3 (c) was not used");
    assert_mentions(refusal_of(long_table("a\tb\n", "%d0\t%d.5\n", MANY, "7\t1,234\n"), NO_OPTIONS),
                    "line 3002, column 2 (b)");
}

TEST(line_breaks_in_quotes_cross_the_pieces) {
    enum { MANY = 40000 };
    const char *format = "\"x\r\n1,2\n\"\"\",%d0,%d\r\n";
    const weyl_table *table = table_of(long_table("n,a,b\n", format, MANY, ""), NO_OPTIONS);
    assert_same(table->matrix.rows, MANY);
    for (int i = 0; i < MANY; i++) {
        assert_same(weyl_get(&table->matrix, i, 0), 10 * (i + 1));
        assert_string_equal(table->row_names[i], "x\r\n1,2\n\"");
    }
    assert_string_equal(weyl_table_place(table, MANY - 1, 1).text, "line 119999, column 3 (b)");
}

TEST(columns_are_chosen_by_name_number_or_range) {
    const char *text = "z,a,b,c\n9,1.5,-2,3\n8,4,5.25,6000\n1,7,8,0.125\n";
    const char *const lists[] = {"2-4", "a:c", "C, a,3", "2-"};
    for (int i = 0; i < COUNT(lists); i++)
        assert_usual(table_of(text, WITH(.columns = lists[i])));
    const char *const wrong[] = {"", "0", "5", "4-2", "a,,b", "q", "99999999999999999999"};
    for (int i = 0; i < COUNT(wrong); i++)
        assert_mentions(refusal_of(text, WITH(.columns = wrong[i])),
                        "--columns: there is no column");
}

TEST(other_encodings_are_read) {
    const char utf16[] = "\xFF\xFE\xB5\0\t\0b\0\n\0"
                         "1\0\t\0"
                         "2\0\n\0";
    assert_string_equal(table_of_bytes(utf16, sizeof utf16 - 1, NO_OPTIONS)->col_names[0],
                        "\u00B5");
    assert_string_equal(table_of("\xB5,b\n1,2\n", WITH(.encoding = "latin1"))->col_names[0],
                        "\u00B5");
    assert_mentions(refusal_of(ROWS, WITH(.encoding = "morse")), "unknown");
}

TEST(gzip_must_be_whole_and_within_the_limit) {
    enter_new_folder();
    gzFile file = gzopen("a.gz", "w");
    assert_true(gzputs(file, ROWS) > 0);
    assert_same(gzflush(file, Z_FINISH), Z_OK);
    const size_t size = (size_t)gzoffset(file);
    assert_true(gzputs(file, long_table("", "1,%d,%d\n", 9000, "")) > 0);
    assert_same(gzclose(file), Z_OK);
    assert_same(table_in("a.gz", NO_OPTIONS)->matrix.rows, 9003);
    const char *packed = contents_of("a.gz");
    assert_usual(table_of_bytes(packed, size, NO_OPTIONS));
    assert_mentions(refusal_of_bytes(packed, size - 1, NO_OPTIONS), "cut off");
    assert_mentions(refusal_of_bytes(packed, size, WITH(.room = 20)), "MiB of memory");
}

static const char *rewritten(const char *text, weyl_read_options options, const char *path) {
    const weyl_table *table = table_of(text, options);
    write_as(path, rows_of(affine(table->matrix, 2, 0), table));
    return contents_of(path);
}

TEST(output_keeps_header_labels_and_text) {
    enter_new_folder();
    const char *text = "id;a;@note;b\n007;1,5;=SUM(A1);2\n008;3;\"x, \"\"y\"\"\";4\n009;5;+/-;6\n";
    const char *expected =
        "id,a,'@note,b\n007,3,'=SUM(A1),4\n008,6,\"x, \"\"y\"\"\",8\n009,10,+/-,12\n";
    assert_string_equal(rewritten(text, NO_OPTIONS, "a.csv"), expected);
    assert_string_equal(rewritten(text, WITH(.transpose = true), "a.csv"), expected);
    assert_string_equal(rewritten("# a b\n1 2\n4 3\n", NO_OPTIONS, "a.tsv"),
                        "# a\tb\n2\t4\n8\t6\n");
    const weyl_table *table = table_of("n,a,b\nx,1,2\ny,3,5\n", WITH(.transpose = true));
    weyl_rows scores = rows_of(weyl_block_of(table->matrix, 0, 1, 2, 1), table);
    scores.col_names = (const char *const[]){"s1"};
    write_as("a.csv", scores);
    assert_string_equal(contents_of("a.csv"), ",s1\na,3\nb,5\n");
    assert_string_equal(weyl_table_place(table, 0, 1).text, "line 3, column 2 (a)");
}

TEST(any_allocation_may_fail) {
    const char *text = "Title\nn,a,b,c\nx,1.5,-2,3\ny,4,5.25,6000\n";
    bool failed = true;
    for (int successes = 0; failed; successes++) {
        weyl_table table;
        fail_allocation_after(successes);
        const weyl_status status = weyl_read_bytes(text, strlen(text), NULL, NULL, &table, NULL);
        failed = stop_failing_allocations();
        assert_same(status, failed ? WEYL_ERR_MEMORY : WEYL_OK);
        weyl_table_free(&table);
    }
}

RUN_TESTS(CASE(every_spelling_gives_the_same_table),
          CASE(three_decimals_are_a_fraction_unless_the_user_says_otherwise),
          CASE(missing_cells_are_nan), CASE(faults_are_named),
          CASE(headers_of_numbers_are_recognised), CASE(random_measurements_lose_no_row_or_column),
          CASE(labels_need_a_name_and_values_that_fit), CASE(late_rows_count_as_much_as_early_ones),
          CASE(line_breaks_in_quotes_cross_the_pieces),
          CASE(columns_are_chosen_by_name_number_or_range), CASE(other_encodings_are_read),
          CASE(gzip_must_be_whole_and_within_the_limit), CASE(output_keeps_header_labels_and_text),
          CASE(any_allocation_may_fail))
