// How far the fitted rows are from the model, and what it does to one of them.
#include <math.h>

#include "base/notes.h"
#include "base/select.h"
#include "denoise/apply/row_laws.h"
#include "linalg/basis.h"
#include "report/pages/excerpt.h"
#include "report/pages/kinds/scores.h"

enum { MOST_ROWS = 5000, MOST_ENTRIES = 1 << 23 }; // 64 MB.

static const double LEVEL = 0.05;

typedef struct {
    int64_t step;         ///< Between the rows that were measured.
    weyl_matrix input;    ///< Those rows.
    weyl_matrix measures; ///< The columns of weyl_diagnose, as rows.
} measured_rows;

static weyl_status measure(weyl_page *page, const weyl_denoise_result *r, measured_rows *m) {
    weyl_error *error = page->job->error;
    m->step = weyl_thinning(r->rows, weyl_min(MOST_ROWS, MOST_ENTRIES / r->cols + 1));
    const int64_t count = (r->rows - 1) / m->step + 1;
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, count, r->cols, &m->input, error));
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, WEYL_DIAGNOSTICS, count, &m->measures,
                               error));
    const int64_t run = m->step == 1 ? count : 1;
    for (int64_t i = 0; i < count; i += run)
        WEYL_TRY(
            weyl_read(page->job, &page->source, i * m->step, 0, weyl_rows_of(m->input, i, run)));
    const weyl_matrix out = weyl_transposed(m->measures);
    return weyl_diagnose(r, &m->input, &out, &page->job->run, error);
}

static weyl_line_name farthest(const weyl_page *page, const measured_rows *m, int statistic) {
    const double *x = weyl_row(m->measures, statistic);
    int64_t row = 0;
    for (int64_t i = 1; i < m->measures.cols; i++)
        row = x[i] > x[row] ? i : row;
    return weyl_name_line("row", row * m->step, page->inputs->row_names);
}

static weyl_status draw_distances(weyl_page *page, const weyl_denoise_result *r,
                                  const measured_rows *m) {
    const int64_t count = m->measures.cols;
    weyl_row_frame frame;
    weyl_matrix heights; // Of the rows inside the limits, and of the others.
    WEYL_TRY(weyl_frame_rows(page->job, r, page->scratch, &frame));
    if (frame.rank == 0 || frame.freedom < 1)
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_matrix(page->scratch, WEYL_FLOAT64, 2, count, &heights, page->job->error));
    for (int64_t i = 0; i < count; i++) {
        const bool outside = weyl_row(m->measures, WEYL_T2_P_VALUE)[i] < LEVEL ||
                             weyl_row(m->measures, WEYL_Q_P_VALUE)[i] < LEVEL;
        weyl_row(heights, outside)[i] = weyl_row(m->measures, WEYL_Q)[i];
        weyl_row(heights, !outside)[i] = NAN;
    }
    const weyl_row_laws laws = weyl_laws_of_rows(r, &frame);
    const weyl_matrix t2 = weyl_rows_of(m->measures, WEYL_T2, 1);
    const weyl_chart chart = {
        .title = "T2 against Q",
        .x = {"T2: distance along the components", .zero = true},
        .y = {"Q: distance off them", .zero = true},
        .series = {{WEYL_DOTS, WEYL_BLUE, .x = t2, .y = weyl_rows_of(heights, 0, 1)},
                   {WEYL_DOTS, WEYL_ORANGE, .x = t2, .y = weyl_rows_of(heights, 1, 1)},
                   {WEYL_LEVEL, WEYL_GREY, "5% limits for a new row",
                    .at = weyl_row_limit(&laws.q, LEVEL)},
                   {WEYL_MARKER, WEYL_GREY, .at = weyl_row_limit(&laws.t2, LEVEL)}}};
    weyl_figure(page, &chart, "The largest T2 is in %s, and the largest Q in %s.%s",
                farthest(page, m, WEYL_T2).text, farthest(page, m, WEYL_Q).text,
                m->step > 1 ? " Evenly spaced rows are shown." : "");
    return WEYL_OK;
}

/// The row with the median Q.
static weyl_status draw_typical_row(weyl_page *page, const weyl_denoise_result *r,
                                    const measured_rows *m) {
    const double *q = weyl_row(m->measures, WEYL_Q);
    double *room = NULL;
    int64_t count = 0;
    int64_t row = 0;
    WEYL_ALLOC(room, page->scratch, weyl_max(m->measures.cols, r->cols), 1, page->job->error);
    for (int64_t i = 0; i < m->measures.cols; i++)
        if (q[i] > 0)
            room[count++] = q[i];
    const double median = count > 0 ? weyl_select(room, count, count / 2) : 0;
    while (count > 0 && q[row] != median)
        row++;
    const weyl_matrix before = weyl_rows_of(m->input, row, 1);
    const weyl_matrix after = weyl_doubles(room, 1, r->cols);
    WEYL_TRY(weyl_estimate(r, row * m->step, &after, &page->job->run, page->job->error));
    if (page->inputs->col_map_width > 0) {
        weyl_heat colors = {0};
        WEYL_TRY(weyl_draw_map(page, r, "A typical row, before", before, false, &colors));
        return weyl_draw_map(page, r, "The same row, after", after, false, &colors);
    }
    const weyl_mark mark = weyl_columns_are_ordered(r) ? WEYL_LINE : WEYL_POINTS;
    const weyl_chart chart = {.title = "One row before and after",
                              .x = {.count = r->cols, .names = page->inputs->col_names},
                              .series = {{mark, WEYL_GREY, "input", .y = before},
                                         {mark, WEYL_BLUE, "estimate", .y = after}}};
    weyl_figure(page, &chart, "This is %s, whose Q is the median.",
                weyl_name_line("row", row * m->step, page->inputs->row_names).text);
    return WEYL_OK;
}

weyl_status weyl_draw_rows(weyl_page *page, const weyl_denoise_result *r) {
    if (!page->source.backend || !(r->sigma > 0) || r->unchanged.data ||
        r->projection.rows != r->cols)
        return WEYL_OK;
    measured_rows m;
    WEYL_TRY(measure(page, r, &m));
    weyl_section(page, "Rows");
    WEYL_TRY(draw_distances(page, r, &m));
    return draw_typical_row(page, r, &m);
}
