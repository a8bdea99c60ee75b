// NumPy's .npz format: named arrays in a zip archive.
#pragma once

#include "base/memory.h"
#include "io/formats/numpy/npy.h"

typedef struct weyl_npz_entry {
    struct weyl_npz_entry *next;
    const char *name; ///< With ".npy".
    weyl_npy array;
    int64_t count; ///< Of its entries.
} weyl_npz_entry;

/// All zeros is an empty archive.
typedef struct {
    weyl_npz_entry *first, *last;
    weyl_scratch memory;
} weyl_npz;

void weyl_npz_free(weyl_npz *file);
#define WEYL_NPZ(name) __attribute__((cleanup(weyl_npz_free))) weyl_npz name = {0}

/// Adds an array of the type and shape of `like`. `data` receives its zeroed room.
weyl_status weyl_npz_add(weyl_npz *file, const char *name, weyl_npy like, void **data,
                         weyl_error *error);

/// Adds UTF-8 strings as a vector, or one of them as a scalar if `axes` is 0.
weyl_status weyl_npz_add_texts(weyl_npz *file, const char *name, const char *const *texts, int axes,
                               int64_t count, weyl_error *error);

/// Writes `path` whole or not at all.
weyl_status weyl_npz_write(const weyl_npz *file, const char *path, const weyl_run *run,
                           weyl_error *error);

/// Reads every array and checks it. Damage is WEYL_ERR_DATA, with a message that names no file.
weyl_status weyl_npz_read(weyl_npz *file, const char *path, const weyl_run *run, weyl_error *error);

struct zip;
/// The archive at `path` or, if that is NULL, in `bytes`. NULL if it is not a whole one.
struct zip *weyl_npz_open(const char *path, const weyl_source *bytes);
void weyl_npz_close(struct zip **archive);

/// Parses the header of an open archive's member, as far as it can.
weyl_status weyl_npz_peek(struct zip *archive, uint64_t index, weyl_npy *a);

/// Appends the member to `file`. `budget` is what the members still to come may unpack to.
weyl_status weyl_npz_unpack(weyl_npz *file, struct zip *archive, uint64_t index, double *budget,
                            weyl_job *job);

/// NULL if there is no array of that name.
const weyl_npz_entry *weyl_npz_find(const weyl_npz *file, const char *name);

/// The strings of an entry of kind U, in UTF-8.
weyl_status weyl_npz_texts(weyl_npz *file, const weyl_npz_entry *entry, const char ***texts,
                           weyl_error *error);
