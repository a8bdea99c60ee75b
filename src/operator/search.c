#include "operator/search.h"

#include "linalg/basis.h"

enum {
    CHUNK_HITS = 1024,
    TILE_COLS = 256,
    TILE_ENTRIES = 1 << 14, // 128 KiB of doubles, which stay in the second cache.
};

typedef struct chunk {
    struct chunk *next;
    int64_t count;
    struct {
        int64_t row, col;
        double residual;
    } hits[CHUNK_HITS];
} chunk;

typedef struct {
    chunk *first, *last;
} chain;

struct weyl_hits {
    weyl_scratch *scratch;
    atomic_bool allocating, short_of_memory;
    chain all, *parts;
};

static void append(chain *to, chain more) {
    if (more.first) {
        *(to->last ? &to->last->next : &to->first) = more.first;
        to->last = more.last;
    }
}

void weyl_add_hit(weyl_search *search, int part, int64_t row, int64_t col, double residual) {
    struct weyl_hits *h = search->hits;
    chunk *last = h->parts[part].last;
    if (!last || last->count == CHUNK_HITS) {
        while (atomic_exchange(&h->allocating, true))
            continue;
        last = h->short_of_memory ? NULL : weyl_alloc(h->scratch, 1, 1, sizeof *last);
        h->short_of_memory = !last;
        h->allocating = false;
        if (!last)
            return;
        last->next = NULL;
        last->count = 0;
        append(h->parts + part, (chain){last, last});
    }
    last->hits[last->count].row = row;
    last->hits[last->count].col = col;
    last->hits[last->count++].residual = residual;
}

weyl_status weyl_search_in_parts(weyl_search *search, int parts, weyl_part_function *function,
                                 void *context) {
    struct weyl_hits *h = search->hits;
    WEYL_ALLOC_ZEROS(h->parts, h->scratch, parts, 1, search->job->error);
    weyl_parallel(search->job, parts, function, context);
    for (int part = 0; part < parts; part++)
        append(&h->all, h->parts[part]);
    if (h->short_of_memory)
        return weyl_no_memory(search->job->error);
    return weyl_poll(search->job, NAN);
}

/// A dense operator whose first entry is (row, col) of the whole.
typedef struct {
    weyl_search *search;
    weyl_operator a;
    int64_t row, col;
    weyl_matrix negated; ///< Of the search's `right`.
    weyl_matrix tiles;   ///< `height` rows for each part.
    int64_t height;
} block;

static void search_tile(const block *b, int part, int64_t row, int64_t col, weyl_matrix tile) {
    const weyl_search search = *b->search;
    const weyl_kernels *kernels = weyl_kernels_for(search.job, WEYL_FLOAT64);
    const int64_t k = search.left.rows;
    (void)weyl_read(search.job, &b->a, row, col, tile); // From memory.
    row += b->row;
    col += b->col;
    if (k > 0) {
        const weyl_matrix left = weyl_transposed(weyl_block_of(search.left, 0, row, k, tile.rows));
        kernels->combine(weyl_lines_of(tile), &left,
                         weyl_lines_of(weyl_block_of(b->negated, 0, col, k, tile.cols)), tile.cols,
                         true, NULL);
    }
    for (int64_t i = 0; i < tile.rows; i++) {
        const double *x = weyl_row(tile, i);
        for (int64_t j = 0; j < tile.cols; j++)
            if (!(fabs(x[j]) <= search.limit) && weyl_is_hit(&search, x[j]))
                weyl_add_hit(b->search, part, row + i, col + j, x[j]);
    }
}

static void search_part(void *context, int part, int parts) {
    const block *b = context;
    const int64_t end = weyl_split(b->a.rows, 1, part + 1, parts);
    for (int64_t row = weyl_split(b->a.rows, 1, part, parts); row < end; row += b->height)
        for (int64_t col = 0; col < b->a.cols && weyl_proceed(b->search->job, NAN);
             col += TILE_COLS)
            search_tile(b, part, row, col,
                        weyl_block_of(b->tiles, part * b->height, 0, weyl_min(b->height, end - row),
                                      weyl_min(TILE_COLS, b->a.cols - col)));
}

/// A matrix in memory is one block. Any other is read in blocks along its longer side.
static weyl_status search_blocks(const weyl_operator *a, weyl_search *search) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = search->job;
    const int64_t k = search->left.rows;
    const int parts = weyl_parts(job, (double)a->rows * (double)a->cols * (double)(2 * k + 8));
    const int64_t width = weyl_min(TILE_COLS, a->cols);
    block b = {.search = search, .a = *a, .height = weyl_min(TILE_ENTRIES / width, a->rows)};
    WEYL_TRY(
        weyl_alloc_lines(&scratch, WEYL_FLOAT64, parts * b.height, width, &b.tiles, job->error));
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, k, a->cols, &b.negated, job->error));
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = 0; j < a->cols; j++)
            weyl_row(b.negated, i)[j] = -weyl_get(&search->right, i, j);
    if (a->data.data)
        return weyl_search_in_parts(search, parts, search_part, &b);
    const weyl_operator data = weyl_operator_unadjusted(*a);
    const int64_t lines = WEYL_BLOCK_BYTES / 8 / weyl_min(a->rows, a->cols) + 1;
    weyl_matrix room;
    WEYL_TRY(weyl_alloc_matrix(
        &scratch, a->data_type, a->rows < a->cols ? a->rows : weyl_min(lines, a->rows),
        a->rows < a->cols ? weyl_min(lines, a->cols) : a->cols, &room, job->error));
    for (b.row = 0; b.row < a->rows; b.row += room.rows) {
        for (b.col = 0; b.col < a->cols; b.col += room.cols) {
            b.a = weyl_dense(weyl_block_of(room, 0, 0, weyl_min(room.rows, a->rows - b.row),
                                           weyl_min(room.cols, a->cols - b.col)));
            b.a.adjust = weyl_adjust_from(a->adjust, b.row, b.col);
            WEYL_TRY(weyl_read(job, &data, b.row, b.col, b.a.data));
            WEYL_TRY(weyl_search_in_parts(search, parts, search_part, &b));
        }
    }
    return WEYL_OK;
}

weyl_status weyl_run_search(const weyl_operator *a, weyl_search *search, weyl_scratch *keep,
                            weyl_mask *found) {
    WEYL_SCRATCH(scratch);
    weyl_error *error = search->job->error;
    struct weyl_hits hits = {.scratch = &scratch};
    weyl_search own = *search;
    own.hits = &hits;
    search->job->pass_count++;
    WEYL_TRY(a->backend->search ? a->backend->search(a, &own) : search_blocks(a, &own));

    // A counting sort by row, which keeps the order of the columns.
    WEYL_ALLOC_ZEROS(found->starts, keep, a->rows + 2, 1, error);
    int64_t *next = found->starts + 1;
    for (const chunk *c = hits.all.first; c; c = c->next)
        for (int64_t i = 0; i < c->count; i++)
            next[c->hits[i].row + 1]++;
    for (int64_t i = 0; i < a->rows; i++)
        next[i + 1] += next[i];
    found->count = next[a->rows];
    WEYL_ALLOC(found->cols, keep, found->count, 1, error);
    WEYL_ALLOC(found->values, keep, found->count, 1, error);
    for (const chunk *c = hits.all.first; c; c = c->next) {
        for (int64_t i = 0; i < c->count; i++) {
            const int64_t at = next[c->hits[i].row]++;
            found->cols[at] = c->hits[i].col;
            found->values[at] = c->hits[i].residual;
        }
    }
    return WEYL_OK;
}
