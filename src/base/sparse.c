#include "base/sparse.h"

#include <math.h>
#include <string.h>

enum { SHORTEST_RADIX_SORT = 32 };

static const char *line_kind(bool column) {
    return column ? "column" : "row";
}

static weyl_status check_offsets(const weyl_sparse *s, weyl_error *error) {
    if (!s || !s->offsets || s->type > WEYL_FLOAT32 || s->index_type > WEYL_INDEX64)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the sparse matrix has no offsets or no known type; fill in its view");
    if (s->rows < 1 || s->cols < 1)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "the matrix is empty (%" PRId64 " x %" PRId64
                         "); it needs a row and a column",
                         s->rows, s->cols);
    for (int64_t line = 0; line < weyl_line_count(s); line++)
        if (s->offsets[0] != 0 || s->offsets[line + 1] < s->offsets[line])
            return weyl_fail(error, WEYL_ERR_DATA,
                             "the sparse matrix is damaged at %s %" PRId64
                             "; its offsets must start at 0 and never fall",
                             line_kind(s->by_columns), line + 1);
    if (weyl_stored(s) > 0 && (!s->indices || !s->values))
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the sparse matrix has no indices or no values; fill in its view");
    return WEYL_OK;
}

/// Whether the indices from `at` up to `end` rise strictly.
static bool rises(const weyl_sparse *s, int64_t at, int64_t end) {
    const int32_t *narrow = s->indices;
    const int64_t *wide = s->indices;
    int falls = 0;
    if (s->index_type == WEYL_INDEX32)
        for (at++; at < end; at++)
            falls |= narrow[at] <= narrow[at - 1];
    else
        for (at++; at < end; at++)
            falls |= wide[at] <= wide[at - 1];
    return !falls;
}

weyl_status weyl_check_sparse(weyl_job *job, const weyl_sparse *s, bool *ordered) {
    WEYL_TRY(check_offsets(s, job->error));
    *ordered = true;
    for (int64_t line = 0; line < weyl_line_count(s); line++) {
        const int64_t start = s->offsets[line];
        const int64_t end = s->offsets[line + 1];
        const bool rising = rises(s, start, end);
        const int64_t step = rising ? weyl_max(end - start - 1, 1) : 1; // Sorted: check the ends.
        *ordered &= rising;
        for (int64_t at = start; at < end; at += step) {
            const int64_t index = weyl_index_at(s->indices, s->index_type, at);
            if (index < 0 || index >= weyl_line_length(s))
                return weyl_fail(job->error, WEYL_ERR_DATA,
                                 "the sparse matrix is damaged: %s %" PRId64 " has the %s index "
                                 "%" PRId64 "; indices must run from 0 to %" PRId64,
                                 line_kind(s->by_columns), line + 1, line_kind(!s->by_columns),
                                 index, weyl_line_length(s) - 1);
        }
    }
    return WEYL_OK;
}

typedef struct {
    int64_t index, at;
} entry;

static void insertion_sort(entry *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const entry moved = entries[i];
        int64_t to = i;
        for (; to > 0 && entries[to - 1].index > moved.index; to--)
            entries[to] = entries[to - 1];
        entries[to] = moved;
    }
}

