// Nameless files for what does not fit in memory.
#pragma once

#include "base/status.h"

/// NULL chooses the variable TMPDIR, or else /var/tmp: /tmp is often memory.
weyl_status weyl_set_temporary_directory(const char *directory, weyl_error *error);
const char *weyl_temporary_directory(void);

/// The bytes that are free there, or 0 if it cannot be used.
int64_t weyl_temporary_room(void);

/// A new file's descriptor, or -1 with the cause in errno.
int weyl_open_temporary(void);

/// Says that `bytes` could not be kept there. `cause` is a value of errno.
void weyl_blame_temporary(weyl_error *error, int64_t bytes, int cause);
