#include "fill/pattern.h"

#include "base/random.h"

enum {
    MOST_HELD = 20000, // This many measure a squared error to 1%.
    FEWEST_RUNS = 64,  // Longer runs are cut, so that no few of them decide.
    FEWEST_LEFT = 2,   // Observed entries that a line keeps.
    DRAWS_PER_ENTRY = 16,
};

// Chosen so that a trial is nearly as good as the full fit, and still ranks the methods.
static const double HELD_SHARE = 0.08;

/// A counting sort by column.
static weyl_status transpose(weyl_job *job, weyl_pattern *p, weyl_scratch *keep) {
    const weyl_mask *from = p->sides;
    weyl_mask *to = p->sides + 1;
    *to = (weyl_mask){.count = from->count};
    WEYL_ALLOC_ZEROS(to->starts, keep, p->lengths[1] + 2, 1, job->error);
    WEYL_ALLOC(to->cols, keep, to->count, 1, job->error);
    if (from->values)
        WEYL_ALLOC(to->values, keep, to->count, 1, job->error);
    int64_t *next = to->starts + 1;
    for (int64_t at = 0; at < from->count; at++)
        next[from->cols[at] + 1]++;
    for (int64_t j = 0; j < p->lengths[1]; j++)
        next[j + 1] += next[j];
    for (int64_t i = 0; i < p->lengths[0]; i++) {
        for (int64_t at = from->starts[i]; at < from->starts[i + 1]; at++) {
            const int64_t place = next[from->cols[at]]++;
            to->cols[place] = i;
            if (from->values)
                to->values[place] = from->values[at];
        }
    }
    return WEYL_OK;
}

weyl_status weyl_pattern_of(weyl_job *job, weyl_mask gaps, int64_t rows, int64_t cols,
                            weyl_scratch *keep, weyl_pattern *pattern) {
    gaps.values = NULL;
    *pattern = (weyl_pattern){{rows, cols}, {gaps}, 0, 0};
    if (gaps.count == 0)
        WEYL_ALLOC_ZEROS(pattern->sides[0].starts, keep, rows + 1, 1, job->error);
    return transpose(job, pattern, keep);
}

static bool starts_run(const weyl_mask *gaps, int64_t line, int64_t at) {
    return at == gaps->starts[line] || gaps->cols[at] != gaps->cols[at - 1] + 1;
}

int64_t weyl_count_runs(const weyl_pattern *p, int side) {
    const weyl_mask *gaps = p->sides + side;
    int64_t runs = 0;
    for (int64_t i = 0; i < p->lengths[side]; i++)
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
            runs += starts_run(gaps, i, at);
    return runs;
}

static int compare(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool is_gap(const weyl_mask *gaps, int64_t row, int64_t col) {
    const size_t count = (size_t)weyl_gaps_in(gaps, row);
    return count > 0 && bsearch(&col, gaps->cols + gaps->starts[row], count, sizeof col, compare);
}

typedef struct {
    const weyl_pattern *real;
    const double *scales[2];
    int64_t *left[2]; ///< The observed entries of each line.
    int64_t live[2], observed;
    int64_t *places, count; ///< Of the held entries: row times columns, plus column.
    double cut;
} drawing;

static bool is_live(const drawing *d, int side, int64_t line) {
    return !d->scales[side] || d->scales[side][line] != 0;
}

static void count_observed(drawing *d) {
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < d->real->lengths[side]; i++)
            d->live[side] += is_live(d, side, i);
    for (int side = 0; side < 2; side++) {
        const weyl_mask *gaps = d->real->sides + side;
        for (int64_t i = 0; i < d->real->lengths[side]; i++) {
            int64_t left = d->live[!side];
            for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
                left -= is_live(d, !side, gaps->cols[at]);
            d->left[side][i] = is_live(d, side, i) ? left : 0;
            d->observed += side * d->left[side][i];
        }
    }
}

/// The lengths of at most `most` evenly spaced runs, leaving out lines that are not live.
static int64_t sample_runs(const drawing *d, int side, int64_t runs, int64_t most,
                           int64_t *lengths) {
    const weyl_mask *gaps = d->real->sides + side;
    const int64_t step = runs / most + 1;
    int64_t count = 0;
    for (int64_t i = 0, run = 0; i < d->real->lengths[side]; i++) {
        bool chosen = false;
        for (int64_t at = gaps->starts[i]; is_live(d, side, i) && at < gaps->starts[i + 1]; at++) {
            if (starts_run(gaps, i, at) && (chosen = run++ % step == 0))
                lengths[count++] = 0;
            if (chosen)
                lengths[count - 1] += is_live(d, !side, gaps->cols[at]);
        }
    }
    return count;
}

