// Tests of canonical correlations, approximate for independent Gaussian rows.
#pragma once

#include <stdint.h>

/// Two tables of ranks p and q, with p + q < freedom, and their min(p, q) correlations, descending.
typedef struct {
    double p, q, freedom;
    const double *correlations;
} weyl_canonical;

typedef struct {
    double statistic, f, df1, df2, p_value;
} weyl_f_test;

/// The chance that Fisher's F with these degrees of freedom exceeds `f`.
double weyl_f_tail(double f, double df1, double df2);

/// Wilks' lambda of the correlations after the first `skipped`, with Rao's F.
weyl_f_test weyl_wilks_test(const weyl_canonical *c, int64_t skipped);
weyl_f_test weyl_pillai_test(const weyl_canonical *c);
weyl_f_test weyl_hotelling_test(const weyl_canonical *c);
/// r^2 / (1 - r^2) of the first correlation, against Johnstone's law (2008). It has no F.
weyl_f_test weyl_roy_test(const weyl_canonical *c);

/// Near where the first correlation of unrelated tables lies (Wachter 1980).
double weyl_chance_correlation(double p, double q, double freedom);
