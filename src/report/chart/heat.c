// A heat map is one small image, stretched over the chart.
#include <math.h>

#include "report/chart/markup.h"
#include "report/chart/parts.h"

enum { STOPS = 5, MISSING = WEYL_SHADES - 1, LAST_SHADE = MISSING - 1, KEY_WIDTH = 110 };

// Red, green, blue and opacity. The first scale grows steadily lighter. The second lets the
// background through at zero, so that it suits light and dark pages.
static const uint8_t SEQUENTIAL[STOPS][4] = {{24, 22, 72, 255},
                                             {38, 84, 148, 255},
                                             {36, 150, 150, 255},
                                             {140, 204, 110, 255},
                                             {252, 238, 140, 255}};
static const uint8_t DIVERGING[STOPS][4] = {{38, 112, 222, 255},
                                            {38, 112, 222, 128},
                                            {128, 110, 130, 0},
                                            {222, 96, 20, 128},
                                            {222, 96, 20, 255}};

static void mix_shades(weyl_image *image, const uint8_t stops[STOPS][4]) {
    for (int shade = 0; shade < WEYL_SHADES; shade++) {
        const double place = (double)shade * (STOPS - 1) / LAST_SHADE;
        const int stop = (int)fmin(place, STOPS - 2);
        for (int c = 0; c < 4; c++) {
            const double mixed =
                stops[stop][c] + (place - stop) * (stops[stop + 1][c] - stops[stop][c]);
            const uint8_t level = shade < MISSING ? (uint8_t)lround(mixed) : c < 3 ? 140 : 255;
            *(c < 3 ? &image->colors[shade][c] : &image->opacities[shade]) = level;
        }
    }
}

static uint8_t shade_of(const weyl_heat *heat, double value) {
    if (isnan(value))
        return MISSING;
    const double span = heat->high / 2 - heat->low / 2;
    const double share = span > 0 ? (value / 2 - heat->low / 2) / span : 0.5;
    return (uint8_t)lround(fmin(fmax(share, 0), 1) * LAST_SHADE);
}

static void place_image(FILE *out, const weyl_image *image, double x, double y, double width,
                        double height) {
    fprintf(out,
            "<image x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" "
            "preserveAspectRatio=\"none\" href=\"",
            x, y, width, height);
    weyl_embed_image(out, image);
    fputs("\"/>\n", out);
}

void weyl_draw_heat(FILE *out, const weyl_heat *heat, const weyl_ruler *x, const weyl_ruler *y,
                    double key_y) {
    uint8_t pixels[WEYL_LARGEST_IMAGE * WEYL_LARGEST_IMAGE];
    weyl_image image = {.rows = (int)weyl_min(heat->cells.rows, WEYL_LARGEST_IMAGE),
                        .cols = (int)weyl_min(heat->cells.cols, WEYL_LARGEST_IMAGE),
                        .pixels = pixels};
    mix_shades(&image, heat->diverging ? DIVERGING : SEQUENTIAL);
    for (int i = 0; i < image.rows; i++)
        for (int j = 0; j < image.cols; j++)
            pixels[i * image.cols + j] = shade_of(heat, weyl_get(&heat->cells, i, j));
    place_image(out, &image, x->from, y->from, x->to - x->from, y->to - y->from);

    image.rows = 1;
    image.cols = LAST_SHADE + 1;
    for (int j = 0; j < image.cols; j++)
        pixels[j] = (uint8_t)j;
    const double left = (x->from + x->to - KEY_WIDTH) / 2;
    place_image(out, &image, left, key_y - 9, KEY_WIDTH, 10);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">%.4g</text>", left - 5, key_y,
            heat->low + 0.0);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\">%.4g</text>\n", left + KEY_WIDTH + 5, key_y,
            heat->high);
}
