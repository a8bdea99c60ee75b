// The plotting layer: a chart is described by a struct, and drawn as SVG of bounded size.
#pragma once

#include <stdio.h>

#include "base/matrix.h"

enum { WEYL_GROUP_INKS = 10, WEYL_SHADE_INKS = 5 };

/// Up to the shades, which run from low to high, all but grey are for groups.
typedef enum {
    WEYL_BLUE,
    WEYL_ORANGE,
    WEYL_GREEN,
    WEYL_GREY,
    WEYL_FIRST_SHADE = WEYL_GROUP_INKS + 1,
    WEYL_INKS = WEYL_FIRST_SHADE + WEYL_SHADE_INKS
} weyl_ink;

typedef enum {
    WEYL_NO_SERIES,
    WEYL_DOTS,   ///< Thinned to about WEYL_MOST_MARKS, as are rings, bars and ranges.
    WEYL_RINGS,  ///< Hollow dots.
    WEYL_BARS,   ///< Upright from zero, at evenly spaced x.
    WEYL_RANGES, ///< Upright from `low` to `y`.
    WEYL_LINE,   ///< With ascending x. A long one keeps its extremes.
    WEYL_LEVEL,  ///< A dashed line across the chart at y = `at`.
    WEYL_MARKER, ///< A dashed line up the chart at x = `at`.
    WEYL_POINTS, ///< Dots with ascending x. A long series keeps its extremes.
} weyl_mark;

enum { WEYL_MOST_MARKS = 1000, WEYL_MOST_SERIES = WEYL_GROUP_INKS + 1 };

/// Points that are not finite are left out, and so is a series without points.
typedef struct {
    weyl_mark mark;
    weyl_ink ink;
    const char *label;     ///< For the legend, or NULL.
    weyl_matrix x, y, low; ///< One row each. Without `x` or `y`, it counts from `skip + 1`.
    int64_t skip;
    double at;
    int64_t peers; ///< If not 0, the points of all the series that are drawn alike.
} weyl_series;

typedef struct {
    const char *title;
    bool log;      ///< Values of 0 or less are then left out.
    bool zero;     ///< Whether the axis includes 0.
    bool whole;    ///< Whether ticks are whole numbers.
    double reach;  ///< If not 0, the axis includes this value.
    int64_t count; ///< If not 0, the axis runs over lines 1 to `count`, from the left or the top.
    const char *const *names; ///< Of those lines, or NULL.
} weyl_axis;

/// Cells that fill the chart, and the values at the ends of their colour scale.
typedef struct {
    weyl_matrix cells; ///< At most WEYL_LARGEST_IMAGE a side. NaN is grey.
    double low, high;
    bool diverging; ///< The middle is the background's colour.
} weyl_heat;

typedef struct {
    const char *title;
    weyl_axis x, y;
    weyl_series series[WEYL_MOST_SERIES];
    weyl_heat heat;
    int height; ///< Of the area inside the axes. 0: the usual.
} weyl_chart;

/// A series' coordinates from an array, which may be NULL.
static inline weyl_matrix weyl_points(const double *values, int64_t count) {
    return weyl_doubles(values, 1, values ? count : 0);
}

/// Writes an `svg` element. One that is `alone` carries its own style and background.
void weyl_draw_chart(FILE *out, const weyl_chart *chart, const char *description, bool alone);

/// The style sheet that charts need.
extern const char weyl_chart_style[];
