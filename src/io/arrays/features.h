// The features of a 10x Genomics matrix, in HDF5 or in a folder.
#pragma once

#include "io/access/reader.h"

/** Makes the table's `col_names` unique, and has only the genes read unless --columns chooses.
 * `types` may be NULL. */
weyl_status weyl_settle_features(weyl_reader *reader, const char *const *types, int64_t count);
