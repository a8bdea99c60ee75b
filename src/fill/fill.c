// The whole job: hold out, try each method, mix, fit again on everything, and publish.
#include "base/arguments.h"
#include "fill/limits.h"
#include "fill/mix.h"
#include "fill/new_rows.h"
#include "fill/table.h"
#include "linalg/basis.h"
#include "linalg/product.h"

const char *const *weyl_fill_method_names(void) {
    static const char *const names[] = {"mean", "low-rank", "gaussian", "series", "field", NULL};
    return names;
}

weyl_fill_options weyl_fill_defaults(void) {
    return (weyl_fill_options){0};
}

typedef struct {
    weyl_job *job;
    const weyl_fill_options *options;
    weyl_matrix y;
    weyl_scratch scratch, keep;
    weyl_gapped_table table;
    weyl_fill_methods methods;
    weyl_mix mix;
    weyl_mix row_mix; ///< Of the methods that can fill a new row by itself.
    weyl_fill_result result;
} filling;

static void release(filling *f) {
    weyl_low_rank_free(&f->methods.low_rank);
    weyl_release(&f->scratch);
    weyl_release(&f->keep);
}

static weyl_status publish_trial(filling *f, const weyl_pattern *trial) {
    weyl_fill_result *r = &f->result;
    WEYL_ALLOC(r->methods, &f->keep, WEYL_FILL_METHODS, 1, f->job->error);
    WEYL_ALLOC(r->weights, &f->keep, WEYL_FILL_METHODS, 2, f->job->error);
    r->method_errors = r->weights + WEYL_FILL_METHODS;
    for (weyl_fill_method method = 0; method < WEYL_FILL_METHODS; method++) {
        double alone[WEYL_FILL_METHODS] = {0};
        if (!f->methods.wanted[method])
            continue;
        alone[method] = 1;
        r->methods[r->method_count] = method;
        r->weights[r->method_count] = f->mix.weights[method];
        r->method_errors[r->method_count++] =
            weyl_held_out_error(&f->methods, trial, alone) / f->table.unit;
    }
    r->held_out = trial->held;
    r->held_out_error = f->mix.error / f->table.unit;
    r->baseline_error = r->method_errors[0];
    return WEYL_OK;
}

static weyl_status choose(filling *f) {
    weyl_fill_methods *methods = &f->methods;
    weyl_pattern *trial = NULL;
    weyl_operator centred = weyl_dense(f->table.x);
    centred.adjust.col_shift = f->table.means;
    WEYL_ALLOC(trial, &f->scratch, 1, 1, f->job->error);
    WEYL_TRY(weyl_hold_out(f->job, &centred, &f->table.gaps, &f->scratch, trial));
    *methods = (weyl_fill_methods){f->job, &f->scratch, f->table.x, f->table.means,
                                   .ordered = f->options->ordered};
    WEYL_TRY(weyl_try_methods(methods, trial));
    WEYL_TRY(weyl_choose_mix(methods, trial, WEYL_FILL_METHODS - 1, &f->mix));
    WEYL_TRY(weyl_choose_mix(methods, trial,
                             methods->side ? WEYL_FILL_LOW_RANK : WEYL_FILL_GAUSSIAN, &f->row_mix));
    WEYL_TRY(publish_trial(f, trial));
    const double *weights = f->mix.weights;
    methods->wanted[WEYL_FILL_SERIES] = weights[WEYL_FILL_SERIES] > 0;
    methods->wanted[WEYL_FILL_FIELD] = weights[WEYL_FILL_FIELD] > 0;
    methods->wanted[WEYL_FILL_GAUSSIAN] &= weights[WEYL_FILL_GAUSSIAN] + weights[WEYL_FILL_SERIES] +
                                               weights[WEYL_FILL_FIELD] +
                                               f->row_mix.weights[WEYL_FILL_GAUSSIAN] >
                                           0;
    return WEYL_OK;
}

