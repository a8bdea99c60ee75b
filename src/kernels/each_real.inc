// Everything that exists in both precisions. Needs REAL, REAL_BYTES and FN, and undefines them.
#define LANES (VECTOR_BYTES / REAL_BYTES)
#define VEC FN(vector)
#define MASK FN(mask)

#include "kernels/vector.inc"

#include "kernels/combine.inc"
#include "kernels/dots.inc"
#include "kernels/pack.inc"
#include "kernels/scan.inc"
#include "kernels/tridiagonal.inc"

#include "kernels/batch_input.inc"
#include "kernels/batch_values.inc"
#include "kernels/batch_vectors.inc"

#undef LANES
#undef VEC
#undef MASK
#undef REAL
#undef REAL_BYTES
#undef FN
