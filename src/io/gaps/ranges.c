#include "io/gaps/ranges.h"

#include <math.h>

#include "base/matrix.h"
#include "base/paging.h"

enum { LANES = 64, ENTRIES_PER_POLL = 1 << 16 };

typedef struct {
    weyl_job *job;
    weyl_matrix a;
    bool by_rows;    ///< Each part takes some rows, and has extremes of its own.
    weyl_ranges all; ///< Of one part after another.
} search;

#define EXTEND(type)                                                                               \
    for (int64_t i = 0; i < count; i++) {                                                          \
        const double x = ((const type *)run)[i];                                                   \
        low[i] = x < low[i] ? x : low[i];                                                          \
        high[i] = x > high[i] ? x : high[i];                                                       \
    }

static void extend(const void *run, weyl_type type, int64_t count, double *restrict low,
                   double *restrict high) {
    if (type == WEYL_FLOAT32)
        EXTEND(float)
    else
        EXTEND(double)
}

static void clear(double *low, double *high, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        low[i] = INFINITY;
        high[i] = -INFINITY;
    }
}

// In lanes, as one running minimum does not vectorise.
static void search_column(const search *s, int64_t col, weyl_walk *walk) {
    const int64_t lanes = weyl_min(LANES, s->a.rows);
    double low[LANES];
    double high[LANES];
    clear(low, high, lanes);
    for (int64_t row = 0; row < s->a.rows; row += LANES) {
        if (row % ENTRIES_PER_POLL == 0)
            weyl_walk_to(walk, weyl_address(&s->a, row, col));
        extend(weyl_address(&s->a, row, col), s->a.type, weyl_min(LANES, s->a.rows - row), low,
               high);
    }
    for (int64_t i = 0; i < lanes; i++) {
        s->all.low[col] = low[i] < s->all.low[col] ? low[i] : s->all.low[col];
        s->all.high[col] = high[i] > s->all.high[col] ? high[i] : s->all.high[col];
    }
}

static void search_part(void *context, int part, int parts) {
    const search *s = context;
    const weyl_matrix *a = &s->a;
    const bool along = a->col_stride == 1 && a->cols > 1; // Whether a row is contiguous.
    const int64_t left = s->by_rows ? 0 : weyl_split(a->cols, 1, part, parts);
    const int64_t right = s->by_rows ? a->cols : weyl_split(a->cols, 1, part + 1, parts);
    const int64_t own = s->by_rows ? part * (a->cols + LANES) : left;
    const int64_t first = s->by_rows ? weyl_split(a->rows, 1, part, parts) : along ? 0 : left;
    const int64_t end = s->by_rows ? weyl_split(a->rows, 1, part + 1, parts)
                        : along    ? a->rows
                                   : right;
    const int64_t step = ENTRIES_PER_POLL / (along ? a->cols : a->rows) + 1;
    weyl_walk walk = {.region = weyl_paged(a->data), .from_disk = weyl_pages_from_disk()};
    for (int64_t start = first; start < end && weyl_proceed(s->job, NAN); start += step) {
        if (along)
            weyl_walk_to(&walk, weyl_address(a, start, left));
        for (int64_t line = start; line < weyl_min(start + step, end); line++)
            if (along)
                extend(weyl_address(a, line, left), a->type, right - left, s->all.low + own,
                       s->all.high + own);
            else
                search_column(s, line, &walk);
    }
}

weyl_status weyl_find_ranges(weyl_job *job, weyl_matrix a, weyl_scratch *scratch,
                             weyl_ranges *ranges) {
    search s = {job, a, a.col_stride == 1 && a.cols > 1 && a.rows > a.cols, {NULL, NULL}};
    const int parts = weyl_parts(job, (double)a.rows * (double)a.cols);
    const int64_t width = a.cols + LANES; // So that no two parts share a cache line.
    const int64_t count = s.by_rows ? parts * width : a.cols;
    WEYL_ALLOC(s.all.low, scratch, count, 1, job->error);
    WEYL_ALLOC(s.all.high, scratch, count, 1, job->error);
    clear(s.all.low, s.all.high, count);
    weyl_parallel(job, parts, search_part, &s);
    for (int64_t i = width; i < count; i++) {
        s.all.low[i % width] = fmin(s.all.low[i % width], s.all.low[i]);
        s.all.high[i % width] = fmax(s.all.high[i % width], s.all.high[i]);
    }
    *ranges = s.all;
    return weyl_poll(job, NAN);
}
