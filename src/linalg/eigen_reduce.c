// Householder reduction to tridiagonal form, from the last row up. Each step reads the triangle
// once: it applies the previous reflector while it multiplies by the next.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"

typedef struct {
    const weyl_eigen_kernels *kernels;
    weyl_reflection step;
    int64_t rows;
    double *products; ///< One row of `step.stride` entries for each part.
} sweep;

weyl_status weyl_eigen_alloc(weyl_job *job, weyl_scratch *keep, int64_t n, weyl_eigen *eigen) {
    const int64_t padded = weyl_round_up(n, WEYL_DIAGONAL_BLOCK);
    const int64_t stride = weyl_padded(padded, WEYL_FLOAT64);
    eigen->a = weyl_doubles(weyl_alloc_swept(keep, padded + 2, stride), padded + 2, stride);
    if (!eigen->a.data)
        return weyl_no_memory(job->error);
    eigen->t = (weyl_tridiagonal){n, weyl_row(eigen->a, padded), weyl_row(eigen->a, padded + 1)};
    eigen->a.rows = eigen->a.cols = n;
    return WEYL_OK;
}

// A block of rows stays with one thread from step to step, and so in its cache.
static void sweep_part(void *context, int part, int parts) {
    const sweep *s = context;
    const int64_t blocks = (s->rows - 1) / WEYL_DIAGONAL_BLOCK + 1;
    double *y = s->products + part * s->step.stride;
    memset(y, 0, (size_t)blocks * WEYL_DIAGONAL_BLOCK * sizeof *y);
    const int64_t own = (blocks - part + parts - 1) / parts;
    for (int64_t i = 0; i < own; i++) {
        const int64_t turn = s->rows % 2 ? i : own - 1 - i; // Start where the last step ended.
        s->kernels->reflect(&s->step, (turn * parts + part) * WEYL_DIAGONAL_BLOCK, y);
    }
}

/// Scales the matrix to entries of at most 1 and fills its padding with zeros.
static void normalize(weyl_eigen *eigen) {
    const int64_t n = eigen->t.n;
    const int64_t padded = weyl_round_up(n, WEYL_DIAGONAL_BLOCK);
    double largest = 0;
    for (int64_t i = 0; i < n; i++) {
        const double *row = weyl_row(eigen->a, i);
        for (int64_t j = 0; j <= i; j++)
            largest = fabs(row[j]) > largest ? fabs(row[j]) : largest;
    }
    eigen->scale = largest > 0x1p-1000 ? ldexp(1, -ilogb(largest) - 1) : 1;
    for (int64_t i = 0; i < padded; i++) {
        const int64_t length = weyl_round_up(i + 1, WEYL_DIAGONAL_BLOCK);
        const int64_t filled = i < n ? weyl_min(length, n) : 0;
        weyl_scale(weyl_row(eigen->a, i), filled, eigen->scale);
        memset(weyl_row(eigen->a, i) + filled, 0, (size_t)(length - filled) * sizeof(double));
    }
}

/// Turns x into u such that (I - u u') x is a multiple of the last unit vector, and returns that.
static double make_reflector(double *x, int64_t length) {
    const double last = x[length - 1];
    const double rest = weyl_dot(x, x, length - 1);
    if (rest < 0x1p-400) {
        memset(x, 0, (size_t)length * sizeof *x);
        return last;
    }
    const double image = -copysign(sqrt(rest + last * last), last);
    x[length - 1] -= image;
    weyl_scale(x, length, 1 / sqrt(image * (image - last)));
    return image;
}

weyl_status weyl_eigen_reduce(weyl_job *job, weyl_eigen *eigen) {
    WEYL_SCRATCH(scratch);
    const int64_t n = eigen->t.n;
    const int64_t stride = eigen->a.row_stride;
    double *v = NULL;
    WEYL_ALLOC_ZEROS(v, &scratch, 3 + weyl_parts(job, 2 * (double)n * (double)n), stride,
                     job->error);
    double *w = v + stride;
    double *u = w + stride;
    sweep s = {.kernels = &weyl_tables(job)->eigen, .products = u + stride};
    normalize(eigen);
    for (int64_t i = n - 1; i >= 0; i--) {
        double *row = weyl_row(eigen->a, i);
        eigen->t.diagonal[i] = row[i] - 2 * v[i] * w[i];
        if (i == 0)
            break;
        for (int64_t j = 0; j < i; j++)
            u[j] = row[j] - v[i] * w[j] - w[i] * v[j];
        v[i] = w[i] = u[i] = 0;
        eigen->t.off[i - 1] = make_reflector(u, i);
        memcpy(row, u, (size_t)i * sizeof *row);
        memset(row + i, 0, (size_t)weyl_min(WEYL_REFLECTORS_AT_ONCE, n - i) * sizeof *row);

        s.step = (weyl_reflection){eigen->a.data, stride, v, w, u};
        s.rows = i;
        const int parts = weyl_parts(job, 2 * (double)i * (double)i);
        weyl_parallel(job, parts, sweep_part, &s);
        for (int part = 1; part < parts; part++)
            weyl_kernels_for(job, WEYL_FLOAT64)
                ->accumulate(s.products, s.products + part * stride, i);
        const double half = weyl_dot(s.products, u, i) / 2;
        for (int64_t j = 0; j < i; j++)
            w[j] = s.products[j] - half * u[j];
        double *spent = v;
        v = u;
        u = spent;
        if (parts > 1 || i % 64 == 0)
            WEYL_TRY(weyl_poll(job, 1 - pow((double)i / (double)n, 3)));
    }
    if (!isfinite(weyl_dot(eigen->t.diagonal, eigen->t.diagonal, n)))
        return weyl_fail(job->error, WEYL_ERR_CONVERGENCE,
                         "the products of the entries overflowed; use the exact solver");
    return WEYL_OK;
}
