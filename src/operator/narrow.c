#include "operator/narrow.h"

#include <math.h>

#include "base/paging.h"
#include "linalg/basis.h"
#include "linalg/cholesky.h"
#include "operator/cost.h"
#include "os/machine.h"

enum {
    FEWEST_ENTRIES = 1 << 17, // Below this the passes are under half of the solver's time.
    SAMPLE_ROWS = 24,
    SAMPLE_RUN = 96,
    WIDEST_EXPONENT = 50,   // Of the total: A'A x then fits a float, and so does its rounding.
    SMALL_BYTES = 32 << 20, // Up to this, glibc reuses freed memory, and nothing is short of it.
};

static const double FRESH_BYTES_PER_SECOND = 5e9; // The system clears each new page. Measured.

weyl_status weyl_alloc_spare(weyl_job *job, weyl_scratch *keep, const weyl_operator *a,
                             weyl_type type, int64_t count, int64_t length, weyl_matrix *lines) {
    const double bytes = (double)count * (double)length * (double)weyl_type_size(type);
    const double held = weyl_costs_of(a).stored * (double)weyl_type_size(a->data_type);
    *lines = (weyl_matrix){0};
    // Half of the memory is left for the caller's other arrays and for other processes.
    if (2 * (bytes + held) > (double)weyl_memory_limit())
        return WEYL_OK;
    if (bytes < SMALL_BYTES)
        return weyl_alloc_lines(keep, type, count, length, lines, job->error);
    if (2 * (bytes + fmax(held, (double)weyl_resident_memory().all)) >
            (double)weyl_machine_memory("") ||
        weyl_alloc_lines(keep, type, count, length, lines, NULL) != WEYL_OK)
        *lines = (weyl_matrix){0};
    return WEYL_OK;
}

// It is the share of the sample's last row that the others cannot predict, and so errs high if the
// rank exceeds the sample's.
weyl_status weyl_narrow_share(weyl_job *job, const weyl_operator *a, double total, double *share) {
    *share = 0;
    if (!a->data.data || a->type != WEYL_FLOAT64 || a->deflated.rows > 0 || a->cols < SAMPLE_RUN ||
        (double)a->rows * (double)a->cols < FEWEST_ENTRIES ||
        !(fabs(log2(total)) < WIDEST_EXPONENT))
        return WEYL_OK;
    double entries[SAMPLE_ROWS][SAMPLE_RUN];
    double gram[SAMPLE_ROWS][SAMPLE_ROWS];
    const weyl_matrix sample = weyl_doubles(entries[0], SAMPLE_ROWS, SAMPLE_RUN);
    for (int64_t i = 0; i < SAMPLE_ROWS; i++)
        WEYL_TRY(weyl_read(job, a, i * a->rows / SAMPLE_ROWS, (a->cols - SAMPLE_RUN) / 2,
                           weyl_rows_of(sample, i, 1)));
    weyl_dots(job, sample, sample, gram[0]);
    const double square = gram[SAMPLE_ROWS - 1][SAMPLE_ROWS - 1];
    int64_t pivots = 0;
    WEYL_TRY(weyl_cholesky(job, weyl_doubles(gram[0], SAMPLE_ROWS, SAMPLE_ROWS), 0, &pivots));
    *share = pivots == SAMPLE_ROWS ? pow(gram[SAMPLE_ROWS - 1][SAMPLE_ROWS - 1], 2) / square : 0;
    return WEYL_OK;
}

// A sum of 256 terms errs by about 16 half-epsilons, and its root by half that. One more epsilon is
// for the entries.
double weyl_narrow_rounding(double total) {
    return 5 * weyl_epsilon(WEYL_FLOAT32) * sqrt(total);
}

double weyl_panel_share(const double *row_squares, int64_t rows, double total) {
    double square = 0;
    for (int64_t first = 0; first < rows && total > 0; first += WEYL_GRAM_PANEL_ROWS) {
        double panel = 0;
        for (int64_t i = first; i < weyl_min(first + WEYL_GRAM_PANEL_ROWS, rows); i++)
            panel += row_squares[i];
        square += pow(panel / total, 2);
    }
    return sqrt(square);
}

weyl_status weyl_plan_narrow_copy(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                  weyl_narrow_copy *plan) {
    const bool by_rows = weyl_stored_by_rows(&a->data);
    weyl_matrix lines;
    *plan = (weyl_narrow_copy){*a, {0}};
    WEYL_TRY(weyl_alloc_spare(job, keep, a, WEYL_FLOAT32, by_rows ? a->rows : a->cols,
                              by_rows ? a->cols : a->rows, &lines));
    plan->first.type = WEYL_FLOAT32;
    plan->first.cache = by_rows ? lines : weyl_transposed(lines);
    if (lines.data)
        plan->copy = weyl_dense(plan->first.cache);
    return WEYL_OK;
}

double weyl_narrow_copy_cost(const weyl_operator *a) {
    const double bytes = (double)a->rows * (double)a->cols * sizeof(float);
    return bytes < SMALL_BYTES ? 0 : bytes / FRESH_BYTES_PER_SECOND * WEYL_OPERATIONS_PER_SECOND;
}
