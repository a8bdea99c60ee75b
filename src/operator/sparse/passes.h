// What the passes of a sparse operator share. Threads divide its rows, and go through them in
// panels whose vectors fit the cache, whichever way the matrix is stored.
#pragma once

#include "operator/operator.h"

/// Every line of an ordered matrix, cut wherever its indices pass a multiple of `height`.
typedef struct {
    int64_t height, bands;
    const int64_t *starts; ///< (bands + 1) x lines.
    double pairs;          ///< Of entries within a line, summed over the lines.
} weyl_cuts;

typedef struct {
    weyl_sparse views[2]; ///< Ordered: the matrix, and its transpose.
    weyl_cuts cuts;
} weyl_sparse_storage;

static inline const weyl_sparse *weyl_sparse_of(const weyl_operator *a) {
    return ((const weyl_sparse_storage *)a->storage)->views + a->transposed;
}

static inline const weyl_cuts *weyl_cuts_of(const weyl_operator *a) {
    return &((const weyl_sparse_storage *)a->storage)->cuts;
}

/// The entries of `rows` rows from `first` on, as runs: whole rows, or pieces of every column.
typedef struct {
    const weyl_operator *a;
    int64_t first, rows;
    int64_t runs;
    const int64_t *starts, *ends;
    int64_t origin; ///< Subtract it from an index for its place within the panel.
    int64_t end;    ///< Of this thread's rows.
} weyl_sparse_panel;

/// The first entry from `at` up to `end` whose index is `index` or more.
int64_t weyl_seek_index(const weyl_sparse *s, int64_t at, int64_t end, int64_t index);

/// The most rows in a panel.
int64_t weyl_sparse_height(const weyl_operator *a);

/// How many parts to use for `work` operations on each entry.
int weyl_sparse_parts(const weyl_operator *a, const weyl_job *job, double work);

/// Makes weyl_next_sparse_panel start on share `part` of `parts` of the rows.
weyl_sparse_panel weyl_start_sparse_panels(const weyl_operator *a, int part, int parts);

/// Moves to the next panel. False at the end, or once the job is cancelled.
bool weyl_next_sparse_panel(weyl_sparse_panel *panel, weyl_job *job);

static inline double weyl_shift_at(const double *shifts, int64_t at) {
    return shifts ? shifts[at] : 0;
}

static inline double weyl_scale_at(const double *scales, int64_t at) {
    return scales ? scales[at] : 1;
}

/// Room for some dense rows of `a`, in double precision: `fewest` or more, if it has that many.
weyl_status weyl_alloc_dense_rows(const weyl_operator *a, weyl_job *job, int64_t fewest,
                                  weyl_scratch *scratch, weyl_matrix *room);

/// The dense operator of as many rows from `first` on as `room` holds, deflated as `a` is.
weyl_operator weyl_dense_rows(const weyl_operator *a, const weyl_job *job, int64_t first,
                              weyl_matrix room);

weyl_status weyl_sparse_scan(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                             weyl_scan *out);
weyl_status weyl_sparse_multiply(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                                 const weyl_matrix *image, const weyl_matrix *back);
weyl_status weyl_sparse_gram(const weyl_operator *a, weyl_job *job, const weyl_matrix *out);
weyl_status weyl_sparse_drop_dead_lines(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                        weyl_operator *live);
weyl_status weyl_sparse_extremes(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                 weyl_extremes *rows, weyl_extremes *cols);
weyl_status weyl_sparse_tally(const weyl_operator *a, weyl_job *job, weyl_tally *tally);
weyl_status weyl_sparse_nonzeros(const weyl_operator *a, weyl_job *job, weyl_matrix left,
                                 weyl_matrix right, weyl_scratch *keep, weyl_nonzero_sums *out);
double weyl_sparse_asymmetry(const weyl_operator *a, double scale, double allowed);
weyl_status weyl_sparse_search(const weyl_operator *a, weyl_search *search);
weyl_status weyl_sparse_overlay(const weyl_operator *a, weyl_job *job, const weyl_mask *mask,
                                weyl_scratch *keep, weyl_operator *out);
void weyl_sparse_write(const weyl_operator *overlay, int64_t row, int64_t col, double value);

/// About how many products of entries give the Gram matrix; infinity if it is formed another way.
double weyl_gram_pairs(const weyl_operator *a);

/// The scan of `a`, from that of what weyl_drop_dead_lines made of it.
weyl_status weyl_scan_live(const weyl_operator *a, const weyl_operator *live, weyl_job *job,
                           weyl_scratch *keep, weyl_scan *out);

/// Where entry (row, col) is stored, or -1.
int64_t weyl_locate(const weyl_sparse *s, int64_t row, int64_t col);

/// The entry (row, col) of the adjusted matrix, if that of the data is `value`.
static inline double weyl_adjusted(const weyl_adjust *adjust, int64_t row, int64_t col,
                                   double value) {
    return (value * weyl_overall_scale(adjust) - weyl_shift_at(adjust->row_shift, row) -
            weyl_shift_at(adjust->col_shift, col)) *
           weyl_scale_at(adjust->row_scale, row) * weyl_scale_at(adjust->col_scale, col);
}

typedef struct {
    double key;
    int64_t index;
} weyl_keyed;

/// Sorts by descending key.
void weyl_sort_keyed(weyl_keyed *items, int64_t count);
