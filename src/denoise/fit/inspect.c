#include "denoise/fit/inspect.h"

#include <string.h>

#include "denoise/fit/diagnostics.h"
#include "denoise/fit/vectors.h"
#include "linalg/basis.h"

enum {
    // The entries in each of three groups of lines. Together they give a kurtosis to 0.08.
    GROUP_ENTRIES = 1280,
    FEWEST_IN_GROUP = 2,
    MOST_IN_GROUP = 64,
    FEWEST_TIES = 4, // At an extreme. The last bin of rounded noise seldom holds more.
};

// Beyond sampling error, what errors in the fit add to a line's sum of squares. Empirical.
static const double LOUDNESS_SLACK = 0.02;

// Times the mean variance. Lines up to this keep the kurtosis of Gaussian noise under twice 3.
static const double LOUD_LINE = 2;

// A lone entry has leverages whose product is over the first, each the second times its side's
// mean.
static const double LONE_PRODUCT = 0.25, LONE_OVER_MEAN = 4;

typedef struct {
    double *leverages,
        *residuals; ///< Of each line. A residual is over its expected sum of squares.
} line_summary;

/// With lazy left vectors, the rows' leverages are 0 and their residuals include the signal.
static weyl_status summarise_lines(const weyl_problem *p, const weyl_candidate *c,
                                   const weyl_line_sums *sums, int side, weyl_scratch *keep,
                                   line_summary *lines, weyl_findings *found) {
    const int64_t length = c->cov[side].length;
    const int64_t rank = c->fit.estimate.rank;
    const bool known = side == WEYL_COLS || !weyl_has_lazy_left(c);
    WEYL_ALLOC_ZEROS(lines->leverages, keep, 2, length, p->job->error);
    double *restrict leverages = lines->leverages;
    double *restrict fitted = lines->residuals = lines->leverages + length;
    for (int64_t k = 0; known && k < rank; k++) {
        const double *x = weyl_row(c->vectors[side], k);
        const double square = sums->of_residual ? 0 : c->fit.found.spectrum.squares[k];
        for (int64_t i = 0; i < length; i++) {
            leverages[i] += x[i] * x[i];
            fitted[i] += square * x[i] * x[i];
        }
    }
    // The quantile of chi-squared by Wilson and Hilferty, at 1 in 10^4 for all lines together.
    const double freedom = fmax((side == WEYL_ROWS ? c->law.cols : c->law.rows) - (double)rank, 1);
    const double spread = sqrt(2 / (9 * freedom));
    const double root = 1 + spread * (weyl_far_limit(10 * (double)length) - spread);
    const double limit = root * root * root + LOUDNESS_SLACK;
    const double expected = freedom * pow(c->fit.estimate.measured, 2);
    for (int64_t i = 0; i < length; i++) {
        const bool spent = leverages[i] > WEYL_SPENT_LEVERAGE;
        fitted[i] =
            spent ? 0 : (sums->squares[side][i] - fitted[i]) / ((1 - leverages[i]) * expected);
        found->leverages[side] =
            leverages[i] > found->leverages[side] ? leverages[i] : found->leverages[side];
        found->loud |= known && fitted[i] > limit && c->input->share == 0 && !c->law.symmetric;
    }
    return WEYL_OK;
}

typedef struct {
    int64_t count, lines[4 * MOST_IN_GROUP];
} selection;

/// Marks the further line with the largest positive key in each of `runs` equal runs of lines.
static void mark_largest(const double *keys, int64_t length, int64_t runs, bool *marks) {
    for (int64_t run = 1, i = 0; run <= runs; run++) {
        int64_t top = 0;
        double most = 0;
        for (const int64_t end = run * length / runs; i < end; i++) {
            const double key = marks[i] ? 0 : keys[i];
            top = key > most ? i : top;
            most = key > most ? key : most;
        }
        marks[top] |= most > 0;
    }
}

