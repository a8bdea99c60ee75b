#include "operator/operator.h"

#include "linalg/basis.h"

weyl_operator weyl_operator_transposed(weyl_operator a) {
    weyl_operator t = a;
    t.rows = a.cols;
    t.cols = a.rows;
    t.transposed = !a.transposed;
    t.data = weyl_transposed(a.data);
    t.adjust = weyl_adjust_transposed(a.adjust);
    return t;
}

weyl_operator weyl_operator_unadjusted(weyl_operator a) {
    a.adjust = (weyl_adjust){0};
    return a;
}

weyl_operator weyl_operator_deflated(weyl_operator a, weyl_matrix vectors) {
    a.type = WEYL_FLOAT64;
    a.deflated = vectors;
    a.gram = (weyl_matrix){0};
    a.purpose = WEYL_SCAN_ALL;
    return a;
}

weyl_operator weyl_adjusted_like(weyl_operator other, const weyl_operator *a) {
    other.type = a->type;
    other.adjust = a->adjust;
    other.deflated = a->deflated;
    return other;
}

weyl_status weyl_read_pieces(const weyl_job *job, const weyl_operator *a, const weyl_piece *pieces,
                             int64_t count) {
    if (a->backend->read_pieces)
        return a->backend->read_pieces(a, job, pieces, count);
    for (int64_t i = 0; i < count; i++)
        WEYL_TRY(weyl_read(job, a, pieces[i].row, pieces[i].col, pieces[i].out));
    return WEYL_OK;
}

weyl_status weyl_materialize(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                             weyl_operator *whole) {
    if (a->data.data || !weyl_costs_of(a).may_materialize) {
        *whole = a->data.data ? *a : (weyl_operator){0};
        return WEYL_OK;
    }
    weyl_matrix data;
    bool copied = false;
    WEYL_TRY(a->backend->whole(a, job, keep, &data, &copied));
    *whole = weyl_adjusted_like(weyl_dense(data), a);
    return WEYL_OK;
}

weyl_status weyl_refuse_copy(weyl_job *job, const weyl_operator *a, const char *need) {
    const double bytes = (double)a->rows * (double)a->cols * (double)weyl_type_size(a->data_type);
    return weyl_fail(job->error, WEYL_ERR_DATA,
                     "%s needs the whole matrix in one place, and its %.3g GB are past the limit "
                     "of %.3g GB for a copy; pass it as an array, or as a file to the command",
                     need, bytes / 1e9,
                     a->backend->copy_limit ? a->backend->copy_limit(a) / 1e9 : 0);
}

weyl_status weyl_run_on(weyl_job *job, const weyl_operator *a, double work,
                        weyl_status (*body)(void *), void *context) {
    // Threads that stand by would take the processors from workers on this machine.
    return weyl_with_team(job, weyl_costs_of(a).row_vectors_remote ? 0 : work, body, context);
}

static const double *from(const double *array, int64_t first) {
    return array ? array + first : NULL;
}

weyl_adjust weyl_adjust_from(weyl_adjust adjust, int64_t row, int64_t col) {
    return (weyl_adjust){adjust.scale, from(adjust.row_shift, row), from(adjust.col_shift, col),
                         from(adjust.row_scale, row), from(adjust.col_scale, col)};
}

weyl_status weyl_read_diagonal(weyl_job *job, const weyl_operator *a, double *diagonal) {
    WEYL_SCRATCH(scratch);
    const weyl_operator data = weyl_operator_unadjusted(*a);
    const int64_t side = weyl_costs_of(a).cheap_reads ? 1 : 64; // Fewer, larger pieces.
    const int64_t count = (a->rows - 1) / side + 1;
    weyl_piece *tiles = NULL;
    double *entries = NULL;
    WEYL_ALLOC(tiles, &scratch, count, 1, job->error);
    WEYL_ALLOC(entries, &scratch, count, side * side, job->error);
    for (int64_t t = 0; t < count; t++) {
        const int64_t own = weyl_min(side, a->rows - t * side);
        tiles[t] =
            (weyl_piece){t * side, t * side, weyl_doubles(entries + t * side * side, own, own)};
    }
    WEYL_TRY(weyl_read_pieces(job, &data, tiles, count));
    for (int64_t i = 0; i < a->rows; i++)
        diagonal[i] = weyl_get(&tiles[i / side].out, i % side, i % side);
    return WEYL_OK;
}

void weyl_avoid_dead_columns(const weyl_operator *a, weyl_matrix vectors) {
    for (int64_t j = 0; a->adjust.col_scale && j < a->cols; j++)
        for (int64_t i = 0; a->adjust.col_scale[j] == 0 && i < vectors.rows; i++)
            weyl_set(&vectors, i, j, 0);
}

weyl_status weyl_drop_dead_lines(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                 weyl_operator *live) {
    *live = (weyl_operator){0};
    return a->backend->drop_dead_lines ? a->backend->drop_dead_lines(a, job, keep, live) : WEYL_OK;
}

weyl_status weyl_restore_dead_columns(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                      weyl_matrix *vectors) {
    const weyl_matrix live = *vectors;
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, live.rows, a->cols, vectors, job->error));
    for (int64_t i = 0; i < live.rows; i++)
        for (int64_t j = 0, next = 0; j < a->cols; j++)
            weyl_row(*vectors, i)[j] = a->adjust.col_scale[j] != 0 ? weyl_row(live, i)[next++] : 0;
    return WEYL_OK;
}
