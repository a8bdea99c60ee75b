#include "denoise/fit/repeats.h"

#include "denoise/fit/dependent.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "linalg/cholesky.h"

// The share of a line's sum of squares that the earlier ones may leave: five digits of rounding.
static const double LEAST_PIVOT = 1e-9;
static const double LEAST_COEFFICIENT = 1e-3; // Between lines of length 1.

// A change of units has one term, and two more if its offset must be formed from other lines.
enum { FEW_TERMS = 3 };

/// The Cholesky factor of the lines' cosines, in which a dependent line has a row of zeros.
static weyl_status factor_cosines(weyl_job *job, weyl_operator a, weyl_matrix factor,
                                  double *lengths) {
    a.type = WEYL_FLOAT64;
    WEYL_TRY(weyl_gram(job, &a, factor));
    for (int64_t j = 0; j < a.cols; j++)
        lengths[j] = sqrt(weyl_row(factor, j)[j]);
    for (int64_t i = 0; i < a.cols; i++)
        for (int64_t j = 0; j < a.cols; j++)
            weyl_row(factor, i)[j] = lengths[i] * lengths[j] > 0
                                         ? weyl_row(factor, i)[j] / lengths[i] / lengths[j]
                                         : i == j;
    int64_t pivots = 0;
    return weyl_cholesky(job, factor, LEAST_PIVOT, &pivots);
}

/// Writes a dependent line in terms of earlier ones, by back substitution.
static bool express(weyl_matrix factor, int64_t line, double *x) {
    for (int64_t i = line - 1; i >= 0; i--) {
        const double *row = weyl_row(factor, i);
        x[i] =
            row[i] > 0 ? (row[line] - weyl_dot(row + i + 1, x + i + 1, line - i - 1)) / row[i] : 0;
    }
    // The terms that were passed over must be no more than the line's own rounding.
    double missed = 0;
    for (int64_t i = 0; i < line; i++) {
        double sum = 0;
        for (int64_t j = i; j < line; j++)
            sum += fabs(x[j]) < LEAST_COEFFICIENT ? weyl_row(factor, i)[j] * x[j] : 0;
        missed += sum * sum;
    }
    return missed <= LEAST_PIVOT;
}

static weyl_status list_terms(const weyl_problem *p, const double *lengths, int64_t line,
                              const double *x, weyl_repeat *repeat) {
    *repeat = (weyl_repeat){.line = line};
    WEYL_ALLOC(repeat->of, p->scratch, line, 1, p->job->error);
    WEYL_ALLOC(repeat->factors, p->scratch, line, 1, p->job->error);
    for (int64_t i = line - 1; i >= 0; i--) {
        if (fabs(x[i]) < LEAST_COEFFICIENT)
            continue;
        repeat->of[repeat->terms] = i;
        repeat->factors[repeat->terms++] = x[i] * lengths[line] / lengths[i];
    }
    return WEYL_OK;
}

/** Whether the terms single out a line: they are few, or it is their total or mean. After centring,
 * all are negative and any line would do. A total that comes before its parts is the one positive
 * term, and takes the line's place if `may_swap`. */
static bool singles_out(weyl_repeat *r, bool may_swap) {
    int64_t positive = 0;
    int64_t total = 0;
    for (int64_t t = 0; t < r->terms; t++) {
        positive += r->factors[t] > 0;
        total = r->factors[t] > 0 ? t : total;
    }
    if (r->terms <= FEW_TERMS || positive == r->terms)
        return true;
    if (positive != 1 || !may_swap)
        return false;
    const int64_t part = r->line;
    const double factor = r->factors[total];
    r->line = r->of[total];
    r->of[total] = part;
    r->factors[total] = -1;
    weyl_scale(r->factors, r->terms, -1 / factor);
    return true;
}

static weyl_status find_repeats(const weyl_problem *p, weyl_operator a, weyl_repeat **repeats,
                                int64_t *count) {
    WEYL_SCRATCH(scratch);
    weyl_matrix factor;
    double *lengths = NULL;
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, a.cols, a.cols, &factor, p->job->error));
    WEYL_ALLOC(lengths, &scratch, 2, a.cols, p->job->error);
    WEYL_ALLOC(*repeats, p->scratch, a.cols, 1, p->job->error);
    WEYL_TRY(factor_cosines(p->job, a, factor, lengths));
    *count = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        if (weyl_row(factor, j)[j] != 0 || !express(factor, j, lengths + a.cols))
            continue;
        WEYL_TRY(list_terms(p, lengths, j, lengths + a.cols, *repeats + *count));
        *count += singles_out(*repeats + *count, *count == 0); // None before can then need it.
    }
    return WEYL_OK;
}

weyl_status weyl_set_repeats_aside(weyl_problem *p, weyl_candidate *c, bool *again) {
    const int side = p->law.rows < p->law.cols ? WEYL_ROWS : WEYL_COLS;
    weyl_line_set *lines = side == WEYL_ROWS ? &p->rows : &p->cols;
    weyl_input *in = c->input;
    *again = false;
    if (!weyl_estimates_noise(p->options) || p->options->rank >= 0 || p->law.symmetric ||
        in->mask.count > 0 || lines->repeat_count > 0 || weyl_has_dependent_lines(p) ||
        weyl_is_mostly_zero(p) || !c->fit.found.spectrum.whole ||
        weyl_residual_is_white(c, WEYL_NO_FLOOR) ||
        weyl_count_zeros(&c->law, &c->fit.found.spectrum,
                         weyl_max(weyl_law_size(&c->law) / 2, WEYL_FEWEST_LINES)) == 0)
        return WEYL_OK;
    weyl_repeat *repeats = NULL;
    int64_t count = 0;
    WEYL_TRY(find_repeats(p, side == WEYL_COLS ? in->a : weyl_operator_transposed(in->a), &repeats,
                          &count));
    if (count == 0)
        return WEYL_OK;
    WEYL_TRY(weyl_set_aside_repeats(lines, repeats, count, p->scratch, p->job->error));
    *(side == WEYL_ROWS ? &p->law.rows : &p->law.cols) -= (double)count;
    in->a.adjust.row_scale = p->rows.mask;
    in->a.adjust.col_scale = p->cols.mask;
    WEYL_TRY(weyl_scan_lines(p->job, &in->a, p->scratch, &in->scan));
    *again = true;
    return weyl_remark(p,
                       "The fit left out %" PRId64 " %s%s that others determine, as in other "
                       "units or a total; the first is %s. The numerical rank is at most %" PRId64
                       ". Their estimates follow from the others'.",
                       count, side == WEYL_ROWS ? "row" : "column", count > 1 ? "s" : "",
                       weyl_name_of(p, side, repeats->line).text, weyl_law_size(&p->law));
}
