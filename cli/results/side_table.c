#include "results/side_table.h"

#include "files/files.h"
#include "labels/names.h"

weyl_status cli_write_numbered(const char *path, weyl_matrix values, const weyl_table *like,
                               const char *prefix, weyl_error *error) {
    if (!path)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    const char **names = NULL;
    WEYL_ALLOC(names, &scratch, values.cols, 1, error);
    WEYL_TRY(cli_number_names(&scratch, prefix, values.cols, names, error));
    const weyl_rows rows = {.type = values.type,
                            .rows = values.rows,
                            .cols = values.cols,
                            .fill = weyl_copy_rows,
                            .context = &(weyl_stack){values, 1, 0},
                            .like = like,
                            .col_names = names};
    const weyl_run run = cli_begin_writing(path);
    return weyl_write_table(path, &rows, &run, error);
}
