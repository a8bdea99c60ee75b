// Telling apart the ways in which a line is reached, so that a loop needs only one try.
#pragma once

#include <stdbool.h>

/// Whether two successive calls of the chain that leads here were in no earlier chain.
bool is_new_call_path(void);
void forget_call_paths(void);
