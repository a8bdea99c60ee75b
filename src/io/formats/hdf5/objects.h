// The groups, arrays and attributes of an HDF5 file.
#pragma once

#include <hdf5.h>

#include "io/arrays/packing.h"
#include "os/command/library.h"

extern void *weyl_hdf5_library;
#define H5(name) WEYL_SYMBOL(weyl_hdf5_library, H5##name)

/// Declares a handle of any kind, negative if there is none, that is closed when its scope ends.
#define H5_OWNED __attribute__((cleanup(weyl_hdf5_close))) hid_t
void weyl_hdf5_close(const hid_t *handle);

/// Loads and sets up the library.
weyl_status weyl_hdf5_load(weyl_error *error);

weyl_status weyl_hdf5_open_file(weyl_reader *reader, hid_t *file);

/// Fails with the library's account of what went wrong last.
weyl_status weyl_hdf5_damaged(weyl_reader *reader);

/// The object at `path`, or a negative handle.
hid_t weyl_hdf5_open(hid_t parent, const char *path);
bool weyl_hdf5_has(hid_t parent, const char *path);

/** The shape of an array, and the kind and size that its numbers are read as. `kind` is 'c' for
 * complex numbers, and 0 if `object` is no array of numbers. */
weyl_npy weyl_hdf5_describe(hid_t object);

/// Where the `bytes` of an array lie in the reader's source, if they are there as `type`; or NULL.
const char *weyl_hdf5_in_place(const weyl_reader *reader, hid_t array, hid_t type, double bytes);

/// Reads all of a described array as `type`, one of HDF5's native types.
weyl_status weyl_hdf5_read(weyl_reader *reader, hid_t array, hid_t type, const void *out);

/// Reads an attribute of exactly `count` integers.
bool weyl_hdf5_integers(hid_t object, const char *attribute, int64_t count, int64_t *out);

/// How the numbers of an array are packed, by its attributes.
weyl_packing weyl_hdf5_packing(hid_t array);

/// An attribute that is one string, or "".
const char *weyl_hdf5_text(weyl_reader *reader, hid_t object, const char *attribute);

/// An array of exactly `count` strings in UTF-8, or the field "index" of its records, or NULL.
const char *const *weyl_hdf5_names(weyl_reader *reader, hid_t array, int64_t count);
