#include "io/arrays/compressed.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BYTES_PER_LINE = 32 }; // The least that any use of the matrix takes for a row or column.
// Empty lines cost time and memory but no bytes, so a tiny file could ask for any amount.
enum { MOST_FREE_LINES = 1 << 23, MOST_LINES_PER_ENTRY = 100 };

static weyl_status check_size(const weyl_reader *reader, const int64_t shape[2], int64_t stored,
                              size_t entry_size) {
    if (shape[0] < 1 || shape[1] < 1)
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "its matrix is empty; save one with rows and columns");
    const double lines = (double)shape[0] + (double)shape[1];
    WEYL_TRY(weyl_check_room("its sparse matrix",
                             BYTES_PER_LINE * lines + (double)stored * (double)entry_size,
                             reader->options.room, reader->job.error));
    if (lines <= MOST_FREE_LINES + MOST_LINES_PER_ENTRY * (double)stored)
        return WEYL_OK;
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "it claims %" PRId64 " rows and %" PRId64 " columns for only %" PRId64
                     " entries; correct its size, or save it without its empty rows and columns",
                     shape[0], shape[1], stored);
}

static weyl_status take_arrays(weyl_scratch *of_indices, weyl_scratch *of_values, int64_t stored,
                               weyl_sparse *s, weyl_error *error) {
    s->indices = weyl_alloc(of_indices, stored, 1, weyl_index_size(s->index_type));
    s->values = weyl_alloc(of_values, stored, 1, weyl_type_size(s->type));
    return s->indices && s->values ? WEYL_OK : weyl_no_memory(error);
}

weyl_status weyl_alloc_compressed(weyl_reader *reader, int64_t stored) {
    weyl_table *table = reader->table;
    weyl_sparse *s = &table->sparse;
    s->index_type = weyl_index_type_for(weyl_line_length(s));
    WEYL_TRY(check_size(reader, (int64_t[]){s->rows, s->cols}, stored,
                        weyl_index_size(s->index_type) + weyl_type_size(s->type)));
    WEYL_ALLOC(s->offsets, &table->memory, weyl_line_count(s) + 1, 1, reader->job.error);
    return take_arrays(&table->indices, &table->contents, stored, s, reader->job.error);
}

weyl_status weyl_check_stored(weyl_reader *reader, int64_t stored) {
    if (weyl_stored(&reader->table->sparse) <= stored)
        return WEYL_OK;
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "the sparse matrix is damaged: it claims %" PRId64 " entries and holds "
                     "%" PRId64 "; save it again",
                     weyl_stored(&reader->table->sparse), stored);
}

void weyl_entries_free(weyl_entries *entries) {
    for (int i = 0; i < 3; i++)
        weyl_release(&entries->memory[i]);
}

weyl_status weyl_alloc_entries(weyl_reader *reader, weyl_entries *e) {
    e->index_type = weyl_index_type_for(weyl_max(e->shape[0], e->shape[1]));
    const size_t index_size = weyl_index_size(e->index_type);
    WEYL_TRY(check_size(reader, e->shape, e->count, 2 * index_size + weyl_type_size(e->type)));
    for (int side = 0; side < 2; side++)
        e->places[side] = weyl_alloc(&e->memory[side], e->count, 1, index_size);
    e->values = weyl_alloc(&e->memory[2], e->count, 1, weyl_type_size(e->type));
    return e->places[0] && e->places[1] && e->values ? WEYL_OK : weyl_no_memory(reader->job.error);
}

typedef struct {
    const weyl_entries *from;
    int side; ///< The side whose lines are compressed.
    weyl_sparse to;
    int64_t *next;        ///< For each part and line: its count, then where its next entry goes.
    atomic_bool falls[2]; ///< Whether the rows, and the columns, are out of order.
    atomic_bool outside;
} compression;

static void survey_part(void *context, int part, int parts) {
    compression *c = context;
    const weyl_entries e = *c->from;
    const int64_t end = weyl_split(e.count, 1, part + 1, parts);
    for (int side = 0; side < 2; side++) {
        int64_t at = weyl_split(e.count, 1, part, parts);
        int64_t last = at > 0 ? weyl_index_at(e.places[side], e.index_type, at - 1) : 0;
        bool falls = false;
        bool outside = false;
        for (; at < end; at++) {
            const int64_t index = weyl_index_at(e.places[side], e.index_type, at);
            falls |= index < last;
            outside |= (uint64_t)index >= (uint64_t)e.shape[side];
            last = index;
        }
        if (falls)
            c->falls[side] = true;
        if (outside)
            c->outside = true;
    }
}

static void count_part(void *context, int part, int parts) {
    const compression *c = context;
    const weyl_entries e = *c->from;
    int64_t *counts = c->next + part * e.shape[c->side];
    const int64_t end = weyl_split(e.count, 1, part + 1, parts);
    for (int64_t at = weyl_split(e.count, 1, part, parts); at < end; at++)
        counts[weyl_index_at(e.places[c->side], e.index_type, at)]++;
}

static void move_part(void *context, int part, int parts) {
    const compression *c = context;
    const weyl_entries e = *c->from;
    const weyl_sparse to = c->to;
    const void *lines = e.places[c->side];
    const void *indices = e.places[!c->side];
    int64_t *next = c->next + part * e.shape[c->side];
    const int64_t end = weyl_split(e.count, 1, part + 1, parts);
    for (int64_t at = weyl_split(e.count, 1, part, parts); at < end; at++) {
        const int64_t place = next[weyl_index_at(lines, e.index_type, at)]++;
        weyl_set_index((void *)to.indices, e.index_type, place,
                       weyl_index_at(indices, e.index_type, at));
        weyl_set_value((void *)to.values, e.type, place, weyl_value_at(e.values, e.type, at));
    }
}

