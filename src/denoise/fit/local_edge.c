#include "denoise/fit/local_edge.h"

#include <math.h>

double weyl_local_edge(const weyl_matrix pair[2], double *const sums[2]) {
    double edge = 0;
    for (int side = 0; side < 2; side++) {
        const double *x = pair[side].data;
        double sum = 0;
        for (int64_t i = 0; i < pair[side].cols; i++)
            sum += x[i] * x[i] * sums[side][i];
        edge += sqrt(sum);
    }
    return edge;
}

void weyl_take_from_lines(const weyl_matrix pair[2], double square, double *const sums[2]) {
    for (int side = 0; side < 2; side++) {
        const double *x = pair[side].data;
        for (int64_t i = 0; i < pair[side].cols; i++)
            sums[side][i] = fmax(sums[side][i] - square * x[i] * x[i], 0);
    }
}
