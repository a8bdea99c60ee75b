#include "operator/empty_columns.h"

#include <math.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "linalg/product.h"

weyl_status weyl_drop_empty_columns(weyl_job *job, weyl_scratch *keep, weyl_matrix *x,
                                    weyl_column_split *split) {
    int64_t kept = 0;
    *split = (weyl_column_split){0};
    WEYL_ALLOC(split->kept, keep, x->cols, 2, job->error);
    split->empty = split->kept + x->cols;
    for (int64_t col = 0; col < x->cols; col++) {
        int64_t row = 0;
        while (row < x->rows && isnan(weyl_get(x, row, col)))
            row++;
        if (row < x->rows)
            split->kept[kept++] = col;
        else
            split->empty[split->empty_count++] = col;
        if (row > 0)
            WEYL_TRY(weyl_poll(job, NAN));
    }
    if (kept == 0)
        split->empty_count = 0;
    if (split->empty_count == 0)
        return WEYL_OK;
    weyl_matrix columns;
    WEYL_TRY(weyl_alloc_matrix(keep, x->type, kept, x->rows, &columns, job->error));
    weyl_gather_rows(job, columns, weyl_transposed(*x), split->kept);
    *x = weyl_transposed(columns);
    return WEYL_OK;
}

weyl_status weyl_note_empty_columns(weyl_notes *notes, weyl_scratch *keep, int64_t count,
                                    weyl_error *error) {
    if (count == 0)
        return WEYL_OK;
    return weyl_note(notes, keep, error, "Columns without values were left out: %" PRId64 ".",
                     count);
}
