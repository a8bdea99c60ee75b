// The block Lanczos process on A'A: an orthonormal basis Q, and the block tridiagonal T = Q'A'AQ.
#pragma once

#include "operator/cost.h"
#include "operator/narrow.h"

typedef struct {
    weyl_job *job;
    weyl_operator a;
    weyl_narrow_copy narrow; ///< If it has a copy, the products use that.
    weyl_matrix images;      ///< Room for A times the basis. Its `rows` becomes 0 if that runs out.
    int64_t locked; ///< Rows of `basis` before the first block, which the process stays clear of.
    int64_t block, steps;
    weyl_matrix basis;   ///< Its `rows` is the room; `steps + 1` blocks are filled.
    weyl_matrix bands;   ///< Row i of T, from its diagonal block on: 2 x `block` entries.
    weyl_matrix image;   ///< Room for one block of `images`, in doubles.
    double *taken;       ///< Room for one block's products with the basis.
    weyl_scratch memory; ///< Release it when done.
} weyl_krylov;

/// Starts from a random block, which `stream` selects.
weyl_status weyl_krylov_start(weyl_krylov *k, weyl_matrix locked, uint64_t stream);

/// Adds a block, with one read of the matrix. There must be room for it among the columns.
weyl_status weyl_krylov_step(weyl_krylov *k);

static inline int64_t weyl_krylov_dimension(const weyl_krylov *k) {
    return k->block * k->steps;
}

/// Writes T, with both triangles.
void weyl_krylov_matrix(const weyl_krylov *k, weyl_matrix t);

/// The norm of the residual of the Ritz pair whose eigenvector of T is y.
double weyl_krylov_residual(const weyl_krylov *k, const double *y);

/// out = T x.
void weyl_krylov_apply(const weyl_krylov *k, const double *x, double *out);

/** An estimate of the chance that the process has overlooked a given eigenvector of A'A whose
 * value is `level` or more. See "Nothing was missed" in docs/methods.md. */
double weyl_krylov_chance_of_miss(const weyl_krylov *k, double level);
