#include "report/pages/kinds/scores.h"

#include <math.h>

#include "denoise/apply/row_frame.h"
#include "denoise/options.h"
#include "linalg/basis.h"
#include "report/pages/excerpt.h"
#include "report/pages/groups.h"

enum { SHARES_SHOWN = 20, ROWS_SHOWN = 3000, AXES_SHOWN = 3, CANDIDATES = 4 };

static void draw_shares(weyl_page *page, const weyl_denoise_result *r, int64_t rank) {
    const int64_t count = weyl_min(rank, SHARES_SHOWN);
    double shares[SHARES_SHOWN];
    double sums[SHARES_SHOWN];
    for (int64_t k = 0; k < count; k++) {
        shares[k] = 100 * r->explained_variance_ratio[k];
        sums[k] = shares[k] + (k > 0 ? sums[k - 1] : 0);
    }
    const weyl_chart chart = {
        .title = "Shares of the variance",
        .x = {"component", .count = count},
        .y = {"percent", .zero = true},
        .series = {{WEYL_BARS, WEYL_BLUE, "each", .y = weyl_points(shares, count)},
                   {WEYL_RINGS, WEYL_ORANGE, "so far", .y = weyl_points(sums, count)}}};
    weyl_figure(page, &chart, "%s", count < rank ? "The leading components." : "");
}

/// The coordinates of every `step`-th row, one row for each component. Counts lose their depth.
static weyl_status find_coordinates(weyl_page *page, const weyl_denoise_result *r,
                                    weyl_matrix *out) {
    weyl_error *error = page->job->error;
    weyl_denoise_result some = *r;
    some.u = weyl_thinned(r->u, ROWS_SHOWN);
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, r->rank, some.u.rows, out, error));
    const weyl_matrix by_row = weyl_transposed(*out);
    return weyl_is_count_noise(r->noise)
               ? weyl_embedding(&some, NULL, &by_row, &page->job->run, error)
               : weyl_fitted_scores(&some, &by_row, &page->job->run, error);
}

/// Leaves out the leading component that varies least, which is often only the mean.
static int64_t choose_axes(weyl_matrix coordinates, int64_t rank, int64_t axes[CANDIDATES]) {
    double ranges[CANDIDATES];
    int64_t dullest = 0;
    int64_t count = 0;
    for (int64_t k = 0; k < weyl_min(rank, CANDIDATES); k++) {
        const double *x = weyl_row(coordinates, k);
        double mean = 0;
        ranges[k] = 0;
        for (int64_t i = 0; i < coordinates.cols; i++)
            mean += x[i] / (double)coordinates.cols;
        for (int64_t i = 0; i < coordinates.cols; i++)
            ranges[k] += fabs(x[i] - mean);
        dullest = ranges[k] < ranges[dullest] ? k : dullest;
    }
    for (int64_t k = 0; k < weyl_min(rank, CANDIDATES); k++)
        if (rank <= AXES_SHOWN || k != dullest)
            axes[count++] = k;
    return count;
}

typedef struct {
    char text[64];
} axis_title;

static axis_title title_of(const weyl_denoise_result *r, int64_t k) {
    axis_title t;
    if (r->explained_variance_ratio && !weyl_is_count_noise(r->noise))
        snprintf(t.text, sizeof t.text, "component %" PRId64 " (%.3g%%)", k + 1,
                 100 * r->explained_variance_ratio[k]);
    else
        snprintf(t.text, sizeof t.text, "component %" PRId64, k + 1);
    return t;
}

/// Component `up` against `across`, or against the row's number if that is negative.
static weyl_status draw_plot(weyl_page *page, const weyl_denoise_result *r, weyl_matrix coordinates,
                             const weyl_groups *groups, int64_t across, int64_t up) {
    const int64_t step = weyl_thinning(r->rows, ROWS_SHOWN);
    const axis_title x = across < 0 ? (axis_title){"row"} : title_of(r, across);
    const axis_title y = title_of(r, up);
    char title[80] = "Scores";
    if (across >= 0)
        snprintf(title, sizeof title, "Scores of components %" PRId64 " and %" PRId64, across + 1,
                 up + 1);
    weyl_chart chart = {
        .title = title, .x = {.title = x.text}, .y = {.title = y.text}, .height = 260};
    double *points = NULL;
    WEYL_ALLOC(points, page->scratch, 2, coordinates.cols, page->job->error);
    for (int g = 0; g < groups->count; g++) {
        double *first = points;
        for (int64_t i = 0; i < coordinates.cols; i++) {
            if (groups->of[i] != g)
                continue;
            points[coordinates.cols] = weyl_row(coordinates, up)[i];
            *points++ = across < 0 ? (double)(i * step + 1) : weyl_row(coordinates, across)[i];
        }
        chart.series[g] = (weyl_series){WEYL_DOTS,
                                        groups->inks[g],
                                        groups->names[g],
                                        .x = weyl_points(first, points - first),
                                        .y = weyl_points(first + coordinates.cols, points - first),
                                        .peers = coordinates.cols};
    }
    const char *name = page->inputs->color_name;
    weyl_figure(page, &chart, "Each dot is a row%s%.100s.%s%s", name ? ", coloured by " : "",
                name ? name : "",
                weyl_is_count_noise(r->noise) ? " These are its embedding, free of its total." : "",
                step > 1 ? " Evenly spaced rows are shown." : "");
    return WEYL_OK;
}

weyl_status weyl_draw_scores(weyl_page *page, const weyl_denoise_result *r) {
    const int64_t rank = weyl_frame_rank(r);
    if (rank == 0)
        return WEYL_OK;
    weyl_matrix coordinates;
    weyl_groups groups;
    int64_t axes[CANDIDATES];
    WEYL_TRY(find_coordinates(page, r, &coordinates));
    WEYL_TRY(weyl_group_rows(page, r->rows, weyl_thinning(r->rows, ROWS_SHOWN), &groups));
    const int64_t count = choose_axes(coordinates, rank, axes);
    weyl_section(page, "Scores");
    if (count == 1)
        WEYL_TRY(draw_plot(page, r, coordinates, &groups, -1, 0));
    for (int64_t i = 1; i < count; i++)
        WEYL_TRY(draw_plot(page, r, coordinates, &groups, axes[i - 1], axes[i]));
    if (r->explained_variance_ratio)
        draw_shares(page, r, rank);
    return WEYL_OK;
}
