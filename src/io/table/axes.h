// The axes of an array, and where the entries of its unfolded matrix lie in it.
#pragma once

#include "base/memory.h"

enum { WEYL_MOST_AXES = 32 }; // As in HDF5.

/// Rows run over the sample axes and columns over the others, with the last axis fastest in each.
typedef struct {
    int axes;
    int64_t shape[WEYL_MOST_AXES];
    bool is_sample[WEYL_MOST_AXES];
    const char *names[WEYL_MOST_AXES];              ///< Each may be NULL.
    const char *const *coordinates[WEYL_MOST_AXES]; ///< Along each, as text, or NULL.
} weyl_axes;

/// Sets `is_sample` from `list`, the text of --sample-axes.
weyl_status weyl_choose_sample_axes(const char *list, weyl_axes *array, weyl_error *error);

/// The number of rows of the unfolded matrix, or of columns unless `samples`.
int64_t weyl_unfolded_size(const weyl_axes *array, bool samples);

/// The entries from one of those lines to the next in the stored array, or 0 if that varies.
int64_t weyl_unfolded_stride(const weyl_axes *array, bool fortran, bool samples);

/// Those that are not sample axes, and are longer than 1.
weyl_axes weyl_variable_axes(const weyl_axes *array);

/// Refuses variables that run over other axes than a model's did, or over them in another order.
weyl_status weyl_check_same_variables(const weyl_axes *fitted, const weyl_axes *array,
                                      weyl_error *error);

/// Entry (i, j) of the unfolded matrix is entry `rows[i] + cols[j]` of the stored array.
typedef struct {
    int64_t *rows, *cols;
} weyl_axis_offsets;

weyl_status weyl_find_offsets(const weyl_axes *array, bool fortran, weyl_scratch *scratch,
                              weyl_axis_offsets *offsets, weyl_error *error);

typedef struct {
    char text[200];
} weyl_axes_text;

/// "time (50), lat (18)", with numbers from 1 for axes that have no name.
weyl_axes_text weyl_list_axes(const weyl_axes *array);
