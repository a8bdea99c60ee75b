// Everything that exists in both precisions. Needs REAL, REAL_BYTES and FN, and undefines them.
#define LANES (VECTOR_BYTES / REAL_BYTES)
#define VEC FN(vector)
#define MASK FN(mask)

#include "kernels/vector.inc"

#include "kernels/loops/combine.inc"
#include "kernels/loops/dots.inc"
#include "kernels/loops/pack.inc"
#include "kernels/loops/scan.inc"
#include "kernels/loops/tridiagonal.inc"

#include "kernels/batch/input.inc"
#include "kernels/batch/values.inc"
#include "kernels/batch/vectors.inc"

#undef LANES
#undef VEC
#undef MASK
#undef REAL
#undef REAL_BYTES
#undef FN
