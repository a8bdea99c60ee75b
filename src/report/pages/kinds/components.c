// The leading components: as lines along a spectrum, as lists by name, or as maps.
#include <math.h>

#include "denoise/apply/row_frame.h"
#include "report/chart/markup.h"
#include "report/pages/excerpt.h"
#include "report/pages/figures.h"
#include "report/pages/kinds/scores.h"

enum { COMPONENTS_SHOWN = 4, NAMES_LISTED = 10, MAP_WIDTH = 270 };

// Loadings of columns in no order have a lag correlation near 0, and those of a spectrum near 1.
static const double ORDERED_CORRELATION = 0.5;

bool weyl_columns_are_ordered(const weyl_denoise_result *r) {
    const int64_t count = weyl_min(r->rank, COMPONENTS_SHOWN);
    double correlation = 0;
    for (int64_t k = 0; k < count; k++) {
        double mean = 0;
        double steps = 0;
        double squares = 0;
        for (int64_t j = 0; j < r->cols; j++)
            mean += weyl_get(&r->vt, k, j) / (double)r->cols;
        for (int64_t j = 1; j < r->cols; j++) {
            steps += pow(weyl_get(&r->vt, k, j) - weyl_get(&r->vt, k, j - 1), 2);
            squares += pow(weyl_get(&r->vt, k, j) - mean, 2);
        }
        correlation += (1 - steps / (2 * squares)) / (double)count;
    }
    return r->cols > 3 * (int64_t)NAMES_LISTED && correlation > ORDERED_CORRELATION;
}

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool is_masked(const weyl_denoise_result *r, bool of_rows, int64_t line) {
    const int64_t *empty = of_rows ? r->empty_rows : r->empty_cols;
    const int64_t count = of_rows ? r->empty_row_count : r->empty_col_count;
    return empty && count > 0 && bsearch(&line, empty, (size_t)count, sizeof line, ascending);
}

weyl_status weyl_draw_map(weyl_page *page, const weyl_denoise_result *r, const char *title,
                          weyl_matrix values, bool of_rows, weyl_heat *like) {
    const int64_t width = of_rows ? page->inputs->row_map_width : page->inputs->col_map_width;
    const int64_t height = values.cols / width;
    const int64_t down = weyl_thinning(height, WEYL_LARGEST_IMAGE);
    const int64_t across = weyl_thinning(width, WEYL_LARGEST_IMAGE);
    weyl_chart chart = {
        .title = title,
        .x = {.count = width},
        .y = {.count = height},
        .heat = {.diverging = true},
        .height = (int)weyl_max(weyl_min(MAP_WIDTH * height / width, MAP_WIDTH), MAP_WIDTH / 4)};
    weyl_matrix *cells = &chart.heat.cells;
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, (height - 1) / down + 1,
                               (width - 1) / across + 1, cells, page->job->error));
    bool signs[2] = {false, false};
    for (int64_t i = 0; i < cells->rows; i++) {
        for (int64_t j = 0; j < cells->cols; j++) {
            const int64_t line = i * down * width + j * across;
            const double value = is_masked(r, of_rows, line) ? NAN : weyl_get(&values, 0, line);
            weyl_set(cells, i, j, value);
            signs[value > 0] |= !isnan(value);
        }
    }
    chart.heat.diverging = signs[0] && signs[1];
    WEYL_TRY(weyl_fit_colors(page, &chart.heat));
    if (like && like->cells.data)
        chart.heat = (weyl_heat){*cells, like->low, like->high, like->diverging};
    else if (like)
        *like = chart.heat;
    weyl_figure(page, &chart, "%s", "");
    return WEYL_OK;
}

/// The places of the entries of largest magnitude, the largest first.
static void find_largest(weyl_matrix values, int64_t places[NAMES_LISTED + 1]) {
    for (int64_t j = 0; j < values.cols; j++) {
        int64_t at = weyl_min(j, NAMES_LISTED);
        for (; at > 0 && fabs(weyl_get(&values, 0, places[at - 1])) < fabs(weyl_get(&values, 0, j));
             at--)
            places[at] = places[at - 1];
        places[at] = j;
    }
}

static void draw_loadings(weyl_page *page, const char *title, weyl_matrix values, bool ordered) {
    const char *const *names = page->inputs->col_names;
    int64_t places[NAMES_LISTED + 1];
    if (!names || values.cols <= NAMES_LISTED + 1) {
        weyl_draw_profile(page, title, values, names, WEYL_BLUE);
        return;
    }
    find_largest(values, places);
    const char *largest[NAMES_LISTED];
    double loadings[NAMES_LISTED];
    for (int i = 0; i < NAMES_LISTED; i++) {
        largest[i] = names[places[i]];
        loadings[i] = weyl_get(&values, 0, places[i]);
    }
    const weyl_chart line = {.title = title,
                             .x = {.count = values.cols, .names = names},
                             .series = {{WEYL_LINE, WEYL_BLUE, .y = values}},
                             .height = WEYL_PROFILE_HEIGHT};
    const weyl_chart list = {
        .title = title,
        .x = {.zero = true},
        .y = {.count = NAMES_LISTED, .names = largest},
        .series = {{WEYL_MARKER, WEYL_GREY, .at = 0},
                   {WEYL_DOTS, WEYL_BLUE, .x = weyl_points(loadings, NAMES_LISTED)}}};
    if (ordered)
        weyl_figure(page, &line, "Largest at %.40s.", largest[0]);
    else
        weyl_figure(page, &list, "The %d largest of %" PRId64 " loadings.", NAMES_LISTED,
                    values.cols);
}

static void draw_over_rows(weyl_page *page, const char *title, weyl_matrix values, bool ordered) {
    const weyl_chart chart = {
        .title = title,
        .x = {.count = values.cols, .names = page->inputs->row_names},
        .series = {{ordered ? WEYL_LINE : WEYL_POINTS, WEYL_GREEN, .y = values}},
        .height = WEYL_PROFILE_HEIGHT};
    weyl_figure(page, &chart, "%s", "");
}

weyl_status weyl_draw_components(weyl_page *page, const weyl_denoise_result *r) {
    const int64_t count = weyl_min(weyl_frame_rank(r), COMPONENTS_SHOWN);
    const bool ordered = weyl_columns_are_ordered(r);
    if (count > 0)
        weyl_section(page, "Leading components");
    for (int64_t k = 0; k < count; k++) {
        const weyl_matrix right = weyl_rows_of(r->vt, k, 1);
        const weyl_matrix left = weyl_rows_of(weyl_transposed(r->u), k, 1);
        char title[80];
        snprintf(title, sizeof title, "Component %" PRId64 " over the columns", k + 1);
        if (page->inputs->col_map_width > 0)
            WEYL_TRY(weyl_draw_map(page, r, title, right, false, NULL));
        else
            draw_loadings(page, title, right, ordered);
        snprintf(title, sizeof title, "Component %" PRId64 " over the rows", k + 1);
        if (page->inputs->row_map_width > 0)
            WEYL_TRY(weyl_draw_map(page, r, title, left, true, NULL));
        else
            draw_over_rows(page, title, left,
                           r->filtered == WEYL_ORDERED_ROWS || r->filtered == WEYL_ORDERED_BOTH);
    }
    return WEYL_OK;
}
