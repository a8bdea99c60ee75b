#include "support/signals.h"

#include "base/random.h"

double uniform(double low, double high) {
    return low + (high - low) * weyl_random_uniform(next_seed(), 0);
}

int64_t whole_number(int64_t low, int64_t high) {
    return low + (int64_t)(next_seed() % (uint64_t)(high - low + 1));
}

unsigned one_of(unsigned count) {
    return (unsigned)(next_seed() % count);
}

int64_t *permutation(int64_t count) {
    int64_t *order = take(count, sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = whole_number(0, i);
        order[i] = order[j];
        order[j] = i;
    }
    return order;
}

weyl_matrix noise(noise_law law, int64_t rows, int64_t cols) {
    const weyl_matrix out = zeros(rows, cols);
    double *entries = out.data;
    if (law == GAUSSIAN) {
        weyl_random_normals(next_seed(), rows * cols, entries);
        return out;
    }
    for (int64_t i = 0; i < rows * cols; i++) {
        const double draw = uniform(-sqrt(3), sqrt(3));
        entries[i] = law == UNIFORM ? draw : copysign(1, draw);
    }
    return out;
}

weyl_matrix noisy(weyl_matrix signal, double sigma) {
    const weyl_matrix out = noise(GAUSSIAN, signal.rows, signal.cols);
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.cols; j++)
            weyl_set(&out, i, j, weyl_get(&signal, i, j) + sigma * weyl_get(&out, i, j));
    return out;
}

static double dot(const double *x, const double *y, int64_t length) {
    double total = 0;
    for (int64_t i = 0; i < length; i++)
        total += x[i] * y[i];
    return total;
}

// Gram-Schmidt, done twice, on Gaussian vectors.
weyl_matrix orthonormal(int64_t length, int64_t count) {
    const weyl_matrix vectors = noise(GAUSSIAN, count, length);
    for (int64_t k = 0; k < count; k++) {
        double *vector = weyl_address(&vectors, k, 0);
        for (int64_t step = 0; step < 2 * k; step++) {
            const double *earlier = weyl_address(&vectors, step % k, 0);
            const double overlap = dot(vector, earlier, length);
            for (int64_t i = 0; i < length; i++)
                vector[i] -= overlap * earlier[i];
        }
        const double size = sqrt(dot(vector, vector, length));
        for (int64_t i = 0; i < length; i++)
            vector[i] /= size;
    }
    return weyl_transposed(vectors);
}

double edge_of(shape size) {
    return sqrt((double)size.rows) + sqrt((double)size.cols);
}

double *geometric(double first, double last, int64_t count) {
    double *values = take(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = first * pow(last / first, (double)i / (double)weyl_max(count - 1, 1));
    return values;
}

weyl_matrix with_spectrum(shape size, const double *values) {
    const weyl_matrix u = orthonormal(size.rows, size.rank);
    return compose(u, values, weyl_transposed(orthonormal(size.cols, size.rank)));
}

weyl_matrix planted(shape size, double first, double last) {
    return with_spectrum(size, geometric(first * edge_of(size), last * edge_of(size), size.rank));
}

weyl_matrix clear_signal(shape size) {
    return planted(size, 10, 2);
}
