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

void weyl_random_direction(uint64_t seed, int64_t count, double *out) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = weyl_random_bits(seed, (uint64_t)i);
        const uint64_t third = (1U << 21) - 1;
        const uint64_t sum = (bits & third) + (bits >> 21 & third) + (bits >> 42 & third);
        out[i] = ((double)(int64_t)sum - 1.5 * (double)third) * 0x1p-20;
    }
}
