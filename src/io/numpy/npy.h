// The header of NumPy's .npy format, which .npz archives hold too.
#pragma once

#include "io/axes.h"
#include "io/source.h"

/// The size of a header for up to three axes, and for any number.
enum { WEYL_NPY_HEADER_SIZE = 128, WEYL_NPY_LONGEST_HEADER = 1024 };

typedef struct {
    bool any;     ///< Set before parsing, to allow strings, scalars and empty arrays.
    char kind;    ///< As in a dtype: b, i, u, f, U or S.
    int64_t size; ///< Of an entry, in bytes.
    bool swapped, fortran;
    int axes;
    int64_t shape[WEYL_MOST_AXES];
    const char *data;
} weyl_npy;

/// Fills a zeroed `a`. It does not check that the entries are all there.
weyl_status weyl_npy_parse(const weyl_source *source, weyl_npy *a, weyl_error *error);

/// Entry `index`, in storage order, of an array of numbers.
double weyl_npy_entry(const weyl_npy *a, int64_t index);

/// Gives its size.
size_t weyl_npy_header(const weyl_npy *a, char *header);
