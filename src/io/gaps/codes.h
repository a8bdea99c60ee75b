// Numbers that stand for gaps, such as -9999.
#pragma once

#include "io/arrays/packing.h"

/// The codes that --missing lists.
weyl_status weyl_parse_codes(const char *list, weyl_attribute *codes, weyl_error *error);

/** Replaces `listed` codes by NaN in the table that was read. Without --missing it replaces those
 * that are plain to see, and notes those that may be codes. */
weyl_status weyl_apply_codes(weyl_reader *reader, const weyl_attribute *listed);
