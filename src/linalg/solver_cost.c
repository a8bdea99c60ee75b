// What each solver is likely to cost. Only ratios matter, and the divisors are the shares of the
// matrix-product rate that the steps reach.
#include <math.h>

#include "linalg/solvers.h"

static double entries(const weyl_operator *a) {
    return (double)a->rows * (double)a->cols * (a->type == WEYL_FLOAT32 ? 0.5 : 1);
}

double weyl_eigen_cost(double size) {
    return 4.0 / 3 * size * size * size / 0.4 + 1000 * size * size;
}

double weyl_gram_cost(const weyl_operator *a) {
    const double dense = entries(a) * ((double)a->cols + 24) / 0.85;
    const double forming =
        a->sparse.offsets ? fmin(dense, (double)a->cols * weyl_product_cost(a)) : dense;
    return forming + weyl_eigen_cost((double)a->cols);
}

double weyl_product_cost(const weyl_operator *a) {
    return a->sparse.offsets ? 25 * (double)(weyl_stored(&a->sparse) + a->rows)
                             : 4 * entries(a) / 0.75;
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
    return block * (2 + 8 * width) + (1.2 + width) * components;
}

int weyl_first_block(const weyl_job *job, const weyl_operator *a) {
    enum { SPARSE_BLOCK = 6 }; // A sparse pass is bound by its indices, on any instruction set.
    return a->sparse.offsets ? SPARSE_BLOCK : weyl_kernels_for(job, a->type)->block;
}
