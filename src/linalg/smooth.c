#include "linalg/smooth.h"

#include <math.h>

#include "linalg/basis.h"

double weyl_window_weight(weyl_window w, int64_t i, int64_t j) {
    const double weight = 1 - (double)llabs(i - j) / (w.first + w.growth * (double)(i + j) / 2);
    return weight > 0 ? weight : 0;
}

weyl_local_mean weyl_mean_around(weyl_window w, const double *x, int64_t length, int64_t i) {
    const int64_t reach = (int64_t)((w.first + w.growth * (double)i) / (1 - w.growth / 2));
    weyl_local_mean sums = {0};
    for (int64_t j = weyl_max(i - reach, 0); j <= weyl_min(i + reach, length - 1); j++) {
        const double weight = weyl_window_weight(w, i, j);
        sums.mean += x ? weight * x[j] : 0;
        sums.own += weight;
        sums.squares += weight * weight;
    }
    return (weyl_local_mean){sums.mean / sums.own, 1 / sums.own,
                             sums.squares / (sums.own * sums.own)};
}

/// The means are computed three to a half-width and interpolated, so that the cost is O(length).
void weyl_local_means(const double *x, int64_t length, weyl_local_mean *out) {
    out[0] = weyl_mean_around(WEYL_FREQUENCY_WINDOW, x, length, 0);
    for (int64_t from = 0, to = 0; from < length - 1; from = to) {
        const double width =
            WEYL_FREQUENCY_WINDOW.first + WEYL_FREQUENCY_WINDOW.growth * (double)from;
        to = weyl_min(from + (int64_t)(width / 3), length - 1);
        const weyl_local_mean a = out[from];
        const weyl_local_mean b = weyl_mean_around(WEYL_FREQUENCY_WINDOW, x, length, to);
        for (int64_t i = from + 1; i <= to; i++) {
            const double t = (double)(i - from) / (double)(to - from);
            out[i] = (weyl_local_mean){(1 - t) * a.mean + t * b.mean, (1 - t) * a.own + t * b.own,
                                       (1 - t) * a.squares + t * b.squares};
        }
    }
}

typedef struct {
    weyl_matrix powers;
    weyl_local_mean *rooms;
} smoothing;

static void smooth_part(void *context, int part, int parts) {
    const smoothing *s = context;
    weyl_local_mean *room = s->rooms + part * s->powers.cols;
    for (int64_t k = part; k < s->powers.rows; k += parts) {
        weyl_local_means(weyl_row(s->powers, k), s->powers.cols, room);
        for (int64_t f = 0; f < s->powers.cols; f++)
            weyl_row(s->powers, k)[f] = room[f].mean;
    }
}

weyl_status weyl_smooth_powers(weyl_job *job, weyl_matrix powers) {
    WEYL_SCRATCH(scratch);
    smoothing s = {powers, NULL};
    const int parts = weyl_parts(job, 500 * (double)(powers.rows * powers.cols));
    WEYL_ALLOC(s.rooms, &scratch, parts, powers.cols, job->error);
    weyl_parallel(job, parts, smooth_part, &s);
    return weyl_poll(job, NAN);
}
