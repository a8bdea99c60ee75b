// Special functions. All are thread-safe.
#pragma once

/// ln Gamma(x), for x > 0.
double weyl_log_gamma(double x);
/// The regularised incomplete beta function I_x(a, b).
double weyl_incomplete_beta(double a, double b, double x);
