#include "operator/survey.h"

#include <math.h>

enum { TILE_ENTRIES = 2048 }; // 16 KiB of doubles, which stay in the first cache.

static const weyl_tally EMPTY = {.least = INFINITY, .greatest = -INFINITY};

void weyl_merge_tallies(weyl_tally *tally, weyl_tally other) {
    tally->nonzeros += other.nonzeros;
    tally->gaps += other.gaps;
    tally->fractions += other.fractions;
    tally->least = fmin(tally->least, other.least);
    tally->greatest = fmax(tally->greatest, other.greatest);
}

// GCC's vectors, since its vectoriser leaves loops with comparisons of NaN alone.
typedef double pair __attribute__((vector_size(16)));
typedef int64_t pair_mask __attribute__((vector_size(16)));

static inline pair choose(pair_mask mask, pair yes, pair no) {
    return (pair)((mask & (pair_mask)yes) | (~mask & (pair_mask)no));
}

static weyl_tally tally_of(const pair *x, int64_t count) {
    pair_mask numbers = {0};
    pair_mask nonzeros = {0};
    pair_mask fractions = {0};
    pair least = {INFINITY, INFINITY};
    pair greatest = -least;
    for (int64_t i = 0; i < count; i++) { // A true comparison is -1.
        const pair size = (pair)((pair_mask)x[i] & INT64_MAX);
        numbers -= size >= 0;
        nonzeros -= size > 0;
        fractions -= (size < 0x1p52) & (size + 0x1p52 - 0x1p52 != size); // The sum has no fraction.
        least = choose(x[i] < least, x[i], least);
        greatest = choose(x[i] > greatest, x[i], greatest);
    }
    return (weyl_tally){.nonzeros = (double)(nonzeros[0] + nonzeros[1]),
                        .gaps = (double)(2 * count - numbers[0] - numbers[1]),
                        .fractions = (double)(fractions[0] + fractions[1]),
                        .least = fmin(least[0], least[1]),
                        .greatest = fmax(greatest[0], greatest[1])};
}

typedef struct {
    weyl_job *job;
    weyl_matrix y; ///< Stored by rows.
    weyl_tally *tallies;
} tallying;

static void tally_part(void *context, int part, int parts) {
    const tallying *t = context;
    const int64_t width = weyl_min(t->y.cols, TILE_ENTRIES);
    const int64_t height = TILE_ENTRIES / width;
    const int64_t across = (t->y.cols - 1) / width + 1;
    const int64_t tiles = across * ((t->y.rows - 1) / height + 1);
    pair room[TILE_ENTRIES / 2 + 1];
    weyl_tally tally = EMPTY;
    const int64_t end = weyl_split(tiles, 1, part + 1, parts);
    for (int64_t tile = weyl_split(tiles, 1, part, parts); tile < end && weyl_proceed(t->job, NAN);
         tile++) {
        const int64_t row = tile / across * height;
        const int64_t col = tile % across * width;
        const weyl_matrix from = weyl_block_of(t->y, row, col, weyl_min(height, t->y.rows - row),
                                               weyl_min(width, t->y.cols - col));
        const int64_t count = from.rows * from.cols;
        weyl_kernels_for(t->job, WEYL_FLOAT64)->pack(room, from.cols, &from, NULL);
        room[count / 2][count % 2] = NAN; // Completes the last pair.
        weyl_merge_tallies(&tally, tally_of(room, (count + 1) / 2));
        tally.gaps -= (double)(count % 2);
    }
    t->tallies[part] = tally;
}

weyl_status weyl_tally_matrix(weyl_job *job, weyl_matrix y, weyl_tally *tally) {
    WEYL_SCRATCH(scratch);
    const int parts = weyl_parts(job, 16 * (double)y.rows * (double)y.cols);
    tallying t = {job, weyl_stored_by_rows(&y) ? y : weyl_transposed(y), NULL};
    *tally = EMPTY;
    if (y.rows == 0 || y.cols == 0)
        return WEYL_OK;
    WEYL_ALLOC(t.tallies, &scratch, parts, 1, job->error);
    weyl_parallel(job, parts, tally_part, &t);
    for (int part = 0; part < parts; part++)
        weyl_merge_tallies(tally, t.tallies[part]);
    job->pass_count++;
    return weyl_poll(job, NAN);
}

weyl_status weyl_survey_entries(weyl_job *job, const weyl_operator *a, weyl_survey *out) {
    weyl_tally t;
    WEYL_TRY(a->backend->tally ? a->backend->tally(a, job, &t)
                               : weyl_tally_matrix(job, a->data, &t));
    *out = (weyl_survey){.nonzeros = (int64_t)t.nonzeros,
                         .gaps = (int64_t)t.gaps,
                         .whole_numbers = t.fractions == 0,
                         .least = t.least,
                         .greatest = t.greatest};
    return WEYL_OK;
}
