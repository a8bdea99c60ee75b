// Finding out whether neighbouring rows depend on each other, which would void the usual tests.
#pragma once

#include "correlate/cca/pairs.h"

/** Whether the first few scores of both tables are serially correlated. With `correlations` in
 * `pairs` it also looks at what each score leaves of its partner, as Durbin and Watson (1950) do:
 * the usual tests hold if either table's rows are independent given the other table. */
weyl_status weyl_find_serial_dependence(weyl_job *job, const weyl_reduced *reduced,
                                        const weyl_pairs *pairs, bool *serial);
