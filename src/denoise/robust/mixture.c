// Residuals are a mixture of two groups (Efron 2008). The data's own follow Student's t at their
// lines' levels. Outliers fall anywhere alike, with one distribution of sizes, which is estimated
// by EM as a histogram of octaves.
#include "denoise/robust/mixture.h"

#include "base/select.h"
#include "linalg/basis.h"

enum { OCTAVES = 64, EM_STEPS = 12, SAMPLE = 1 << 14 };

// An entry is gross if its residual passes this multiple of that quantile of all entries' distances
// from their columns' medians. Measured: the details of photographs, spectra and tables stay
// within.
static const double GROSS = 1.8, USUAL_SHARE = 0.9;
// The odds that scattered outliers seem to gather in some line, or to touch at some size.
static const double BY_CHANCE = 0.05;
static const double LEAST_ODDS = 100; // For any outliers at all: decisive on the scale of Jeffreys.
static const double ALIKE = 4;        // Touching residuals differ by at most this factor. Chosen.

typedef struct {
    double own;    ///< The density of its size under t.
    double chance; ///< That it is an outlier.
    int octave;
    bool gross, kept; ///< The second says that it is signal because of where it lies.
} verdict;

/// The density of |x| for t with 4 degrees of freedom, whose median size is that of N(0, level^2).
static double own_density(double x, double level) {
    const double scale = level * WEYL_MEDIAN_SIZE / 0.7407;
    return 0.75 / scale * pow(1 + x / scale * (x / scale) / 4, -2.5);
}

/// By Chernoff's bound on the tail of a Poisson count.
static bool exceeds_chance(double count, double mean, double trials) {
    return count > 2 * mean && count * log(count / mean) - count + mean > log(trials / BY_CHANCE);
}

static weyl_status find_gross_size(const weyl_cleaning *w, const weyl_suspects *s, double *size) {
    WEYL_SCRATCH(scratch);
    const int64_t n = w->y.cols;
    const int64_t rows = weyl_min(SAMPLE / n + WEYL_FEWEST_LINES, w->y.rows);
    const weyl_suspect *next = s->list;
    double *sizes = NULL;
    int64_t count = 0;
    WEYL_ALLOC(sizes, &scratch, rows, n, w->job->error);
    for (int64_t t = 0; t < rows; t++) {
        const int64_t i = t * w->y.rows / rows;
        for (int64_t j = 0; j < n; j++) {
            while (next < s->list + s->count && next->at[0] * n + next->at[1] < i * n + j)
                next++;
            const bool listed = next < s->list + s->count && next->at[0] == i && next->at[1] == j;
            if (weyl_kinds_of(w, i)[j] != WEYL_GAP)
                sizes[count++] =
                    fabs(listed ? next->prediction
                                : (weyl_get(&w->y.data, i, j) - w->medians[j]) / w->span);
        }
    }
    *size = GROSS * weyl_quantile(sizes, count, USUAL_SHARE);
    return WEYL_OK;
}

/// Returns the log of the likelihood's gain over t alone, less Schwarz's penalty for each octave.
static double fit_mixture(const weyl_suspects *s, double entries, verdict *v) {
    double counts[OCTAVES], densities[OCTAVES + 1] = {0}, gains[OCTAVES];
    for (int64_t t = 0; t < s->count; t++)
        v[t].chance = !v[t].kept;
    for (int step = 0; step < EM_STEPS; step++) {
        for (int k = 0; k < OCTAVES; k++)
            counts[k] = 0;
        for (int64_t t = 0; t < s->count; t++)
            counts[v[t].octave] += v[t].chance;
        for (int k = 0; k < OCTAVES; k++) {
            densities[k] = counts[k] / entries / ldexp(s->level, k);
            gains[k] = -counts[k] - log(entries) / 2;
        }
        for (int64_t t = 0; t < s->count; t++) {
            // An octave may be filled only in part, so it has at least the next one's density.
            const double *at = densities + v[t].octave;
            const double density = v[t].kept ? 0 : fmax(at[0], at[1]);
            v[t].chance = density > 0 ? density / (density + v[t].own) : 0;
            gains[v[t].octave] -= step + 1 < EM_STEPS ? 0 : log1p(-v[t].chance);
        }
    }
    double gain = 0;
    for (int k = 0; k < OCTAVES; k++)
        gain += fmax(gains[k], 0);
    return gain;
}

