// The two tables of a command that sets one against the other.
#pragma once

#include "io/table/table.h"

typedef struct {
    weyl_table tables[2];
    weyl_matrix a, b; ///< Where both have labels, `b` has its rows in the order of `a`.
} cli_pair;

void cli_pair_free(cli_pair *pair);
#define CLI_PAIR(name) __attribute__((cleanup(cli_pair_free))) cli_pair name = {0}

/// With `alike`, columns that have the same names in another order are matched too.
weyl_status cli_read_pair(const char *const *paths, bool alike, cli_pair *pair, weyl_error *error);
