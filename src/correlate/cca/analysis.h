// The work of CCA: reduce, pair, test, resample, publish.
#pragma once

#include "correlate/cca/pairs.h"

/// For messages.
extern const char *const weyl_cca_table_names[WEYL_CCA_TABLES];

/// The arguments have been checked, and `incomplete_rows` taken out. A gap is WEYL_ERR_DATA.
weyl_status weyl_analyse_cca(weyl_job *job, const weyl_cca_data *data, int64_t incomplete_rows,
                             const weyl_cca_options *o, weyl_cca_result *result);
