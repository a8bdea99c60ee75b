// Extremes, tallies and symmetry, in time that grows with the stored entries alone.
#include "operator/survey.h"

#include "operator/extremes.h"
#include "operator/sparse/passes.h"
#include "operator/symmetry.h"

int64_t weyl_locate(const weyl_sparse *s, int64_t row, int64_t col) {
    const int64_t *range = s->offsets + (s->by_columns ? col : row);
    const int64_t index = s->by_columns ? row : col;
    const int64_t at = weyl_seek_index(s, range[0], range[1], index);
    return at < range[1] && weyl_index_at(s->indices, s->index_type, at) == index ? at : -1;
}

static int by_descending_key(const void *a, const void *b) {
    const double x = ((const weyl_keyed *)a)->key;
    const double y = ((const weyl_keyed *)b)->key;
    return (x < y) - (x > y);
}

void weyl_sort_keyed(weyl_keyed *items, int64_t count) {
    qsort(items, (size_t)count, sizeof *items, by_descending_key);
}

/** An entry that is not stored is -(r_i + c_j) t_i s_j. Unless r, c and s are all present, that is
 * monotone along every row in one order of the columns, so its extremes lie at the two ends. */
static weyl_status extremes_of_rows(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                    weyl_extremes *rows) {
    WEYL_SCRATCH(scratch);
    const weyl_sparse *s = weyl_sparse_of(a);
    const weyl_adjust *adjust = &a->adjust;
    if (!rows)
        return WEYL_OK;
    if (adjust->row_shift && adjust->col_shift && adjust->col_scale)
        return weyl_read_extremes(job, a, keep, rows, NULL);
    WEYL_TRY(weyl_start_extremes(job, keep, a->rows, rows));
    for (int64_t line = 0; line < weyl_line_count(s); line++) {
        for (int64_t at = s->offsets[line]; at < s->offsets[line + 1]; at++) {
            const int64_t index = weyl_index_at(s->indices, s->index_type, at);
            const int64_t i = s->by_columns ? index : line;
            const double value = weyl_value_at(s->values, s->type, at);
            weyl_include(weyl_adjusted(adjust, i, s->by_columns ? line : index, value), rows, i);
        }
    }
    weyl_keyed *order = NULL;
    WEYL_ALLOC(order, &scratch, a->cols, 1, job->error);
    for (int64_t j = 0; j < a->cols; j++)
        order[j] = (weyl_keyed){(adjust->col_shift ? adjust->col_shift[j] : 1) *
                                    weyl_scale_at(adjust->col_scale, j),
                                j};
    weyl_sort_keyed(order, a->cols);
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t first = 0;
        int64_t last = a->cols - 1;
        while (first <= last && weyl_locate(s, i, order[first].index) >= 0)
            first++;
        while (first < last && weyl_locate(s, i, order[last].index) >= 0)
            last--;
        if (first > last)
            continue;
        weyl_include(weyl_adjusted(adjust, i, order[first].index, 0), rows, i);
        weyl_include(weyl_adjusted(adjust, i, order[last].index, 0), rows, i);
    }
    return weyl_poll(job, NAN);
}

weyl_status weyl_sparse_extremes(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                                 weyl_extremes *rows, weyl_extremes *cols) {
    const weyl_operator transposed = weyl_operator_transposed(*a);
    WEYL_TRY(extremes_of_rows(a, job, keep, rows));
    return extremes_of_rows(&transposed, job, keep, cols);
}

weyl_status weyl_sparse_tally(const weyl_operator *a, weyl_job *job, weyl_tally *tally) {
    const weyl_sparse *s = weyl_sparse_of(a);
    WEYL_TRY(weyl_tally_matrix(job, weyl_row_major(s->values, s->type, 1, weyl_stored(s)), tally));
    if ((double)weyl_stored(s) < (double)a->rows * (double)a->cols)
        weyl_merge_tallies(tally, (weyl_tally){0}); // The tally of a zero.
    return WEYL_OK;
}

double weyl_sparse_asymmetry(const weyl_operator *a, double scale, double allowed) {
    weyl_sparse s = *weyl_sparse_of(a);
    s.by_columns = false; // The transpose is as symmetric.
    double sum = 0;
    for (int64_t i = 0; i < s.rows && sum <= allowed; i++) {
        for (int64_t at = s.offsets[i]; at < s.offsets[i + 1]; at++) {
            const int64_t j = weyl_index_at(s.indices, s.index_type, at);
            const int64_t mirror = weyl_locate(&s, j, i);
            if (mirror < at) // Each pair counts once.
                sum += weyl_mirror_distance(
                    weyl_value_at(s.values, s.type, at),
                    mirror < 0 ? 0 : weyl_value_at(s.values, s.type, mirror), scale);
        }
    }
    return sum;
}
