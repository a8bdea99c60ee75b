// What kind of numbers a matrix holds.
#pragma once

#include "operator/operator.h"

/// NaN counts among the gaps, and is passed over in everything else.
typedef struct {
    int64_t nonzeros, gaps;
    bool whole_numbers;
    double least, greatest;
} weyl_survey;

/// One pass over the data, not adjusted.
weyl_status weyl_survey_entries(weyl_job *job, const weyl_operator *a, weyl_survey *out);

/// For backends: the survey of some of the entries, as doubles that can travel and be merged.
struct weyl_tally {
    double nonzeros, gaps, fractions;
    double least, greatest;
};

weyl_status weyl_tally_matrix(weyl_job *job, weyl_matrix y, weyl_tally *tally);

void weyl_merge_tallies(weyl_tally *tally, weyl_tally other);
