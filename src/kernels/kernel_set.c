// The kernel tables of one instruction set: the build compiles this file once for each.
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

// A tile of results stays in registers: TILE_HEIGHT x TILE_WIDTH vectors, or TILE_HEIGHT x 4 dots.
#if defined(__AVX512F__)
#include <immintrin.h>
#define SET_NAME WEYL_KERNELS_AVX512
#define VECTOR_BYTES 64
#define TILE_HEIGHT 6
#define TILE_WIDTH 4
#define DOT_HEIGHT 6
#elif defined(__AVX2__)
#include <immintrin.h>
#define SET_NAME WEYL_KERNELS_AVX2
#define VECTOR_BYTES 32
#define TILE_HEIGHT 4
#define TILE_WIDTH 3
#define DOT_HEIGHT 3
#else
#define SET_NAME WEYL_KERNELS_BASELINE
#define VECTOR_BYTES 16
#define TILE_HEIGHT 4
#define TILE_WIDTH 2
#define DOT_HEIGHT 3
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

// Stops the compiler from loading a vector again for every product that it is part of.
#ifdef __x86_64__
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void)(vector)
#endif

#include "kernels/loops/prefetch.inc"

#define REAL double
#define REAL_BYTES 8
#define FN(name) name##_f64
#include "kernels/each_real.inc"

#define REAL float
#define REAL_BYTES 4
#define FN(name) name##_f32
#include "kernels/each_real.inc"

enum { DOUBLE_LANES = VECTOR_BYTES / 8 };

#include "kernels/loops/eigen.inc"
#include "kernels/loops/gather.inc"
#include "kernels/loops/invert.inc"
#include "kernels/loops/nonzeros.inc"
#include "kernels/loops/pack_tiles.inc"
#include "kernels/loops/pull.inc"
#include "kernels/loops/sparse.inc"

#define KERNELS(real_type, real, suffix)                                                           \
    {                                                                                              \
        .type = (real_type), .lanes = VECTOR_BYTES / sizeof(real), .block = DOT_HEIGHT,            \
        .tile = TILE_WIDTH * (VECTOR_BYTES / sizeof(real)), .dots = dots##suffix,                  \
        .combine = combine##suffix, .pack = pack##suffix, .accumulate = accumulate##suffix,        \
        .scan = scan##suffix,                                                                      \
        .batch = {batch_load##suffix, batch_screen##suffix, batch_center##suffix,                  \
                  batch_values##suffix, batch_vectors##suffix},                                    \
    }

const weyl_kernel_tables KERNEL_SET = {
    .name = SET_NAME,
    .of = {KERNELS(WEYL_FLOAT64, double, _f64), KERNELS(WEYL_FLOAT32, float, _f32)},
    .eigen = {.reflect = reflect, .eigenvalues = eigenvalues, .eigenvectors = eigenvectors},
    .pull = {.leave_out = leave_out, .pull = pull_row},
    .gather_lines = gather_lines,
    .sparse = {.multiply = multiply_runs, .sum_nonzeros = sum_stored},
    .invert_definite = invert_definite,
    .sum_nonzeros = sum_nonzeros,
};