static double value_of(const weyl_cleaning *w, const weyl_suspect *s) {
    return weyl_get(&w->y.data, s->at[0], s->at[1]);
}

/// Peaks and edges give like residuals side by side. Equal gross values are a code, not a peak.
static bool touches(const weyl_cleaning *w, const weyl_suspect *a, const weyl_suspect *b,
                    bool gross) {
    const double ratio = a->residual / b->residual;
    return ratio < ALIKE && ratio > 1 / ALIKE && !(gross && value_of(w, a) == value_of(w, b));
}

/// Pairs that touch, by the octave of the smaller and the number of octaves between them.
typedef struct {
    double seen[OCTAVES][3];
    bool signal[OCTAVES][3];
} pair_table;

/// Marks the kinds of pair of which chance explains under half.
static void test_pairs(const weyl_suspects *s, const verdict *v, double entries,
                       pair_table *pairs) {
    static const double orders[3] = {1, 2, 1}; // Half of those two octaves apart are alike.
    double counts[2][OCTAVES + 2] = {{0}};     // By sign.
    double above[2] = {0, 0};                  // The next octave must not make up for an excess.
    for (int64_t t = 0; t < s->count; t++)
        counts[s->list[t].residual > 0][v[t].octave]++;
    for (int k = OCTAVES - 1; k >= 0; k--) {
        double means[3];
        for (int d = 0; d < 3; d++)
            means[d] = orders[d] / entries *
                       (counts[0][k] * counts[0][k + d] + counts[1][k] * counts[1][k + d]);
        const double seen = weyl_sum_of(pairs->seen[k], 3), mean = weyl_sum_of(means, 3);
        const bool excess = exceeds_chance(seen, mean, OCTAVES) &&
                            exceeds_chance(seen + above[0], mean + above[1], OCTAVES);
        for (int d = 0; d < 3; d++)
            pairs->signal[k][d] = excess && pairs->seen[k][d] > 2 * means[d] + 2 * sqrt(means[d]);
        above[0] = seen;
        above[1] = mean;
    }
}

/// Counts the pairs that touch along `side`, and keeps those of the kinds that are signal.
static void visit_pairs(const weyl_cleaning *w, const weyl_suspects *s, int side, pair_table *pairs,
                        verdict *v) {
    const int64_t n = w->y.cols;
    for (int64_t t = 0, u = 0; t < s->count; t++) {
        const weyl_suspect *a = s->list + t;
        const int64_t wanted = a->at[0] * n + a->at[1] + (side == WEYL_ROWS ? n : 1);
        while (u + 1 < s->count && s->list[u].at[0] * n + s->list[u].at[1] < wanted)
            u++;
        const weyl_suspect *b = s->list + u;
        if (b->at[side] != a->at[side] + 1 || b->at[!side] != a->at[!side] ||
            !touches(w, a, b, v[t].gross))
            continue;
        const int64_t k = weyl_min(v[t].octave, v[u].octave);
        const int64_t d = weyl_min(weyl_max(v[t].octave, v[u].octave) - k, 2);
        pairs->seen[k][d]++;
        v[t].kept |= pairs->signal[k][d];
        v[u].kept |= pairs->signal[k][d];
    }
}

/// The mean count of the lines that are within chance of it.
static double usual_count(const double *counts, int64_t length) {
    double mean = weyl_sum_of(counts, length) / (double)length;
    for (double last = INFINITY; mean < last;) {
        double sum = 0, lines = 0;
        for (int64_t i = 0; i < length; i++) {
            const bool usual = !exceeds_chance(counts[i], mean, (double)length);
            lines += usual;
            sum += usual ? counts[i] : 0;
        }
        last = mean;
        mean = sum / lines;
    }
    return mean;
}

