// Every singular value of the matrix that was denoised. The fit itself may have needed only a few.
#pragma once

#include "report/page_figures.h"

typedef struct {
    double *values; ///< Descending, in the units of the threshold.
    int64_t count;
    weyl_noise_law law;  ///< Of the noise in the whole matrix.
    const char *absence; ///< Why `count` is 0, or NULL.
} weyl_bulk;

weyl_status weyl_find_bulk(weyl_page *page, const weyl_denoise_result *result, weyl_bulk *bulk);
