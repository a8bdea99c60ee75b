// Files by descriptor, and a buffer that grows. What fails leaves the cause in errno.
#pragma once

#include "os/regions.h"

/// "-" is standard input. -1 on failure, as for a folder. Sets `*mappable` to its size, or to 0.
int weyl_open_input(const char *path, size_t *mappable);
/// A negative `file` is ignored.
void weyl_close_file(int file);

/// As `read`, but fails with EAGAIN after 50 ms: a silent pipe must not block cancelling.
int64_t weyl_read_some(int file, void *buffer, size_t size);

/// Opens the file of `region`, or a new one in memory if that is NULL, and gives a path to it.
int weyl_open_with_path(const weyl_region *region, char path[32]);

/// As `realloc`, but it copies nothing, so the peak is the final size. Size 0 frees.
void *weyl_resize_buffer(void *buffer, size_t old_size, size_t size);

/** Whether `output`, which may be NULL, is the existing file `path` under any name. If `path` is
 * an input, "-" is standard input and only a regular file counts. */
bool weyl_writes_to(const char *output, const char *path, bool is_input);

/// Calls `visit`, unless it is NULL, with each name in a folder. False if `path` is no folder that
/// can be listed.
bool weyl_list_folder(const char *path, void (*visit)(void *context, const char *name),
                      void *context);

bool weyl_input_is_terminal(void);
