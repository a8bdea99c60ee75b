// Ridges for whitening.
#pragma once

#include "correlate/columns.h"

/** The estimate of Ledoit and Wolf (2004): the scatter matrix S becomes
 * (1 - shrinkage) S + length^2 I. */
weyl_status weyl_ledoit_wolf(weyl_job *job, const weyl_columns *columns, double *shrinkage,
                             double *length);

/** Rescales the columns to stand for that matrix, and fills `ridge` for weyl_start_root.
 * @param unit  Receives what the scaled columns are multiplied by to get the data's units. */
void weyl_add_ridge(weyl_columns *columns, double shrinkage, double length, double *ridge,
                    double *unit);
