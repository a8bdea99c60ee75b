/** weyl: find the rank of a noisy matrix, remove the noise, and say how far to trust the result.
 *
 * This is the one header to include. Each job is one function that takes matrix views and an
 * options struct, fills a result struct and returns a status. The library never prints, exits or
 * aborts, never changes its input, and may be called from several threads at once. */
#ifndef WEYL_WEYL_H
#define WEYL_WEYL_H

#include "weyl/blocks.h"
#include "weyl/cca.h"
#include "weyl/core.h"
#include "weyl/covariance.h"
#include "weyl/denoise.h"
#include "weyl/distributed.h"
#include "weyl/fill.h"
#include "weyl/paging.h"
#include "weyl/perturbation.h"
#include "weyl/report.h"
#include "weyl/schema.h"
#include "weyl/simulate.h"
#include "weyl/sparse.h"
#include "weyl/spectrum.h"
#include "weyl/stack.h"
#include "weyl/whiten.h"

#endif
