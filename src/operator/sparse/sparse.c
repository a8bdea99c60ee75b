// Making a sparse operator, going through its panels, and reading it.
#include "operator/sparse/sparse.h"

#include <math.h>

#include "operator/cost.h"
#include "operator/sparse/passes.h"

enum {
    PANEL_ROWS = 512,  // Of whole rows.
    BAND_ROWS = 4096,  // Of pieces of columns.
    SHORTEST_RUN = 96, // On average. Shorter pieces of lines would be fetched slowly.
    DENSE_ENTRIES = 1 << 20,
    // A pass is bound by its indices, so it takes all the vectors that it can. With fewer entries
    // than this to each number of a vector, orthogonalising costs more than the pass. Both were
    // measured.
    LONG_LINE = 32,
    SMALL_BLOCK = 6,
    SMALL_ENTRIES = 1 << 24, // A dense copy of this many is always allowed: 134 MB of doubles.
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
    return weyl_sparse_of(a)->by_columns ? weyl_cuts_of(a)->height : weyl_min(PANEL_ROWS, a->rows);
}

int weyl_sparse_parts(const weyl_operator *a, const weyl_job *job, double work) {
    const int64_t stored = weyl_stored(weyl_sparse_of(a));
    // Each part has sums of its own for every column, which must not outweigh its entries.
    const int64_t most = weyl_min(weyl_sparse_of(a)->by_columns ? weyl_cuts_of(a)->bands : a->rows,
                                  (stored + a->rows) / a->cols / 8 + 1);
    return (int)weyl_min(weyl_parts(job, work * (double)(stored + a->rows)), most);
}

/// Where a part's rows begin. Stored rows are divided by their entries.
static int64_t first_row_of(const weyl_operator *a, int part, int parts) {
    if (weyl_sparse_of(a)->by_columns)
        return weyl_split(a->rows, weyl_cuts_of(a)->height, part, parts);
    const weyl_sparse offsets = {.indices = weyl_sparse_of(a)->offsets, .index_type = WEYL_INDEX64};
    return part == parts ? a->rows
                         : weyl_seek_index(&offsets, 0, a->rows,
                                           weyl_stored(weyl_sparse_of(a)) / parts * part);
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
    if (weyl_sparse_of(a)->by_columns) {
        p->runs = a->cols;
        p->starts = weyl_cuts_of(a)->starts + p->first / weyl_cuts_of(a)->height * a->cols;
        p->ends = p->starts + a->cols;
        p->origin = p->first;
    } else {
        p->runs = p->rows;
        p->starts = weyl_sparse_of(a)->offsets + p->first;
        p->ends = p->starts + 1;
    }
    return true;
}

static weyl_status read_block(const weyl_operator *a, const weyl_job *job, int64_t row, int64_t col,
                              const weyl_matrix *out) {
    (void)job;
    const weyl_sparse *s = weyl_sparse_of(a);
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
    return WEYL_OK;
}

weyl_status weyl_alloc_dense_rows(const weyl_operator *a, weyl_job *job, int64_t fewest,
                                  weyl_scratch *scratch, weyl_matrix *room) {
    const int64_t rows = weyl_min(a->rows, weyl_max(DENSE_ENTRIES / a->cols, fewest));
    WEYL_TRY(weyl_alloc_matrix(scratch, WEYL_FLOAT64, rows, a->cols, room, job->error));
    if (weyl_sparse_of(a)->by_columns)
        *room = weyl_col_major(room->data, WEYL_FLOAT64, rows, a->cols);
    return WEYL_OK;
}

