#include "files.h"
#include "io/read.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const weyl_run THREADS = {.threads = 3};

static void free_table(void *table) {
    weyl_table_free(table);
}

static weyl_table *new_table(void) {
    weyl_table *table = take(1, sizeof *table);
    defer(free_table, table);
    return table;
}

static void expect_success(weyl_status status, const weyl_error *error) {
    assert_mentions(status == WEYL_OK ? "success" : error->message, "success");
}

const weyl_table *table_of_bytes(const void *bytes, size_t size, weyl_read_options options) {
    weyl_table *table = new_table();
    weyl_error error;
    expect_success(weyl_read_bytes(bytes, size, &options, &THREADS, table, &error), &error);
    return table;
}

const char *refusal_of_bytes(const void *bytes, size_t size, weyl_read_options options) {
    weyl_table *table = new_table();
    weyl_error *error = take(1, sizeof *error);
    assert_same(weyl_read_bytes(bytes, size, &options, &THREADS, table, error) != WEYL_OK, true);
    assert_null(table->matrix.data);
    return error->message;
}

const weyl_table *table_of(const char *text, weyl_read_options options) {
    describe_case("%.80s", text);
    return table_of_bytes(text, strlen(text), options);
}

const char *refusal_of(const char *text, weyl_read_options options) {
    describe_case("%.80s", text);
    return refusal_of_bytes(text, strlen(text), options);
}

const weyl_table *table_in(const char *path, weyl_read_options options) {
    weyl_table *table = new_table();
    weyl_error error;
    expect_success(weyl_read_table(path, &options, &THREADS, table, &error), &error);
    return table;
}

void assert_identical(weyl_matrix a, weyl_matrix expected) {
    assert_same(a.rows, expected.rows);
    assert_same(a.cols, expected.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            if (!isnan(weyl_get(&a, i, j)) || !isnan(weyl_get(&expected, i, j)))
                assert_close(weyl_get(&a, i, j), weyl_get(&expected, i, j), 0);
}

static int remove_entry(const char *path, const struct stat *about __attribute__((unused)),
                        int kind __attribute__((unused)),
                        struct FTW *walk __attribute__((unused))) {
    return remove(path);
}

static void remove_folder(void *path) {
    assert_same(chdir("/"), 0);
    assert_same(nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

void enter_new_folder(void) {
    static const char pattern[] = "/tmp/weyl-test-XXXXXX";
    char *path = memcpy(take(sizeof pattern, 1), pattern, sizeof pattern);
    assert_non_null(mkdtemp(path));
    assert_same(chdir(path), 0);
    defer(remove_folder, path);
}

int files_in_folder(void) {
    glob_t found;
    assert_same(glob("*", GLOB_PERIOD, NULL, &found), 0);
    const int count = (int)found.gl_pathc - 2;
    globfree(&found);
    return count;
}

void save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_same(fclose(file), 0);
}

const char *contents_of(const char *path) {
    struct stat about;
    assert_same(stat(path, &about), 0);
    char *text = take(about.st_size + 1, 1);
    FILE *file = fopen(path, "r");
    assert_same(fread(text, 1, (size_t)about.st_size, file), about.st_size);
    assert_same(fclose(file), 0);
    return text;
}

weyl_rows rows_of(weyl_matrix a, const weyl_table *like) {
    weyl_stack *view = take(1, sizeof *view);
    *view = (weyl_stack){.first = a, .count = 1};
    return (weyl_rows){a.type, a.rows, a.cols, weyl_copy_rows, view, like, NULL};
}

void write_as(const char *path, weyl_rows rows) {
    weyl_error error;
    expect_success(weyl_write_table(path, &rows, &THREADS, &error), &error);
}
