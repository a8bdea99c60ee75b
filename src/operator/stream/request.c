#include "operator/stream/request.h"

#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/extremes.h"
#include "operator/nonzeros.h"
#include "operator/profile.h"
#include "operator/stream/patches.h"
#include "operator/survey.h"
#include "operator/tall_qr.h"

static weyl_matrix line_of(const double *numbers, int64_t length) {
    return weyl_doubles(numbers, numbers != NULL, length);
}

weyl_block_request weyl_pass_over(const weyl_operator *a, weyl_pass_kind kind) {
    return (weyl_block_request){
        .kind = kind,
        .type = a->type,
        .cols = a->cols,
        .step = 1,
        .scale = a->adjust.scale,
        .inputs = {[WEYL_IN_COL_SHIFT] = line_of(a->adjust.col_shift, a->cols),
                   [WEYL_IN_COL_SCALE] = line_of(a->adjust.col_scale, a->cols),
                   [WEYL_IN_DEFLATED] = a->deflated,
                   [WEYL_IN_ROW_SHIFT] = line_of(a->adjust.row_shift, a->rows),
                   [WEYL_IN_ROW_SCALE] = line_of(a->adjust.row_scale, a->rows)}};
}

static const double *numbers_of(const weyl_block_request *pass, int input) {
    return pass->inputs[input].rows > 0 ? pass->inputs[input].data : NULL;
}

static weyl_operator operator_of(const weyl_block_request *pass, weyl_matrix block) {
    weyl_operator a = weyl_dense(block);
    a.type = pass->type;
    a.deflated = pass->inputs[WEYL_IN_DEFLATED];
    a.adjust = (weyl_adjust){
        pass->scale, numbers_of(pass, WEYL_IN_ROW_SHIFT), numbers_of(pass, WEYL_IN_COL_SHIFT),
        numbers_of(pass, WEYL_IN_ROW_SCALE), numbers_of(pass, WEYL_IN_COL_SCALE)};
    return a;
}

static int64_t vector_count(const weyl_block_request *pass) {
    return pass->inputs[WEYL_IN_X].rows + pass->inputs[WEYL_IN_IMAGE].rows;
}

int64_t weyl_answer_lines(const weyl_block_request *pass) {
    const int64_t lines[] = {[WEYL_PASS_SCAN] = 2,
                             [WEYL_PASS_MULTIPLY] = pass->inputs[WEYL_IN_X].rows,
                             [WEYL_PASS_EXTREMES] = 2,
                             [WEYL_PASS_PROFILE] = WEYL_ENERGIES,
                             [WEYL_PASS_NONZEROS] = 2};
    return pass->step > 0 ? lines[pass->kind] : 0;
}

int64_t weyl_answer_totals(const weyl_block_request *pass) {
    const int64_t n = pass->cols;
    const int64_t k = vector_count(pass);
    const int64_t totals[] = {[WEYL_PASS_SCAN] = (2 + pass->optional_totals * n) * n,
                              [WEYL_PASS_MULTIPLY] = pass->optional_totals * k * n,
                              [WEYL_PASS_GRAM] = n * n,
                              [WEYL_PASS_FACTOR] = n * n,
                              [WEYL_PASS_EXTREMES] = 2 * n,
                              [WEYL_PASS_PROFILE] = (k + 2) * k,
                              [WEYL_PASS_SURVEY] = sizeof(weyl_tally) / sizeof(double),
                              [WEYL_PASS_NONZEROS] = 2 * n + 1};
    return totals[pass->kind];
}

/// Stores two figures for each row, if they are wanted, and two for each column.
static void store_pairs(const weyl_operator *a, const double *const rows[2],
                        const double *const cols[2], const weyl_block_reply *answer) {
    for (int64_t i = 0; i < 2; i++) {
        if (answer->per_row.rows > 0)
            memcpy(weyl_row(answer->per_row, i), rows[i], (size_t)a->rows * sizeof(double));
        memcpy(answer->reduced + i * a->cols, cols[i], (size_t)a->cols * sizeof(double));
    }
}

static weyl_status answer_gram(weyl_job *job, const weyl_operator *a, double *totals) {
    const weyl_matrix gram = weyl_doubles(totals, a->cols, a->cols);
    return weyl_gram(job, a, gram);
}

static weyl_status answer_scan(weyl_job *job, const weyl_operator *a, bool with_gram,
                               const weyl_block_reply *answer) {
    WEYL_SCRATCH(scratch);
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(job, a, &scratch, &scan));
    store_pairs(a, (const double *[]){scan.rows.sums, scan.rows.squares},
                (const double *[]){scan.cols.sums, scan.cols.squares}, answer);
    return with_gram ? answer_gram(job, a, answer->reduced + 2 * a->cols) : WEYL_OK;
}

static weyl_status answer_extremes(weyl_job *job, const weyl_operator *a,
                                   const weyl_block_reply *answer) {
    WEYL_SCRATCH(scratch);
    weyl_extremes rows;
    weyl_extremes cols;
    WEYL_TRY(weyl_find_extremes(job, a, &scratch, &rows, &cols));
    store_pairs(a, (const double *[]){rows.least, rows.greatest},
                (const double *[]){cols.least, cols.greatest}, answer);
    return WEYL_OK;
}

