// .npy files, built byte by byte from NumPy's description of the format.
#include <stdio.h>
#include <string.h>

#include "files.h"
#include "support/allocations.h"

enum { HEADER = 128 };

static char *npy(int version, const char *type, bool fortran, const char *dimensions,
                 const void *data, size_t size) {
    char *bytes = take(HEADER + (int64_t)size, 1);
    const int start = version == 1 ? 10 : 12;
    (void)stpcpy(bytes, "\x93NUMPY");
    bytes[6] = (char)version;
    bytes[8] = (char)(HEADER - start);
    char dictionary[HEADER];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type,
                   fortran ? "True" : "False", dimensions);
    (void)sprintf(bytes + start, "%-*s\n", HEADER - start - 1, dictionary);
    memcpy(bytes + HEADER, data, size);
    return bytes;
}

TEST(every_real_type_is_read_in_either_byte_order) {
    const struct {
        const char *type, *big_endian;
        double value;
    } cases[] = {
        {"b1", "\x01", 1},
        {"i1", "\xFE", -2},
        {"u1", "\xFE", 254},
        {"i2", "\xFF\xFE", -2},
        {"u2", "\xFF\xFE", 65534},
        {"i4", "\xFF\xFF\xFF\xFE", -2},
        {"u4", "\xFF\xFF\xFF\xFE", 4294967294.0},
        {"i8", "\x80\0\0\0\0\0\0\0", -0x1p63},
        {"u8", "\x80\0\0\0\0\0\0\0", 0x1p63},
        {"f2", "\xC1\x00", -2.5},
        {"f2", "\x00\x01", 0x1p-24},
        {"f2", "\x7E\x00", NAN},
        {"f4", "\xC0\x20\0\0", -2.5},
        {"f8", "\xC0\x04\0\0\0\0\0\0", -2.5},
    };
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        const char *code = cases[i / 2].type;
        const char type[] = {"<>"[i % 2], code[0], code[1], '\0'};
        const size_t size = (size_t)(code[1] - '0');
        char data[8];
        for (size_t byte = 0; byte < size; byte++)
            data[byte] = cases[i / 2].big_endian[i % 2 ? byte : size - 1 - byte];
        describe_case("%s", type);
        const weyl_table *table = table_of_bytes(npy(1 + i % 3, type, false, "1,", data, size),
                                                 HEADER + size, NO_OPTIONS);
        assert_identical(table->matrix, weyl_doubles(&cases[i / 2].value, 1, 1));
        assert_same(table->matrix.type, strcmp(code, "f4") == 0 ? WEYL_FLOAT32 : WEYL_FLOAT64);
    }
}

static void assert_counts(const weyl_stack *stack, bool fortran, int first_col) {
    assert_same(stack->count, 2);
    assert_same(stack->first.rows, 3);
    assert_same(stack->first.cols, 4 - first_col);
    for (int k = 0; k < 2; k++) {
        weyl_matrix a = stack->first;
        a.data = (double *)a.data + k * stack->stride;
        for (int i = 0; i < 3; i++)
            for (int j = first_col; j < 4; j++)
                assert_same(weyl_get(&a, i, j - first_col),
                            fortran ? k + 2 * i + 6 * j : 12 * k + 4 * i + j);
    }
}

TEST(stacks_are_read_and_written_in_either_order) {
    enter_new_folder();
    char data[24];
    for (int i = 0; i < COUNT(data); i++)
        data[i] = (char)i;
    for (int fortran = 0; fortran < 2; fortran++) {
        const char *bytes = npy(1, "|u1", fortran, "2, 3, 4", data, sizeof data);
        const size_t size = HEADER + sizeof data;
        assert_counts(&table_of_bytes(bytes, size, NO_OPTIONS)->stack, fortran, 0);
        assert_counts(&table_of_bytes(bytes, size, WITH(.columns = "2-4"))->stack, fortran, 1);
        const weyl_table *turned = table_of_bytes(bytes, size, WITH(.transpose = true));
        weyl_stack stack = turned->stack;
        stack.first = weyl_transposed(stack.first);
        const weyl_rows rows = {WEYL_FLOAT64, 6, 4, weyl_copy_rows, &stack, NULL, NULL};
        assert_same(weyl_write_stack("a.npy", &rows, 2, NULL, NULL), WEYL_OK);
        assert_counts(&table_in("a.npy", NO_OPTIONS)->stack, fortran, 0);
        assert_same(weyl_check_table_output("a.csv", turned, NULL), WEYL_ERR_ARGUMENT);
    }
}

TEST(unusable_arrays_are_refused) {
    const char *const cases[][3] = {
        {"<f8", "3, 3", "cut off"},
        {"<f8", "4294967296, 4294967296", "cut off"},
        {"<f8", "99999999999999999999999, 1", "cut off"},
        {"<f8", "-2, 2", "damaged"},
        {"<f8", "0, 2", "empty"},
        {"<f8", "", "0 dimensions"},
        {"<f8", "1, 1, 1, 1", "4 dimensions"},
        {"<c16", "2, 2", "complex"},
        {"|O", "2, 2", "objects"},
        {"<U2", "2, 2", "text"},
    };
    const double data[8] = {0};
    for (int i = 0; i < COUNT(cases); i++)
        assert_mentions(refusal_of_bytes(npy(1, cases[i][0], false, cases[i][1], data, sizeof data),
                                         HEADER + sizeof data, NO_OPTIONS),
                        cases[i][2]);
    const char *whole = npy(2, "<f8", false, "2, 4", data, sizeof data);
    assert_mentions(refusal_of_bytes(whole, HEADER + sizeof data, WITH(.delimiter = "tab")),
                    "--delimiter");
    for (size_t size = 6; size < HEADER + sizeof data; size++)
        assert_mentions(refusal_of_bytes(whole, size, NO_OPTIONS), "cut off");
}

TEST(a_file_is_read_in_place_and_can_be_written_over) {
    enter_new_folder();
    const weyl_matrix a = stored_as(noise(UNIFORM, 3000, 700), WEYL_FLOAT32, C_ORDER);
    write_as("a.npy", rows_of(a, NULL));
    reset_peak_bytes();
    const weyl_table *table = table_in("a.npy", WITH(.transpose = true));
    write_as("a.npy", rows_of(table->matrix, table));
    assert_at_most((double)peak_bytes(), 0.3 * 4 * 3000 * 700);
    assert_identical(weyl_transposed(table->matrix), a);
    assert_identical(table_in("a.npy", NO_OPTIONS)->matrix, a);
}

RUN_TESTS(CASE(every_real_type_is_read_in_either_byte_order),
          CASE(stacks_are_read_and_written_in_either_order), CASE(unusable_arrays_are_refused),
          CASE(a_file_is_read_in_place_and_can_be_written_over))
