#include <math.h>

#include "denoise/stack/stack.h"
#include "report/pages/excerpt.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

static weyl_status draw_ranks(weyl_page *page, const weyl_stack_result *r) {
    double *ranks = NULL;
    int64_t good = 0;
    int64_t most = 0;
    for (int64_t i = 0; i < r->count; i++)
        most = r->fit[i] == WEYL_FIT_GOOD ? weyl_max(most, r->rank[i]) : most;
    WEYL_ALLOC_ZEROS(ranks, page->scratch, most + 1, 1, page->job->error);
    for (int64_t i = 0; i < r->count; i++) {
        if (r->fit[i] == WEYL_FIT_GOOD && r->rank[i] >= 0) {
            ranks[r->rank[i]]++;
            good++;
        }
    }
    const weyl_chart chart = {
        .title = good > 0 ? "Ranks found" : "Poor fit in every matrix: no ranks",
        .x = {"rank", .whole = true},
        .y = {"matrices", .zero = true, .whole = true},
        .series = {{WEYL_BARS, WEYL_BLUE, .y = weyl_points(ranks, most + 1), .skip = -1}}};
    weyl_figure(page, &chart,
                "Only matrices with a good fit are counted: %" PRId64 " of %" PRId64 ".", good,
                r->count);
    return WEYL_OK;
}

static weyl_status draw_along(weyl_page *page, const weyl_stack_result *r) {
    double *good = NULL;
    WEYL_ALLOC(good, page->scratch, 3, r->count, page->job->error);
    double *poor = good + r->count;
    double *ranks = poor + r->count;
    for (int64_t i = 0; i < r->count; i++) {
        const bool fits = r->fit[i] == WEYL_FIT_GOOD;
        good[i] = fits ? r->sigma[i] : NAN;
        poor[i] = fits ? NAN : r->sigma[i];
        ranks[i] = fits ? (double)r->rank[i] : NAN;
    }
    const char *caption = r->count > WEYL_MOST_MARKS ? "An even sample of the matrices." : "";
    weyl_chart chart = {.title = "Rank along the stack",
                        .x = {"matrix", .count = r->count},
                        .y = {"rank", .zero = true, .whole = true},
                        .series = {{WEYL_DOTS, WEYL_BLUE, .y = weyl_points(ranks, r->count)}}};
    weyl_figure(page, &chart, "%s", caption);
    chart.title = "Noise along the stack";
    chart.y = (weyl_axis){"sigma", .zero = true};
    chart.series[0] =
        (weyl_series){WEYL_DOTS, WEYL_BLUE, "good fit", .y = weyl_points(good, r->count)};
    chart.series[1] =
        (weyl_series){WEYL_DOTS, WEYL_ORANGE, "poor fit", .y = weyl_points(poor, r->count)};
    weyl_figure(page, &chart, "%s", caption);
    return WEYL_OK;
}

static weyl_status draw(weyl_page *page, const void *record) {
    const weyl_stack_result *r = record;
    WEYL_TRY(weyl_check_input(page, 0, r->rows, r->cols));
    weyl_section(page, "Ranks and noise levels");
    WEYL_TRY(draw_ranks(page, r));
    WEYL_TRY(draw_along(page, r));
    if (page->plot || !r->memory) // A stack that was loaded from a file keeps its factors apart.
        return WEYL_OK;
    const weyl_denoise_result first = weyl_member_factors(r, 0);
    weyl_section(page, "The first matrix, before and after");
    return weyl_draw_heat_maps(page, &first);
}

static const char *const *withheld(const void *record) {
    static const char *const findings[] = {"rank", "largest_rank", "expected_mse", NULL};
    const weyl_stack_result *r = record;
    for (int64_t i = 0; i < r->count; i++)
        if (r->fit[i] == WEYL_FIT_POOR)
            return findings;
    return NULL;
}

const weyl_page_kind weyl_stack_page = {
    .type = &weyl_stack_schema, .title = "Denoising a stack", .draw = draw, .withheld = withheld};
