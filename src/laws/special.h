// Special functions. All are thread-safe.
#pragma once

#include "os/libc.h" // For weyl_log_gamma.

/// The regularised incomplete beta function I_x(a, b).
double weyl_incomplete_beta(double a, double b, double x);
/// ln I_x(a, b), which stays finite where I_x underflows.
double weyl_log_incomplete_beta(double a, double b, double x);
/// The Airy function Ai(x), to 1e-11 for x from -8 to 40.
double weyl_airy(double x);

/// Where the increasing function `f` reaches `target` in [low, high], to within `tolerance`.
double weyl_bisect(double (*f)(double parameter, double x), double parameter, double target,
                   double low, double high, double tolerance);
