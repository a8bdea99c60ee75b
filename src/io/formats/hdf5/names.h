// The names of cells and genes in the layouts of AnnData, 10x Genomics and loom.
#pragma once

#include <string.h>

#include "io/formats/hdf5/objects.h"

typedef enum { WEYL_PLAIN_HDF5, WEYL_ANNDATA, WEYL_LOOM } weyl_hdf5_layout;

weyl_hdf5_layout weyl_hdf5_layout_of(hid_t file);

/// Names the rows and columns of the table's `dataset`, which is `object`, where the file does.
weyl_status weyl_hdf5_name_lines(weyl_reader *reader, hid_t file, hid_t object,
                                 const int64_t *shape);

static inline bool weyl_lies_within(const char *path, const char *group) {
    return strncmp(path, group, strlen(group)) == 0 && path[strlen(group)] == '/';
}
