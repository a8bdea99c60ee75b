// What the two routes to the leading singular values cost: one pass for the Gram matrix, or many
// for Lanczos. Only ratios matter. The divisors are the measured shares of the matrix-product rate
// that the steps reach.
#pragma once

#include "operator/operator.h"

/// The matrix-product rate of a few cores, which turns waiting into operations.
#define WEYL_OPERATIONS_PER_SECOND 1e11

/// The costs of `a` if it were dense and in ordinary memory. Each backend starts from these.
weyl_costs weyl_dense_costs(const weyl_operator *a);

/// Whether forming the Gram matrix of `tall` in one pass beats the passes of Lanczos.
bool weyl_gram_saves_time(const weyl_operator *tall);

/// Estimates of time, in double-precision operations at the matrix-product rate.
double weyl_gram_cost(const weyl_operator *a);
double weyl_eigen_cost(double size);
double weyl_product_cost(const weyl_operator *a);
double weyl_lanczos_cost(const weyl_operator *a, double dimension);

/// The number of vectors that Lanczos starts with.
int weyl_first_block(const weyl_job *job, const weyl_operator *a);

enum { WEYL_USUAL_RANK = 4 }; ///< What costs are reckoned for before anything is known.

/// The size of basis at which Lanczos usually ends, given this many components.
double weyl_expected_dimension(const weyl_operator *a, int block, double components);

/// The share of [0, edge] that the squared singular values of white noise cover.
double weyl_bulk_width(const weyl_operator *a);

enum { WEYL_WIDEST_BLOCK = 24 };
enum { WEYL_USUAL_BLOCK = 6 }; ///< Vectors in a pass that is bound by its arithmetic.
