#include "operator/operator.h"

weyl_operator weyl_operator_transposed(weyl_operator a) {
    weyl_operator t = a;
    t.rows = a.cols;
    t.cols = a.rows;
    t.data = weyl_transposed(a.data);
    t.sparse = weyl_sparse_transposed(a.sparse);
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

void weyl_read_pieces(const weyl_job *job, const weyl_operator *a, const weyl_piece *pieces,
                      int64_t count) {
    if (a->backend->gather)
        a->backend->gather(a, job, pieces, count);
    for (int64_t i = 0; !a->backend->gather && i < count; i++)
        a->backend->read(a, job, pieces[i].row, pieces[i].col, &pieces[i].out);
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
    const int64_t side = a->stream ? 64 : 1; // A stream pays for each piece.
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
    weyl_read_pieces(job, &data, tiles, count);
    for (int64_t i = 0; i < a->rows; i++)
        diagonal[i] = weyl_get(&tiles[i / side].out, i % side, i % side);
    return WEYL_OK;
}

double weyl_entry(const weyl_job *job, const weyl_operator *a, int64_t row, int64_t col) {
    const weyl_operator data = weyl_operator_unadjusted(*a);
    double value = 0;
    const weyl_matrix out = weyl_doubles(&value, 1, 1);
    data.backend->read(&data, job, row, col, &out);
    return value;
}

void weyl_avoid_dead_columns(const weyl_operator *a, weyl_matrix vectors) {
    for (int64_t j = 0; a->adjust.col_scale && j < a->cols; j++)
        for (int64_t i = 0; a->adjust.col_scale[j] == 0 && i < vectors.rows; i++)
            weyl_set(&vectors, i, j, 0);
}
