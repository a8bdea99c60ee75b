// What the bindings of one matrix and of a stack share.
#pragma once

#include "binding.h"

/// The defaults, overridden by a dict, with the threads and progress of `call`.
bool py_denoise_options(py_holder *holder, PyObject *values, const py_call *call,
                        weyl_denoise_options *options);
