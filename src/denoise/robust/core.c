// The core of the far entries: what is left once every line with no more of them than chance would
// give is peeled off, again and again. Scattered outliers leave nothing.
#include <string.h>

#include "base/select.h"
#include "denoise/robust/cleaning.h"
#include "linalg/basis.h"

enum { FEWEST_IN_LINE = 3 }; // Scattered entries form cycles, which have two in each line.

/// Leaves `in` set for the core's rows and columns, and returns its number of entries.
static int64_t peel(const weyl_cleaning *w, int8_t *in[2], int32_t *counts) {
    const int64_t m = w->y.rows;
    const int64_t n = w->y.cols;
    const double least[2] = {fmax(FEWEST_IN_LINE, 1 + (double)w->far_count / (double)m),
                             fmax(FEWEST_IN_LINE, 1 + (double)w->far_count / (double)n)};
    for (int64_t i = 0; i < m; i++)
        in[WEYL_ROWS][i] = (int8_t)((double)w->far_counts[i] >= least[WEYL_ROWS]);
    memset(in[WEYL_COLS], WEYL_FAR, (size_t)n);
    const int8_t *cols = in[WEYL_COLS];
    for (;;) {
        int64_t total = 0;
        memset(counts, 0, (size_t)n * sizeof *counts);
        for (int64_t i = 0; i < m; i++) {
            const int8_t *kinds = weyl_kinds_of(w, i);
            if (!in[WEYL_ROWS][i])
                continue;
            int32_t count = 0;
            for (int64_t j = 0; j < n; j++)
                count += kinds[j] & cols[j];
            in[WEYL_ROWS][i] = (int8_t)(count >= least[WEYL_ROWS]);
            if (!in[WEYL_ROWS][i])
                continue;
            for (int64_t j = 0; j < n; j++)
                counts[j] += kinds[j] & cols[j];
            total += count;
        }
        for (int64_t j = 0; j < n; j++)
            in[WEYL_COLS][j] = (int8_t)(counts[j] >= least[WEYL_COLS]);
        int64_t kept = 0;
        for (int64_t j = 0; j < n; j++)
            kept += cols[j] ? counts[j] : 0;
        if (kept == total || kept == 0)
            return kept;
    }
}

weyl_status weyl_admit_core(weyl_cleaning *w) {
    WEYL_SCRATCH(scratch);
    int8_t *in[2];
    int32_t *counts = NULL;
    double *sizes = NULL;
    WEYL_ALLOC(in[WEYL_ROWS], &scratch, w->y.rows + w->y.cols, 1, w->job->error);
    WEYL_ALLOC(counts, &scratch, w->y.cols, 1, w->job->error);
    in[WEYL_COLS] = in[WEYL_ROWS] + w->y.rows;
    const int64_t count = peel(w, in, counts);
    w->has_core = count > 0;
    w->far_count -= count;
    WEYL_ALLOC(sizes, &scratch, count, 1, w->job->error);
    double limit = 0; // Twice the core's median, so that a spike within it stays out.
    for (int round = 0; round < 2 && count > 0; round++) {
        double *size = sizes;
        for (int64_t i = 0; i < w->y.rows; i++) {
            int8_t *kinds = weyl_kinds_of(w, i);
            for (int64_t j = 0; in[WEYL_ROWS][i] && j < w->y.cols; j++) {
                if (!(kinds[j] & in[WEYL_COLS][j]))
                    continue;
                double *pseudo = weyl_row(w->pseudo, i) + j;
                const double residual = weyl_get(&w->y.data, i, j) - *pseudo;
                *size++ = fabs(residual);
                *pseudo += fmax(fmin(residual, limit), -limit);
                kinds[j] = round == 0 ? WEYL_FAR : WEYL_NEAR;
            }
        }
        limit = 2 * weyl_quantile(sizes, count, 0.5);
    }
    return WEYL_OK;
}
