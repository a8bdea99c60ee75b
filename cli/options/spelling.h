// The library's sentences name options as C and Python do, as in row_cov. These write --row-cov.
#pragma once

#include "base/memory.h"

/// JSON keeps the library's notes, so that it is the same from every front end.
weyl_status cli_spell_notes(weyl_notes *notes, weyl_scratch *keep, weyl_error *error);

void cli_spell_error(weyl_error *error);
