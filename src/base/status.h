// Failing because of the data, or for lack of memory.
#pragma once

#include "os/error.h"

/// Says why memory could not be had: the temporary directory's fault, if the last spill failed.
void weyl_set_memory_error(weyl_error *error);

#define weyl_fail_at(error, row, col, ...)                                                         \
    (weyl_set_error(error, row, col, __VA_ARGS__), WEYL_ERR_DATA)
#define weyl_no_memory(error) (weyl_set_memory_error(error), WEYL_ERR_MEMORY)