/// `marks` has a false for each line.
static void select_lines(const weyl_candidate *c, int side, const line_summary *lines, bool *marks,
                         selection *s) {
    const int64_t length = c->cov[side].length;
    const int64_t group =
        weyl_min(weyl_max(GROUP_ENTRIES / c->cov[!side].length, FEWEST_IN_GROUP), MOST_IN_GROUP);
    for (int64_t k = 0;
         side == WEYL_ROWS && weyl_has_lazy_left(c) && k < weyl_min(c->fit.estimate.rank, group);
         k++)
        marks[(int64_t)c->left_profile.peak_places[k]] = true;
    mark_largest(lines->leverages, length, group, marks);
    mark_largest(lines->residuals, length, group, marks);
    if (c->cov[side].levels) // An outlier may have passed for the noise of its lines.
        mark_largest(c->cov[side].levels, length, group, marks);
    for (int64_t t = 0; t < group; t++) {
        const int64_t line = (2 * t + 1) * length / (2 * group);
        marks[line] |= weyl_uses_line(c->cov + side, line);
    }
    s->count = 0;
    for (int64_t i = 0; i < length; i++)
        if (marks[i])
            s->lines[s->count++] = i;
}

static weyl_status read_lines(weyl_job *job, const weyl_operator *a, int side, const selection *s,
                              weyl_scratch *keep, weyl_matrix *lines) {
    weyl_piece pieces[4 * MOST_IN_GROUP];
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, s->count, side == WEYL_ROWS ? a->cols : a->rows,
                               lines, job->error));
    int64_t count = 0;
    for (int64_t t = 0, run = 1; t < s->count; t += run) { // Neighbours are read together.
        for (run = 1; t + run < s->count && s->lines[t + run] == s->lines[t] + run;)
            run++;
        const weyl_piece piece = {s->lines[t], 0, weyl_rows_of(*lines, t, run)};
        pieces[count++] = side == WEYL_ROWS ? piece : weyl_piece_transposed(piece);
    }
    return weyl_read_pieces(job, a, pieces, count);
}

/// Rounded noise thins out towards its extremes, and clipped noise piles up at one. NaN is ignored.
static bool piles_up(const double *x, int64_t count, double sign) {
    double values[2] = {-INFINITY, -INFINITY};
    int64_t ties[2] = {0, 0};
    for (int64_t at = 0; at < count; at++) {
        const double value = sign * x[at];
        if (!(value >= values[1]))
            continue;
        if (value > values[0]) {
            values[1] = values[0];
            ties[1] = ties[0];
        }
        const int which = value < values[0];
        ties[which] = value == values[which] ? ties[which] + 1 : 1;
        values[which] = value;
    }
    return ties[0] >= FEWEST_TIES && ties[0] > 3 * ties[1];
}

