// How the results of compare, angles, spectrum, bounds and simulate are named and told.
#pragma once

#include "report/fields.h"

extern const weyl_record_type weyl_angles_record;   ///< Of a weyl_angles_result.
extern const weyl_record_type weyl_compare_record;  ///< Of a weyl_compare_result.
extern const weyl_record_type weyl_spectrum_record; ///< Of a weyl_spectrum_result.
extern const weyl_record_type weyl_bounds_record;   ///< Of a weyl_bounds_result.
extern const weyl_record_type weyl_simulate_record; ///< Of a weyl_simulate_result.

/// Writes the first and last few of `count` numbers, each times `factor`, as one paragraph.
void weyl_say_numbers(FILE *out, const char *label, const double *numbers, int64_t count,
                      double factor, const char *ending);
