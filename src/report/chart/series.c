// Each series is one SVG path.
#include <math.h>

#include "report/chart/parts.h"

enum { LINE_BUCKETS = 500, CROWD = 80 };

static int64_t length_of(const weyl_series *s) {
    return weyl_max(s->x.cols, s->y.cols);
}

static double coordinate(const weyl_series *s, const weyl_matrix *values, int64_t i) {
    return values->data ? weyl_get(values, 0, i) : (double)(s->skip + 1 + i);
}

static bool is_rule(const weyl_series *s) {
    return s->mark == WEYL_LEVEL || s->mark == WEYL_MARKER;
}

static double half_bar(const weyl_series *s) {
    return length_of(s) > 1 ? coordinate(s, &s->x, 1) / 2 - coordinate(s, &s->x, 0) / 2 : 0.5;
}

bool weyl_series_shows(const weyl_series *s) {
    for (int64_t i = 0; s->mark != WEYL_NO_SERIES && i < length_of(s); i++)
        if (isfinite(coordinate(s, &s->x, i)) && isfinite(coordinate(s, &s->y, i)))
            return true;
    return is_rule(s) && isfinite(s->at);
}

void weyl_measure_series(const weyl_series *s, weyl_ruler *x, weyl_ruler *y) {
    if (is_rule(s))
        weyl_include(s->mark == WEYL_LEVEL ? y : x, s->at);
    const double half = s->mark == WEYL_BARS ? half_bar(s) : 0;
    for (int64_t i = 0; i < length_of(s); i++) {
        weyl_include(x, coordinate(s, &s->x, i) - half);
        weyl_include(x, coordinate(s, &s->x, i) + half);
        weyl_include(y, coordinate(s, &s->y, i));
        if (s->low.data && !y->axis->log) // There a low end near 0 would squeeze all the rest.
            weyl_include(y, weyl_get(&s->low, 0, i));
    }
}

static void begin_path(FILE *out, const weyl_series *s, bool crowded) {
    static const char *const inks[WEYL_INKS] = {
        "blue", "orange", "green", "grey",   "purple", "red",    "cyan",   "olive",
        "pink", "brown",  "ink",   "shade1", "shade2", "shade3", "shade4", "shade5"};
    static const char *const marks[] = {"",     "dots", "rings", "bars", "ranges",
                                        "line", "rule", "rule",  "dots"};
    fprintf(out, "<path class=\"%s %s%s\" d=\"", marks[s->mark], inks[s->ink],
            crowded ? " crowded" : "");
}

/// `base` is the other end of a bar or range, and `half` is half a bar's width.
static void trace_mark(FILE *out, weyl_mark mark, double x, double y, double base, double half) {
    if (mark == WEYL_DOTS || mark == WEYL_POINTS)
        fprintf(out, "M%.1f %.1fh0", x, y);
    else if (mark == WEYL_RINGS)
        fprintf(out, "M%.1f %.1fa4 4 0 1 0 8 0a4 4 0 1 0-8 0", x - 4, y);
    else if (mark == WEYL_RANGES)
        fprintf(out, "M%.1f %.1fV%.1f", x, y, base);
    else
        fprintf(out, "M%.1f %.1fV%.1fH%.1fV%.1fz", x - half, base, y, x + half, base);
}

static bool has_place(const weyl_series *s, const weyl_ruler *x, const weyl_ruler *y, int64_t i) {
    return weyl_can_place(x, coordinate(s, &s->x, i)) && weyl_can_place(y, coordinate(s, &s->y, i));
}

static void trace_marks(FILE *out, const weyl_series *s, const weyl_ruler *x, const weyl_ruler *y) {
    int64_t count = 0;
    for (int64_t i = 0; i < length_of(s); i++)
        count += has_place(s, x, y, i);
    const int64_t stride = (count - 1) / WEYL_MOST_MARKS + 1;
    for (int64_t i = 0, seen = 0; i < length_of(s); i++) {
        if (!has_place(s, x, y, i))
            continue;
        const int64_t from_end = weyl_min(seen, count - 1 - seen);
        if (seen++ % stride != 0 && from_end >= CROWD) // A spectrum's outliers are at its ends.
            continue;
        const double across = coordinate(s, &s->x, i);
        const double middle = weyl_place_on(x, across);
        trace_mark(out, s->mark, middle, weyl_place_on(y, coordinate(s, &s->y, i)),
                   weyl_place_on(y, s->low.data ? weyl_get(&s->low, 0, i) : 0),
                   0.9 * (weyl_place_on(x, across + half_bar(s)) - middle));
    }
}

static void trace_line(FILE *out, const weyl_series *s, const weyl_ruler *x, const weyl_ruler *y) {
    const int64_t length = length_of(s);
    const int64_t bucket = (length - 1) / LINE_BUCKETS + 1;
    bool drawing = false;
    for (int64_t first = 0; first < length; first += bucket) {
        int64_t lowest = -1;
        int64_t highest = -1;
        for (int64_t i = first; i < weyl_min(first + bucket, length); i++) {
            if (!has_place(s, x, y, i))
                continue;
            const double value = coordinate(s, &s->y, i);
            lowest = lowest < 0 || value < coordinate(s, &s->y, lowest) ? i : lowest;
            highest = highest < 0 || value > coordinate(s, &s->y, highest) ? i : highest;
        }
        const int64_t ends[] = {weyl_min(lowest, highest), weyl_max(lowest, highest)};
        drawing = drawing && lowest >= 0;
        if (s->mark == WEYL_POINTS && bucket > 2 && has_place(s, x, y, first)) // Not only extremes.
            trace_mark(out, s->mark, weyl_place_on(x, coordinate(s, &s->x, first)),
                       weyl_place_on(y, coordinate(s, &s->y, first)), 0, 0);
        for (int end = 0; lowest >= 0 && end <= (lowest != highest); end++) {
            fprintf(out, "%c%.1f %.1f%s", drawing ? 'L' : 'M',
                    weyl_place_on(x, coordinate(s, &s->x, ends[end])),
                    weyl_place_on(y, coordinate(s, &s->y, ends[end])), drawing ? "" : "h0");
            drawing = s->mark == WEYL_LINE;
        }
    }
}

void weyl_draw_series(FILE *out, const weyl_series *s, const weyl_ruler *x, const weyl_ruler *y) {
    begin_path(out, s,
               s->peers ? s->peers > 3L * CROWD
                        : length_of(s) > (s->mark == WEYL_LINE ? 3 * CROWD : CROWD));
    if (s->mark == WEYL_LEVEL)
        fprintf(out, "M%.1f %.1fH%.1f", x->from, weyl_place_on(y, s->at), x->to);
    else if (s->mark == WEYL_MARKER)
        fprintf(out, "M%.1f %.1fV%.1f", weyl_place_on(x, s->at), y->from, y->to);
    else
        (s->mark == WEYL_LINE || s->mark == WEYL_POINTS ? trace_line : trace_marks)(out, s, x, y);
    fputs("\"/>\n", out);
}

void weyl_draw_key(FILE *out, const weyl_series *s, double x, double y) {
    const double reach = s->mark == WEYL_BARS || s->mark == WEYL_RANGES ? 5 : 0;
    begin_path(out, s, false);
    if (s->mark == WEYL_LINE || is_rule(s))
        fprintf(out, "M%.1f %.1fh13", x - 7, y);
    else
        trace_mark(out, s->mark, x, y - reach, y + reach, reach);
    fputs("\"/>", out);
}
