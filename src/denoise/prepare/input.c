#include "denoise/prepare/input.h"

#include <math.h>
#include <string.h>

// Below this share of masked entries, the spectrum's width changes by less than the tests allow.
static const double FAINT_DILUTION = 0.02;

weyl_status weyl_new_input(weyl_job *job, weyl_operator a, weyl_input **input) {
    weyl_scratch memory = {0};
    WEYL_ALLOC(*input, &memory, 1, 1, job->error);
    **input = (weyl_input){.a = a, .users = 1, .memory = memory};
    return WEYL_OK;
}

void weyl_drop_input(weyl_input **input) {
    if (*input && --(*input)->users == 0)
        weyl_release_kept(weyl_keep(&(*input)->memory));
    *input = NULL;
}

static weyl_status merge_masks(const weyl_problem *p, const weyl_mask *old, const weyl_mask *more,
                               weyl_scratch *keep, weyl_mask *all) {
    const weyl_mask *parts[2] = {old, more};
    *all = (weyl_mask){0};
    WEYL_ALLOC_ZEROS(all->starts, keep, p->y.rows + 1, 1, p->job->error);
    WEYL_ALLOC(all->cols, keep, old->count + more->count, 1, p->job->error);
    WEYL_ALLOC(all->values, keep, old->count + more->count, 1, p->job->error);
    int64_t at[2] = {0, 0};
    for (int64_t i = 0; i < p->y.rows; all->starts[++i] = all->count) {
        for (;; all->count++) {
            int64_t cols[2];
            for (int k = 0; k < 2; k++)
                cols[k] = parts[k]->count > 0 && at[k] < parts[k]->starts[i + 1]
                              ? parts[k]->cols[at[k]]
                              : INT64_MAX;
            const int64_t col = weyl_min(cols[0], cols[1]);
            if (col == INT64_MAX)
                break;
            all->cols[all->count] = col;
            for (int k = 0; k < 2; k++)
                if (cols[k] == col)
                    all->values[all->count] = parts[k]->values[at[k]++];
        }
    }
    return WEYL_OK;
}

static weyl_status count_shares(const weyl_problem *p, weyl_input *in) {
    const int64_t lengths[2] = {in->a.rows, in->a.cols};
    double masked = 0;
    WEYL_ALLOC_ZEROS(in->shares[WEYL_ROWS], &in->memory, in->a.rows + in->a.cols, 1, p->job->error);
    in->shares[WEYL_COLS] = in->shares[WEYL_ROWS] + in->a.rows;
    for (int64_t i = 0; i < in->a.rows; i++) {
        for (int64_t at = in->mask.starts[i]; at < in->mask.starts[i + 1]; at++) {
            const bool counted = !p->symmetry.placeholder || in->mask.cols[at] != i;
            in->shares[WEYL_ROWS][i] += counted;
            in->shares[WEYL_COLS][in->mask.cols[at]] += counted;
            masked += counted;
        }
    }
    double seen[2] = {0, 0}; // Lines that are not wholly masked.
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < lengths[side]; i++)
            seen[side] += in->shares[side][i] < (double)lengths[!side];
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < lengths[side]; i++)
            in->shares[side][i] = 1 - ((double)lengths[!side] - in->shares[side][i]) / seen[!side];
    in->share = 1 - ((double)in->a.rows * (double)in->a.cols - masked) / (seen[0] * seen[1]);
    in->diluted = in->share > FAINT_DILUTION;
    return WEYL_OK;
}

static weyl_status copy_of(const weyl_problem *p, const double *from, int64_t count,
                           weyl_scratch *keep, double **to) {
    WEYL_ALLOC(*to, keep, count, 1, p->job->error);
    memcpy(*to, from, (size_t)count * sizeof *from);
    return WEYL_OK;
}

weyl_status weyl_extend_mask(const weyl_problem *p, const weyl_mask *more, weyl_input **input,
                             bool *done) {
    const weyl_input *old = *input;
    if (done)
        *done = true;
    if (!more && old->users == 1)
        return WEYL_OK;
    __attribute__((cleanup(weyl_drop_input))) weyl_input *in = NULL;
    WEYL_TRY(weyl_new_input(p->job, old->a, &in));
    WEYL_TRY(merge_masks(p, &old->mask, more ? more : &(weyl_mask){0}, &in->memory, &in->mask));
    WEYL_TRY(weyl_overlay(p->job, &old->a, &in->mask, &in->memory, &in->a));
    double *mean = NULL;
    if (old->a.adjust.col_shift)
        WEYL_TRY(copy_of(p, old->a.adjust.col_shift, in->a.cols, &in->memory, &mean));
    in->a.adjust.col_shift = mean;
    in->rank = old->rank;
    in->largest = old->largest;
    in->loss = old->loss;
    in->has_floor = old->has_floor;
    in->unlinked = old->unlinked;
    WEYL_TRY(count_shares(p, in));
    weyl_drop_input(input);
    *input = weyl_share_input(in);
    return WEYL_OK;
}

void weyl_update_means(const weyl_problem *p, const weyl_scan *scan, weyl_input *in) {
    double *mean = (double *)in->a.adjust.col_shift;
    double average = 0;
    for (int64_t j = 0; j < in->a.cols && p->rows.live > 0; j++) {
        mean[j] += scan->cols.sums[j] / (double)p->rows.live;
        average += weyl_is_live(&p->cols, j) ? mean[j] / (double)p->cols.live : 0;
    }
    for (int64_t j = 0; j < in->a.cols; j++) {
        const int64_t source = p->cols.source ? p->cols.source[j] : j;
        mean[j] = source == WEYL_CONSTANT_LINE ? weyl_constant_of(&p->cols, j)
                  : p->rows.live == 0          ? weyl_constant_of(&p->rows, 0)
                  : source == WEYL_EMPTY_LINE  ? average
                                               : mean[source];
    }
}

static void overwrite(weyl_moments to, weyl_moments from, int64_t count) {
    memcpy(to.sums, from.sums, (size_t)count * sizeof *to.sums);
    memcpy(to.squares, from.squares, (size_t)count * sizeof *to.squares);
}

weyl_status weyl_update_input(const weyl_problem *p, weyl_input *in) {
    WEYL_SCRATCH(scratch);
    weyl_scan scan;
    weyl_rewrite_overlay(&in->a, &in->mask);
    if (in->a.adjust.col_shift) {
        WEYL_TRY(weyl_scan_lines(p->job, &in->a, &scratch, &scan));
        weyl_update_means(p, &scan, in);
    }
    if (!in->scan.rows.sums)
        return weyl_scan_lines(p->job, &in->a, &in->memory, &in->scan);
    WEYL_TRY(weyl_scan_lines(p->job, &in->a, &scratch, &scan));
    overwrite(in->scan.rows, scan.rows, in->a.rows);
    overwrite(in->scan.cols, scan.cols, in->a.cols);
    in->scan.total = scan.total;
    in->scan.gram = (weyl_matrix){0}; // That of the old values.
    return WEYL_OK;
}

weyl_status weyl_materialize_input(const weyl_problem *p, weyl_input *in, bool *done) {
    const weyl_costs costs = weyl_costs_of(&in->a);
    *done = costs.may_materialize;
    if (!*done || costs.cheap_reads)
        return WEYL_OK;
    const weyl_operator stored = in->a;
    in->scan.gram = (weyl_matrix){0};
    return weyl_materialize(p->job, &stored, &in->memory, &in->a);
}
