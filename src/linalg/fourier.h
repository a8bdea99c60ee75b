// The discrete Fourier transform of several sequences side by side.
#pragma once

#include "base/job.h"
#include "base/memory.h"

enum { WEYL_FOURIER_LANES = 2 }; ///< One vector of the narrowest instruction set.

typedef double weyl_fourier_lanes __attribute__((vector_size(WEYL_FOURIER_LANES * sizeof(double))));

typedef struct {
    weyl_fourier_lanes re, im;
} weyl_complex_lanes;

typedef struct {
    double re, im;
} weyl_phase;

typedef struct {
    int64_t length;
    int64_t size;               ///< Of the transforms that are run: `length`, or Bluestein's.
    weyl_phase *roots;          ///< exp(-2 pi i t / size).
    weyl_phase *chirp, *kernel; ///< Bluestein's sequence and its transform, or NULL.
} weyl_fourier_plan;

static inline weyl_complex_lanes weyl_rotate(weyl_complex_lanes x, weyl_phase w) {
    return (weyl_complex_lanes){x.re * w.re - x.im * w.im, x.re * w.im + x.im * w.re};
}

weyl_status weyl_plan_fourier(int64_t length, weyl_scratch *keep, weyl_fourier_plan *plan,
                              weyl_error *error);

/// Transforms the first `length` of the 2 x `size` entries of `room`, and says where the result is.
weyl_complex_lanes *weyl_fourier(const weyl_fourier_plan *plan, weyl_complex_lanes *room);
