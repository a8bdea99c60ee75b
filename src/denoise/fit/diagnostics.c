// Testing a residual for unequal variances, serial correlation and heavy tails.
#include "denoise/fit/diagnostics.h"

#include <math.h>

#include "denoise/fit/missing_correction.h"
#include "denoise/fit/vectors.h"
#include "linalg/basis.h"

enum {
    BLOCKS = 4, // 6400 entries give a correlation to 0.0125, and a kurtosis to 0.06.
    BLOCK_ENTRIES = 1600,
    BLOCK_SIDE = 40,
    LAGS = 3,
};

typedef struct {
    double count, second, fourth;
    double products[2][LAGS];
    double taken[2][LAGS]; ///< What the components took from the products of unit white noise.
} sample_sums;

/// What a residual is multiplied by on each line to have the noise's variance; 0 if it has none.
static int64_t line_weights(const weyl_candidate *c, int side, int64_t first, weyl_matrix vectors,
                            double *weights) {
    const int64_t count = vectors.cols;
    int64_t live = 0;
    for (int64_t j = 0; j < count; j++)
        weights[j] = 0;
    for (int64_t k = 0; k < vectors.rows; k++) {
        const double *x = weyl_row(vectors, k);
        for (int64_t j = 0; j < count; j++)
            weights[j] += x[j] * x[j];
    }
    for (int64_t j = 0; j < count; j++) {
        const bool shows =
            weights[j] < WEYL_SPENT_LEVERAGE && weyl_uses_line(c->cov + side, first + j);
        weights[j] = shows ? 1 / sqrt(1 - weights[j]) : 0;
        live += shows;
    }
    return live;
}

static void add_taken(const weyl_candidate *c, int side, weyl_matrix vectors, int64_t others,
                      double taken[LAGS]) {
    const int64_t count = vectors.cols;
    const double used = (double)c->cov[side].used;
    for (int64_t lag = 1; lag <= LAGS && lag < count; lag++) {
        double sum = side == WEYL_ROWS && c->mean ? (double)(count - lag) / used : 0;
        for (int64_t k = 0; k < vectors.rows; k++)
            sum += weyl_dot(weyl_row(vectors, k), weyl_row(vectors, k) + lag, count - lag);
        taken[lag - 1] += sum * (double)others * used / fmax(used - (double)vectors.rows, 1);
    }
}

/** The piece has LAGS spare entries after each row, which are zero, so that a lag is one long dot.
 * `left` is the part of the left vectors that goes with it. */
static void add_block(const weyl_job *job, const weyl_candidate *c, weyl_piece piece,
                      weyl_matrix left, double *room, sample_sums *sums) {
    const int64_t rank = c->fit.estimate.rank;
    const weyl_matrix block = piece.out;
    const weyl_matrix right = weyl_block_of(c->vectors[WEYL_COLS], 0, piece.col, rank, block.cols);
    double *row_weights = room;
    double *col_weights = row_weights + block.rows;
    const weyl_matrix scores = weyl_doubles(col_weights + block.cols, rank, block.rows);
    const int64_t rows = line_weights(c, WEYL_ROWS, piece.row, left, row_weights);
    const int64_t cols = line_weights(c, WEYL_COLS, piece.col, right, col_weights);
    sums->count += (double)(rows * cols);
    add_taken(c, WEYL_ROWS, left, cols, sums->taken[WEYL_ROWS]);
    add_taken(c, WEYL_COLS, right, rows, sums->taken[WEYL_COLS]);
    for (int64_t k = 0; k < rank; k++) {
        const double value = sqrt(c->fit.found.spectrum.squares[k]);
        for (int64_t i = 0; i < block.rows; i++)
            weyl_row(scores, k)[i] = -value * weyl_row(left, k)[i];
    }
    const weyl_matrix weights = weyl_transposed(scores);
    const weyl_kernels *kernels = weyl_kernels_for(job, WEYL_FLOAT64);
    kernels->combine(weyl_lines_of(block), &weights, weyl_lines_of(right), block.cols, true, NULL);
    for (int64_t i = 0; i < block.rows; i++)
        for (int64_t j = 0; j < block.cols; j++)
            weyl_row(block, i)[j] *= row_weights[i] * col_weights[j];

    double *x = block.data;
    const int64_t length = block.rows * block.row_stride;
    const weyl_lines whole = {x, 1, 0};
    kernels->dots((weyl_lines){x + block.row_stride, LAGS, block.row_stride}, whole, length,
                  sums->products[WEYL_ROWS], 0, NULL);
    kernels->dots((weyl_lines){x + 1, LAGS, 1}, whole, length, sums->products[WEYL_COLS], 0, NULL);
    sums->second += weyl_dot(x, x, length);
    for (int64_t i = 0; i < length; i++)
        x[i] *= x[i];
    sums->fourth += weyl_dot(x, x, length);
}

