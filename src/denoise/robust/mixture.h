// Telling outliers from the details of a signal, among entries that are far from their predictions.
#pragma once

#include "denoise/robust/regress.h"

/// Leaves in the list only those that are more likely outliers than not.
weyl_status weyl_keep_likely_outliers(const weyl_cleaning *w, weyl_suspects *suspects);
