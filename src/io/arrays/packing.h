// The attributes by which NetCDF and HDF5 files pack numbers and mark gaps (NetCDF User Guide,
// appendix A).
#pragma once

#include "io/arrays/array.h"

enum { WEYL_MOST_CODES = 16 };

/// The numbers of an attribute. `count` is 0 if there is no such attribute of numbers.
typedef struct {
    int count;
    double values[WEYL_MOST_CODES];
    bool real, single; ///< Whether its type is a float, and one of 32 bits.
} weyl_attribute;

typedef weyl_attribute weyl_attribute_reader(const void *object, const char *name);

/// A stored x is a gap if it is a code or outside low..high, and otherwise x * scale + offset.
typedef struct {
    double scale, offset, low, high;
    double codes[WEYL_MOST_CODES + 1];
    int code_count;
    bool single; ///< `scale` is a float of 32 bits, which makes that the type of short integers.
} weyl_packing;

/** `stored` has the kind and size of the file's numbers. `unwritten` marks gaps where there is no
 * _FillValue, and may be NaN. */
weyl_packing weyl_find_packing(weyl_attribute_reader *read, const void *object,
                               const weyl_npy *stored, double unwritten);

static inline bool weyl_is_scaled(const weyl_packing *p) {
    return p->scale != 1 || p->offset != 0;
}

/** Makes `a`, which has the machine's byte order and lies in the source or in the table's
 * `contents`, the floats that it stands for. */
weyl_status weyl_unpack(weyl_reader *reader, const weyl_packing *packing, weyl_npy *a);
