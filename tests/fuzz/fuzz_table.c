// Any bytes give a table that can be written, or a message in UTF-8.
#include <stdlib.h>
#include <string.h>

#include "io/cell.h"
#include "io/reader.h"
#include "io/writer.h"

static void require(bool condition) {
    if (!condition)
        abort();
}

static void check(const uint8_t *data, size_t size, weyl_read_options options) {
    const weyl_run run = {.threads = 1};
    weyl_table table;
    weyl_error error = {0};
    options.memory = 1 << 24;
    if (weyl_read_bytes(data, size, &options, &run, &table, &error) != WEYL_OK) {
        require(strlen(error.message) > 20);
        require(strcmp(error.message, "input: the first rows are not like the rest") != 0);
        require(weyl_is_text(error.message, (int64_t)strlen(error.message)));
        return;
    }
    const weyl_matrix *a = &table.matrix;
    require(a->rows > 0 && a->cols > 0 && *weyl_table_place(&table, a->rows - 1, a->cols - 1).text);
    weyl_stack view = {.first = *a, .count = 1};
    const weyl_rows rows = {a->type, a->rows, a->cols, weyl_copy_rows, &view, &table, NULL};
    require((table.stack.count ? weyl_write_stack("/dev/null", &table.stack, &table, &run, NULL)
                               : weyl_write_table("/dev/null", &rows, &run, NULL)) == WEYL_OK);
    weyl_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *const delimiters[] = {NULL, ",", " ", "\t"};
    check(data, size, (weyl_read_options){0});
    check(data, size, (weyl_read_options){.columns = "2-", .transpose = size % 2});
    check(data, size,
          (weyl_read_options){.delimiter = delimiters[size % 4],
                              .header = (weyl_choice)(size % 3),
                              .labels = (weyl_choice)(size / 3 % 3),
                              .decimal = size % 5 ? NULL : ",",

                              .transpose = size % 11 < 4});
    return 0;
}
