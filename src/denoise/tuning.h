// Thresholds that several stages share. "Empirical" means set by simulation on planted matrices;
// `bench/run noise hard` shows the effect of changing one.
#pragma once

enum {
    /// On a shorter side, the three values that a noise level needs leave too few for a rank test.
    WEYL_FEWEST_LINES = 8,
    /// Below this, a lag correlation's standard error within one series is over 0.2.
    WEYL_SHORTEST_SERIES = 20,
    /// Up to this side the whole spectrum takes a few milliseconds.
    WEYL_SMALL_SIDE = 256,
};

/// The chance that a test of the whole matrix fails on noise alone: that of WEYL_TW_99.
#define WEYL_FALSE_ALARM 0.01
/// The misfit above which a spectrum has no flat floor of noise. Empirical.
#define WEYL_NO_FLOOR 0.15
/// The misfit of a model that needs no comparison with others. Empirical.
#define WEYL_CLOSE_FIT 0.01
/// Log variances that vary this little count as equal: levels within about 5%.
#define WEYL_FAINT_SPREAD 0.01
/// Above this leverage h, dividing a residual by 1 - h would magnify its error over tenfold.
#define WEYL_SPENT_LEVERAGE 0.9
/// A component with this share of its weight on one row and on one column is one entry. Empirical.
#define WEYL_OUTLIER_SHARE 0.98
/// The median of |z| for standard normal z.
#define WEYL_MEDIAN_SIZE 0.6745
/// Gaussian noise passes this many sigmas in under one entry of a million.
#define WEYL_CLIP_SIGMAS 5.0
/// A serial correlation nearer to 1 would make the filter singular.
#define WEYL_STRONGEST_CORRELATION 0.999
/// Rough fits keep what exceeds this multiple of the noise edge, so that a wrong covariance does
/// not make components of noise. Empirical.
#define WEYL_ROUGH_FACTOR 1.3
