// Denoising matrices side by side. The kernels do the linear algebra for all lanes at once, and
// the level and the rule are the scalar code that serves a single matrix.
#include <math.h>
#include <string.h>

#include "denoise/fit/dependent.h"
#include "denoise/fit/diagnostics.h"
#include "denoise/fit/inspect.h"
#include "denoise/prepare/degenerate.h"
#include "denoise/result/verdict.h"
#include "denoise/stack/stack.h"
#include "linalg/product.h"
#include "operator/symmetry.h"

enum { MOST_ENTRIES = 32768, LONGEST_SHORT_SIDE = 128 };

typedef struct {
    weyl_rank_estimate estimate;
    weyl_weights weights;
    bool settled, good;
} lane_fit;

struct weyl_lanes {
    const weyl_kernels *kernels;
    weyl_batch batch;
    bool transposed;    ///< Whether the batch holds the transposes.
    weyl_matrix layout; ///< The order in which a member's entries are loaded.
    char *copies;       ///< Room for members that are not stored in that order and type.
    int32_t *places;
    weyl_spectrum spectrum;
    weyl_tail_limits limits;
    double *spare; ///< What is left of the last block taken for factors.
    int64_t spare_count, block_count;
    lane_fit fits[WEYL_MOST_LANES];
};

bool weyl_suits_lanes(int64_t rows, int64_t cols) {
    const int64_t side = weyl_min(rows, cols);
    return side >= 2 && side <= LONGEST_SHORT_SIDE && rows * cols <= MOST_ENTRIES;
}

static weyl_status take_batch(weyl_batch *b, weyl_scratch *scratch, weyl_error *error) {
    const int64_t n = b->cols;
    const struct {
        void **array;
        int64_t vectors;
    } arrays[] = {{&b->y, n * b->stride},
                  {&b->triangle, n * (n + 1) / 2},
                  {&b->diagonal, n},
                  {&b->off, n},
                  {&b->values, n + 3},
                  {&b->left, n * b->stride},
                  {&b->right, n * n},
                  {&b->peaks, 2 * n},
                  {&b->mean, b->rows},
                  {&b->work, 4 * b->stride},
                  {&b->facts, WEYL_BATCH_FACTS}};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        *arrays[i].array = weyl_alloc_vectors(scratch, arrays[i].vectors);
        if (!*arrays[i].array)
            return weyl_no_memory(error);
    }
    memset(b->y, 0, (size_t)(n * b->stride) * WEYL_MOST_LANES * sizeof(float));
    return WEYL_OK;
}

weyl_status weyl_alloc_lanes(const weyl_stack_worker *worker, weyl_type type, weyl_scratch *scratch,
                             weyl_lanes **lanes) {
    weyl_error *error = worker->job->error;
    const weyl_matrix y = worker->y->first;
    WEYL_ALLOC_ZEROS(*lanes, scratch, 1, 1, error);
    weyl_lanes *l = *lanes;
    weyl_batch *b = &l->batch;
    l->kernels = weyl_kernels_for(worker->job, type);
    l->transposed = y.rows < y.cols;
    b->rows = weyl_max(y.rows, y.cols);
    b->cols = weyl_min(y.rows, y.cols);
    b->stride = weyl_round_up(b->rows, 4) + 1;
    const double entries = (double)(y.rows * y.cols);
    l->limits = weyl_tail_limits_of(entries, entries, true);
    WEYL_TRY(take_batch(b, scratch, error));
    l->layout =
        (weyl_stored_by_rows(&y) ? weyl_row_major : weyl_col_major)(NULL, type, y.rows, y.cols);
    if (y.type != type || y.row_stride != l->layout.row_stride ||
        y.col_stride != l->layout.col_stride)
        WEYL_ALLOC(l->copies, scratch, y.rows * y.cols, WEYL_MOST_LANES * sizeof(float), error);
    WEYL_ALLOC(l->places, scratch, y.rows, y.cols, error);
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.cols; j++)
            l->places[i * l->layout.row_stride + j * l->layout.col_stride] =
                (int32_t)(l->transposed ? i * b->stride + j : j * b->stride + i);

    double *room = NULL;
    WEYL_ALLOC(room, scratch, 2 + 4 * WEYL_MOST_LANES, b->cols + 1, error);
    l->spectrum = (weyl_spectrum){weyl_law_size(worker->law), true, room, room + b->cols};
    for (int lane = 0; lane < WEYL_MOST_LANES; lane++)
        l->fits[lane].weights = weyl_weights_in(room + (2 + 4 * lane) * (b->cols + 1), b->cols);
    return WEYL_OK;
}

