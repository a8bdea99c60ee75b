#include "solvers/krylov.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "linalg/basis.h"
#include "linalg/product.h"
#include "linalg/solve.h"

enum {
    FIRST_STEPS = 24, // The basis has room for these at first, and then doubles.
    MOST_REPAIRS = 4, // Two rounds suffice unless a vector had to be replaced by a random one.
};

// The limit of squared_overlap is reached only by an eigenvector that lies wholly in the next
// block, and so could not have gone unseen. The overlap of an unseen one stayed under this share of
// the limit in simulations; it is measured, not proved.
static const double UNSEEN_SHARE = 0.45;

// A vector that shrinks by more than this when it is orthogonalised needs that done again.
static const double SHRINKAGE = 1e-2;

static weyl_status make_room(weyl_krylov *k, int64_t steps) {
    WEYL_SCRATCH(memory);
    weyl_error *error = k->job->error;
    const int64_t rows = weyl_min(k->locked + (steps + 1) * k->block, k->a.cols);
    weyl_matrix basis;
    weyl_matrix bands;
    WEYL_TRY(weyl_alloc_lines(&memory, WEYL_FLOAT64, rows, k->a.cols, &basis, error));
    WEYL_TRY(weyl_alloc_matrix(&memory, WEYL_FLOAT64, rows, 2 * k->block, &bands, error));
    WEYL_ALLOC(k->taken, &memory, rows, k->block, error);
    if (k->basis.rows > 0)
        weyl_copy(k->job, weyl_rows_of(basis, 0, k->basis.rows), k->basis);
    if (k->steps > 0)
        weyl_copy(k->job, weyl_rows_of(bands, 0, weyl_krylov_dimension(k)),
                  weyl_rows_of(k->bands, 0, weyl_krylov_dimension(k)));
    k->basis = basis;
    k->bands = bands;
    weyl_release(&k->memory);
    k->memory.blocks = weyl_keep(&memory);
    return WEYL_OK;
}

/// Makes the block at row `first` orthonormal to all before it. `weights` is the triangle.
static weyl_status orthonormalize_block(const weyl_krylov *k, int64_t first, double *weights) {
    const weyl_matrix block = weyl_rows_of(k->basis, first, k->block);
    double repair[WEYL_WIDEST_BLOCK * WEYL_WIDEST_BLOCK];
    bool shrunk = true;
    for (int round = 0; shrunk && round < MOST_REPAIRS; round++) {
        double *triangle = round == 0 && weights ? weights : repair;
        WEYL_TRY(
            weyl_project_out_together(k->job, weyl_rows_of(k->basis, 0, first), block, k->taken));
        WEYL_TRY(weyl_orthonormalize(k->job, block, triangle));
        shrunk = false;
        for (int64_t i = 0; i < k->block; i++) {
            const double *own = triangle + i * k->block;
            const double *taken = k->taken + i * first;
            const double lost = sqrt(weyl_dot(taken, taken, first) + weyl_dot(own, own, i));
            shrunk |= own[i] <= SHRINKAGE * lost;
        }
    }
    return WEYL_OK;
}

weyl_status weyl_krylov_start(weyl_krylov *k, weyl_matrix locked, uint64_t stream) {
    k->basis = locked;
    k->locked = locked.rows;
    k->steps = 0;
    WEYL_TRY(make_room(k, FIRST_STEPS));
    const uint64_t seed = weyl_random_bits(k->job->run.seed, stream);
    for (int64_t i = 0; i < k->block; i++)
        weyl_random_direction(weyl_random_bits(seed, (uint64_t)i), k->a.cols,
                              weyl_row(k->basis, k->locked + i));
    weyl_avoid_dead_columns(&k->a, weyl_rows_of(k->basis, k->locked, k->block));
    return orthonormalize_block(k, k->locked, NULL);
}

weyl_status weyl_krylov_step(weyl_krylov *k) {
    const int64_t b = k->block;
    const int64_t done = weyl_krylov_dimension(k);
    const int64_t first = k->locked + done;
    if (first + 2 * b > k->basis.rows)
        WEYL_TRY(make_room(k, 2 * k->steps));
    const weyl_matrix current = weyl_rows_of(k->basis, first, b);
    const weyl_matrix next = weyl_rows_of(k->basis, first + b, b);
    const weyl_operator *a = !k->narrow.copy.backend ? &k->a
                             : k->steps == 0         ? &k->narrow.first
                                                     : &k->narrow.copy;
    k->images.rows = done + b <= k->images.rows ? k->images.rows : 0;
    WEYL_TRY(weyl_multiply(k->job, a, &current, k->images.rows > 0 ? &k->image : NULL, &next));
    if (k->images.rows > 0)
        weyl_copy(k->job, weyl_rows_of(k->images, done, b), k->image);

    const int64_t behind = k->steps > 0 ? b : 0;
    weyl_project_out(k->job, weyl_rows_of(k->basis, first - behind, behind + b), next, k->taken);
    const double *products = k->taken + behind;
    for (int64_t i = 0; i < b; i++)
        for (int64_t j = 0; j < b; j++)
            weyl_row(k->bands, done + i)[j] =
                (products[i * (behind + b) + j] + products[j * (behind + b) + i]) / 2;
    double triangle[WEYL_WIDEST_BLOCK * WEYL_WIDEST_BLOCK];
    WEYL_TRY(orthonormalize_block(k, first + b, triangle));
    weyl_copy(k->job, weyl_block_of(k->bands, done, b, b, b), weyl_doubles(triangle, b, b));
    k->steps++;
    return WEYL_OK;
}

