#include "arrange.h"

#include "base/paging.h"
#include "linalg/product.h"
#include "operator/dense/panel.h"
#include "os/command/output.h"
#include "os/temporary.h"
#include "settings.h"

enum { PANEL_ROWS = 4 * WEYL_MOST_LANES };

typedef struct {
    weyl_job job;
    weyl_panels *panels;
    weyl_matrix to;
    weyl_matrix room; ///< PANEL_ROWS for each part.
} turning;

static void turn_part(void *context, int part, int parts) {
    turning *t = context;
    weyl_panels p = t->panels[part];
    const weyl_region *region = weyl_paged(t->to.data);
    for (weyl_start_panels(&p, part, parts); weyl_next_panel(&p, &t->job);) {
        const weyl_matrix rows =
            weyl_rows_of(t->room, (int64_t)part * PANEL_ROWS, weyl_panel_rows(&p));
        weyl_copy(&t->job, rows, weyl_transposed(p.stored));
        weyl_copy_into(region, weyl_address(&t->to, p.first, 0), rows.data,
                       rows.rows * rows.cols * (int64_t)weyl_type_size(rows.type));
    }
}

weyl_status cli_arrange_for_passes(weyl_table *table, weyl_error *error) {
    const bool wide = table->matrix.cols > table->matrix.rows;
    const weyl_matrix tall = wide ? weyl_transposed(table->matrix) : table->matrix;
    if (!weyl_paged(tall.data) || table->stack.count > 0 || weyl_stored_by_rows(&tall))
        return WEYL_OK;
    const int64_t bytes = tall.rows * tall.cols * (int64_t)weyl_type_size(tall.type);
    if (bytes <= weyl_memory_limit() || bytes > weyl_temporary_room() / 2)
        return WEYL_OK;
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_dense(tall);
    const weyl_run run = cli_run();
    turning t;
    WEYL_TRY(weyl_start(&t.job, &run, error));
    t.job.stage = "reading";
    if (weyl_alloc_matrix(&table->memory, tall.type, tall.rows, tall.cols, &t.to, NULL) != WEYL_OK)
        return WEYL_OK; // It can still be read where it is.
    const int parts = weyl_parts(&t.job, (double)bytes);
    WEYL_TRY(weyl_alloc_panels(&a, &t.job, &scratch, parts, PANEL_ROWS, false, &t.panels));
    WEYL_TRY(weyl_alloc_matrix(&scratch, tall.type, (int64_t)parts * PANEL_ROWS, tall.cols, &t.room,
                               error));
    weyl_parallel(&t.job, parts, turn_part, &t);
    WEYL_TRY(weyl_poll(&t.job, 1));
    WEYL_TRY(weyl_check_inputs(error));
    table->matrix = wide ? weyl_transposed(t.to) : t.to;
    weyl_source_close(&table->source);
    return WEYL_OK;
}
