// What `weyl apply --diagnose` tells.
#pragma once

#include "io/table/table.h"
#include "weyl/schema.h"

typedef struct {
    int64_t rows;
    double *t2, *q, *t2_p_values, *q_p_values;
    weyl_notes notes;
    const char *const *row_names; ///< Or NULL.
} cli_diagnosis;

extern const weyl_schema cli_diagnosis_schema;
/// Of the columns of weyl_diagnose.
extern const char *const cli_diagnosis_names[WEYL_DIAGNOSTICS];

/// A view of `table`, which weyl_diagnose filled: doubles, stored column after column.
cli_diagnosis cli_diagnosis_of(weyl_matrix table, const char *const *row_names);