void weyl_krylov_matrix(const weyl_krylov *k, weyl_matrix t) {
    const int64_t dimension = weyl_krylov_dimension(k);
    for (int64_t i = 0; i < dimension; i++)
        memset(weyl_row(t, i), 0, (size_t)dimension * sizeof(double));
    for (int64_t i = 0; i < dimension; i++) {
        const int64_t start = i - i % k->block;
        for (int64_t j = start; j < weyl_min(start + 2 * k->block, dimension); j++)
            weyl_row(t, i)[j] = weyl_row(t, j)[i] = weyl_row(k->bands, i)[j - start];
    }
}

void weyl_krylov_apply(const weyl_krylov *k, const double *x, double *out) {
    const int64_t dimension = weyl_krylov_dimension(k);
    memset(out, 0, (size_t)dimension * sizeof *out);
    for (int64_t start = 0; start < dimension; start += k->block) {
        const int64_t width = weyl_min(2 * k->block, dimension - start);
        for (int64_t i = start; i < start + k->block; i++) {
            const double *band = weyl_row(k->bands, i);
            out[i] += weyl_dot(band, x + start, width);
            for (int64_t j = k->block; j < width; j++)
                out[start + j] += band[j] * x[i];
        }
    }
}

double weyl_krylov_residual(const weyl_krylov *k, const double *y) {
    const int64_t last = weyl_krylov_dimension(k) - k->block;
    double square = 0;
    for (int64_t j = 0; j < k->block; j++) {
        double entry = 0;
        for (int64_t i = 0; i < k->block; i++)
            entry += y[last + i] * weyl_row(k->bands, last + i)[k->block + j];
        square += entry * entry;
    }
    return sqrt(square);
}

/** The squared norm of the product of D_j^-1 B_j, with D_j the pivots of level - T and B_j the
 * blocks beside its diagonal. An eigenvector's overlap with the first block is at most that. */
static double squared_overlap(const weyl_krylov *k, double level) {
    const int64_t b = k->block;
    double system[WEYL_WIDEST_BLOCK][2 * WEYL_WIDEST_BLOCK] = {{0}};
    double carried[WEYL_WIDEST_BLOCK][WEYL_WIDEST_BLOCK] = {{0}};
    double product[WEYL_WIDEST_BLOCK][WEYL_WIDEST_BLOCK] = {{0}};
    for (int64_t i = 0; i < b; i++)
        product[i][i] = 1;
    for (int64_t step = 0; step < k->steps; step++) {
        const weyl_matrix bands = weyl_rows_of(k->bands, step * b, b);
        for (int64_t i = 0; i < b; i++) {
            for (int64_t j = 0; j < b; j++) {
                system[i][j] = (i == j ? level : 0) - weyl_row(bands, i)[j] - carried[i][j];
                system[i][b + j] = weyl_row(bands, i)[b + j];
            }
        }
        const weyl_matrix room = weyl_doubles(system[0], b, 2L * WEYL_WIDEST_BLOCK);
        if (weyl_solve_small(weyl_cols_of(room, 0, 2 * b)) != WEYL_OK)
            return INFINITY;
        for (int64_t i = 0; i < b; i++) {
            double row[WEYL_WIDEST_BLOCK] = {0};
            memset(carried[i], 0, sizeof carried[i]);
            for (int64_t l = 0; l < b; l++) {
                for (int64_t j = 0; j < b; j++) {
                    carried[i][j] += weyl_row(bands, l)[b + i] * system[l][b + j];
                    row[j] += product[i][l] * system[l][b + j];
                }
            }
            memcpy(product[i], row, sizeof row);
        }
    }
    double square = 0;
    for (int64_t i = 0; i < b; i++)
        square += weyl_dot(product[i], product[i], b);
    return square;
}

// The squared overlap of a fixed unit vector with b random directions is about chi^2_b / n, and
// P(chi^2_b < x) <= (x / 2)^(b / 2) / Gamma(b / 2 + 1).
double weyl_krylov_chance_of_miss(const weyl_krylov *k, double level) {
    const double half = (double)k->block / 2;
    const double chance =
        pow((double)k->a.cols * UNSEEN_SHARE * UNSEEN_SHARE * squared_overlap(k, level) / 2, half) /
        tgamma(half + 1);
    return isnan(chance) ? INFINITY : chance;
}