/// `data` holds the lines as they came. Its entries that say nothing of the noise become NaN.
static weyl_status test_entries(const weyl_problem *p, const weyl_candidate *c, int side,
                                const selection *s, const line_summary *across, weyl_matrix lines,
                                weyl_matrix data, weyl_findings *found) {
    WEYL_SCRATCH(scratch);
    const int64_t rank = c->fit.estimate.rank;
    const int64_t n = lines.cols;
    double *weights = NULL;
    WEYL_ALLOC(weights, &scratch, 2 * n + rank * lines.rows, 1, p->job->error);
    double *squares = weights + n, *scores = squares + n;
    weyl_project_out(p->job, weyl_rows_of(c->vectors[!side], 0, rank), lines, scores);
    for (int64_t j = 0; j < n; j++)
        weights[j] = !weyl_uses_line(c->cov + !side, j)
                         ? NAN
                         : 1 / fmax(1 - across->leverages[j], 1 - WEYL_SPENT_LEVERAGE);
    // Without a floor no model has levelled the long lines, and a loud one is no outlier.
    for (int64_t j = 0; c->floorless && j < n; j++)
        weights[j] /= fmax(across->residuals[j] / LOUD_LINE, 1);
    const double variance = pow(c->fit.estimate.measured, 2) / (1 - c->input->share);
    double count = 0, second = 0, fourth = 0, largest = 0;
    for (int64_t t = 0; t < lines.rows; t++) {
        double leverage = 0;
        for (int64_t k = 0; k < rank; k++)
            leverage +=
                scores[t * rank + k] * scores[t * rank + k] / c->fit.found.spectrum.squares[k];
        found->leverages[side] = fmax(found->leverages[side], leverage);
        const double weight = 1 / (fmax(1 - leverage, 1 - WEYL_SPENT_LEVERAGE) * variance);
        const double *x = weyl_row(lines, t);
        double *y = weyl_row(data, t);
        if (c->law.symmetric)
            y[s->lines[t]] = NAN;
        double seen = 0, sum = 0, peak = 0;
#pragma omp simd reduction(+ : seen, sum, fourth)
        for (int64_t j = 0; j < n; j++) {
            y[j] += 0 * weights[j]; // NaN if that is.
            const double shown = x[j] * x[j] * weights[j] * weight;
            const double square = y[j] == y[j] ? shown : 0;
            seen += y[j] == y[j] ? 1 : 0;
            sum += square;
            fourth += square * square;
            squares[j] = square;
        }
        for (int64_t j = 0; j < n; j++) // Apart, as Clang vectorises no floating-point maximum.
            peak = squares[j] > peak ? squares[j] : peak;
        count += seen;
        second += sum;
        // Against the rest of its own line, as the normal square with the tail of Student's t.
        const double freedom = seen - (double)rank - 1;
        if (weyl_is_whitened(c) && freedom > 0 && sum > peak)
            peak = fmax(peak, freedom * log1p(peak / (sum - peak)));
        largest = fmax(largest, peak);
    }
    const weyl_tail_limits limits =
        weyl_tail_limits_of(c->law.rows * c->law.cols, count, p->spectrum_only);
    found->farthest = sqrt(largest) / limits.far;
    found->kurtosis = second > 0 ? count * fourth / (second * second) : 0;
    found->heavy = found->kurtosis > limits.kurtosis;
    found->clipped = !p->spectrum_only && (piles_up(data.data, data.rows * n, 1) ||
                                           piles_up(data.data, data.rows * n, -1));
    return WEYL_OK;
}

bool weyl_is_lone(const double leverages[2], int64_t rank, double rows, double cols, bool stacked) {
    const double least = LONE_OVER_MEAN * (double)rank;
    return leverages[0] * leverages[1] > (stacked ? WEYL_SPIKE_SHARE : LONE_PRODUCT) &&
           leverages[0] * rows > least && leverages[1] * cols > least;
}

/** Sets the share of the residuals' fourth powers that comes from entries over twice the size of
 * the four that lie a few steps away. The large residuals of a signal come in patches. */
static weyl_status test_isolation(const weyl_problem *p, const weyl_candidate *c, int side,
                                  const selection *s, weyl_matrix lines, weyl_findings *found) {
    enum { STEPS = 3 }; // Past the width of a cosmic ray's trace in a spectrum.
    WEYL_SCRATCH(scratch);
    const int64_t n = lines.cols;
    const int64_t rank = c->fit.estimate.rank;
    weyl_matrix beside[2];
    double *scores = NULL;
    WEYL_ALLOC(scores, &scratch, rank + 1, lines.rows, p->job->error);
    for (int way = 0; way < 2; way++) {
        selection moved = *s;
        const int64_t length = c->cov[side].length;
        for (int64_t t = 0; t < s->count; t++)
            moved.lines[t] = (s->lines[t] + (way ? STEPS : length - STEPS)) % length;
        WEYL_TRY(read_lines(p->job, &c->a, side, &moved, &scratch, beside + way));
        weyl_project_out(p->job, weyl_rows_of(c->vectors[!side], 0, rank), beside[way], scores);
    }
    double sums[2] = {0, 0};
    for (int64_t t = 0; t < lines.rows; t++) {
        const double *x = weyl_row(lines, t);
        for (int64_t j = 0; j < n; j++) {
            const double half = fabs(x[j]) / 2;
            const bool alone = half > fabs(weyl_row(beside[0], t)[j]) &&
                               half > fabs(weyl_row(beside[1], t)[j]) &&
                               (j < STEPS || half > fabs(x[j - STEPS])) &&
                               (j + STEPS >= n || half > fabs(x[j + STEPS]));
            sums[alone] += half * half * half * half;
        }
    }
    found->isolated = sums[true] > 0 ? sums[true] / (sums[true] + sums[false]) : 0;
    return WEYL_OK;
}

