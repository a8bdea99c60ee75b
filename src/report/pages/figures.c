#include "report/pages/figures.h"

#include <math.h>

#include "laws/laws.h"
#include "summary/text.h"

enum { MOST_BINS = 50, CURVE_POINTS = 160, MOST_LISTED = 11 };

void weyl_draw_histogram(weyl_page *page, const double *values, int64_t count, weyl_bulk law,
                         double sigma, double threshold, const char *title) {
    const double edge = weyl_edge(law.rows, law.cols); // In units of sigma, as all below.
    const double start = weyl_bulk_floor(law);
    if (count < 1 || !isnormal(sigma) || !(fmin(law.rows, law.cols) >= 1))
        return;

    // Values far outside the law would squeeze it into one bin.
    const double reach = (edge - start) / 2;
    const double farthest = edge + (threshold / sigma < edge + 4 * reach ? 4 : 1) * reach;
    double low = start;
    double high = edge;
    for (int64_t i = 0; i < count; i++) {
        const double x = values[i] / sigma;
        low = fmin(low, x);
        high = x <= farthest ? fmax(high, x) : high;
    }
    low = law.symmetric ? fmax(low, -farthest) : low;
    const int bins = (int)fmin(fmax(1.3 * sqrt((double)count), 4), MOST_BINS);
    const double width = (high - low) / bins;
    double centres[MOST_BINS];
    double counts[MOST_BINS] = {0};
    int64_t outside = 0;
    for (int b = 0; b < bins; b++)
        centres[b] = (low + (b + 0.5) * width) * sigma;
    for (int64_t i = 0; i < count; i++) {
        const double x = values[i] / sigma;
        if (x >= low && x <= high)
            counts[(int)fmin((x - low) / width, bins - 1)]++;
        else
            outside++;
    }
    double places[CURVE_POINTS];
    double expected[CURVE_POINTS];
    for (int i = 0; i < CURVE_POINTS; i++) { // Closer together where the density is steep.
        const double x = start + reach * (1 - cos(M_PI * i / (CURVE_POINTS - 1)));
        places[i] = x * sigma;
        const double step = reach / 1e5;
        const double share = weyl_bulk_cdf(law, x + step) - weyl_bulk_cdf(law, x - step);
        expected[i] = (double)count * width * share / (2 * step);
    }

    const weyl_chart chart = {
        .title = title,
        .x = {.title = law.symmetric ? "eigenvalue" : "singular value"},
        .y = {"count", .zero = true, .whole = true},
        .series = {
            {WEYL_BARS, WEYL_GREY, "observed", .x = weyl_points(centres, bins),
             .y = weyl_points(counts, bins)},
            {WEYL_LINE, WEYL_GREEN, "pure noise", .x = weyl_points(places, CURVE_POINTS),
             .y = weyl_points(expected, CURVE_POINTS)},
            {WEYL_MARKER, WEYL_ORANGE, "threshold",
             .at = threshold / sigma <= farthest ? threshold : NAN},
        }};
    char beyond[80] = "";
    if (outside > 0)
        snprintf(beyond, sizeof beyond, " Off the chart: %" PRId64 " value%s.", outside,
                 weyl_plural(outside));
    weyl_figure(page, &chart, "White noise gives bars that follow the curve, the %s law.%s",
                law.symmetric ? "semicircle" : "Marchenko–Pastur", beyond);
}

bool weyl_needs_log(const double *values, int64_t count, double level) {
    const double typical = level > 0 ? level : count > 0 ? values[count / 2] : 0;
    return count > 0 && typical > 0 && values[0] / typical > 8;
}

void weyl_draw_profile(weyl_page *page, const char *title, weyl_matrix values,
                       const char *const *names, weyl_ink ink) {
    weyl_chart chart = {.title = title,
                        .x = {.count = values.cols, .names = names},
                        .series = {{WEYL_LINE, ink, .y = values}},
                        .height = WEYL_PROFILE_HEIGHT};
    if (names && values.cols <= MOST_LISTED) {
        chart.x = (weyl_axis){.zero = true};
        chart.y = (weyl_axis){.count = values.cols, .names = names};
        chart.series[0] = (weyl_series){WEYL_MARKER, WEYL_GREY, .at = 0};
        chart.series[1] = (weyl_series){WEYL_DOTS, ink, .x = values};
    }
    weyl_figure(page, &chart, "%s", "");
}

void weyl_draw_listing(weyl_page *page, const char *title, const char *unit,
                       const weyl_listed *entries, const char *caption) {
    const char *names[MOST_LISTED];
    double values[MOST_LISTED];
    double bounds[MOST_LISTED];
    int64_t count = 0;
    for (; entries->name && count < MOST_LISTED; entries++) {
        names[count] = entries->name;
        values[count] = entries->value;
        bounds[count] = entries->bound;
        count += isfinite(entries->value) || isfinite(entries->bound);
    }
    const weyl_chart chart = {
        .title = title,
        .x = {unit, .zero = true},
        .y = {.count = count, .names = names},
        .series = {{WEYL_DOTS, WEYL_BLUE, "estimate", .x = weyl_points(values, count)},
                   {WEYL_RINGS, WEYL_ORANGE, "bound", .x = weyl_points(bounds, count)}}};
    if (count > 0)
        weyl_figure(page, &chart, "%s", caption);
}
