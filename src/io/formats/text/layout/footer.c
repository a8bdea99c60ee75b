#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "io/cells/cell.h"
#include "io/formats/text/layout/layout.h"

typedef enum { SUM, MEAN, DEVIATION, LEAST, MOST, COUNT, OTHER, NONE } statistic;
enum { LONGEST_FOOTER = 12, FEWEST_ROWS = 2 };

static const char *const LABELS[NONE] = {
    [SUM] = "total|totals|sum|grand total|all|",
    [MEAN] = "mean|means|average|avg|all|",
    [DEVIATION] = "sd|std|stdev|std dev|standard deviation|",
    [LEAST] = "min|minimum|",
    [MOST] = "max|maximum|",
    [COUNT] = "n|count|",
    [OTHER] = "median|var|variance|se|sem|cv|range|25%|50%|75%|", // Only after one of the above.
};

static bool is_called(const char *label, statistic kind) {
    return weyl_is_among(label, (int64_t)strcspn(label, ":"), LABELS[kind]);
}

static bool is_summary(const char *label) {
    statistic kind = SUM;
    while (kind < NONE && !is_called(label, kind))
        kind++;
    return kind < NONE;
}

/// Whether entry (`row`, `col`) is, to a few digits, that statistic of the entries above it.
static bool agrees(const weyl_matrix *a, int64_t row, int64_t col, statistic kind) {
    double of[OTHER] = {[LEAST] = INFINITY, [MOST] = -INFINITY};
    double squares = 0;
    for (int64_t i = 0; i < row; i++) {
        const double x = weyl_get(a, i, col);
        if (isnan(x))
            continue;
        const double step = x - of[MEAN];
        of[SUM] += x;
        of[MEAN] += step / ++of[COUNT];
        squares += step * (x - of[MEAN]);
        of[LEAST] = fmin(of[LEAST], x);
        of[MOST] = fmax(of[MOST], x);
    }
    of[DEVIATION] = sqrt(squares / (of[COUNT] - 1));
    // Beside a large mean any row is within 1%, so places are measured against the spread.
    const double slack = kind == SUM         ? 0.01 * fabs(of[SUM])
                         : kind == COUNT     ? 0
                         : kind == DEVIATION ? of[DEVIATION] * (0.02 + 0.6 / of[COUNT])
                                             : 0.1 * of[DEVIATION];
    return fabs(weyl_get(a, row, col) - of[kind]) <= slack;
}

/// Whether the row holds, in most columns, what its label says.
static bool sums_up(const weyl_table *table, int64_t row) {
    const weyl_matrix *a = &table->matrix;
    for (statistic kind = SUM; kind < OTHER; kind++) {
        int64_t balance = 0;
        for (int64_t col = 0; col < a->cols && is_called(table->row_names[row], kind); col++)
            balance += isnan(weyl_get(a, row, col)) ? 0 : agrees(a, row, col, kind) ? 1 : -1;
        if (balance > 0)
            return true;
    }
    return false;
}

weyl_status weyl_drop_footer(weyl_table *table, weyl_error *error) {
    const char *const *labels = table->row_names;
    const int64_t rows = table->matrix.rows;
    int64_t first = rows;
    while (labels && first > weyl_max(FEWEST_ROWS, rows - LONGEST_FOOTER) &&
           is_summary(labels[first - 1]))
        first--;
    if (first == rows)
        return WEYL_OK;
    while (first < rows && !sums_up(table, first))
        first++;
    const int64_t *lines = table->frame->lines;
    table->matrix.rows = first;
    if (first < rows)
        return weyl_note(&table->notes, &table->memory, error,
                         "Line %" PRId64 " (%.40s) sums up the rows above, and was left out%s.",
                         lines[first], labels[first],
                         first + 1 < rows ? " with the lines after it" : "");
    if (!is_called(labels[rows - 1], SUM) && !is_called(labels[rows - 1], MEAN))
        return WEYL_OK;
    return weyl_note(&table->notes, &table->memory, error,
                     "Line %" PRId64 " (%.40s) does not sum up the rows above, so it is data.",
                     lines[rows - 1], labels[rows - 1]);
}
