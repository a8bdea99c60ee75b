// Notes about the noise model and the components that do not change the verdict.
#pragma once

#include "denoise/fit/candidate.h"
#include "denoise/result/factors.h"

enum { WEYL_MOST_NAMED = 5 };

/// The names of the first few lines that were added, and how many more there were.
typedef struct {
    char text[(WEYL_MOST_NAMED + 1) * sizeof(weyl_line_name)];
    int length;
    int64_t count;
} weyl_line_list;

void weyl_add_line(const weyl_problem *problem, int side, int64_t line, weyl_line_list *list);

/// `factors` are in the user's coordinates, before dead lines are put back.
weyl_status weyl_remark_on_result(const weyl_problem *problem, const weyl_candidate *candidate,
                                  const weyl_factors *factors);