/// One lane of an array of vectors, as a matrix whose rows are `stride` vectors apart.
static weyl_matrix lane_of(const weyl_lanes *l, void *vectors, int lane, int64_t rows, int64_t cols,
                           int64_t stride) {
    const weyl_type type = l->kernels->type;
    return (weyl_matrix){(char *)vectors + (size_t)lane * weyl_type_size(type),
                         type,
                         rows,
                         cols,
                         stride * l->kernels->lanes,
                         l->kernels->lanes};
}

static double entry(const weyl_lanes *l, void *vectors, int lane, int64_t index) {
    const weyl_matrix line = lane_of(l, vectors, lane, 1, index + 1, 0);
    return weyl_get(&line, 0, index);
}

static void load(const weyl_stack_worker *worker, weyl_lanes *l, const int64_t *indices,
                 int count) {
    const void *matrices[WEYL_MOST_LANES];
    const size_t bytes = (size_t)(l->batch.rows * l->batch.cols) * weyl_type_size(l->layout.type);
    for (int lane = 0; lane < count; lane++) {
        const weyl_matrix member = weyl_member_of(worker->y, indices[lane]);
        l->layout.data = l->copies ? l->copies + (size_t)lane * bytes : member.data;
        if (l->copies)
            weyl_copy(worker->job, l->layout, member);
        matrices[lane] = l->layout.data;
    }
    for (int lane = count; lane < l->kernels->lanes; lane++)
        matrices[lane] = l->layout.data;
    l->kernels->batch.load(&l->batch, matrices, l->places);
}

static double mean_energy(const weyl_stack_worker *worker, const weyl_lanes *l, int lane) {
    double sum = 0;
    for (int64_t j = 0; worker->options->center && j < l->layout.cols; j++)
        sum += pow(entry(l, l->batch.mean, lane, j), 2);
    return sum * (double)l->layout.rows;
}

static void fit_lane(const weyl_stack_worker *worker, weyl_lanes *l, int lane, int64_t index) {
    weyl_prefetch_member(worker->y, index + l->kernels->lanes);
    lane_fit *fit = l->fits + lane;
    weyl_spectrum *spectrum = &l->spectrum;
    const weyl_type type = l->kernels->type;
    const double total = entry(l, l->batch.facts, lane, WEYL_BATCH_TOTAL);
    const double raw_total = total + mean_energy(worker, l, lane);
    const double range = type == WEYL_FLOAT32 ? 0x1p60 : 0x1p300;
    fit->settled = false;
    if (!(raw_total < range && total > 1 / range) ||
        entry(l, l->batch.facts, lane, WEYL_BATCH_AWKWARD) != 0 ||
        (!worker->options->center &&
         weyl_is_symmetric(worker->job, weyl_member_of(worker->y, index), 1, total)))
        return;
    for (int64_t i = 0; i < spectrum->count; i++)
        spectrum->squares[i] = total * entry(l, l->batch.values, lane, i);
    weyl_sum_tails(spectrum);
    weyl_noise_law law = *worker->law;
    law.rounding *= raw_total;
    fit->estimate = weyl_estimate_rank(&law, spectrum, worker->settings);
    if ((fit->estimate.residual != WEYL_RESIDUAL_WHITE &&
         fit->estimate.residual != WEYL_RESIDUAL_NOT_WHITE) ||
        weyl_dependent_lines(worker->options, &law, &fit->estimate, spectrum) > 0)
        return;
    weyl_apply_rule(worker->shrinker, spectrum, &fit->estimate, worker->settings->rank >= 0,
                    &fit->weights);
    fit->good = fit->estimate.residual == WEYL_RESIDUAL_WHITE &&
                !weyl_sigma_misfits(&law, worker->settings, &fit->estimate);
    // Means are rounded to the lanes' precision, which acts like an error of this size.
    const double largest = spectrum->squares[0] + sqrt((raw_total - total) * spectrum->squares[0]);
    fit->settled = weyl_gram_resolves(type, worker->y->first.type, spectrum->count, total, largest,
                                      fit->estimate.demand.smallest);
}

