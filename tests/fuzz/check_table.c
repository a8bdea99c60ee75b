#include "check_table.h"

#include <stdlib.h>
#include <string.h>

#include "io/cells/cell.h"
#include "io/read.h"
#include "io/write.h"

void require(bool condition) {
    if (!condition)
        abort();
}

void check_table(const void *data, size_t size, weyl_read_options options) {
    const weyl_run run = {.threads = 1};
    weyl_table table;
    weyl_error error = {0};
    options.room = 1 << 20;
    if (weyl_read_bytes(data, size, &options, &run, &table, &error) != WEYL_OK) {
        require(strlen(error.message) > 20);
        require(strcmp(error.message, "input: the first rows are not like the rest") != 0);
        require(weyl_is_text(error.message, (int64_t)strlen(error.message)));
        return;
    }
    const weyl_matrix *a = &table.matrix;
    require(a->rows > 0 && a->cols > 0 && *weyl_table_place(&table, a->rows - 1, a->cols - 1).text);
    weyl_stack view = table.stack.count ? table.stack : (weyl_stack){.first = *a, .count = 1};
    const weyl_rows rows = {a->type, view.count * a->rows,
                            a->cols, weyl_copy_rows,
                            &view,   table.stack.count ? NULL : &table,
                            NULL};
    require((table.stack.count ? weyl_write_stack("/dev/null", &rows, view.count, &run, NULL)
                               : weyl_write_table("/dev/null", &rows, &run, NULL)) == WEYL_OK);
    weyl_table_free(&table);
}
