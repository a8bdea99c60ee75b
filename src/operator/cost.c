#include "operator/cost.h"

#include <math.h>

enum {
    FEWEST_STEPS = 6,         // Of Lanczos, with its check that nothing was missed.
    WIDEST_EARLY_GRAM = 4096, // A pass holds two such Gram matrices, of 134 MB each.
    CACHED_ENTRIES = 1 << 22, // As floats, half of a usual third cache.
    CACHED_BLOCK = 4, // There a read costs less, and a narrower block needs fewer vectors in all.
};

weyl_costs weyl_dense_costs(const weyl_operator *a) {
    const double stored = (double)a->rows * (double)a->cols;
    const double entries = stored * (a->type == WEYL_FLOAT32 ? 0.5 : 1);
    return (weyl_costs){.stored = stored,
                        .product = 4 * entries / 0.75,
                        .gram = entries * ((double)a->cols + 24) / 0.85,
                        .read = 1e-7 * WEYL_OPERATIONS_PER_SECOND, // A miss of every cache.
                        .cheap_reads = true,
                        .may_materialize = true};
}

double weyl_eigen_cost(double size) {
    return 4.0 / 3 * size * size * size / 0.4 + 400 * size * size;
}

static double forming_cost(const weyl_operator *a) {
    const weyl_costs costs = weyl_costs_of(a);
    return a->pass_cost > 0 ? costs.gram + costs.merge : costs.gram;
}

double weyl_gram_cost(const weyl_operator *a) {
    return forming_cost(a) + a->pass_cost + weyl_eigen_cost((double)a->cols);
}

/// Where passes are dear, each carries as many vectors as take about as long as it does.
static int paced_block(const weyl_operator *a) {
    const double vectors = fmin(a->pass_cost / weyl_costs_of(a).product, WEYL_WIDEST_BLOCK);
    return (int)weyl_max((int64_t)vectors / WEYL_USUAL_BLOCK * WEYL_USUAL_BLOCK, WEYL_USUAL_BLOCK);
}

double weyl_product_cost(const weyl_operator *a) {
    return weyl_costs_of(a).product + a->pass_cost / paced_block(a);
}

bool weyl_gram_saves_time(const weyl_operator *tall) {
    weyl_operator a = *tall;
    a.pass_cost = weyl_costs_of(tall).pass;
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
    if (paced_block(a) > WEYL_USUAL_BLOCK && 8L * paced_block(a) < a->cols)
        return paced_block(a);
    const int block = weyl_costs_of(a).block;
    if (block > 0)
        return block;
    const int widest = weyl_kernels_for(job, a->type)->block;
    return a->rows * a->cols <= CACHED_ENTRIES ? (int)weyl_min(widest, CACHED_BLOCK) : widest;
}
