// Where -o, --save, --report, --plot and the side outputs may write.
#pragma once

#include "base/status.h"

/// Refuses a name that cannot be written, or that another file of this command has.
weyl_status cli_check_targets(const char *const *operands, weyl_error *error);

/// Refuses an output or a saved model that would replace `input`.
weyl_status cli_protect(const char *input, weyl_error *error);

/// Whether one of them goes where the summary otherwise would.
bool cli_standard_output_is_taken(void);