/** A line with more outliers than the others, of those that are `gross` or of the rest, has a long
 * tail of its own. No part of that is a code, which it repeats, or an entry that outweighs the
 * rest. */
static weyl_status keep_tails(const weyl_cleaning *w, const weyl_suspects *s, int side, bool gross,
                              verdict *v) {
    WEYL_SCRATCH(scratch);
    const int64_t length = w->sides[side].length;
    double *counts = NULL;
    WEYL_ALLOC_ZEROS(counts, &scratch, 4, length, w->job->error);
    double *last = counts + length, *codes = counts + 2 * length, *squares = counts + 3 * length;
    for (int64_t i = 0; i < 2 * length; i++)
        last[i] = NAN;
    for (int64_t t = 0; t < s->count; t++) {
        const int64_t line = s->list[t].at[side];
        if (v[t].gross != gross || v[t].chance <= 0.5)
            continue;
        const double value = value_of(w, s->list + t);
        if (gross && (value == last[line] || value == codes[line]))
            codes[line] = value;
        else
            counts[line]++;
        last[line] = value;
        squares[line] += pow(s->list[t].residual, 2);
    }
    const double mean = usual_count(counts, length);
    for (int64_t t = 0; t < s->count; t++) {
        const int64_t line = s->list[t].at[side];
        v[t].kept |= v[t].gross == gross && exceeds_chance(counts[line], mean, (double)length) &&
                     value_of(w, s->list + t) != codes[line] &&
                     2 * pow(s->list[t].residual, 2) < squares[line];
    }
    return WEYL_OK;
}

/// Whether gross entries hold more squares than all others. In a small table, odds cannot show it.
static bool outweigh_rest(const weyl_suspects *s, double entries, const verdict *v) {
    double excess = -entries * s->square;
    for (int64_t t = 0; t < s->count; t++)
        excess += (v[t].gross && v[t].chance > 0.5 ? 1 : -1) * pow(s->list[t].residual, 2);
    return excess > 0;
}

weyl_status weyl_keep_likely_outliers(const weyl_cleaning *w, weyl_suspects *s) {
    WEYL_SCRATCH(scratch);
    const double entries = weyl_sum_of(w->sides[WEYL_COLS].observed, w->y.cols);
    verdict *v = NULL;
    double gross = 0;
    WEYL_ALLOC(v, &scratch, s->count, 1, w->job->error);
    WEYL_TRY(find_gross_size(w, s, &gross));
    for (int64_t t = 0; t < s->count; t++) {
        const double size = fabs(s->list[t].residual);
        v[t] = (verdict){own_density(size, s->list[t].level),
                         .octave = ilogb(fmin(fmax(size / s->level, 1), ldexp(1, OCTAVES - 1))),
                         .gross = size > gross};
    }
    for (int side = 0; side < 2; side++) {
        pair_table pairs = {0};
        visit_pairs(w, s, side, &pairs, v);
        test_pairs(s, v, entries, &pairs);
        visit_pairs(w, s, side, &pairs, v);
    }
    // Near the limit, serial noise alone gives pairs.
    for (int64_t t = 0; t < s->count; t++)
        s->clustered |=
            v[t].kept && fabs(s->list[t].residual) > 2 * WEYL_SUSPECT_LEVELS * s->list[t].level;
    (void)fit_mixture(s, entries, v);
    WEYL_TRY(keep_tails(w, s, WEYL_COLS, false, v));
    WEYL_TRY(keep_tails(w, s, w->transposed ? WEYL_ROWS : WEYL_COLS, true, v));
    const bool any = fit_mixture(s, entries, v) > log(LEAST_ODDS) || outweigh_rest(s, entries, v);
    int64_t count = 0;
    for (int64_t t = 0; any && t < s->count; t++)
        if (v[t].chance > 0.5)
            s->list[count++] = s->list[t];
    s->count = count;
    return WEYL_OK;
}
