// What the files of the plotting layer share.
#pragma once

#include "report/chart/chart.h"

enum { WEYL_MOST_TICKS = 24 };

typedef struct {
    double value;
    const char *name; ///< Or NULL for `number`.
    char number[32];
} weyl_tick;

/// An axis, with its range and ticks settled.
typedef struct {
    const weyl_axis *axis;
    double low, high; ///< Empty while low > high.
    double from, to;  ///< Where `low` and `high` are drawn.
    int tick_count;
    weyl_tick ticks[WEYL_MOST_TICKS];
} weyl_ruler;

weyl_ruler weyl_start_ruler(const weyl_axis *axis);
/// Whether `value` has a place on the axis.
bool weyl_can_place(const weyl_ruler *ruler, double value);
void weyl_include(weyl_ruler *ruler, double value);
/// Pads the range and chooses about `wanted` ticks.
void weyl_settle_ruler(weyl_ruler *ruler, int wanted);
/// Where `value` is drawn, or the nearer end for one outside the range.
double weyl_place_on(const weyl_ruler *ruler, double value);

bool weyl_series_shows(const weyl_series *series);
void weyl_measure_series(const weyl_series *series, weyl_ruler *x, weyl_ruler *y);
void weyl_draw_series(FILE *out, const weyl_series *series, const weyl_ruler *x,
                      const weyl_ruler *y);
/// The series' sign in the legend, around (x, y).
void weyl_draw_key(FILE *out, const weyl_series *series, double x, double y);

/// The cells, and their colour scale on the line at `key_y`.
void weyl_draw_heat(FILE *out, const weyl_heat *heat, const weyl_ruler *x, const weyl_ruler *y,
                    double key_y);
