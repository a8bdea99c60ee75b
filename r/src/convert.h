// Between R's values and the structs that a schema describes. A wrong value raises an R error, and
// what is allocated lasts until the call returns to R.
#pragma once

#define R_NO_REMAP
#include <Rinternals.h>

#include "weyl/weyl.h"

/// Zeroed memory.
void *r_alloc(size_t count, size_t size);

/// The element of a list with exactly this name, or NULL.
SEXP r_element(SEXP list, const char *name);

/// A view of a matrix of doubles, or of a vector as one column.
weyl_matrix r_matrix(SEXP value, const char *name);

/// Sets the members that `list` names. For a result, vectors must have their stated lengths.
void r_fill(const weyl_field *fields, SEXP list, void *record);

/// Every field as a list, with NULL where there is no value.
SEXP r_list_of(const weyl_field *fields, const void *record);
