// The least and greatest entry of every line.
#pragma once

#include "operator/operator.h"

/// NaN is passed over.
typedef struct {
    double *least, *greatest;
} weyl_extremes;

/// One pass over an operator that is not deflated. Either result may be NULL.
weyl_status weyl_find_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols);
