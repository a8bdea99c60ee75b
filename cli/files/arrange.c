#include "files/arrange.h"

#include "base/matrix.h"
#include "base/paging.h"
#include "operator/open.h"
#include "options/settings.h"
#include "os/command/output.h"
#include "os/temporary.h"

weyl_status cli_arrange_for_passes(weyl_table *table, weyl_error *error) {
    const bool wide = table->matrix.cols > table->matrix.rows;
    const weyl_matrix tall = wide ? weyl_transposed(table->matrix) : table->matrix;
    if (!weyl_paged(tall.data) || table->stack.count > 0 || weyl_stored_by_rows(&tall))
        return WEYL_OK;
    const int64_t bytes = tall.rows * tall.cols * (int64_t)weyl_type_size(tall.type);
    if (bytes <= weyl_memory_limit() || bytes > weyl_temporary_room() / 2)
        return WEYL_OK;
    weyl_matrix by_rows;
    if (weyl_alloc_matrix(&table->memory, tall.type, tall.rows, tall.cols, &by_rows, NULL) !=
        WEYL_OK)
        return WEYL_OK; // It can still be read where it is.
    const weyl_run run = cli_run();
    weyl_job job;
    WEYL_TRY(weyl_start(&job, &run, error));
    job.stage = "reading";
    WEYL_TRY(weyl_copy_to_row_major(&job, tall, by_rows));
    WEYL_TRY(weyl_check_inputs(error));
    table->matrix = wide ? weyl_transposed(by_rows) : by_rows;
    weyl_source_close(&table->source);
    return WEYL_OK;
}