static weyl_status answer_nonzeros(weyl_job *job, const weyl_operator *a,
                                   const weyl_block_request *pass, const weyl_block_reply *answer) {
    WEYL_SCRATCH(scratch);
    weyl_nonzero_sums sums;
    WEYL_TRY(weyl_sum_nonzeros(job, a, pass->inputs[WEYL_IN_IMAGE], pass->inputs[WEYL_IN_X],
                               &scratch, &sums));
    store_pairs(a, (const double *[]){sums.cross[0], sums.least[0]},
                (const double *[]){sums.cross[1], sums.least[1]}, answer);
    answer->reduced[2 * a->cols] = sums.fourth;
    return WEYL_OK;
}

static weyl_status answer_multiply(weyl_job *job, const weyl_operator *a,
                                   const weyl_block_request *pass, const weyl_block_reply *answer) {
    const weyl_matrix *x = pass->inputs + WEYL_IN_X;
    const weyl_matrix back = weyl_doubles(answer->reduced, vector_count(pass), a->cols);
    if (x->rows == 0)
        return weyl_multiply(job, a, NULL, pass->inputs + WEYL_IN_IMAGE, &back);
    return weyl_multiply(job, a, x, pass->step > 0 ? &answer->per_row : NULL,
                         pass->optional_totals ? &back : NULL);
}

static weyl_status answer_profile(weyl_job *job, const weyl_operator *a,
                                  const weyl_block_request *pass, int64_t first,
                                  const weyl_block_reply *answer) {
    const int64_t k = vector_count(pass);
    memset(answer->reduced, 0, (size_t)((k + 2) * k) * sizeof *answer->reduced);
    const weyl_profile profile = weyl_profile_in(answer->reduced, k, pass->step, answer->per_row);
    return weyl_profile_block(job, a, first, pass->inputs[WEYL_IN_X],
                              numbers_of(pass, WEYL_IN_SQUARES), pass->optional_totals, &profile);
}

weyl_status weyl_answer_pass(weyl_job *job, const weyl_block_request *pass, weyl_matrix block,
                             int64_t first, const weyl_block_reply *answer) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(weyl_patch_block(job, pass->inputs[WEYL_IN_PATCHES], first, &scratch, &block));
    const weyl_operator a = operator_of(pass, block);
    switch (pass->kind) {
    case WEYL_PASS_SCAN:
        return answer_scan(job, &a, pass->optional_totals, answer);
    case WEYL_PASS_MULTIPLY:
        return answer_multiply(job, &a, pass, answer);
    case WEYL_PASS_GRAM:
        return answer_gram(job, &a, answer->reduced);
    case WEYL_PASS_FACTOR:
        return weyl_tall_qr(job, &a, answer->reduced);
    case WEYL_PASS_EXTREMES:
        return answer_extremes(job, &a, answer);
    case WEYL_PASS_NONZEROS:
        return answer_nonzeros(job, &a, pass, answer);
    case WEYL_PASS_SURVEY:
        return weyl_tally_matrix(job, block, (weyl_tally *)answer->reduced);
    default:
        return answer_profile(job, &a, pass, first, answer);
    }
}

static weyl_status merge_triangles(weyl_job *job, int64_t n, double *totals, const double *later) {
    WEYL_SCRATCH(scratch);
    weyl_matrix both;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, 2 * n, n, &both, job->error));
    weyl_copy(job, weyl_rows_of(both, 0, n), weyl_doubles(totals, n, n));
    weyl_copy(job, weyl_rows_of(both, n, n), weyl_doubles(later, n, n));
    const weyl_operator stacked = weyl_dense(both);
    return weyl_tall_qr(job, &stacked, totals);
}

weyl_status weyl_merge_totals(weyl_job *job, const weyl_block_request *pass, double *totals,
                              const double *later) {
    const int64_t n = pass->cols;
    if (pass->kind == WEYL_PASS_FACTOR)
        return merge_triangles(job, n, totals, later);
    if (pass->kind == WEYL_PASS_SURVEY) {
        weyl_merge_tallies((weyl_tally *)totals, *(const weyl_tally *)later);
        return WEYL_OK;
    }
    if (pass->kind == WEYL_PASS_EXTREMES) {
        for (int64_t j = 0; j < n; j++) {
            totals[j] = fmin(totals[j], later[j]);
            totals[n + j] = fmax(totals[n + j], later[n + j]);
        }
        return WEYL_OK;
    }
    if (pass->kind == WEYL_PASS_NONZEROS) {
        for (int64_t j = 0; j <= 2 * n; j++)
            totals[j] = j / n == 1 ? fmin(totals[j], later[j]) : totals[j] + later[j];
        return WEYL_OK;
    }
    const int64_t peaks = pass->kind == WEYL_PASS_PROFILE ? vector_count(pass) : 0;
    const int64_t sums = weyl_answer_totals(pass) - 2 * peaks;
    weyl_kernels_for(job, WEYL_FLOAT64)->accumulate(totals, later, sums);
    for (int64_t i = sums; i < sums + peaks; i++) {
        if (later[i] > totals[i]) {
            totals[i] = later[i];
            totals[i + peaks] = later[i + peaks];
        }
    }
    return WEYL_OK;
}