/// Lists a line's entries by index, in one half or the other of `entries`. qsort is too slow.
static const entry *sort_line(const weyl_sparse *s, int64_t start, int64_t count, entry *entries) {
    for (int64_t i = 0; i < count; i++)
        entries[i] = (entry){weyl_index_at(s->indices, s->index_type, start + i), start + i};
    if (count < SHORTEST_RADIX_SORT || rises(s, start, start + count)) {
        insertion_sort(entries, count);
        return entries;
    }
    entry *spare = entries + count;
    for (int shift = 0; shift < 64 && (weyl_line_length(s) - 1) >> shift > 0; shift += 8) {
        int64_t next[257] = {0};
        for (int64_t i = 0; i < count; i++)
            next[(entries[i].index >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            next[digit + 1] += next[digit];
        for (int64_t i = 0; i < count; i++)
            spare[next[entries[i].index >> shift & 255]++] = entries[i];
        entry *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

typedef struct {
    weyl_job *job;
    const weyl_sparse *from;
    weyl_index_type index_type;
    char *indices, *values;
    int64_t *counts; ///< Of each line, once repeated entries are added up.
    entry *entries;  ///< Twice `longest` for each part.
    int64_t longest;
} ordering;

static void order_part(void *context, int part, int parts) {
    const ordering *o = context;
    const weyl_sparse *s = o->from;
    const int64_t end = weyl_split(weyl_line_count(s), 1, part + 1, parts);
    for (int64_t line = weyl_split(weyl_line_count(s), 1, part, parts); line < end; line++) {
        const int64_t count = s->offsets[line + 1] - s->offsets[line];
        int64_t to = s->offsets[line];
        if (count > 1 && !weyl_proceed(o->job, (double)line / (double)end))
            return;
        const entry *entries = sort_line(s, to, count, o->entries + 2L * part * o->longest);
        for (int64_t i = 0; i < count; to++) {
            const int64_t index = entries[i].index;
            double sum = 0;
            for (; i < count && entries[i].index == index; i++)
                sum += weyl_value_at(s->values, s->type, entries[i].at);
            weyl_set_index(o->indices, o->index_type, to, index);
            weyl_set_value(o->values, s->type, to, sum);
        }
        o->counts[line] = to - s->offsets[line];
    }
}

weyl_status weyl_order_sparse(weyl_job *job, weyl_scratch *keep, weyl_sparse *s) {
    WEYL_SCRATCH(scratch);
    const int64_t lines = weyl_line_count(s);
    const int parts = weyl_parts(job, 20 * (double)weyl_stored(s));
    ordering o = {.job = job, .from = s, .index_type = weyl_index_type_for(weyl_line_length(s))};
    const int64_t index_size = (int64_t)weyl_index_size(o.index_type);
    const int64_t value_size = (int64_t)weyl_type_size(s->type);
    for (int64_t line = 0; line < lines; line++)
        o.longest = weyl_max(o.longest, s->offsets[line + 1] - s->offsets[line]);
    int64_t *offsets = NULL;
    WEYL_ALLOC_ZEROS(offsets, keep, lines + 1, 1, job->error);
    WEYL_ALLOC(o.indices, keep, weyl_stored(s), index_size, job->error);
    WEYL_ALLOC(o.values, keep, weyl_stored(s), value_size, job->error);
    WEYL_ALLOC(o.entries, &scratch, parts, 2 * o.longest, job->error);
    o.counts = offsets + 1;
    job->stage = "sorting";
    weyl_parallel(job, parts, order_part, &o);
    WEYL_TRY(weyl_poll(job, 1));
    for (int64_t line = 0; line < lines; line++) {
        const int64_t to = offsets[line];
        const int64_t from = s->offsets[line];
        const int64_t moved = to < from ? o.counts[line] : 0;
        memmove(o.indices + to * index_size, o.indices + from * index_size,
                (size_t)(moved * index_size));
        memmove(o.values + to * value_size, o.values + from * value_size,
                (size_t)(moved * value_size));
        offsets[line + 1] += to;
    }
    *s = (weyl_sparse){o.values, s->type,   s->rows,      s->cols,
                       offsets,  o.indices, o.index_type, s->by_columns};
    return WEYL_OK;
}

weyl_status weyl_expand_sparse(weyl_job *job, weyl_scratch *keep, const weyl_sparse *s,
                               weyl_matrix *dense) {
    weyl_matrix lines;
    WEYL_TRY(weyl_alloc_matrix(keep, s->type, weyl_line_count(s), weyl_line_length(s), &lines,
                               job->error));
    for (int64_t line = 0; line < lines.rows; line++) {
        WEYL_TRY(weyl_poll(job, (double)line / (double)lines.rows));
        memset(weyl_address(&lines, line, 0), 0, (size_t)lines.cols * weyl_type_size(s->type));
        for (int64_t at = s->offsets[line]; at < s->offsets[line + 1]; at++) {
            const int64_t index = weyl_index_at(s->indices, s->index_type, at);
            weyl_set(&lines, line, index,
                     weyl_get(&lines, line, index) + weyl_value_at(s->values, s->type, at));
        }
    }
    *dense = s->by_columns ? weyl_transposed(lines) : lines;
    return WEYL_OK;
}
