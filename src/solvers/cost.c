// What each solver is likely to cost. Only ratios matter, and the divisors are the shares of the
// matrix-product rate that the steps reach.
#include <math.h>

#include "operator/sparse/sparse.h"
#include "operator/stream/stream.h"
#include "solvers/krylov.h"
#include "solvers/solvers.h"

enum {
    USUAL_BLOCK = 6,
    FEWEST_STEPS = 6,
    WIDEST_EARLY_GRAM = 4096, // A pass holds two such Gram matrices, of 134 MB each.
};

static const double OPERATIONS_PER_SECOND = 1e11;
static const double ROUND_TRIP_SECONDS = 0.04; // Of asking workers for anything at all.
static const double TRAFFIC_BYTES_PER_SECOND = 5e8;

static double entries(const weyl_operator *a) {
    return (double)a->rows * (double)a->cols * (a->type == WEYL_FLOAT32 ? 0.5 : 1);
}

double weyl_eigen_cost(double size) {
    return 4.0 / 3 * size * size * size / 0.4 + 1000 * size * size;
}

double weyl_pass_cost(const weyl_operator *a) {
    const double bytes = (double)a->rows * (double)a->cols * (double)weyl_type_size(a->data.type);
    const double seconds = a->stream ? bytes / a->stream->source.bytes_per_second
                                     : bytes * weyl_paged_seconds_per_byte(a->data);
    return OPERATIONS_PER_SECOND * (seconds + (weyl_is_remote(a) ? ROUND_TRIP_SECONDS : 0));
}

/// Each block of a stream has a Gram matrix of its own, which is cleared, mirrored and added up.
static double gathering_cost(const weyl_operator *a) {
    const double each =
        weyl_is_remote(a) ? sizeof(double) * OPERATIONS_PER_SECOND / TRAFFIC_BYTES_PER_SECOND : 100;
    return a->stream ? each * (double)weyl_block_count(a->stream) * (double)(a->cols * a->cols) : 0;
}

static double forming_cost(const weyl_operator *a) {
    const double dense = entries(a) * ((double)a->cols + 24) / 0.85;
    if (a->sparse.offsets)
        return fmin(dense, fmin((double)a->cols * weyl_product_cost(a), 100 * weyl_gram_pairs(a)));
    return a->pass_cost > 0 ? dense + gathering_cost(a) : dense;
}

double weyl_gram_cost(const weyl_operator *a) {
    return forming_cost(a) + a->pass_cost + weyl_eigen_cost((double)a->cols);
}

static double arithmetic_cost(const weyl_operator *a) {
    return a->sparse.offsets ? 25 * (double)(weyl_stored(&a->sparse) + a->rows)
                             : 4 * entries(a) / 0.75;
}

/// Where passes are dear, each carries as many vectors as take about as long as it does.
static int paced_block(const weyl_operator *a) {
    const double vectors = fmin(a->pass_cost / arithmetic_cost(a), WEYL_WIDEST_BLOCK);
    return (int)weyl_max((int64_t)vectors / USUAL_BLOCK * USUAL_BLOCK, USUAL_BLOCK);
}

double weyl_product_cost(const weyl_operator *a) {
    return arithmetic_cost(a) + a->pass_cost / paced_block(a);
}

bool weyl_gram_saves_time(const weyl_operator *tall) {
    weyl_operator a = *tall;
    a.pass_cost = weyl_pass_cost(tall);
    const double dimension = weyl_expected_dimension(&a, paced_block(&a), WEYL_USUAL_RANK);
    return a.cols <= WIDEST_EARLY_GRAM && forming_cost(&a) < weyl_lanczos_cost(&a, dimension);
}

double weyl_lanczos_cost(const weyl_operator *a, double dimension) {
    const double orthogonalizing = 2 * (double)a->cols * (dimension + 60) / 0.3;
    return dimension * (weyl_product_cost(a) + orthogonalizing) + 2 * weyl_eigen_cost(dimension);
}

double weyl_bulk_width(const weyl_operator *a) {
    const double ratio = sqrt((double)a->cols / (double)a->rows);
    return 4 * ratio / ((1 + ratio) * (1 + ratio));
}

double weyl_expected_dimension(const weyl_operator *a, int block, double components) {
    const double width = sqrt(weyl_bulk_width(a));
    return block * fmax(2 + 8 * width, FEWEST_STEPS) + (1.2 + width) * components;
}

int weyl_first_block(const weyl_job *job, const weyl_operator *a) {
    enum { SPARSE_BLOCK = 6 }; // A sparse pass is bound by its indices, on any instruction set.
    if (paced_block(a) > USUAL_BLOCK && 8L * paced_block(a) < a->cols)
        return paced_block(a);
    return a->sparse.offsets ? SPARSE_BLOCK : weyl_kernels_for(job, a->type)->block;
}