weyl_status weyl_compress_entries(weyl_reader *reader, weyl_entries *e) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = &reader->job;
    weyl_table *table = reader->table;
    compression c = {.from = e};
    int parts = weyl_parts(job, (double)e->count);
    weyl_parallel(job, parts, survey_part, &c);
    if (c.outside)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "the sparse matrix is damaged: an entry lies outside its %" PRId64
                         " rows and %" PRId64 " columns; save it again",
                         e->shape[0], e->shape[1]);
    c.side = c.falls[0] && (!c.falls[1] || e->shape[1] < e->shape[0]);
    const int64_t lines = e->shape[c.side];
    int64_t *offsets = NULL;
    parts = (int)weyl_min(parts, e->count / lines + 1);
    WEYL_ALLOC(offsets, &table->memory, lines + 1, 1, job->error);
    WEYL_ALLOC_ZEROS(c.next, &scratch, parts, lines, job->error);
    weyl_parallel(job, parts, count_part, &c);
    for (int64_t line = 0, total = 0; line <= lines; line++) {
        offsets[line] = total;
        for (int part = 0; part < parts && line < lines; part++) {
            total += c.next[part * lines + line];
            c.next[part * lines + line] = total - c.next[part * lines + line];
        }
    }
    c.to = (weyl_sparse){e->values,          e->type,       e->shape[0], e->shape[1], offsets,
                         e->places[!c.side], e->index_type, c.side};
    if (c.falls[c.side]) {
        WEYL_TRY(take_arrays(&table->indices, &table->contents, e->count, &c.to, job->error));
        weyl_parallel(job, parts, move_part, &c);
    } else {
        table->indices.blocks = weyl_keep(&e->memory[!c.side]);
        table->contents.blocks = weyl_keep(&e->memory[2]);
    }
    table->sparse = c.to;
    return weyl_poll(job, 1);
}

void weyl_copy_indices(const weyl_npy *from, int64_t count, const void *to, weyl_index_type type) {
    const double limit = type == WEYL_INDEX32 ? 0x1p31 : 0x1p53;
    if (from->kind == 'i' && !from->swapped && (size_t)from->size == weyl_index_size(type)) {
        memcpy((void *)to, from->data, (size_t)(count * from->size));
        return;
    }
    for (int64_t at = 0; at < count; at++) {
        const double index = weyl_npy_entry(from, at);
        const int64_t whole = index >= 0 && index < limit ? (int64_t)index : -1;
        weyl_set_index((void *)to, type, at, (double)whole == index ? whole : -1);
    }
}

void weyl_copy_values(const weyl_npy *from, int64_t count, const void *to, weyl_type type) {
    if (weyl_npy_is_native(from))
        memcpy((void *)to, from->data, (size_t)(count * from->size));
    else
        for (int64_t at = 0; at < count; at++)
            weyl_set_value((void *)to, type, at, weyl_npy_entry(from, at));
}

/// Drops, in place, the entries of the columns that --columns leaves out.
static weyl_status keep_columns(weyl_reader *reader) {
    WEYL_SCRATCH(scratch);
    weyl_sparse *s = &reader->table->sparse;
    int64_t *offsets = (int64_t *)s->offsets;
    int64_t *numbers = NULL; // Each column's new number plus one, or 0.
    int64_t kept = 0;
    WEYL_TRY(weyl_choose_columns(reader, s->cols, &kept));
    WEYL_ALLOC_ZEROS(numbers, &scratch, s->cols, 1, reader->job.error);
    for (int64_t col = 0; col < kept; col++)
        numbers[reader->table->places[col]] = col + 1;
    int64_t to = 0;
    for (int64_t line = 0, at = 0, lines = 0; line < weyl_line_count(s); line++) {
        for (; at < offsets[line + 1]; at++) {
            const int64_t index = weyl_index_at(s->indices, s->index_type, at);
            const int64_t number = numbers[s->by_columns ? line : index];
            if (number == 0)
                continue;
            weyl_set_index((void *)s->indices, s->index_type, to,
                           s->by_columns ? index : number - 1);
            weyl_set_value((void *)s->values, s->type, to++, weyl_value_at(s->values, s->type, at));
        }
        if (!s->by_columns || numbers[line] > 0)
            offsets[++lines] = to;
    }
    s->cols = kept;
    return WEYL_OK;
}

weyl_status weyl_finish_sparse(weyl_reader *reader) {
    weyl_table *table = reader->table;
    weyl_sparse *s = &table->sparse;
    bool ordered = false;
    WEYL_TRY(weyl_check_sparse(&reader->job, s, &ordered));
    if (reader->options.columns || reader->usual_columns)
        WEYL_TRY(keep_columns(reader));
    table->matrix = (weyl_matrix){.type = s->type, .rows = s->rows, .cols = s->cols};
    if (reader->options.keep_sparse)
        return WEYL_OK;
    const double bytes = (double)s->rows * (double)s->cols * (double)weyl_type_size(s->type);
    WEYL_TRY(weyl_check_room("only denoise keeps a matrix sparse, and dense this one", bytes,
                             reader->options.room, reader->job.error));
    WEYL_TRY(weyl_expand_sparse(&reader->job, &table->memory, s, &table->matrix));
    weyl_release(&table->indices);
    weyl_release(&table->contents);
    *s = (weyl_sparse){0};
    return WEYL_OK;
}
