#pragma once

#include "io/table/source.h"

/** Checks that a classic NetCDF file holds all that its header promises, and gives the size of the
 * header. The library believes any count in it, and reads what is cut off as zeros. */
weyl_status weyl_check_classic(const weyl_source *bytes, size_t *header, weyl_error *error);
