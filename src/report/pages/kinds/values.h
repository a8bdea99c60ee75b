// Every singular value of the matrix that was denoised. The fit itself may have needed only a few.
#pragma once

#include "report/pages/figures.h"

typedef struct {
    const double *values; ///< Descending, in the units of the threshold.
    int64_t count;
    weyl_bulk law;       ///< Of the noise in the whole matrix.
    const char *absence; ///< Why `count` is 0, or NULL.
} weyl_all_values;

weyl_status weyl_find_all_values(weyl_page *page, const weyl_denoise_result *result,
                                 weyl_all_values *all);
