// Storing a matrix that exceeds the memory limit so that passes over it are cheap.
#pragma once

#include "io/table/table.h"

/** Passes go along the long side. If a large matrix is stored across that, each would gather short
 * runs from all over its file. This gathers them once, if the temporary directory has room. */
weyl_status cli_arrange_for_passes(weyl_table *table, weyl_error *error);
