// Copying a paged matrix from Fortran order to C order.
#include "base/paging.h"
#include "linalg/product.h"
#include "operator/dense/panel.h"
#include "operator/open.h"

enum { PANEL_ROWS = 4 * WEYL_MOST_LANES };

typedef struct {
    weyl_job *job;
    weyl_panels *panels;
    weyl_matrix to;
    weyl_matrix room; ///< PANEL_ROWS for each part.
} reordering;

static void reorder_part(void *context, int part, int parts) {
    reordering *t = context;
    weyl_panels p = t->panels[part];
    const weyl_region *region = weyl_paged(t->to.data);
    for (weyl_start_panels(&p, part, parts); weyl_next_panel(&p, t->job);) {
        const weyl_matrix rows =
            weyl_rows_of(t->room, (int64_t)part * PANEL_ROWS, weyl_panel_rows(&p));
        weyl_copy(t->job, rows, weyl_transposed(p.stored));
        weyl_copy_into(region, weyl_address(&t->to, p.first, 0), rows.data,
                       rows.rows * rows.cols * (int64_t)weyl_type_size(rows.type));
    }
}

weyl_status weyl_copy_to_row_major(weyl_job *job, weyl_matrix from, weyl_matrix to) {
    WEYL_SCRATCH(scratch);
    const weyl_operator a = weyl_dense(from);
    reordering t = {.job = job, .to = to};
    const int parts =
        weyl_parts(job, (double)to.rows * (double)to.cols * (double)weyl_type_size(to.type));
    WEYL_TRY(weyl_alloc_panels(&a, job, &scratch, parts, PANEL_ROWS, false, &t.panels));
    WEYL_TRY(weyl_alloc_matrix(&scratch, to.type, (int64_t)parts * PANEL_ROWS, to.cols, &t.room,
                               job->error));
    weyl_parallel(job, parts, reorder_part, &t);
    return weyl_poll(job, 1);
}
