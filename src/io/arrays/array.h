// A dense array of any format, described as in a .npy header, and how it becomes a table's matrix.
#pragma once

#include "io/access/reader.h"

typedef struct {
    bool any;     ///< Set before parsing, to allow strings, scalars and empty arrays.
    char kind;    ///< As in a dtype: b, i, u, f, U or S.
    int64_t size; ///< Of an entry, in bytes.
    bool swapped, fortran;
    int axes;
    int64_t shape[WEYL_MOST_AXES];
    const char *data;
} weyl_npy;

/// Entry `index`, in storage order, of an array of numbers.
double weyl_npy_entry(const weyl_npy *a, int64_t index);

/// The type that the array's numbers are computed in.
static inline weyl_type weyl_npy_type(const weyl_npy *a) {
    return a->kind == 'f' && a->size == 4 ? WEYL_FLOAT32 : WEYL_FLOAT64;
}

/// Whether they are stored in that type.
static inline bool weyl_npy_is_native(const weyl_npy *a) {
    return a->kind == 'f' && (a->size == 4 || a->size == 8) && !a->swapped;
}

/// The number of entries, safe from overflow.
static inline double weyl_npy_count(const weyl_npy *a) {
    double count = 1;
    for (int axis = 0; axis < a->axes && axis < WEYL_MOST_AXES; axis++)
        count *= (double)a->shape[axis];
    return count;
}

weyl_status weyl_refuse_complex(weyl_error *error);

/// Refuses an array that is complex or empty, or has too few or too many axes.
weyl_status weyl_check_array(const weyl_npy *a, weyl_error *error);

/// Checks the size against the limit, and points `data` at room in the table's `contents`.
weyl_status weyl_alloc_array(weyl_reader *reader, weyl_npy *a);

/// Sets the table's `rounded`, if its options ask. `codes` stand for gaps.
void weyl_check_rounding(weyl_reader *reader, const weyl_npy *a, const double *codes, int count);

/** Sets the table's `array` from a checked one and --sample-axes. Adopting does this too, so only a
 * reader that wants an early refusal needs it. */
weyl_status weyl_arrange_axes(weyl_reader *reader, const weyl_npy *a);

/** Makes a checked array the table's matrix or stack, and applies --columns. It reads the numbers
 * in place if it can, and otherwise converts them and frees the table's `contents`. */
weyl_status weyl_adopt_array(weyl_reader *reader, const weyl_npy *a);

/// The same for numbers that will not last.
weyl_status weyl_adopt_copy(weyl_reader *reader, const weyl_npy *a);
