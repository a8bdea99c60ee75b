// Random matrices whose truth is known.
#pragma once

#include "support/matrices.h"

typedef struct {
    int64_t rows, cols, rank;
} shape;

typedef enum { GAUSSIAN, RADEMACHER, UNIFORM, NOISE_LAWS } noise_law;

double uniform(double low, double high);
/// From `low` to `high`, both included.
int64_t whole_number(int64_t low, int64_t high);
/// From 0 to `count - 1`: a value of an enumeration.
unsigned one_of(unsigned count);
int64_t *permutation(int64_t count);

/// Independent entries of mean 0 and variance 1. Each law is sub-Gaussian with level 1.
weyl_matrix noise(noise_law law, int64_t rows, int64_t cols);
/// `signal` plus Gaussian noise of level `sigma`.
weyl_matrix noisy(weyl_matrix signal, double sigma);
/// Orthonormal columns, uniformly distributed.
weyl_matrix orthonormal(int64_t length, int64_t count);

/// sqrt(rows) + sqrt(cols).
double edge_of(shape size);
double *geometric(double first, double last, int64_t count);
/// Random rotations around the `size.rank` singular values `values`.
weyl_matrix with_spectrum(shape size, const double *values);
/// Singular values that fall from `first` to `last` times the edge of unit noise.
weyl_matrix planted(shape size, double first, double last);
/// A signal well clear of unit noise: from 10 to 2 times the edge.
weyl_matrix clear_signal(shape size);
