// Laying out a chart: title, legend, axes. It is narrow, so that its text is legible on a phone.
#include <math.h>

#include "report/chart/markup.h"
#include "report/chart/parts.h"

enum {
    WIDTH = 400,
    HEAT_WIDTH = 330,
    USUAL_HEIGHT = 200,
    MARGIN = 10,
    LINE = 17,
    DIGIT_WIDTH = 7,
    LONGEST_TITLE = 56,
    LONGEST_NAME = 10,
    LONGEST_LISTED_NAME = 20,
};

// Plain colours, not CSS variables, which programs other than browsers do not read.
const char weyl_chart_style[] =
    ".weyl-chart{font:12px Helvetica,Arial,sans-serif}"
    ".weyl-chart text{fill:#4b5563}"
    ".weyl-chart .title{fill:#111827;font-size:13px;font-weight:600}"
    ".weyl-chart .paper{fill:#fff}"
    ".weyl-chart image{image-rendering:pixelated}"
    ".weyl-chart path{fill:none;stroke:currentColor;stroke-width:1.5;stroke-linecap:round;"
    "stroke-linejoin:round}"
    ".weyl-chart .grid{stroke:#e5e7eb;stroke-width:1}"
    ".weyl-chart .dots{stroke-width:5.5}"
    ".weyl-chart .dots.crowded{stroke-width:3}"
    ".weyl-chart .line.crowded,.weyl-chart .rings{stroke-width:1}"
    ".weyl-chart .bars{fill:currentColor;stroke:none;opacity:.7}"
    ".weyl-chart .ranges{stroke-width:7;stroke-linecap:butt;opacity:.35}"
    ".weyl-chart .ranges.crowded{stroke-width:2}"
    ".weyl-chart .rule{stroke-dasharray:4 4}"
    ".weyl-chart .blue{color:#1f63c9}.weyl-chart .orange{color:#d2570f}"
    ".weyl-chart .green{color:#13866b}.weyl-chart .grey{color:#858d9a}"
    ".weyl-chart .purple{color:#9355d1}.weyl-chart .red{color:#d6204b}"
    ".weyl-chart .cyan{color:#1cb8d6}.weyl-chart .olive{color:#a9b018}"
    ".weyl-chart .pink{color:#f08cc8}.weyl-chart .brown{color:#8c5a3c}"
    ".weyl-chart .ink{color:#111827}.weyl-chart .shade1{color:#5b3fa8}"
    ".weyl-chart .shade2{color:#2f7fc1}.weyl-chart .shade3{color:#21a68d}"
    ".weyl-chart .shade4{color:#8cc43c}.weyl-chart .shade5{color:#f0b400}"
    "@media screen and (prefers-color-scheme:dark){"
    ".weyl-chart text{fill:#aeb6c2}.weyl-chart .title{fill:#eef1f5}"
    ".weyl-chart .paper{fill:#14171c}.weyl-chart .grid{stroke:#2b313a}"
    ".weyl-chart .blue{color:#6aa8ff}.weyl-chart .orange{color:#ff9d57}"
    ".weyl-chart .green{color:#4fd1ae}.weyl-chart .ink{color:#eef1f5}}";

static void put_text(FILE *out, double x, double y, const char *attributes, const char *text,
                     int most) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
    weyl_escape(out, text, most);
    fputs("</text>\n", out);
}

/// Returns the last line's place. With `out` NULL it only measures.
static int draw_legend(FILE *out, const weyl_chart *chart, int y) {
    int x = WIDTH;
    for (const weyl_series *s = chart->series; s < chart->series + WEYL_MOST_SERIES; s++) {
        if (!s->label || !weyl_series_shows(s))
            continue;
        const int width = 26 + DIGIT_WIDTH * weyl_shown_length(s->label, LONGEST_TITLE);
        if (x + width > WIDTH) {
            x = MARGIN;
            y += LINE;
        }
        if (out) {
            weyl_draw_key(out, s, x + 6, y - 4);
            put_text(out, x + 16, y, "", s->label, LONGEST_TITLE);
        }
        x += width;
    }
    return y;
}

static const char *text_of(const weyl_tick *tick) {
    return tick->name ? tick->name : tick->number;
}

static int longest_label(const weyl_ruler *ruler, bool listed) {
    return ruler->axis->names && !listed ? LONGEST_NAME : LONGEST_LISTED_NAME;
}

static int label_width(const weyl_ruler *ruler, bool listed) {
    int64_t length = 0;
    for (int i = 0; i < ruler->tick_count; i++)
        length = weyl_max(
            length, weyl_shown_length(text_of(&ruler->ticks[i]), longest_label(ruler, listed)));
    return (int)length * (DIGIT_WIDTH + (ruler->axis->names && !listed)); // Room for capitals.
}

