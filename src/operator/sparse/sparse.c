// Making a sparse operator, going through its panels, and reading it.
#include <math.h>

#include "operator/sparse/passes.h"

enum {
    PANEL_ROWS = 512,  // Of whole rows.
    BAND_ROWS = 4096,  // Of pieces of columns.
    SHORTEST_RUN = 96, // On average. Shorter pieces of lines would be fetched slowly.
    DENSE_ENTRIES = 1 << 20,
};

int64_t weyl_seek_index(const weyl_sparse *s, int64_t at, int64_t end, int64_t index) {
    while (at < end && index > 0) {
        const int64_t middle = at + (end - at) / 2;
        if (weyl_index_at(s->indices, s->index_type, middle) < index)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

int64_t weyl_sparse_height(const weyl_operator *a) {
    return a->sparse.by_columns ? a->cuts->height : weyl_min(PANEL_ROWS, a->rows);
}

int weyl_sparse_parts(const weyl_operator *a, const weyl_job *job, double work) {
    const int64_t stored = weyl_stored(&a->sparse);
    // Each part has sums of its own for every column, which must not outweigh its entries.
    const int64_t most = weyl_min(a->sparse.by_columns ? a->cuts->bands : a->rows,
                                  (stored + a->rows) / a->cols / 8 + 1);
    return (int)weyl_min(weyl_parts(job, work * (double)(stored + a->rows)), most);
}

/// Where a part's rows begin. Stored rows are divided by their entries.
static int64_t first_row_of(const weyl_operator *a, int part, int parts) {
    if (a->sparse.by_columns)
        return weyl_split(a->rows, a->cuts->height, part, parts);
    const weyl_sparse offsets = {.indices = a->sparse.offsets, .index_type = WEYL_INDEX64};
    return part == parts
               ? a->rows
               : weyl_seek_index(&offsets, 0, a->rows, weyl_stored(&a->sparse) / parts * part);
}

weyl_sparse_panel weyl_start_sparse_panels(const weyl_operator *a, int part, int parts) {
    return (weyl_sparse_panel){
        .a = a, .first = first_row_of(a, part, parts), .end = first_row_of(a, part + 1, parts)};
}

bool weyl_next_sparse_panel(weyl_sparse_panel *p, weyl_job *job) {
    const weyl_operator *a = p->a;
    p->first += p->rows;
    if (p->first >= p->end || !weyl_proceed(job, NAN))
        return false;
    p->rows = weyl_min(weyl_sparse_height(a), p->end - p->first);
    if (a->sparse.by_columns) {
        p->runs = a->cols;
        p->starts = a->cuts->starts + p->first / a->cuts->height * a->cols;
        p->ends = p->starts + a->cols;
        p->origin = p->first;
    } else {
        p->runs = p->rows;
        p->starts = a->sparse.offsets + p->first;
        p->ends = p->starts + 1;
    }
    return true;
}

static void read_block(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                       const weyl_matrix *out) {
    (void)job;
    const weyl_sparse *s = &a->sparse;
    const weyl_adjust adjust = s->by_columns ? weyl_adjust_transposed(a->adjust) : a->adjust;
    const weyl_matrix lines = s->by_columns ? weyl_transposed(*out) : *out;
    const int64_t origin = s->by_columns ? row : col;
    const double scale = weyl_overall_scale(&adjust);
    for (int64_t i = 0; i < lines.rows; i++) {
        const int64_t line = (s->by_columns ? col : row) + i;
        const double shift = weyl_shift_at(adjust.row_shift, line);
        const double factor = weyl_scale_at(adjust.row_scale, line);
        for (int64_t j = 0; j < lines.cols; j++)
            weyl_set(&lines, i, j,
                     (0 - shift - weyl_shift_at(adjust.col_shift, origin + j)) * factor *
                         weyl_scale_at(adjust.col_scale, origin + j));
        const int64_t end = s->offsets[line + 1];
        for (int64_t at = weyl_seek_index(s, s->offsets[line], end, origin); at < end; at++) {
            const int64_t index = weyl_index_at(s->indices, s->index_type, at);
            if (index >= origin + lines.cols)
                break;
            const double value = weyl_value_at(s->values, s->type, at) * scale - shift;
            weyl_set(&lines, i, index - origin,
                     (value - weyl_shift_at(adjust.col_shift, index)) * factor *
                         weyl_scale_at(adjust.col_scale, index));
        }
    }
}

weyl_status weyl_alloc_dense_rows(const weyl_operator *a, weyl_job *job, int64_t fewest,
                                  weyl_scratch *scratch, weyl_matrix *room) {
    const int64_t rows = weyl_min(a->rows, weyl_max(DENSE_ENTRIES / a->cols, fewest));
    WEYL_TRY(weyl_alloc_matrix(scratch, WEYL_FLOAT64, rows, a->cols, room, job->error));
    if (a->sparse.by_columns)
        *room = weyl_col_major(room->data, WEYL_FLOAT64, rows, a->cols);
    return WEYL_OK;
}

weyl_operator weyl_dense_rows(const weyl_operator *a, const weyl_job *job, int64_t first,
                              weyl_matrix room) {
    room.rows = weyl_min(room.rows, a->rows - first);
    read_block(a, job, first, 0, &room);
    return weyl_operator_deflated(weyl_dense(room), a->deflated);
}

typedef struct {
    const weyl_sparse *s;
    const weyl_cuts *cuts;
    int64_t *starts;
} cutting;

static void cut_part(void *context, int part, int parts) {
    const cutting *c = context;
    const int64_t lines = weyl_line_count(c->s);
    const int64_t end = weyl_split(lines, 8, part + 1, parts);
    for (int64_t line = weyl_split(lines, 8, part, parts); line < end; line++) {
        int64_t at = c->s->offsets[line];
        for (int64_t band = 0; band <= c->cuts->bands; band++) {
            at = weyl_seek_index(c->s, at, c->s->offsets[line + 1], band * c->cuts->height);
            c->starts[band * lines + line] = at;
        }
    }
}

static weyl_status cut_lines(weyl_job *job, weyl_scratch *keep, weyl_operator *a) {
    const weyl_sparse *s = &a->sparse;
    const int64_t length = weyl_line_length(s);
    const int64_t per_line = weyl_stored(s) / weyl_line_count(s);
    const int parts = weyl_parts(job, (double)weyl_stored(s));
    const int64_t wanted = weyl_min(length / BAND_ROWS, per_line / SHORTEST_RUN);
    const int64_t bands = weyl_min(weyl_round_up(weyl_max(wanted, 1), parts), per_line / 4 + 1);
    weyl_cuts *cuts = NULL;
    WEYL_ALLOC(cuts, keep, 1, 1, job->error);
    cuts->height = (length - 1) / bands + 1;
    cuts->bands = (length - 1) / cuts->height + 1;
    cutting c = {.s = s, .cuts = cuts};
    WEYL_ALLOC(c.starts, keep, cuts->bands + 1, weyl_line_count(s), job->error);
    weyl_parallel(job, parts, cut_part, &c);
    cuts->starts = c.starts;
    a->cuts = cuts;
    return WEYL_OK;
}

weyl_status weyl_sparse_operator(weyl_job *job, const weyl_sparse *y, weyl_scratch *keep,
                                 weyl_operator *a) {
    static const weyl_backend passes = {.scan = weyl_sparse_scan,
                                        .multiply = weyl_sparse_multiply,
                                        .gram = weyl_sparse_gram,
                                        .read = read_block};
    bool ordered = false;
    WEYL_TRY(weyl_check_sparse(job, y, &ordered));
    *a = (weyl_operator){.backend = &passes,
                         .rows = y->rows,
                         .cols = y->cols,
                         .type = y->type,
                         .data = {.type = y->type, .rows = y->rows, .cols = y->cols},
                         .sparse = *y};
    if (!ordered)
        WEYL_TRY(weyl_order_sparse(job, keep, &a->sparse));
    return cut_lines(job, keep, a);
}
