// The work of CCA: reduce, pair, test, resample, publish.
#pragma once

#include "correlate/cca/pairs.h"

/// For messages.
extern const char *const weyl_cca_table_names[WEYL_CCA_TABLES];

/// The arguments have been checked. With `joined`, their operator side by side, the tables are only
/// shapes.
weyl_status weyl_analyse_cca(weyl_job *job, const weyl_matrix tables[WEYL_CCA_TABLES],
                             const weyl_operator *joined, const weyl_cca_options *o,
                             weyl_cca_result *result);