/// The most ticks whose labels do not touch.
static void settle_across(weyl_ruler *x) {
    const weyl_ruler measured = *x;
    for (int wanted = 8; wanted > 0; wanted--) {
        *x = measured;
        weyl_settle_ruler(x, wanted);
        if (x->tick_count < 2 ||
            weyl_place_on(x, x->ticks[1].value) - weyl_place_on(x, x->ticks[0].value) >
                label_width(x, false) + 6)
            return;
    }
}

static void draw_axes(FILE *out, const weyl_ruler *x, const weyl_ruler *y, bool listed) {
    const double bottom = fmax(y->from, y->to);
    fputs("<path class=\"grid\" d=\"", out);
    for (int i = 0; i < y->tick_count; i++)
        fprintf(out, "M%.1f %.1fH%.1f", x->from - 3, weyl_place_on(y, y->ticks[i].value),
                y->axis->count > 0 && !listed ? x->from : x->to);
    for (int i = 0; i < x->tick_count; i++)
        fprintf(out, "M%.1f %.1fV%.1f", weyl_place_on(x, x->ticks[i].value), bottom + 4,
                listed ? y->from : bottom);
    fprintf(out, "M%.1f %.1fH%.1f\"/>\n", x->from, bottom, x->to);

    for (int i = 0; i < y->tick_count; i++)
        put_text(out, x->from - 6, weyl_place_on(y, y->ticks[i].value) + 4, " text-anchor=\"end\"",
                 text_of(&y->ticks[i]), longest_label(y, listed));
    const double half = label_width(x, false) / 2.0;
    for (int i = 0; i < x->tick_count; i++) {
        const double place = weyl_place_on(x, x->ticks[i].value);
        if (place + half <= x->to + 2 * MARGIN)
            put_text(out, place, bottom + LINE, " text-anchor=\"middle\"", text_of(&x->ticks[i]),
                     longest_label(x, false));
    }
    if (x->axis->title)
        put_text(out, (x->from + x->to) / 2, bottom + 2 * LINE, " text-anchor=\"middle\"",
                 x->axis->title, LONGEST_TITLE);
    if (y->axis->title)
        put_text(out, -(y->from + y->to) / 2, 2 * MARGIN,
                 " text-anchor=\"middle\" transform=\"rotate(-90)\"", y->axis->title,
                 LONGEST_TITLE);
}

static void begin(FILE *out, const weyl_chart *chart, const char *description, bool alone,
                  int width, int height) {
    fprintf(out, "<svg class=\"weyl-chart\" role=\"img\" viewBox=\"0 0 %d %d\"", width, height);
    if (alone)
        fprintf(out, " xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"",
                width * 3 / 2, height * 3 / 2);
    fputs("><title>", out);
    weyl_escape(out, chart->title, WEYL_LONGEST_TEXT);
    fputs("</title>\n", out);
    if (alone) {
        fputs("<desc>", out);
        weyl_escape(out, description, WEYL_LONGEST_TEXT);
        fprintf(out, "</desc>\n<style>%s</style>\n", weyl_chart_style);
        fprintf(out, "<rect class=\"paper\" width=\"%d\" height=\"%d\"/>\n", width, height);
    }
    put_text(out, MARGIN, 2 * MARGIN, " class=\"title\"", chart->title, LONGEST_TITLE);
}

void weyl_draw_chart(FILE *out, const weyl_chart *chart, const char *description, bool alone) {
    const bool heat = chart->heat.cells.data;
    const bool listed = !heat && chart->y.count > 0; // One line of the chart for each name.
    const int width = heat ? HEAT_WIDTH : WIDTH;
    const int height = listed          ? (int)chart->y.count * (LINE + 3)
                       : chart->height ? chart->height
                                       : USUAL_HEIGHT;
    const int top = draw_legend(NULL, chart, 2 * MARGIN + 2) + MARGIN + (heat ? LINE : 0);

    weyl_ruler x = weyl_start_ruler(&chart->x);
    weyl_ruler y = weyl_start_ruler(&chart->y);
    for (const weyl_series *s = chart->series; s < chart->series + WEYL_MOST_SERIES; s++)
        if (weyl_series_shows(s))
            weyl_measure_series(s, &x, &y);
    weyl_settle_ruler(&y, listed ? WEYL_MOST_TICKS : chart->y.names ? 10 : height / 60 + 4);
    y.from = chart->y.count > 0 ? top : top + height;
    y.to = chart->y.count > 0 ? top + height : top;
    x.from = MARGIN + 6 + label_width(&y, listed) + (chart->y.title ? LINE : 0);
    x.to = width - 2 * MARGIN;
    settle_across(&x);

    begin(out, chart, description, alone, width,
          top + height + MARGIN + (chart->x.title ? 2 : 1) * LINE);
    draw_legend(out, chart, 2 * MARGIN + 2);
    draw_axes(out, &x, &y, listed);
    if (heat)
        weyl_draw_heat(out, &chart->heat, &x, &y, top - MARGIN);
    for (const weyl_series *s = chart->series; s < chart->series + WEYL_MOST_SERIES; s++)
        if (weyl_series_shows(s))
            weyl_draw_series(out, s, &x, &y);
    fputs("</svg>\n", out);
}