weyl_status weyl_inspect_residual(const weyl_problem *p, const weyl_candidate *c,
                                  weyl_findings *found) {
    WEYL_SCRATCH(scratch);
    const weyl_rank_estimate *estimate = &c->fit.estimate;
    *found = (weyl_findings){0};
    if (weyl_law_size(&p->law) == 0 || estimate->residual == WEYL_RESIDUAL_TOO_SMALL ||
        weyl_is_levelled(c) || weyl_is_mostly_zero(p) || p->symmetry.graph)
        return WEYL_OK;
    const bool noisy = estimate->residual != WEYL_RESIDUAL_NONE && estimate->measured > 0;
    const int side = c->a.rows < c->a.cols ? WEYL_COLS : WEYL_ROWS; // That of the shorter lines.
    weyl_line_sums sums = {{c->scan.rows.squares, c->scan.cols.squares}, false};
    // Up to here, rounding in the lines' sums is well below LOUDNESS_SLACK.
    if (noisy && weyl_epsilon(c->a.type) * c->scan.total >
                     1e-3 * c->fit.found.spectrum.tails[estimate->rank])
        WEYL_TRY(weyl_sum_residual(p->job, c, &scratch, &sums));
    line_summary summaries[2];
    for (int s = 0; s < 2; s++)
        WEYL_TRY(summarise_lines(p, c, &sums, s, &scratch, summaries + s, found));
    found->loud &= noisy && !p->spectrum_only;
    if (!noisy)
        return WEYL_OK;
    selection chosen = {0};
    bool *marks = NULL;
    WEYL_ALLOC_ZEROS(marks, &scratch, c->cov[side].length, 1, p->job->error);
    weyl_matrix lines;
    weyl_matrix data;
    const weyl_operator y = weyl_operator_unadjusted(p->y);
    select_lines(c, side, summaries + side, marks, &chosen);
    WEYL_TRY(read_lines(p->job, &c->a, side, &chosen, &scratch, &lines));
    if (weyl_is_plain_view(&c->a, y.data)) {
        WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, lines.rows, lines.cols, &data,
                                   p->job->error));
        memcpy(data.data, lines.data, (size_t)(lines.rows * lines.cols) * sizeof(double));
    } else {
        WEYL_TRY(read_lines(p->job, &y, side, &chosen, &scratch, &data));
    }
    WEYL_TRY(test_entries(p, c, side, &chosen, summaries + !side, lines, data, found));
    if (c->floorless && found->heavy)
        WEYL_TRY(test_isolation(p, c, side, &chosen, lines, found));
    found->lone =
        weyl_is_lone(found->leverages, estimate->rank, c->law.rows, c->law.cols, p->spectrum_only);
    return WEYL_OK;
}

weyl_status weyl_inspect_at_rank(const weyl_problem *p, const weyl_candidate *c, int64_t rank,
                                 weyl_findings *found) {
    weyl_candidate fewer = *c; // It only borrows the memory.
    rank = weyl_min(rank, c->fit.estimate.rank);
    fewer.fit.estimate.rank = rank;
    fewer.fit.estimate.measured =
        sqrt(c->fit.found.spectrum.tails[rank] / weyl_residual_freedom(&c->law, rank));
    return weyl_inspect_residual(p, &fewer, found);
}
