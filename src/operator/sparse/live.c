// A sparse operator without its dead lines. Where those are most of it, they would otherwise set
// the length of every vector that a solver holds.
#include "linalg/basis.h"
#include "operator/sparse/passes.h"
#include "operator/sparse/sparse.h"

// A solver holds about this many times a stored entry's memory for each column.
enum { ENTRIES_PER_COLUMN = 40 };

static int64_t count_live(const double *scales, int64_t count) {
    int64_t live = 0;
    for (int64_t i = 0; i < count; i++)
        live += weyl_scale_at(scales, i) != 0;
    return live;
}

static bool is_mostly_dead(const weyl_operator *a) {
    if (!a->adjust.col_scale)
        return false;
    for (int64_t k = 0; k < a->deflated.rows; k++)
        for (int64_t j = 0; j < a->cols; j++)
            if (a->adjust.col_scale[j] == 0 && weyl_row(a->deflated, k)[j] != 0)
                return false;
    const int64_t dead = a->cols - count_live(a->adjust.col_scale, a->cols);
    return 2 * dead > a->cols && dead < a->cols && count_live(a->adjust.row_scale, a->rows) > 0 &&
           ENTRIES_PER_COLUMN * dead > weyl_stored(weyl_sparse_of(a));
}

static void copy_live(const double *scales, int64_t count, const double *all, double *live) {
    for (int64_t i = 0; i < count; i++)
        if (weyl_scale_at(scales, i) != 0)
            *live++ = all[i];
}

static void spread_live(const double *scales, int64_t count, const double *live, double *all) {
    for (int64_t i = 0; i < count; i++)
        all[i] = weyl_scale_at(scales, i) != 0 ? *live++ : 0;
}

/// Replaces `*numbers`, unless it is NULL, by those that go with live lines.
static weyl_status keep_live(weyl_job *job, weyl_scratch *keep, const double *scales, int64_t count,
                             const double **numbers) {
    double *kept = NULL;
    if (!*numbers)
        return WEYL_OK;
    WEYL_ALLOC(kept, keep, count_live(scales, count), 1, job->error);
    copy_live(scales, count, *numbers, kept);
    *numbers = kept;
    return WEYL_OK;
}

static weyl_status keep_live_entries(weyl_job *job, weyl_scratch *keep, const weyl_operator *a,
                                     weyl_sparse *live) {
    WEYL_SCRATCH(scratch);
    const weyl_sparse *s = weyl_sparse_of(a);
    const double *of_lines = s->by_columns ? a->adjust.col_scale : a->adjust.row_scale;
    const double *of_indices = s->by_columns ? a->adjust.row_scale : a->adjust.col_scale;
    *live = *s;
    live->rows = count_live(a->adjust.row_scale, a->rows);
    live->cols = count_live(a->adjust.col_scale, a->cols);
    int64_t *places = NULL;
    int64_t *offsets = NULL;
    void *values = weyl_alloc(keep, weyl_stored(s), 1, weyl_type_size(s->type));
    void *indices = weyl_alloc(keep, weyl_stored(s), 1, weyl_index_size(s->index_type));
    if (!values || !indices)
        return weyl_no_memory(job->error);
    WEYL_ALLOC(places, &scratch, weyl_line_length(s), 1, job->error);
    WEYL_ALLOC_ZEROS(offsets, keep, weyl_line_count(live) + 1, 1, job->error);
    for (int64_t i = 0, next = 0; i < weyl_line_length(s); i++)
        places[i] = weyl_scale_at(of_indices, i) != 0 ? next++ : -1;
    for (int64_t line = 0, lines = 0, stored = 0; line < weyl_line_count(s); line++) {
        if (weyl_scale_at(of_lines, line) == 0)
            continue;
        for (int64_t at = s->offsets[line]; at < s->offsets[line + 1]; at++) {
            const int64_t place = places[weyl_index_at(s->indices, s->index_type, at)];
            if (place < 0)
                continue;
            weyl_set_index(indices, s->index_type, stored, place);
            weyl_set_value(values, s->type, stored++, weyl_value_at(s->values, s->type, at));
        }
        offsets[++lines] = stored;
    }
    live->values = values;
    live->indices = indices;
    live->offsets = offsets;
    return WEYL_OK;
}

weyl_status weyl_sparse_drop_dead_lines(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                        weyl_operator *live) {
    if (!is_mostly_dead(a))
        return WEYL_OK;
    weyl_sparse entries;
    WEYL_TRY(keep_live_entries(job, keep, a, &entries));
    WEYL_TRY(weyl_sparse_operator(job, &entries, keep, live));
    live->type = a->type;
    live->adjust = a->adjust;
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, a->deflated.rows, live->cols, &live->deflated,
                              job->error));
    for (int64_t k = 0; k < a->deflated.rows; k++)
        copy_live(a->adjust.col_scale, a->cols, weyl_row(a->deflated, k),
                  weyl_row(live->deflated, k));
    WEYL_TRY(keep_live(job, keep, a->adjust.row_scale, a->rows, &live->adjust.row_shift));
    WEYL_TRY(keep_live(job, keep, a->adjust.row_scale, a->rows, &live->adjust.row_scale));
    WEYL_TRY(keep_live(job, keep, a->adjust.col_scale, a->cols, &live->adjust.col_shift));
    return keep_live(job, keep, a->adjust.col_scale, a->cols, &live->adjust.col_scale);
}

static weyl_status spread_moments(weyl_job *job, weyl_scratch *keep, const double *scales,
                                  int64_t count, weyl_moments *moments) {
    const weyl_moments live = *moments;
    WEYL_ALLOC(moments->sums, keep, 2, count, job->error);
    moments->squares = moments->sums + count;
    spread_live(scales, count, live.sums, moments->sums);
    spread_live(scales, count, live.squares, moments->squares);
    return WEYL_OK;
}

weyl_status weyl_scan_live(const weyl_operator *a, const weyl_operator *live, weyl_job *job,
                           weyl_scratch *keep, weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_sparse_scan(live, job, &scratch, out));
    WEYL_TRY(spread_moments(job, keep, a->adjust.row_scale, a->rows, &out->rows));
    return spread_moments(job, keep, a->adjust.col_scale, a->cols, &out->cols);
}
