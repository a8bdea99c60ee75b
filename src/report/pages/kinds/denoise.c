#include <math.h>

#include "report/pages/excerpt.h"
#include "report/pages/kinds/scores.h"
#include "report/pages/kinds/values.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

enum { FEWEST_REMOVED = 30, LEVEL_LINES = 1000 };

/// Where the removed values begin. Lines that were set aside can add components that `all` lacks.
static int64_t first_removed(const weyl_denoise_result *r, const weyl_all_values *all) {
    int64_t first = weyl_min(r->rank, all->count);
    while (first > 0 && all->values[first - 1] < 0.999 * r->observed[r->rank - 1] &&
           all->values[first - 1] <= r->threshold)
        first--;
    return first;
}

static void draw_values(weyl_page *page, const weyl_denoise_result *r, const weyl_all_values *all) {
    const int64_t first = first_removed(r, all);
    const int64_t removed = weyl_min(all->count - first, weyl_max(r->rank, FEWEST_REMOVED));
    const bool good = r->fit == WEYL_FIT_GOOD;
    const weyl_certificate *c = good && r->bounds ? r->bounds : &(weyl_certificate){0};
    const bool intervals = c->signal_low && c->signal_high && c->components > 0;
    char title[80] = "Singular values: poor fit, no clear rank";
    char range[80];
    if (good)
        snprintf(title, sizeof title, "Singular values: rank %" PRId64, r->rank);
    if (r->floorless)
        snprintf(title, sizeof title, "Singular values: useful rank %" PRId64, r->useful_rank);
    snprintf(range, sizeof range, "truth (%.12g%%%s)", 100 * (1 - c->delta),
             c->proved ? "" : ", estimated");
    const bool noisy = r->sigma > 0 && !r->unchanged.data;
    const double threshold = noisy ? r->threshold : NAN;
    const bool shrunk = noisy && !r->row_noise && r->rank <= FEWEST_REMOVED; // On this scale.
    const bool log = weyl_needs_log(r->observed, r->rank, threshold);
    const weyl_chart chart = {
        .title = title,
        .x = {"component", .count = weyl_max(r->rank + removed, 1)},
        .y = {log ? "singular value (log scale)" : "singular value", .log = log, .zero = true},
        .series = {
            {WEYL_RANGES, WEYL_BLUE, range, .y = weyl_points(c->signal_high, intervals * r->rank),
             .low = weyl_points(c->signal_low, r->rank)},
            {WEYL_LEVEL, WEYL_ORANGE, "threshold", .at = threshold},
            {WEYL_DOTS, WEYL_BLUE, "kept", .y = weyl_points(r->observed, r->rank)},
            {WEYL_RINGS, WEYL_GREEN, "estimate", .y = weyl_points(shrunk ? r->s : NULL, r->rank)},
            {WEYL_DOTS, WEYL_GREY, "removed", .skip = r->rank,
             .y = weyl_points(removed > 0 ? all->values + first : NULL, removed)},
        }};
    weyl_figure(page, &chart, "The leading singular values of the %sinput%s. %s%s",
                r->mean ? "centred " : "", r->row_noise ? ", once its noise is made white" : "",
                !noisy ? "Nothing was removed. "
                : good ? "Those above the threshold stand clear of the noise. "
                       : "The noise model does not fit, so the threshold is only a cautious cut. ",
                all->absence ? all->absence : "");
}

static weyl_status draw_spectrum(weyl_page *page, const weyl_denoise_result *r) {
    weyl_all_values all;
    WEYL_TRY(weyl_find_all_values(page, r, &all));
    weyl_section(page, "Spectrum");
    draw_values(page, r, &all);
    const int64_t first = first_removed(r, &all);
    all.law.rows -= (double)first; // Each component takes one direction of the noise with it.
    all.law.cols -= (double)first;
    if (all.count > first && !r->floorless)
        weyl_draw_histogram(page, all.values + first, all.count - first, all.law, r->sigma,
                            r->threshold, "Removed values against the noise law");
    return WEYL_OK;
}

