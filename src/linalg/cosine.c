// With the even entries first and the odd ones reversed, coefficient k is the real part of
// exp(-pi i k / 2n) times the Fourier transform's (Makhoul 1980). Two rows share one complex lane.
#include "linalg/cosine.h"

#include <math.h>

#include "linalg/fourier.h"

enum { BATCH = 2 * WEYL_FOURIER_LANES };

typedef struct {
    weyl_job *job;
    weyl_matrix rows;
    bool inverse;
    weyl_fourier_plan plan;
    weyl_phase *shifts; ///< exp(-pi i k / 2n) / sqrt(2n).
    weyl_complex_lanes *rooms;
} transform;

static weyl_complex_lanes load(double *const rows[BATCH], int64_t at) {
    weyl_complex_lanes x;
    for (int lane = 0; lane < WEYL_FOURIER_LANES; lane++) {
        x.re[lane] = rows[lane][at];
        x.im[lane] = rows[WEYL_FOURIER_LANES + lane][at];
    }
    return x;
}

static void store(double *const rows[BATCH], int64_t at, weyl_complex_lanes x) {
    for (int lane = 0; lane < WEYL_FOURIER_LANES; lane++) {
        rows[lane][at] = x.re[lane];
        rows[WEYL_FOURIER_LANES + lane][at] = x.im[lane];
    }
}

static int64_t place_of(int64_t entry, int64_t n) {
    return entry % 2 == 0 ? entry / 2 : n - 1 - entry / 2;
}

static void forward(const transform *t, double *const rows[BATCH], weyl_complex_lanes *room) {
    const int64_t n = t->rows.cols;
    for (int64_t j = 0; j < n; j++)
        room[place_of(j, n)] = load(rows, j * t->rows.col_stride);
    const weyl_complex_lanes *z = weyl_fourier(&t->plan, room);
    for (int64_t k = 0; k < n; k++) {
        const weyl_phase w = t->shifts[k];
        const weyl_complex_lanes a = weyl_rotate(z[k], w);
        const weyl_complex_lanes b = weyl_rotate(z[k ? n - k : 0], (weyl_phase){w.re, -w.im});
        store(rows, k * t->rows.col_stride, (weyl_complex_lanes){a.re + b.re, a.im + b.im});
    }
}

/// The transpose of `forward`, in which Fourier's matrix is its own.
static void backward(const transform *t, double *const rows[BATCH], weyl_complex_lanes *room) {
    const int64_t n = t->rows.cols;
    for (int64_t k = 0; k < n; k++) {
        const int64_t mirror = k ? n - k : 0;
        const weyl_phase w = {t->shifts[mirror].re, -t->shifts[mirror].im};
        const weyl_complex_lanes a = weyl_rotate(load(rows, k * t->rows.col_stride), t->shifts[k]);
        const weyl_complex_lanes b = weyl_rotate(load(rows, mirror * t->rows.col_stride), w);
        room[k] = (weyl_complex_lanes){a.re + b.re, a.im + b.im};
    }
    const weyl_complex_lanes *z = weyl_fourier(&t->plan, room);
    for (int64_t j = 0; j < n; j++)
        store(rows, j * t->rows.col_stride, z[place_of(j, n)]);
}

static void transform_part(void *context, int part, int parts) {
    const transform *t = context;
    const int64_t end = weyl_split(t->rows.rows, BATCH, part + 1, parts);
    for (int64_t first = weyl_split(t->rows.rows, BATCH, part, parts);
         first < end && weyl_proceed(t->job, NAN); first += BATCH) {
        double *rows[BATCH];
        for (int i = 0; i < BATCH; i++) // A short batch repeats its last row.
            rows[i] = weyl_address(&t->rows, weyl_min(first + i, end - 1), 0);
        (t->inverse ? backward : forward)(t, rows, t->rooms + 2 * t->plan.size * part);
    }
}

weyl_status weyl_cosine_transform(weyl_job *job, weyl_matrix rows, bool inverse) {
    WEYL_SCRATCH(scratch);
    const int64_t n = rows.cols;
    if (rows.rows * n == 0)
        return WEYL_OK;
    transform t = {.job = job, .rows = rows, .inverse = inverse};
    const int parts = weyl_parts(job, 200 * (double)(rows.rows * n));
    WEYL_TRY(weyl_plan_fourier(n, &scratch, &t.plan, job->error));
    WEYL_ALLOC(t.shifts, &scratch, n, 1, job->error);
    WEYL_ALLOC(t.rooms, &scratch, 2L * parts, t.plan.size, job->error);
    for (int64_t k = 0; k < n; k++) {
        const double angle = -M_PI * (double)k / (2 * (double)n);
        const double scale = 1 / sqrt((k ? 2 : 4) * (double)n);
        t.shifts[k] = (weyl_phase){scale * cos(angle), scale * sin(angle)};
    }
    weyl_parallel(job, parts, transform_part, &t);
    return weyl_poll(job, NAN);
}