static weyl_status publish_gaps(filling *f, const weyl_block_set *blocks) {
    WEYL_SCRATCH(scratch);
    weyl_fill_result *r = &f->result;
    const weyl_gapped_table *t = &f->table;
    const weyl_mask *gaps = t->gaps.sides;
    double *values = NULL;
    WEYL_ALLOC(values, &scratch, gaps->count, 1, f->job->error);
    WEYL_TRY(weyl_alloc_matrix(&f->keep, f->y.type, r->rows, r->cols, &r->filled, f->job->error));
    WEYL_TRY(weyl_alloc_matrix(&f->keep, f->y.type, r->rows, r->cols, &r->errors, f->job->error));
    weyl_copy(f->job, r->filled, f->y);
    if (r->unfilled > 0)
        weyl_start_errors(f->y, r->errors);
    else
        memset(r->errors.data, 0, (size_t)(r->rows * r->cols) * weyl_type_size(f->y.type));
    for (int64_t i = 0; i < t->x.rows; i++) {
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            const int64_t j = gaps->cols[at];
            values[at] = weyl_mixed(f->mix.weights, f->methods.values, at);
            const double error =
                f->mix.calibration * sqrt(weyl_mixed(f->mix.weights, f->methods.variances, at));
            const weyl_prediction p = weyl_finish_prediction(
                r, t->lines[1][j], !weyl_is_between_blocks(blocks, i, j),
                (weyl_prediction){values[at] + t->means[j], error}, f->y.type);
            weyl_set(&r->filled, t->lines[0][i], t->lines[1][j], p.value);
            weyl_set(&r->errors, t->lines[0][i], t->lines[1][j], p.error);
        }
    }
    return weyl_note_limits(&f->methods.low_rank, blocks, values, &r->notes, &f->keep);
}

static weyl_status note_empty_lines(filling *f, int side) {
    const int64_t *lines = f->table.lines[side];
    const int64_t live = f->table.gaps.lengths[side];
    const int64_t count = (side ? f->y.cols : f->y.rows) - live;
    const char *kind = side ? "column" : "row";
    int64_t first = 0;
    while (first < live && lines[first] == first)
        first++;
    if (count == 0)
        return WEYL_OK;
    const weyl_line_name name =
        weyl_name_line(kind, first, side ? f->options->col_names : f->options->row_names);
    if (count == 1)
        return weyl_note(&f->result.notes, &f->keep, f->job->error,
                         "Nothing is observed in %s, so it stays missing.", name.text);
    return weyl_note(&f->result.notes, &f->keep, f->job->error,
                     "Nothing is observed in %" PRId64
                     " %ss, so they stay missing; the first is %s.",
                     count, kind, name.text);
}

static weyl_status fill(void *context) {
    filling *f = context;
    weyl_fill_result *r = &f->result;
    const weyl_names names = {f->options->row_names, f->options->col_names};
    weyl_block_set blocks;
    WEYL_TRY(weyl_open_gapped_table(f->job, f->y, names, &f->scratch, &f->table));
    *r = (weyl_fill_result){f->y.rows, f->y.cols, f->table.gaps.sides[0].count,
                            f->y.rows * f->y.cols - f->table.x.rows * f->table.x.cols,
                            .ordered = f->options->ordered};
    WEYL_TRY(note_empty_lines(f, 0));
    WEYL_TRY(note_empty_lines(f, 1));
    WEYL_TRY(choose(f));
    WEYL_TRY(weyl_refit_methods(&f->methods, &f->table.gaps));
    WEYL_TRY(weyl_find_blocks(&f->methods.low_rank, &f->scratch, &blocks));
    WEYL_TRY(weyl_publish_row_model(&f->table, &f->methods, &f->row_mix, &blocks, &f->keep, r));
    WEYL_TRY(publish_gaps(f, &blocks));
    if (r->held_out < WEYL_FEWEST_HELD)
        WEYL_TRY(weyl_note(&r->notes, &f->keep, f->job->error,
                           "Too few entries could be held out to compare the methods, or to check "
                           "the standard errors."));
    return WEYL_OK;
}

weyl_status weyl_fill(const weyl_matrix *y, const weyl_fill_options *options,
                      weyl_fill_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_fill_options o = options ? *options : weyl_fill_defaults();
    weyl_job job;
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    if ((unsigned)o.ordered > WEYL_ORDERED_BOTH)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "ordered is %d; use a weyl_ordered",
                         (int)o.ordered);
    WEYL_TRY(weyl_start(&job, &o.run, error));
    __attribute__((cleanup(release))) filling f = {.job = &job, .options = &o, .y = *y};
    WEYL_TRY(weyl_with_team(&job, 1000 * (double)y->rows * (double)y->cols, fill, &f));
    *result = f.result;
    result->memory = weyl_keep(&f.keep);
    return WEYL_OK;
}

void weyl_fill_free(weyl_fill_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
