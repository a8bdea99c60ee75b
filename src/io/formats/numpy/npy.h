// The header of NumPy's .npy format, which .npz archives hold too.
#pragma once

#include "io/arrays/array.h"

/// The size of a header for up to three axes, and for any number.
enum { WEYL_NPY_HEADER_SIZE = 128, WEYL_NPY_LONGEST_HEADER = 1024 };

/// Fills a zeroed `a`. It does not check that the entries are all there.
weyl_status weyl_npy_parse(const weyl_source *source, weyl_npy *a, weyl_error *error);

/// Gives its size.
size_t weyl_npy_header(const weyl_npy *a, char *header);
