// Building a table's sparse matrix from the arrays that a file holds.
#pragma once

#include "base/sparse.h"
#include "io/arrays/array.h"

/** Checks the size of `table->sparse`, whose shape, type and order are set, against the limits, and
 * takes uninitialised arrays for `stored` entries. */
weyl_status weyl_alloc_compressed(weyl_reader *reader, int64_t stored);

/// Refuses offsets, once they are read, that claim more than `stored` entries.
weyl_status weyl_check_stored(weyl_reader *reader, int64_t stored);

static inline weyl_status weyl_refuse_parts(const weyl_reader *reader) {
    return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                     "the arrays of its sparse matrix are missing, or do not fit its shape; save "
                     "it again");
}

/// Entries in any order, each with its row and column.
typedef struct {
    int64_t shape[2], count;
    weyl_type type;
    weyl_index_type index_type;
    void *places[2], *values; ///< Rows, then columns, from 0.
    weyl_scratch memory[3];   ///< Of each of those.
} weyl_entries;

void weyl_entries_free(weyl_entries *entries);
#define WEYL_ENTRIES(name) __attribute__((cleanup(weyl_entries_free))) weyl_entries name = {0}

/// The same checks and room for `entries`, whose shape, count and type are set.
weyl_status weyl_alloc_entries(weyl_reader *reader, weyl_entries *entries);

/// Makes `table->sparse` of `entries`, whose arrays it may take over.
weyl_status weyl_compress_entries(weyl_reader *reader, weyl_entries *entries);

/// Copy the first `count` entries of an array. An index that does not fit becomes -1.
void weyl_copy_indices(const weyl_npy *from, int64_t count, const void *to, weyl_index_type type);
void weyl_copy_values(const weyl_npy *from, int64_t count, const void *to, weyl_type type);

/// Checks `table->sparse`, applies --columns, and makes it dense unless it is to stay sparse.
weyl_status weyl_finish_sparse(weyl_reader *reader);
