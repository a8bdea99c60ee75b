// Whitening and CCA of blocks that `workers` hold, or of a caller's own if that is NULL.
#pragma once

#include "operator/open.h"
#include "weyl/cca.h"
