// Sorting rows into a few coloured groups by their labels.
#pragma once

#include "report/pages/page.h"

typedef struct {
    int count;
    int *of; ///< The group of each row that is shown.
    const char *names[WEYL_MOST_SERIES];
    weyl_ink inks[WEYL_MOST_SERIES];
} weyl_groups;

/** Groups every `step`-th of `rows` by the first input's `colors`: the commonest labels and the
 * others, or ranges if they are many numbers. Without labels there is one group, with no name. */
weyl_status weyl_group_rows(weyl_page *page, int64_t rows, int64_t step, weyl_groups *groups);
