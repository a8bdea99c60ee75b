// Collecting the sentences that go with a result.
#pragma once

#include "base/memory.h"

/// Appends a sentence to `notes`, in memory that belongs to `scratch`.
weyl_status weyl_note(weyl_notes *notes, weyl_scratch *scratch, weyl_error *error,
                      const char *format, ...) WEYL_FORMAT(4, 5);

typedef struct {
    char text[112];
} weyl_line_name;

/// "column 3", or "column 3 (Fp1)" if `names` is not NULL. `index` counts from 0.
weyl_line_name weyl_name_line(const char *kind, int64_t index, const char *const *names);
