// Whether a text table has decimal points or decimal commas.
#pragma once

#include "io/text/cells/fields.h"
#include "io/text/layout/roles.h"

/// Lets the columns of data vote. In doubt it names a cell of `body` that could be read both ways.
weyl_status weyl_choose_style(const weyl_column_roles *columns, const weyl_role *roles,
                              weyl_cursor body, weyl_number_style *style, weyl_error *error);