static void draw(drawing *d, uint64_t seed, int64_t wanted) {
    enum { SAMPLED_RUNS = 512 };
    const int64_t *sizes = d->real->lengths;
    const int64_t runs[2] = {weyl_count_runs(d->real, 0), weyl_count_runs(d->real, 1)};

    const int side = runs[1] < runs[0]; // That of the longer runs.
    int64_t lengths[SAMPLED_RUNS + 1];
    const int64_t sampled = sample_runs(d, side, runs[side], SAMPLED_RUNS, lengths);
    const int64_t longest = weyl_max(wanted / FEWEST_RUNS, 1);
    double entries = 0;
    for (int64_t n = 0; n < sampled; n++) {
        entries += (double)lengths[n];
        d->cut += (double)weyl_max(lengths[n] - longest, 0);
    }
    d->cut /= fmax(entries, 1);
    for (int64_t n = 0; n < DRAWS_PER_ENTRY * wanted && d->count < wanted; n++) {
        const uint64_t stream = weyl_random_bits(seed, (uint64_t)n);
        const int64_t real = sampled ? lengths[weyl_random_bits(stream, 0) % (uint64_t)sampled] : 1;
        const int64_t length = weyl_max(weyl_min(real, longest), 1);
        int64_t at[2];
        at[side] = (int64_t)(weyl_random_bits(stream, 1) % (uint64_t)sizes[side]);
        const int64_t end =
            1 + (int64_t)(weyl_random_bits(stream, 2) % (uint64_t)(sizes[!side] + length - 1));
        for (at[!side] = weyl_max(end - length, 0);
             at[!side] < weyl_min(end, sizes[!side]) && d->count < wanted; at[!side]++) {
            if (d->left[0][at[0]] <= FEWEST_LEFT || d->left[1][at[1]] <= FEWEST_LEFT ||
                is_gap(d->real->sides, at[0], at[1]))
                continue;
            d->left[0][at[0]]--;
            d->left[1][at[1]]--;
            d->places[d->count++] = at[0] * sizes[1] + at[1];
        }
    }
    qsort(d->places, (size_t)d->count, sizeof *d->places, compare);
    int64_t distinct = 0;
    for (int64_t i = 0; i < d->count; i++)
        if (i == 0 || d->places[i] != d->places[i - 1])
            d->places[distinct++] = d->places[i];
    d->count = distinct;
}

static weyl_status read_held(weyl_job *job, const weyl_operator *a, const drawing *d,
                             const weyl_mask *all) {
    WEYL_SCRATCH(scratch);
    weyl_piece *pieces = NULL;
    WEYL_ALLOC(pieces, &scratch, d->count, 1, job->error);
    for (int64_t at = 0, n = 0; at < all->count; at++) {
        if (!weyl_is_held(all, at))
            continue;
        pieces[n] = (weyl_piece){d->places[n] / a->cols, all->cols[at],
                                 weyl_doubles(all->values + at, 1, 1)};
        n++;
    }
    weyl_operator plain = *a;
    plain.adjust.row_scale = plain.adjust.col_scale = NULL;
    return d->count > 0 ? weyl_read_pieces(job, &plain, pieces, d->count) : WEYL_OK;
}

weyl_status weyl_hold_out(weyl_job *job, const weyl_operator *a, const weyl_pattern *real,
                          weyl_scratch *keep, weyl_pattern *trial) {
    WEYL_SCRATCH(scratch);
    drawing d = {.real = real, .scales = {a->adjust.row_scale, a->adjust.col_scale}};
    WEYL_ALLOC(d.left[0], &scratch, a->rows + a->cols, 1, job->error);
    d.left[1] = d.left[0] + a->rows;
    count_observed(&d);
    const int64_t wanted = (int64_t)fmin(HELD_SHARE * (double)d.observed, MOST_HELD);
    WEYL_ALLOC(d.places, &scratch, wanted, 1, job->error);
    draw(&d, job->run.seed, wanted);

    const weyl_mask *gaps = real->sides;
    weyl_mask all = {0};
    WEYL_ALLOC_ZEROS(all.starts, keep, a->rows + 1, 1, job->error);
    WEYL_ALLOC(all.cols, keep, gaps->count + d.count, 1, job->error);
    WEYL_ALLOC(all.values, keep, gaps->count + d.count, 1, job->error);
    for (int64_t i = 0, gap = 0, held = 0; i < a->rows; all.starts[++i] = all.count) {
        for (;; all.count++) {
            const int64_t of_gap = gap < gaps->starts[i + 1] ? gaps->cols[gap] : a->cols;
            const int64_t of_held = held < d.count ? d.places[held] - i * a->cols : a->cols;
            if (weyl_min(of_gap, of_held) >= a->cols)
                break;
            all.cols[all.count] = weyl_min(of_gap, of_held);
            all.values[all.count] = of_gap < of_held ? NAN : 0;
            *(of_gap < of_held ? &gap : &held) += 1;
        }
    }
    WEYL_TRY(read_held(job, a, &d, &all));
    *trial = (weyl_pattern){{a->rows, a->cols}, {all}, d.count, d.cut};
    return transpose(job, trial, keep);
}

void weyl_gather_gaps(const weyl_pattern *p, weyl_matrix x, double *values) {
    for (int64_t i = 0; i < p->lengths[0]; i++)
        for (int64_t at = p->sides[0].starts[i]; at < p->sides[0].starts[i + 1]; at++)
            values[at] = weyl_get(&x, i, p->sides[0].cols[at]);
}
