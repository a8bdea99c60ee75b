// Files that weyl does not read, named for what they are.
#pragma once

#include "io/table/source.h"

/// Fails with what the bytes are and how to convert them, if they are of a known foreign format.
weyl_status weyl_refuse_foreign(const weyl_source *source, weyl_error *error);

/// What an archive or folder with a member of this name is and how to convert it, or NULL.
const char *weyl_foreign_by_member(const char *name);

/// `what` is such a description.
weyl_status weyl_refuse_as(const char *what, weyl_error *error);
