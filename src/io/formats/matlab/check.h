// What matio takes on trust in a variable of a MATLAB file, version 5 to 7.
#pragma once

#include <stddef.h>

#include "base/job.h"

/** Whether the variable in `bytes`, which start with its tag, passes its checksum if it has one,
 * and each of its arrays holds as many numbers as its shape says. False if the job is cancelled. */
bool weyl_matlab_is_sound(const char *bytes, size_t size, bool big_endian, weyl_job *job);
