// The check of a MATLAB variable, in both byte orders.
#include "io/formats/matlab/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    weyl_job job;
    if (weyl_start(&job, NULL, NULL) != WEYL_OK)
        return 0;
    (void)weyl_matlab_is_sound((const char *)data, size, false, &job);
    (void)weyl_matlab_is_sound((const char *)data, size, true, &job);
    return 0;
}
