// Nameless files for what does not fit in memory.
#pragma once

#include "os/regions.h"

/// NULL chooses the variable TMPDIR, or else /var/tmp: /tmp is often memory. False if too long.
bool weyl_set_temporary_directory(const char *directory);
const char *weyl_temporary_directory(void);

/// The bytes that are free there, or 0 if it cannot be used.
int64_t weyl_temporary_room(void);

/// A new file's descriptor, or -1 with the cause in errno.
int weyl_open_temporary(void);

/// `bytes` zeros in such a file, or NULL with the cause in errno.
const weyl_region *weyl_map_temporary(int64_t bytes);
