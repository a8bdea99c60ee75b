// Numbers in text: against the C library's reading, and through a write and a read.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "io/cells/cell.h"
#include "io/cells/number.h"

static void assert_read_as_strtod_does(const char *text) {
    describe_case("%s", text);
    double value = 0;
    const double expected = strtod(text, NULL);
    assert_true(
        weyl_cell_value(text, (int64_t)strlen(text), (weyl_number_style){.mark = '.'}, &value));
    assert_memory_equal(&value, &expected, sizeof value);
}

TEST(numbers_are_rounded_correctly) {
    const char *const edges[] = {"9007199254740993",
                                 "9007199254740993.01",
                                 "18446744073709551617",
                                 "-0",
                                 "+.5",
                                 "5.",
                                 "1e23",
                                 "1e-999",
                                 "1e999",
                                 "4.9e-324",
                                 "0.00000000000000000000000125",
                                 "1E+0005"};
    for (int i = 0; i < COUNT(edges); i++)
        assert_read_as_strtod_does(edges[i]);
    for (int i = 0; i < 60000; i++) {
        char text[64];
        const double value = uniform(-1, 1) * pow(10, uniform(-8, 22));
        // The midpoint of two doubles is where rounding twice would go wrong.
        const long double middle = ((long double)value + nextafter(value, 0)) / 2;
        (void)snprintf(text, sizeof text, i % 2 ? "%.*Lg" : "%.*Le", (int)whole_number(1, 20),
                       middle);
        assert_read_as_strtod_does(text);
    }
}

static double any_finite(weyl_type type) {
    const int reach = type == WEYL_FLOAT32 ? 126 : 1022;
    return ldexp(uniform(-2, 2),
                 (int)(next_seed() % 2 ? whole_number(-reach - 20, reach) : whole_number(-9, 9)));
}

TEST(numbers_survive_a_write_and_a_read) {
    enter_new_folder();
    const char *const paths[] = {"a.csv", "a.TSV", "a.csv.gz", "a.npy"};
    for (weyl_type type = WEYL_FLOAT64; type <= WEYL_FLOAT32; type++) {
        const weyl_matrix a = blank(type == WEYL_FLOAT64 ? 60001 : 301, 7, type, C_ORDER);
        for (int64_t i = 0; i < a.rows * a.cols; i++)
            weyl_set(&a, i / a.cols, i % a.cols, i % 1000 == 99 ? NAN : any_finite(type));
        for (int i = 0; i < COUNT(paths); i++) {
            const weyl_matrix part = i == 0 ? a : weyl_rows_of(a, 0, weyl_min(a.rows, 5000));
            write_as(paths[i], rows_of(part, NULL));
            assert_identical(stored_as(table_in(paths[i], NO_OPTIONS)->matrix, type, C_ORDER),
                             part);
        }
    }
}

TEST(float32_is_written_in_its_shortest_form) {
    enter_new_folder();
    const float values[] = {0.1F, -2.5F, 1e-10F, 16777216.0F};
    write_as("a.csv", rows_of(weyl_row_major(values, WEYL_FLOAT32, 2, 2), NULL));
    assert_string_equal(contents_of("a.csv"), "0.1,-2.5\n1e-10,16777216\n");
}

TEST(options_take_whole_plain_numbers) {
    double real = 0;
    int64_t whole = 0;
    assert_true(weyl_parse_real("+1e-2", &real) && real == 0.01);
    assert_true(weyl_parse_integer("010", &whole) && whole == 10);
    assert_true(weyl_parse_size("1.5GB", &whole) && whole == 3 << 29);
    assert_true(weyl_parse_size("2 KiB", &whole) && whole == 2048);
    const char *const wrong[] = {"", "nan", "inf", "1x", "1,5", "0x10", "1e999", "+-1"};
    for (int i = 0; i < COUNT(wrong); i++) {
        assert_false(weyl_parse_real(wrong[i], &real));
        assert_false(weyl_parse_integer(wrong[i], &whole));
        assert_false(weyl_parse_size(wrong[i], &whole));
    }
    assert_false(weyl_parse_integer("9223372036854775808", &whole));
}

RUN_TESTS(CASE(numbers_are_rounded_correctly), CASE(numbers_survive_a_write_and_a_read),
          CASE(float32_is_written_in_its_shortest_form), CASE(options_take_whole_plain_numbers))
