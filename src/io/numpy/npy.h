// The header of NumPy's .npy format, which .npz archives hold too.
#pragma once

#include "io/source.h"

enum { WEYL_NPY_AXES = 3, WEYL_NPY_HEADER_SIZE = 128 };

typedef struct {
    bool any;     ///< Set before parsing, to allow strings, scalars and empty arrays.
    char kind;    ///< As in a dtype: b, i, u, f, U or S.
    int64_t size; ///< Of an entry, in bytes.
    bool swapped, fortran;
    int axes;
    int64_t shape[WEYL_NPY_AXES];
    const char *data;
} weyl_npy;

/// Fills a zeroed `a`. It does not check that the entries are all there.
weyl_status weyl_npy_parse(const weyl_source *source, weyl_npy *a, weyl_error *error);

/// Entry `index`, in storage order, of an array of numbers.
double weyl_npy_entry(const weyl_npy *a, int64_t index);

void weyl_npy_header(const weyl_npy *a, char header[WEYL_NPY_HEADER_SIZE]);
