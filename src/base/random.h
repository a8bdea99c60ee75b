// Counter-based random numbers (SplitMix64): a draw depends on the seed and its index alone.
#pragma once

#include <stdint.h>

/// Output number `index`, from 0, of the generator started at `seed`. Also a good hash.
static inline uint64_t weyl_random_bits(uint64_t seed, uint64_t index) {
    uint64_t z = seed + (index + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

/// Uniform on (0, 1).
static inline double weyl_random_uniform(uint64_t seed, uint64_t index) {
    return ((double)(int64_t)(weyl_random_bits(seed, index) >> 12) + 0.5) * 0x1p-52;
}

/// Standard normal numbers. Use weyl_random_bits(seed, stream) as the seed of separate streams.
void weyl_random_normals(uint64_t seed, int64_t count, double *out);

/// Sums of three uniform numbers, with variance 1: cheaper, and Gaussian enough for a direction.
void weyl_random_direction(uint64_t seed, int64_t count, double *out);
