#include "base/random.h"

#include <math.h>

// Marsaglia's polar method.
void weyl_random_normals(uint64_t seed, int64_t count, double *out) {
    uint64_t drawn = 0;
    for (int64_t i = 0; i < count;) {
        const double x = 2 * weyl_random_uniform(seed, drawn++) - 1;
        const double y = 2 * weyl_random_uniform(seed, drawn++) - 1;
        const double square = x * x + y * y;
        if (square >= 1)
            continue;
        const double stretch = sqrt(-2 * log(square) / square);
        out[i++] = x * stretch;
        if (i < count)
            out[i++] = y * stretch;
    }
}
