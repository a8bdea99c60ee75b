// A file that appears whole or not at all.
#pragma once

#include <limits.h>
#include <stddef.h>

#include "os/error.h"

/** Bytes go to a nameless file in the target's folder, which replaces the target on commit, so no
 * signal or crash leaves a trace. A replaced file keeps its permissions, and a symbolic link is
 * followed. Standard output ("-"), devices and pipes are written directly. */
typedef struct {
    const char *name; ///< For messages.
    int descriptor;
    bool open;
    char target[PATH_MAX];    ///< Empty if written directly.
    char temporary[PATH_MAX]; ///< Empty while the file has no name.
} weyl_output;

/// Declares an output that is discarded if its scope ends before weyl_output_commit.
#define WEYL_OUTPUT(name) __attribute__((cleanup(weyl_output_discard))) weyl_output name = {0}

/// Fails as weyl_output_open would, and changes nothing.
weyl_status weyl_check_output(const char *path, weyl_error *error);

/// `path` must outlive `output`.
weyl_status weyl_output_open(weyl_output *output, const char *path, weyl_error *error);
weyl_status weyl_output_write(weyl_output *output, const void *bytes, size_t size,
                              weyl_error *error);
weyl_status weyl_output_commit(weyl_output *output, weyl_error *error);
void weyl_output_discard(weyl_output *output);

/// Gives an unfinished file an absolute path, for a library that opens files itself.
weyl_status weyl_output_path(weyl_output *output, char path[PATH_MAX], weyl_error *error);

/// Fails with the cause in errno.
weyl_status weyl_unwritable(const char *name, weyl_error *error);

/// Fails if an input that is read in place has been written to since it was opened.
weyl_status weyl_check_inputs(weyl_error *error);

/// False, with the cause in errno, if not every byte could be written.
bool weyl_write_all(int descriptor, const void *bytes, size_t size);

/// Whether `path` is "-", a device or a pipe.
bool weyl_is_stream(const char *path);