static double largest_leverage(weyl_matrix vectors) {
    double largest = 0;
    for (int64_t i = 0; i < vectors.cols; i++) {
        double leverage = 0;
        for (int64_t c = 0; c < vectors.rows; c++)
            leverage += pow(weyl_get(&vectors, c, i), 2);
        largest = leverage > largest ? leverage : largest;
    }
    return largest;
}

/** Whether the components may be a few entries: as weyl_is_lone says or, where outliers have made
 * many, if they follow a row of the longer side. `leverages` are limits from above. */
static bool has_lone_entries(const weyl_lanes *l, int lane, double leverages[2]) {
    const weyl_batch *b = &l->batch;
    const int64_t rank = l->fits[lane].weights.rank;
    for (int side = 0; leverages[0] > WEYL_SPENT_LEVERAGE ||
                       weyl_is_lone(leverages, rank, (double)b->rows, (double)b->cols, true);
         side++) {
        if (side == 2)
            return true;
        leverages[side] =
            largest_leverage(side ? lane_of(l, b->right, lane, rank, b->cols, b->cols)
                                  : lane_of(l, b->left, lane, rank, b->rows, b->stride));
    }
    return false;
}

/// A matrix that may have outliers or heavy tails is left to be fitted alone.
static void inspect_lane(weyl_lanes *l, int lane) {
    lane_fit *fit = l->fits + lane;
    const weyl_batch *b = &l->batch;
    const double reach = l->limits.far * fit->estimate.measured;
    const double farthest =
        entry(l, b->facts, lane, WEYL_BATCH_FARTHEST) * entry(l, b->facts, lane, WEYL_BATCH_TOTAL);
    bool suspect = farthest > reach * reach ||
                   entry(l, b->facts, lane, WEYL_BATCH_KURTOSIS) > l->limits.kurtosis;
    double leverages[2] = {0, 0};
    for (int64_t c = 0; c < fit->weights.rank; c++) {
        const double left = pow(entry(l, b->peaks, lane, 2 * c), 2);
        const double right = pow(entry(l, b->peaks, lane, 2 * c + 1), 2);
        fit->good &= left <= WEYL_OUTLIER_SHARE || right <= WEYL_OUTLIER_SHARE;
        suspect |= b->cols >= WEYL_FEWEST_LINES &&
                   (fmax(left, right) > WEYL_SPENT_LEVERAGE || left * right > WEYL_SPIKE_SHARE);
        leverages[0] += left;
        leverages[1] += right;
    }
    suspect |= b->cols >= WEYL_FEWEST_LINES && has_lone_entries(l, lane, leverages);
    fit->settled = entry(l, b->facts, lane, WEYL_BATCH_AWKWARD) == 0 && !suspect;
}

static void store_lane(const weyl_stack_worker *worker, const weyl_lanes *l, int lane,
                       int64_t index) {
    const lane_fit *fit = l->fits + lane;
    const weyl_batch *b = &l->batch;
    const weyl_member_view to = weyl_view_member(worker->result, index);
    double signs[LONGEST_SHORT_SIDE];
    for (int64_t c = 0; c < to.vt.rows; c++) {
        signs[c] = copysign(1, entry(l, b->peaks, lane, 2 * c + !l->transposed));
        to.weights.observed[c] = fit->weights.observed[c];
        to.weights.s[c] = fit->weights.s[c];
        to.weights.left_cosines[c] = fit->weights.left_cosines[c];
        to.weights.right_cosines[c] = fit->weights.right_cosines[c];
    }
    const weyl_kernels *kernels = weyl_kernels_for(worker->job, to.u.type);
    const weyl_adjust adjust = {.row_scale = signs};
    const weyl_matrix left = lane_of(l, b->left, lane, to.vt.rows, b->rows, b->stride);
    const weyl_matrix right = lane_of(l, b->right, lane, to.vt.rows, b->cols, b->cols);
    kernels->pack(to.u.data, to.u.rows, l->transposed ? &right : &left, &adjust);
    kernels->pack(to.vt.data, to.vt.cols, l->transposed ? &left : &right, &adjust);
    for (int64_t j = 0; to.mean && j < to.vt.cols; j++)
        to.mean[j] = entry(l, b->mean, lane, j);
    worker->result->noises[index] = WEYL_NOISE_WHITE;
    worker->result->outlier_counts[index] = 0;
    worker->result->sigma[index] = fit->estimate.sigma;
    worker->result->threshold[index] = fit->weights.threshold;
    worker->result->expected_mse[index] = fit->weights.loss / (double)(to.u.rows * to.vt.cols);
    worker->result->fit[index] = fit->good ? WEYL_FIT_GOOD : WEYL_FIT_POOR;
}