/// Blanks the lines that carry no noise, which would dilute the level of those that cross them.
static void blank_noiseless(const weyl_denoise_result *r, const weyl_excerpt *s, bool of_rows) {
    const weyl_matrix lines = of_rows ? s->removed : weyl_transposed(s->removed);
    const double *modelled = of_rows ? r->row_noise : r->col_noise;
    for (int64_t i = 0; i < lines.rows; i++) {
        const bool noiseless = modelled ? modelled[(of_rows ? s->row_of : s->col_of)[i]] == 0
                                        : weyl_root_mean_square(&lines, i) < 1e-4 * r->sigma;
        for (int64_t j = 0; noiseless && j < lines.cols; j++)
            weyl_set(&lines, i, j, NAN);
    }
}

static void draw_levels(weyl_page *page, const weyl_denoise_result *r, const weyl_excerpt *s,
                        bool of_rows) {
    const weyl_matrix lines = of_rows ? s->removed : weyl_transposed(s->removed);
    const int64_t count = of_rows ? r->rows : r->cols;
    const double *modelled = of_rows ? r->row_noise : r->col_noise;
    double places[LEVEL_LINES];
    double levels[LEVEL_LINES];
    for (int64_t i = 0; i < lines.rows; i++) {
        places[i] = (double)(of_rows ? s->row_of : s->col_of)[i] + 1;
        levels[i] = weyl_root_mean_square(&lines, i);
    }
    const weyl_chart chart = {
        .title = of_rows ? "Noise by row" : "Noise by column",
        .x = {.count = count, .names = of_rows ? page->inputs->row_names : page->inputs->col_names},
        .y = {.zero = true},
        .series = {{of_rows ? WEYL_POINTS : WEYL_LINE, WEYL_ORANGE, "noise level",
                    .y = weyl_points(modelled, count)},
                   {WEYL_DOTS, WEYL_GREY, "removed (RMS)", .x = weyl_points(places, lines.rows),
                    .y = weyl_points(levels, lines.rows)},
                   {WEYL_LEVEL, WEYL_ORANGE, "sigma", .at = modelled ? NAN : r->sigma}},
        .height = 140};
    weyl_figure(page, &chart, "%s",
                s->removed.rows < r->rows || s->removed.cols < r->cols
                    ? "Measured on evenly spaced rows and columns."
                    : "");
}

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_denoise_result *r = record;
    WEYL_TRY(weyl_check_input(page, 0, r->rows, r->cols));
    const weyl_report_input *input = page->inputs;
    if ((input->row_map_width > 0 && r->rows % input->row_map_width != 0) ||
        (input->col_map_width > 0 && r->cols % input->col_map_width != 0))
        return weyl_fail(page->job->error, WEYL_ERR_ARGUMENT,
                         "a map's width must divide the number of rows or columns");
    WEYL_TRY(draw_spectrum(page, r));
    if (page->plot)
        return WEYL_OK;
    WEYL_TRY(weyl_draw_scores(page, r));
    WEYL_TRY(weyl_draw_components(page, r));
    WEYL_TRY(weyl_draw_rows(page, r));
    weyl_section(page, "Before and after");
    if (!page->source.backend)
        weyl_remark_on_page(page, "The input was not at hand, so only the estimate is shown.");
    WEYL_TRY(weyl_draw_heat_maps(page, r));
    if (!page->source.backend || !(r->sigma > 0) || r->unchanged.data)
        return WEYL_OK;
    weyl_excerpt sample;
    WEYL_TRY(weyl_sample_excerpt(page, r, LEVEL_LINES, LEVEL_LINES, &sample));
    weyl_section(page, "Noise levels");
    weyl_remark_on_page(
        page, "The components keep a part of the noise, so less than all of it is removed.");
    blank_noiseless(r, &sample, false);
    blank_noiseless(r, &sample, true);
    draw_levels(page, r, &sample, false);
    draw_levels(page, r, &sample, true);
    return WEYL_OK;
}

static const char *const *withheld(const void *record) {
    static const char *const findings[] = {
        "useful_rank", "rank", "expected_mse", "left_cosines", "right_cosines",
        "observed",    "s",    "eigenvalues",  "bounds",       NULL};
    const weyl_denoise_result *r = record;
    return r->fit == WEYL_FIT_POOR ? findings + r->floorless : NULL;
}

const weyl_page_kind weyl_denoise_page = {.type = &weyl_denoise_schema,
                                          .title = "Denoising",
                                          .draw = draw,
                                          .withheld = withheld,
                                          .by_column = {{"col_noise"}}};