/// Blocks along the diagonal: all of a small matrix.
static weyl_status sample_residual(weyl_job *job, const weyl_candidate *c, sample_sums *sums) {
    WEYL_SCRATCH(scratch);
    const int64_t m = c->a.rows;
    const int64_t n = c->a.cols;
    const bool whole = m * n <= (int64_t)BLOCKS * BLOCK_ENTRIES;
    const int64_t width = whole ? n : weyl_min(n, BLOCK_ENTRIES / weyl_min(m, BLOCK_SIDE));
    const int64_t height = whole ? m : weyl_min(m, BLOCK_ENTRIES / width);
    const int64_t count = whole ? 1 : BLOCKS;
    const int64_t rank = c->fit.estimate.rank;
    const bool lazy = weyl_has_lazy_left(c); // The pieces' whole rows then give their left vectors.
    const int64_t size = (height + LAGS) * (width + LAGS);
    weyl_piece pieces[2 * BLOCKS];
    double *room = NULL;
    WEYL_ALLOC_ZEROS(room, &scratch, count, size, job->error);
    for (int64_t i = 0; i < count; i++) {
        pieces[i] = (weyl_piece){i * (m - height) / (BLOCKS - 1),
                                 i * (n - width) / (BLOCKS - 1),
                                 {room + i * size, WEYL_FLOAT64, height, width, width + LAGS, 1}};
        pieces[count + i] = (weyl_piece){.row = pieces[i].row};
        if (lazy)
            WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, height, n, &pieces[count + i].out,
                                       job->error));
    }
    WEYL_TRY(weyl_read_pieces(job, &c->a, pieces, lazy ? 2 * count : count));
    WEYL_ALLOC(room, &scratch, height * (2 * rank + 1) + width, 1, job->error);
    for (int64_t i = 0; i < count; i++) {
        const weyl_matrix left =
            lazy ? weyl_doubles(room, rank, height)
                 : weyl_block_of(c->vectors[WEYL_ROWS], 0, pieces[i].row, rank, height);
        if (lazy)
            weyl_dots(job, pieces[count + i].out, c->left_weights, room);
        add_block(job, c, pieces[i], left, room + rank * height, sums);
    }
    return WEYL_OK;
}

static weyl_status test_lines(const weyl_problem *p, const weyl_candidate *c,
                              weyl_diagnostics *diagnostics) {
    WEYL_SCRATCH(scratch);
    weyl_line_sums sums;
    double *logs = NULL;
    WEYL_TRY(weyl_sum_residual(p->job, c, &scratch, &sums));
    WEYL_ALLOC(logs, &scratch, weyl_min(weyl_max(c->a.rows, c->a.cols), WEYL_LINES_TESTED), 1,
               p->job->error);
    for (int side = 0; side < 2; side++) {
        const int64_t step = weyl_tested_step(c, side);
        const double freedom = weyl_line_freedom(c, side);
        WEYL_TRY(weyl_log_variances(p, c, &sums, side, false, step, logs));
        const weyl_spread spread =
            weyl_spread_of(logs, (c->cov[side].length - 1) / step + 1, freedom);
        // Noise with long tails, or with many zeros, makes its lines' variances scatter more.
        const double tails =
            1.25 * fmax(diagnostics->kurtosis * (1 - c->input->share) - 3.3, 0) / freedom;
        diagnostics->spread[side] = spread.excess - tails;
        diagnostics->unequal[side] = diagnostics->spread[side] > WEYL_FAINT_SPREAD &&
                                     spread.score * diagnostics->spread[side] > 4 * spread.excess;
    }
    return WEYL_OK;
}

weyl_status weyl_diagnose_residual(const weyl_problem *p, const weyl_candidate *c,
                                   weyl_diagnostics *diagnostics) {
    sample_sums sums = {0};
    WEYL_TRY(sample_residual(p->job, c, &sums));
    *diagnostics = (weyl_diagnostics){0};
    if (sums.second > 0)
        diagnostics->kurtosis = sums.count * sums.fourth / (sums.second * sums.second);
    if (p->spectrum_only || c->law.symmetric || weyl_law_size(&c->law) < WEYL_FEWEST_LINES)
        return WEYL_OK;
    for (int side = 0; side < 2 && sums.second > 0; side++) {
        double near[2] = {0};
        for (int lag = 0; lag < LAGS; lag++) {
            const double left = sums.products[side][lag] / sums.second;
            const double correlation = left + sums.taken[side][lag] / sums.count;
            near[0] += lag < 2 ? fabs(left) : 0;
            near[1] += lag < 2 ? fabs(correlation) : 0;
            if (fabs(correlation) > fabs(diagnostics->correlation[side]))
                diagnostics->correlation[side] = correlation;
        }
        const double rank = (double)c->fit.estimate.rank;
        const double freedom = sums.count * (1 - rank / c->law.rows) * (1 - rank / c->law.cols);
        const double larger = fmax(near[0], near[1]);
        diagnostics->near_correlation[side] = larger > 4 / sqrt(freedom) ? larger : 0;
        diagnostics->serial[side] =
            c->cov[side].used >= WEYL_SHORTEST_SERIES &&
            fabs(diagnostics->correlation[side]) > fmax(WEYL_LEAST_CORRELATION, 4 / sqrt(freedom)) +
                                                       weyl_correlation_from_gaps(c, side);
    }
    return test_lines(p, c, diagnostics);
}
