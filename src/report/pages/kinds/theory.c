// The pages of compare, angles, bounds and simulate.
#include <math.h>

#include "report/pages/figures.h"
#include "report/pages/pages.h"
#include "schema/jobs.h"

enum { VALUES_PAST_RANK = 30 };

static const double DEGREES = 180 / M_PI;

static weyl_status in_degrees(weyl_page *page, const double *angles, int64_t count,
                              weyl_matrix *points) {
    double *degrees = NULL;
    WEYL_ALLOC(degrees, page->scratch, count, 1, page->job->error);
    for (int64_t i = 0; angles && i < count; i++)
        degrees[i] = angles[i] * DEGREES;
    *points = weyl_points(angles ? degrees : NULL, count);
    return WEYL_OK;
}

static weyl_status draw_shifts(weyl_page *page, const weyl_compare_result *r) {
    double *shifts = NULL;
    WEYL_ALLOC(shifts, page->scratch, r->count, 1, page->job->error);
    for (int64_t i = 0; i < r->count; i++)
        shifts[i] = r->values_b[i] - r->values_a[i];
    const weyl_chart chart = {
        .title = "How far each value moved",
        .x = {"in descending order", .count = r->count},
        .y = {.title = "B less A"},
        .series = {{WEYL_DOTS, WEYL_BLUE, "shift", .y = weyl_points(shifts, r->count)},
                   {WEYL_LEVEL, WEYL_ORANGE, "Weyl's bound", .at = r->noise_norm},
                   {WEYL_LEVEL, WEYL_ORANGE, .at = -r->noise_norm}}};
    weyl_figure(page, &chart, "No value moves by more than the norm of B − A.");
    return WEYL_OK;
}

static weyl_status draw_turns(weyl_page *page, const weyl_compare_result *r) {
    const bool wedin = r->theorem == WEYL_THEOREM_WEDIN;
    weyl_chart chart = {
        .title = "How far the leading subspace turned",
        .x = {"principal angle", .count = r->rank},
        .y = {"degrees", .zero = true},
        .series = {{WEYL_DOTS, WEYL_BLUE, .label = wedin ? "left" : "angle"},
                   {WEYL_RINGS, WEYL_GREEN, .label = "right"},
                   {WEYL_LEVEL, WEYL_ORANGE, wedin ? "Wedin's bound" : "Davis–Kahan bound",
                    .at = r->bound < 1 ? asin(r->bound) * DEGREES : NAN}}};
    WEYL_TRY(in_degrees(page, r->left_angles, r->rank, &chart.series[0].y));
    WEYL_TRY(in_degrees(page, wedin ? r->right_angles : NULL, r->rank, &chart.series[1].y));
    weyl_figure(page, &chart, "%s",
                r->bound < 1 ? "" : "The gap is too small for the theorem to limit the angles.");
    return WEYL_OK;
}

static weyl_status draw_compare(weyl_page *page, const void *record) {
    const weyl_compare_result *r = record;
    const bool wedin = r->theorem == WEYL_THEOREM_WEDIN;
    const int64_t shown = weyl_min(r->count, r->rank + VALUES_PAST_RANK);
    const bool log = wedin && weyl_needs_log(r->values_a, shown, r->noise_norm);
    const weyl_chart chart = {
        .title = wedin ? "Leading singular values" : "Leading eigenvalues",
        .x = {"in descending order", .count = shown},
        .y = {log ? "value (log scale)" : "value", .log = log, .zero = true},
        .series = {{WEYL_DOTS, WEYL_BLUE, "A", .y = weyl_points(r->values_a, shown)},
                   {WEYL_RINGS, WEYL_GREEN, "B", .y = weyl_points(r->values_b, shown)},
                   {WEYL_MARKER, WEYL_ORANGE, "end of the subspace", .at = (double)r->rank + 0.5}}};
    weyl_section(page, "What changed");
    WEYL_TRY(draw_shifts(page, r));
    WEYL_TRY(draw_turns(page, r));
    weyl_figure(page, &chart, "The wider the gap at the line, the less the subspace can turn.");
    return WEYL_OK;
}

const weyl_page_kind weyl_compare_page = {
    .type = &weyl_compare_schema, .title = "Two matrices compared", .draw = draw_compare};

static weyl_status draw_angles(weyl_page *page, const void *record) {
    const weyl_angles_result *r = record;
    weyl_chart chart = {.title = "Principal angles",
                        .x = {"in ascending order", .count = weyl_max(r->count, 1)},
                        .y = {"degrees", .zero = true},
                        .series = {{.mark = WEYL_DOTS}}};
    WEYL_TRY(in_degrees(page, r->angles, r->count, &chart.series[0].y));
    weyl_section(page, "Angles");
    weyl_figure(page, &chart, "At 0 degrees the spans share a direction; at 90 it is orthogonal.");
    return WEYL_OK;
}

const weyl_page_kind weyl_angles_page = {.type = &weyl_angles_schema,
                                         .title = "Angles between two spans",
                                         .verdict = "Angles",
                                         .draw = draw_angles};

static weyl_status draw_bounds(weyl_page *page, const void *record) {
    const weyl_bounds_result *r = record;
    weyl_section(page, "Levels and errors");
    weyl_draw_listing(
        page, "Levels of the noise and of the signal", "singular value",
        (weyl_listed[]){{"weakest detectable", r->weakest_detectable, NAN},
                        {"weakest kept", r->weakest_kept, NAN},
                        {"edge", r->edge, NAN},
                        {"Tracy–Widom edge", r->tracy_widom_edge, NAN},
                        {"Gaussian norm", NAN, r->gaussian_norm},
                        {"tau", NAN, r->tau},
                        {0}},
        "The first two are true values of the signal. The others are limits on the noise.");
    weyl_draw_listing(page, "Error per entry", "root mean square",
                      (weyl_listed[]){{"default rule", sqrt(r->expected_mse), NAN},
                                      {"not denoised", r->sigma, NAN},
                                      {"rule svt", NAN, sqrt(r->svt_mse_bound)},
                                      {0}},
                      "");
    return WEYL_OK;
}

const weyl_page_kind weyl_bounds_page = {
    .type = &weyl_bounds_schema, .title = "Planning an experiment", .draw = draw_bounds};

static weyl_status draw_simulate(weyl_page *page, const void *record) {
    const weyl_simulate_result *r = record;
    const double rate = (double)r->violations / (double)r->tested;
    weyl_section(page, "Trials");
    weyl_draw_listing(
        page, "What happened, as a share of its bound", "ratio",
        (weyl_listed[]){{"mean", r->mean_ratio, isnan(r->mean_ratio) ? NAN : 1},
                        {"worst", r->worst_ratio, isnan(r->worst_ratio) ? NAN : 1},
                        {"mean, usual form", r->lecture_ratio, isnan(r->lecture_ratio) ? NAN : 1},
                        {0}},
        "A ratio above 1 is a violation.");
    weyl_draw_listing(page, "How often it failed", "share of the trials",
                      (weyl_listed[]){{"violations", rate, r->allowed_rate},
                                      {"above the edge", r->edge_rate, NAN},
                                      {0}},
                      "");
    return WEYL_OK;
}

const weyl_page_kind weyl_simulate_page = {
    .type = &weyl_simulate_schema, .title = "A claim, simulated", .draw = draw_simulate};
