// The least and greatest entry of every line.
#pragma once

#include "operator/operator.h"

/// NaN is passed over.
struct weyl_extremes {
    double *least, *greatest;
};

/// One pass over an operator that is not deflated. Either result may be NULL.
weyl_status weyl_find_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols);

/// For backends: the same by reading every entry.
weyl_status weyl_read_extremes(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                               weyl_extremes *rows, weyl_extremes *cols);

/// For backends: the extremes of `count` lines without entries. `lines` may be NULL.
weyl_status weyl_start_extremes(weyl_job *job, weyl_scratch *keep, int64_t count,
                                weyl_extremes *lines);

static inline void weyl_include(double value, const weyl_extremes *lines, int64_t line) {
    lines->least[line] = value < lines->least[line] ? value : lines->least[line];
    lines->greatest[line] = value > lines->greatest[line] ? value : lines->greatest[line];
}
