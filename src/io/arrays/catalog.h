// Choosing among the arrays of a file that can hold several.
#pragma once

#include "base/matrix.h"
#include "io/arrays/array.h"

typedef struct weyl_dataset {
    struct weyl_dataset *next;
    const char *name;
    int axes;
    int64_t shape[WEYL_MOST_AXES];
} weyl_dataset;

/// A file's arrays of numbers, in its order. All zeros is an empty list.
typedef struct {
    weyl_dataset *first, *last;
} weyl_catalog;

/// Adds an array with the axes and shape of `like`, unless it is empty.
weyl_status weyl_list_dataset(weyl_reader *reader, weyl_catalog *catalog, const char *name,
                              const weyl_npy *like);

/** Sets the table's `dataset` to the array that --name asks for, or else to `usual` (which may be
 * NULL), or else to the only matrix. Otherwise it fails with the list. */
weyl_status weyl_choose_dataset(weyl_reader *reader, const weyl_catalog *catalog,
                                const char *usual);

/// Says that the file's array `name` should hold labels, and gave none.
weyl_status weyl_note_unread_names(weyl_reader *reader, const char *name);
