// What the reader of each format is given.
#pragma once

#include "io/table/source.h"
#include "io/table/table.h"

/// Text that a thread parses at a time: it stays in the second-level cache.
enum { WEYL_PIECE_BYTES = 1 << 18 };

typedef struct {
    weyl_source source;
    const char *path; ///< A regular file that holds the bytes of `source`, or NULL.
    int copy;         ///< The descriptor of such a file that has no name, or -1.
    char copy_path[32];
    weyl_read_options options;
    weyl_job job;
    weyl_table *table;         ///< To be filled as the file has it: transposing comes afterwards.
    bool in_place;             ///< Set by a reader whose matrix points into `source`.
    const bool *usual_columns; ///< Those to read where --columns is not given, or NULL for all.
    /// Of a step that took what it could not read as absent. The whole read ends with it.
    weyl_status failure;
    weyl_error cause;
} weyl_reader;

/// Whether `status`, whose message is the job's, is WEYL_OK. The first that is not is kept.
static inline bool weyl_succeeds(weyl_reader *reader, weyl_status status) {
    if (status != WEYL_OK && reader->failure == WEYL_OK) {
        reader->failure = status;
        if (reader->job.error)
            reader->cause = *reader->job.error;
    }
    return status == WEYL_OK;
}

bool weyl_is_hdf5(const weyl_source *source);
bool weyl_is_market(const weyl_source *source);
bool weyl_is_matlab(const weyl_source *source);
/// The classic formats. NetCDF-4 is HDF5.
bool weyl_is_netcdf(const weyl_source *source);
/// Whether the netCDF library wrote this HDF5 file.
weyl_status weyl_is_netcdf4(weyl_reader *reader, bool *is);

weyl_status weyl_read_folder(weyl_reader *reader);
weyl_status weyl_read_hdf5(weyl_reader *reader);
weyl_status weyl_read_market(weyl_reader *reader);
weyl_status weyl_read_matlab(weyl_reader *reader);
weyl_status weyl_read_netcdf(weyl_reader *reader);
weyl_status weyl_read_npy(weyl_reader *reader);
weyl_status weyl_read_npz(weyl_reader *reader);
weyl_status weyl_read_text(weyl_reader *reader);

/// Sets `reader->path`, for a library that opens files itself.
weyl_status weyl_require_path(weyl_reader *reader);

/// Marks the columns that `list`, the text of --columns, names. `names` may be NULL.
weyl_status weyl_select_columns(const char *list, const char *const *names, int64_t count,
                                bool *selected, weyl_error *error);

/// The column with that name, or else that number from 1; or -1. `names` may be NULL.
int64_t weyl_find_column(const char *text, const char *const *names, int64_t count);

/// Applies --columns, or else `usual_columns`, to the table's `places` and `col_names`, and counts
/// the columns that are kept.
weyl_status weyl_choose_columns(weyl_reader *reader, int64_t cols, int64_t *kept);

static inline weyl_status weyl_refuse_name(weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "it holds only one matrix; leave out --name");
}