/// Blocks grow, up to one that the system backs with huge pages.
static weyl_status take_doubles(const weyl_stack_worker *worker, weyl_lanes *l, int64_t count,
                                double **room) {
    enum { LARGEST_BLOCK = 1 << 20 };
    if (count > l->spare_count) {
        l->block_count = weyl_max(weyl_min(4 * l->block_count, LARGEST_BLOCK), count);
        WEYL_ALLOC(l->spare, worker->keep, l->block_count, 1, worker->job->error);
        l->spare_count = l->block_count;
    }
    *room = l->spare;
    l->spare += count;
    l->spare_count -= count;
    return WEYL_OK;
}

static weyl_status store(const weyl_stack_worker *worker, weyl_lanes *l, int64_t *indices,
                         int *count) {
    const int64_t means = worker->options->center ? l->layout.cols : 0;
    const int64_t vector_bytes =
        (l->batch.rows + l->batch.cols) * (int64_t)weyl_type_size(worker->result->type);
    int64_t ranks = 0;
    for (int lane = 0; lane < *count; lane++)
        ranks += l->fits[lane].settled ? l->fits[lane].weights.rank : 0;
    const int64_t doubles = 4 * ranks + *count * means;
    double *weights = NULL;
    WEYL_TRY(take_doubles(worker, l, doubles + ranks * vector_bytes / 8 + 1, &weights));
    char *vectors = (char *)(weights + doubles);
    int left = 0;
    for (int lane = 0; lane < *count; lane++) {
        const int64_t index = indices[lane];
        if (!l->fits[lane].settled) {
            indices[left++] = index;
            continue;
        }
        const int64_t rank = l->fits[lane].weights.rank;
        worker->result->rank[index] = rank;
        weyl_members(worker->result)[index] = (weyl_member){weights, vectors, false, false};
        store_lane(worker, l, lane, index);
        weights += 4 * rank + means;
        vectors += rank * vector_bytes;
    }
    *count = left;
    return WEYL_OK;
}

weyl_status weyl_denoise_lanes(const weyl_stack_worker *worker, weyl_lanes *l, int64_t *indices,
                               int *count) {
    const weyl_batch_kernels *kernels = &l->kernels->batch;
    load(worker, l, indices, *count);
    kernels->screen(&l->batch, WEYL_SHORTEST_CONSTANT, WEYL_SHORTEST_COPY);
    if (worker->options->center)
        kernels->center(&l->batch, l->transposed);
    kernels->values(&l->batch);
    int64_t most = 0;
    for (int lane = 0; lane < l->kernels->lanes; lane++) {
        if (lane < *count)
            fit_lane(worker, l, lane, indices[lane]);
        const int64_t rank =
            lane < *count && l->fits[lane].settled ? l->fits[lane].weights.rank : 0;
        const weyl_matrix facts = lane_of(l, l->batch.facts, lane, 1, WEYL_BATCH_FACTS, 0);
        weyl_set(&facts, 0, WEYL_BATCH_RANK, (double)rank);
        most = weyl_max(most, rank);
    }
    kernels->vectors(&l->batch, most, WEYL_SPENT_LEVERAGE);
    for (int lane = 0; lane < *count; lane++)
        if (l->fits[lane].settled)
            inspect_lane(l, lane);
    return store(worker, l, indices, count);
}