weyl_operator weyl_dense_rows(const weyl_operator *a, const weyl_job *job, int64_t first,
                              weyl_matrix room) {
    room.rows = weyl_min(room.rows, a->rows - first);
    (void)read_block(a, job, first, 0, &room);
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

static weyl_status cut_lines(weyl_job *job, weyl_scratch *keep, const weyl_sparse *s,
                             weyl_cuts *cuts) {
    const int64_t length = weyl_line_length(s);
    const int64_t per_line = weyl_stored(s) / weyl_line_count(s);
    const int parts = weyl_parts(job, (double)weyl_stored(s));
    const int64_t wanted = weyl_min(length / BAND_ROWS, per_line / SHORTEST_RUN);
    const int64_t bands = weyl_min(weyl_round_up(weyl_max(wanted, 1), parts), per_line / 4 + 1);
    cuts->height = (length - 1) / bands + 1;
    cuts->bands = (length - 1) / cuts->height + 1;
    cutting c = {.s = s, .cuts = cuts};
    WEYL_ALLOC(c.starts, keep, cuts->bands + 1, weyl_line_count(s), job->error);
    weyl_parallel(job, parts, cut_part, &c);
    cuts->starts = c.starts;
    cuts->pairs = 0;
    for (int64_t line = 0; line < weyl_line_count(s); line++) {
        const double entries = (double)(s->offsets[line + 1] - s->offsets[line]);
        cuts->pairs += entries * (entries + 1) / 2;
    }
    return WEYL_OK;
}

/// A dense copy may be small, or no larger than the sparse form.
static double copy_limit(const weyl_operator *a) {
    const double size = (double)weyl_type_size(a->data_type);
    return fmax(SMALL_ENTRIES * size,
                (size + (double)weyl_index_size(weyl_sparse_of(a)->index_type)) *
                    (double)weyl_stored(weyl_sparse_of(a)));
}

/// The weights of an entry and of a pair of entries are measured against the matrix-product rate.
static weyl_costs costs(const weyl_operator *a) {
    weyl_costs costs = weyl_dense_costs(a);
    costs.may_materialize = costs.stored * (double)weyl_type_size(a->data_type) <= copy_limit(a);
    costs.stored = (double)weyl_stored(weyl_sparse_of(a));
    costs.product = 25 * (costs.stored + (double)a->rows);
    costs.gram = fmin(costs.gram, fmin((double)a->cols * costs.product, 100 * weyl_gram_pairs(a)));
    costs.block = costs.stored < LONG_LINE * (double)weyl_min(a->rows, a->cols)
                      ? SMALL_BLOCK
                      : WEYL_SPARSE_WIDEST;
    return costs;
}

static weyl_status whole(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                         weyl_matrix *data, bool *copied) {
    *copied = true;
    return weyl_expand_sparse(job, keep, weyl_sparse_of(a), data);
}

weyl_status weyl_sparse_operator(weyl_job *job, const weyl_sparse *y, weyl_scratch *keep,
                                 weyl_operator *a) {
    static const weyl_backend backend = {.scan = weyl_sparse_scan,
                                         .multiply = weyl_sparse_multiply,
                                         .gram = weyl_sparse_gram,
                                         .read = read_block,
                                         .costs = costs,
                                         .whole = whole,
                                         .extremes = weyl_sparse_extremes,
                                         .tally = weyl_sparse_tally,
                                         .nonzeros = weyl_sparse_nonzeros,
                                         .asymmetry = weyl_sparse_asymmetry,
                                         .search = weyl_sparse_search,
                                         .overlay = weyl_sparse_overlay,
                                         .write = weyl_sparse_write,
                                         .drop_dead_lines = weyl_sparse_drop_dead_lines,
                                         .copy_limit = copy_limit};
    bool ordered = false;
    WEYL_TRY(weyl_check_sparse(job, y, &ordered));
    weyl_sparse_storage *storage = NULL;
    WEYL_ALLOC(storage, keep, 1, 1, job->error);
    storage->views[0] = *y;
    if (!ordered)
        WEYL_TRY(weyl_order_sparse(job, keep, storage->views));
    storage->views[1] = weyl_sparse_transposed(storage->views[0]);
    *a = (weyl_operator){.backend = &backend,
                         .rows = y->rows,
                         .cols = y->cols,
                         .type = y->type,
                         .data_type = y->type,
                         .storage = storage};
    return cut_lines(job, keep, storage->views, &storage->cuts);
}
