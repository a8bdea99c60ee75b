// Lists of names: making one, and finding one in another.
#pragma once

#include "base/memory.h"

typedef struct {
    const char *const *names;
    int64_t count;
} cli_names;

typedef struct {
    int64_t *places;   ///< Where each wanted name stands.
    const char *stray; ///< The first that has no single partner, or NULL.
    bool is_absent;    ///< That one has none, rather than several.
    bool any_common;
} cli_pairing;

bool cli_are_equal(cli_names a, cli_names b);

weyl_status cli_locate(weyl_scratch *keep, cli_names own, cli_names wanted, cli_pairing *out,
                       weyl_error *error);

/// Whether a name occurs twice among the first few thousand.
bool cli_repeats(cli_names list);

/// Row i of `out` is row places[i] of `a`.
weyl_status cli_gather(weyl_scratch *keep, weyl_matrix a, const int64_t *places, int64_t count,
                       weyl_matrix *out, weyl_error *error);

/// Fills `names` with `prefix` and the numbers from 1, for new columns.
weyl_status cli_number_names(weyl_scratch *keep, const char *prefix, int64_t count,
                             const char **names, weyl_error *error);
