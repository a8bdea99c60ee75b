// Cache-sized runs of rows of a dense operator, in the form that the kernels read.
#pragma once

#include "linalg/paged_reader.h"
#include "operator/operator.h"

/// One thread's way through its rows.
typedef struct {
    const weyl_operator *a;
    const weyl_kernels *kernels;
    bool by_rows;   ///< Whether the kernels' lines are the operator's rows, as in C order.
    int64_t height; ///< The most rows in a panel.
    void *copy;     ///< Room for a panel, or NULL if the data can be read where it is.
    double *scores; ///< Room for a panel's products with `deflated`.
    weyl_paged_reader readers[2]; ///< Of the operator's `data` and `beside`.

    int64_t first, end;  ///< The current panel's first row, and the end of this thread's rows.
    weyl_matrix stored;  ///< The current panel, transposed unless `by_rows`.
    weyl_prefetch ahead; ///< The next panel's data.
} weyl_panels;

/** Prepares one reader for each of `parts`, with panels of `height` rows (a multiple of
 * WEYL_MOST_LANES if the data is stored by columns). With `aligned` every panel is a copy. */
weyl_status weyl_alloc_panels(const weyl_operator *a, weyl_job *job, weyl_scratch *scratch,
                              int parts, int64_t height, bool aligned, weyl_panels **panels);

/// Makes weyl_next_panel start on share `part` of `parts` of the rows.
void weyl_start_panels(weyl_panels *panels, int part, int parts);

/// Moves to the next panel. False at the end, or once the job is cancelled.
bool weyl_next_panel(weyl_panels *panels, weyl_job *job);

static inline int64_t weyl_panel_rows(const weyl_panels *panels) {
    return panels->by_rows ? panels->stored.rows : panels->stored.cols;
}

/// Copies the adjusted block of `a` at (row, col) to `out`, which has a stride of 1 on either side.
weyl_status weyl_dense_read(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                            const weyl_matrix *out);

weyl_status weyl_dense_gram(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram);
