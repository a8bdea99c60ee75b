// Gaussian elimination with partial pivoting.
#include "linalg/solve.h"

#include <math.h>

#include "linalg/basis.h"

weyl_status weyl_solve_small(weyl_matrix system) {
    const int64_t n = system.rows;
    bool singular = false;
    for (int64_t k = 0; k < n; k++) {
        double *top = weyl_row(system, k);
        double *pivot = top;
        for (int64_t i = k + 1; i < n; i++)
            pivot = fabs(weyl_row(system, i)[k]) > fabs(pivot[k]) ? weyl_row(system, i) : pivot;
        singular |= pivot[k] == 0;
        const double inverse = pivot[k] != 0 ? 1 / pivot[k] : 0;
        for (int64_t j = k; j < system.cols; j++) {
            const double entry = pivot[j] * inverse;
            pivot[j] = top[j];
            top[j] = entry;
        }
        for (int64_t i = k + 1; i < n; i++) {
            double *row = weyl_row(system, i);
            const double factor = row[k];
            for (int64_t j = k + 1; j < system.cols; j++)
                row[j] -= factor * top[j];
        }
    }
    for (int64_t k = n - 1; k > 0; k--)
        for (int64_t i = 0; i < k; i++)
            for (int64_t j = n; j < system.cols; j++)
                weyl_row(system, i)[j] -= weyl_row(system, i)[k] * weyl_row(system, k)[j];
    return singular ? WEYL_ERR_DATA : WEYL_OK;
}
