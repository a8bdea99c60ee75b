// Figures that several kinds of result share.
#pragma once

#include "laws/bulk.h"
#include "report/pages/page.h"

enum { WEYL_PROFILE_HEIGHT = 110 };

/// The histogram of `values` under the law, with a line at `threshold` unless that is NaN.
void weyl_draw_histogram(weyl_page *page, const double *values, int64_t count, weyl_bulk law,
                         double sigma, double threshold, const char *title);

/// Whether the positive ones of these descending values and `level` span enough for a log axis.
bool weyl_needs_log(const double *values, int64_t count, double level);

/** One number for each row or column of a matrix: `values` is one row. A few named ones are
 * listed, and others make a line. */
void weyl_draw_profile(weyl_page *page, const char *title, weyl_matrix values,
                       const char *const *names, weyl_ink ink);

typedef struct {
    const char *name;
    double value, bound; ///< Either may be NaN. An entry with neither is left out.
} weyl_listed;

/// A few numbers on one axis. `entries` ends with a NULL name. With none to show it draws nothing.
void weyl_draw_listing(weyl_page *page, const char *title, const char *unit,
                       const weyl_listed *entries, const char *caption);
