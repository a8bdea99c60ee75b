#include "correlate/rows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/notes.h"
#include "linalg/product.h"

enum { SUSPECT_WIDTH = 10 }; // Columns a row. Chosen: channels by samples is usually far beyond.

/// Marks the rows with gaps. `before` columns belong to earlier tables.
static weyl_status mark_gaps(weyl_job *job, const weyl_named_table *table, int64_t before,
                             bool *incomplete) {
    WEYL_SCRATCH(scratch);
    weyl_operator a = weyl_dense(table->data);
    weyl_scan scan;
    a.type = WEYL_FLOAT64;
    WEYL_TRY(weyl_scan_lines(job, &a, &scratch, &scan));
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.cols && !isfinite(scan.rows.squares[i]); j++) {
            const double value = weyl_get(&table->data, i, j);
            incomplete[i] |= isnan(value) != 0;
            if (!isinf(value))
                continue;
            const weyl_status status = weyl_require_entry(table, i, j, job->error);
            if (job->error)
                job->error->col += before;
            return status;
        }
    }
    return WEYL_OK;
}

weyl_status weyl_keep_complete_rows(weyl_job *job, weyl_scratch *keep, weyl_named_table *tables,
                                    int count, int64_t fewest, int64_t *left_out) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = tables->data.rows;
    bool *incomplete = NULL;
    int64_t *complete = NULL;
    int64_t used = 0;
    WEYL_ALLOC_ZEROS(incomplete, &scratch, rows, 1, job->error);
    WEYL_ALLOC(complete, &scratch, rows, 1, job->error);
    for (int64_t t = 0, before = 0; t < count; before += tables[t++].data.cols)
        if (tables[t].data.cols > 0)
            WEYL_TRY(mark_gaps(job, tables + t, before, incomplete));
    for (int64_t i = 0; i < rows; i++)
        if (!incomplete[i])
            complete[used++] = i;
    *left_out = rows - used;
    if (used == rows)
        return WEYL_OK;
    if (used < fewest)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "%" PRId64 " of the %" PRId64 " rows have no missing value, and %" PRId64
                         " or more are needed; fill the gaps, or leave out the columns with most",
                         used, rows, fewest);
    for (weyl_named_table *table = tables; table < tables + count; table++) {
        const weyl_matrix all = table->data;
        table->names.rows = NULL;
        if (all.cols == 0)
            continue;
        WEYL_TRY(weyl_alloc_matrix(keep, all.type, used, all.cols, &table->data, job->error));
        weyl_gather_rows(job, table->data, all, complete);
    }
    return WEYL_OK;
}

weyl_status weyl_note_incomplete_rows(weyl_job *job, weyl_scratch *keep, weyl_notes *notes,
                                      int64_t used, int64_t left_out) {
    if (left_out == 0)
        return WEYL_OK;
    return weyl_note(notes, keep, job->error,
                     "The fit left out %" PRId64 " row%s with missing values, and used the %" PRId64
                     " complete rows. A row with gaps gets missing scores.",
                     left_out, left_out == 1 ? "" : "s", used);
}

weyl_hint weyl_hint_to_transpose(int64_t rows, int64_t cols) {
    weyl_hint hint = {""};
    if (cols / SUSPECT_WIDTH >= rows)
        snprintf(hint.text, sizeof hint.text,
                 "There are %" PRId64 " rows of %" PRId64
                 " columns: if the observations are the columns, transpose the table. ",
                 rows, cols);
    return hint;
}

weyl_status weyl_note_if_wide(weyl_job *job, weyl_scratch *keep, weyl_notes *notes, int64_t rows,
                              int64_t cols) {
    const weyl_hint hint = weyl_hint_to_transpose(rows, cols);
    const int length = (int)strlen(hint.text);
    return length > 0 ? weyl_note(notes, keep, job->error, "%.*s", length - 1, hint.text) : WEYL_OK;
}
