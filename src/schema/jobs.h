// The list of jobs. Each has one file in this folder.
#pragma once

#include "weyl/schema.h"

// clang-format off
#define WEYL_EACH_JOB(X) \
    X(angles)            \
    X(bounds)            \
    X(cca)               \
    X(compare)           \
    X(covariance)        \
    X(denoise)           \
    X(fill)              \
    X(simulate)          \
    X(spectrum)          \
    X(stack)             \
    X(whiten)
// clang-format on

#define WEYL_DECLARE_JOB(job) extern const weyl_schema weyl_##job##_schema;
WEYL_EACH_JOB(WEYL_DECLARE_JOB)
