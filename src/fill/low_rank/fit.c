// Sweeps over both sides, and the choice of the rank. Components are added in batches, those that
// the posterior cannot hold up are dropped, and held-out entries say when to stop.
#include <string.h>

#include "base/random.h"
#include "fill/low_rank/model.h"
#include "linalg/basis.h"

enum {
    FIRST_BATCH = 6,
    FRESH_SWEEPS = 2, // Steps of power iteration that a new component gets before it is judged.
    MOST_EXTRA_SWEEPS = 6, // Measured with up to 97% of gaps: more gain little.
    STAGE_SWEEPS = 12,
    MOST_SWEEPS = 300,
    PROBES = 512, // Gaps at which a sweep's change is measured.
};

// Empirical, on planted and real matrices. A batch has settled once a sweep lowers the noise
// variance by less than the first, and is the last if it lowers the held-out error by less than
// the second.
static const double STAGE_CHANGE = 0.03;
static const double LEAST_GAIN = 0.01;

// A component's odds are the product over both sides of its squared means over its variances. They
// are 1 at the edge of the noise's spectrum (Nakajima et al. 2013), and 4 about 6% above it.
static const double CLEAR_ODDS = 4;
// In a long, thin matrix, sweeps wear a false component down too slowly for its odds to tell.
// Measured: its factor of them from the long side stalls under 0.18 at any shape.
static const double FAINT_ODDS = 0.2;
static const double SIGNIFICANT = 2; // Standard errors of a difference in held-out error.

static void update_noise(weyl_low_rank *m) {
    const weyl_factor_side *s = m->sides;
    const double seen = fmax(weyl_sum_of(s->seen, s->length), 1);
    const double rows = weyl_sum_of(s[0].spent, s[0].length);
    const double cols = weyl_sum_of(s[1].spent, s[1].length);
    // The two sides count the k^2 parameters of a rotation twice.
    const double freedom = seen - rows - cols + rows / (double)s[0].live * cols / (double)s[1].live;
    const double least = fmax((seen - rows) * (seen - cols) / seen / 2, 1);
    m->noise = fmax(weyl_sum_of(s[1].residuals, s[1].length) / fmax(freedom, least), m->rounding);
}

/// Fits the priors, and writes each component's odds.
static void update_priors(weyl_low_rank *m, double *odds) {
    for (int64_t k = 0; k < m->count; k++) {
        odds[k] = 1;
        for (int side = k < m->offset; side < 2; side++) {
            const weyl_factor_side *s = m->sides + side;
            const double *shifts = k < m->offset ? m->a.adjust.col_shift : NULL;
            double product = 0;
            double weight = 0;
            double squares = 0;
            double variances = 0;
            for (int64_t i = 0; i < s->length; i++) {
                const double x =
                    weyl_row(s->factors, i)[k] + (shifts ? shifts[i] * s->scales[i] : 0);
                product += x * s->scales[i];
                weight += s->scales[i] * s->scales[i];
                squares += x * x;
                variances += weyl_row(s->variances, i)[k];
            }
            s->centres[k] = product / weight;
            // Without noise, `noise` is only a floor, which a narrow prior would turn into bias.
            const double spread = weyl_is_exact(m)
                                      ? squares
                                      : fmax(squares - product * s->centres[k], 0x1p-44 * squares);
            s->priors[k] = (spread + variances) / (double)s->live;
            odds[k] *= squares / variances;
        }
    }
}

/// Drops the components whose odds are under 1.
static void drop_components(weyl_low_rank *m, double *odds) {
    int64_t kept = m->offset;
    for (int64_t k = m->offset; k < m->count; k++) {
        if (!(odds[k] >= 1))
            continue;
        for (const weyl_factor_side *s = m->sides; kept < k && s < m->sides + 2; s++) {
            s->centres[kept] = s->centres[k];
            s->priors[kept] = s->priors[k];
            for (int64_t i = 0; i < s->length; i++) {
                weyl_row(s->factors, i)[kept] = weyl_row(s->factors, i)[k];
                weyl_row(s->variances, i)[kept] = weyl_row(s->variances, i)[k];
            }
        }
        odds[kept++] = odds[k];
    }
    m->count = kept;
}

static weyl_status sweep(weyl_low_rank *m, bool may_drop, bool rescales, double *odds) {
    WEYL_TRY(weyl_solve_side(m, 0));
    WEYL_TRY(weyl_solve_side(m, 1));
    if (m->fresh > 0)
        return WEYL_OK;
    update_noise(m);
    if (rescales && !weyl_is_exact(m))
        WEYL_TRY(weyl_update_scales(m));
    WEYL_TRY(weyl_rotate_factors(m));
    update_priors(m, odds);
    if (may_drop)
        drop_components(m, odds);
    return WEYL_OK;
}

/// New components start at random, as large as the noise's own, with a ridge too weak to end them.
static weyl_status add_components(weyl_low_rank *m, int64_t count, int stage) {
    WEYL_TRY(weyl_reserve_factors(m, m->count + count));
    const double seen = weyl_sum_of(m->sides[0].seen, m->a.rows);
    const double lines[2] = {(double)m->sides[0].live, (double)m->sides[1].live};
    const double share = seen / (lines[0] * lines[1]);
    const double edge = sqrt(m->noise * share) * (sqrt(lines[0]) + sqrt(lines[1]));
    const uint64_t seed = weyl_random_bits(m->job->run.seed, UINT64_MAX - (uint64_t)stage);
    for (int side = 0; side < 2; side++) {
        const weyl_factor_side *s = m->sides + side;
        const double size = side * sqrt(edge / share / lines[side]);
        for (int64_t i = 0; i < s->length; i++) {
            double *x = weyl_row(s->factors, i) + m->count;
            weyl_random_direction(weyl_random_bits(seed, (uint64_t)i), count, x);
            weyl_scale(x, count, s->scales[i] != 0 ? size : 0);
            memset(weyl_row(s->variances, i) + m->count, 0, (size_t)count * sizeof *x);
        }
        for (int64_t k = m->count; k < m->count + count; k++) {
            s->centres[k] = 0;
            s->priors[k] = m->noise / (edge / 2);
        }
    }
    m->count += count;
    m->fresh = count;
    return WEYL_OK;
}

/// For each number of factors, the held-out squared error beyond that of all of them.
typedef struct {
    double total;
    double *sums, *squares; ///< Of the entries' differences.
    double *errors;         ///< Room for one entry's.
} held_errors;

static void score(const weyl_low_rank *m, held_errors *e) {
    const weyl_mask *gaps = m->pattern->sides;
    e->total = 0;
    for (int64_t k = 0; k <= m->count; k++)
        e->sums[k] = e->squares[k] = 0;
    for (int64_t i = 0; i < m->a.rows; i++) {
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            if (!weyl_is_held(gaps, at))
                continue;
            const int64_t j = gaps->cols[at];
            const double *u = weyl_row(m->sides[0].factors, i);
            const double *v = weyl_row(m->sides[1].factors, j);
            const double level = 1 / (m->sides[0].scales[i] * m->sides[1].scales[j]);
            double error = gaps->values[at];
            for (int64_t k = 0; k <= m->count; k++) {
                e->errors[k] = m->weights[j] * error * error;
                error -= k < m->count ? u[k] * v[k] * level : 0;
            }
            e->total += e->errors[m->count];
            for (int64_t k = 0; k < m->count; k++) {
                const double difference = e->errors[k] - e->errors[m->count];
                e->sums[k] += difference;
                e->squares[k] += difference * difference;
            }
        }
    }
}

static bool is_faint(const weyl_low_rank *m, int64_t k) {
    const weyl_factor_side *s = m->sides + (m->sides[1].live > m->sides[0].live);
    double squares = 0;
    double variances = 0;
    for (int64_t i = 0; i < s->length; i++) {
        squares += pow(weyl_row(s->factors, i)[k], 2);
        variances += weyl_row(s->variances, i)[k];
    }
    return squares < FAINT_ODDS * variances;
}

/// Drops the last components if they clearly harm, or are weak and do not clearly help.
static void cut_rank(weyl_low_rank *m, const held_errors *e, const double *odds) {
    int64_t best = m->count;
    bool weak = true;
    for (int64_t k = m->count - 1; k >= m->offset; k--) {
        const double margin = SIGNIFICANT * sqrt(e->squares[k]);
        weak = weak && (is_faint(m, k) ? e->sums[k] <= margin
                                       : odds[k] < CLEAR_ODDS && e->sums[k] <= margin / 2);
        if (weak || (e->sums[k] < -margin && e->sums[k] < e->sums[best]))
            best = k;
    }
    m->count = best;
}

/// What the posterior leaves out, such as components too weak to find, if it shows clearly.
static weyl_status measure_excess(weyl_low_rank *m) {
    WEYL_SCRATCH(scratch);
    const weyl_mask *gaps = m->pattern->sides;
    const double count = fmax((double)m->pattern->held, 1);
    double *values = NULL;
    WEYL_ALLOC(values, &scratch, 2, gaps->count, m->job->error);
    weyl_predict_low_rank(m, values, values + gaps->count);
    double sum = 0;
    double squares = 0;
    for (int64_t at = 0; at < gaps->count; at++) {
        if (!weyl_is_held(gaps, at))
            continue;
        const double excess = pow(gaps->values[at] - values[at], 2) / values[gaps->count + at] - 1;
        sum += excess;
        squares += excess * excess;
    }
    m->held_excess = fmax(sum - SIGNIFICANT * sqrt(squares), 0) / count;
    return WEYL_OK;
}

/// New components find their directions more slowly the more gaps there are to each observed entry.
static weyl_status settle_stage(weyl_low_rank *m, double *odds) {
    const double entries = (double)m->sides[0].live * (double)m->sides[1].live;
    const double seen = fmax(weyl_sum_of(m->sides[0].seen, m->a.rows), 1);
    const int extra = (int)fmin(entries / seen - 1, MOST_EXTRA_SWEEPS);
    for (int round = 0; m->fresh > 0 && round < FRESH_SWEEPS + extra; round++)
        WEYL_TRY(sweep(m, false, false, odds));
    m->fresh = 0;
    for (int round = 0; round < STAGE_SWEEPS; round++) {
        const double before = m->noise;
        WEYL_TRY(sweep(m, round > extra, true, odds));
        if (round > extra && fabs(m->noise - before) <= STAGE_CHANGE * before)
            break;
    }
    return WEYL_OK;
}

weyl_status weyl_choose_rank(weyl_low_rank *m, const weyl_pattern *trial) {
    WEYL_SCRATCH(scratch);
    m->job->stage = "choosing the rank";
    WEYL_TRY(weyl_start_low_rank(m, trial));
    const int64_t size = weyl_min(m->sides[0].live - m->offset, m->sides[1].live);
    const int64_t most = weyl_max(weyl_min(m->most, size - 1), 0);
    double *odds = NULL;
    WEYL_ALLOC(odds, &scratch, 4, most + 2, m->job->error);
    held_errors e = {0, odds + most + 2, odds + 2 * (most + 2), odds + 3 * (most + 2)};
    if (m->offset)
        WEYL_TRY(sweep(m, false, false, odds));
    score(m, &e);
    int64_t batch = FIRST_BATCH;
    for (int stage = 0; weyl_rank_of(m) < most && !weyl_is_exact(m); stage++) {
        const int64_t count = m->count;
        const double error = e.total;
        const int64_t added = weyl_min(batch, most - weyl_rank_of(m));
        WEYL_TRY(add_components(m, added, stage));
        WEYL_TRY(settle_stage(m, odds));
        score(m, &e);
        const int64_t gained = m->count - count;
        const bool faint = gained > 0 && is_faint(m, m->count - 1);
        m->exhausted = gained < added || faint;
        // Many components of one size hide each other, so that the first of them gain little.
        const bool crowded = !m->exhausted && odds[m->count - 1] >= CLEAR_ODDS && stage < 2;
        if (gained <= 0 || !(crowded || e.total < (1 - LEAST_GAIN) * error))
            break;
        batch = weyl_max(FIRST_BATCH / 2, gained == added ? m->count : gained);
    }
    const int64_t grown = m->count;
    cut_rank(m, &e, odds);
    m->exhausted &= m->count == grown || odds[m->count] < CLEAR_ODDS || is_faint(m, m->count);
    return measure_excess(m);
}

/// The mean squared change, since the last call, of the whitened estimate at some of the gaps.
static double probe(const weyl_low_rank *m, double *last) {
    const weyl_mask *gaps = m->pattern->sides;
    const int64_t count = weyl_min(gaps->count, PROBES);
    double change = 0;
    for (int64_t n = 0, i = 0; n < count; n++) {
        const int64_t at = (int64_t)((double)n * (double)gaps->count / (double)count);
        while (gaps->starts[i + 1] <= at)
            i++;
        const int64_t j = gaps->cols[at];
        const double scale = m->sides[0].scales[i] * m->sides[1].scales[j];
        if (scale == 0)
            continue;
        const double value =
            weyl_dot(weyl_row(m->sides[0].factors, i), weyl_row(m->sides[1].factors, j), m->count);
        change += pow(value - last[n] * scale, 2) / (double)count;
        last[n] = value / scale;
    }
    return change;
}

weyl_status weyl_refit_low_rank(weyl_low_rank *m, const weyl_pattern *pattern, double tolerance) {
    WEYL_SCRATCH(scratch);
    enum { RESCALING_SWEEPS = 8 }; // Later ones keep the levels, which could flip for ever.
    double *last = NULL;
    WEYL_ALLOC_ZEROS(last, &scratch, PROBES + m->count, 1, m->job->error);
    m->job->stage = "filling gaps";
    m->pattern = pattern;
    WEYL_TRY(weyl_count_totals(m));
    (void)probe(m, last);
    double change = INFINITY;
    m->settled = false;
    for (int round = 0; round < MOST_SWEEPS && !m->settled; round++) {
        const double before = change;
        WEYL_TRY(sweep(m, round > 0, round < RESCALING_SWEEPS, last + PROBES));
        change = probe(m, last);
        m->least_odds = weyl_rank_of(m) > 0 ? last[PROBES + m->count - 1] : 0;
        const double spent =
            weyl_sum_of(m->sides[0].spent, m->a.rows) + weyl_sum_of(m->sides[1].spent, m->a.cols);
        const double error = m->noise * spent / fmax(weyl_sum_of(m->sides[0].seen, m->a.rows), 1);
        // Without noise it goes on to the rounding of the entries, where the change stops falling.
        m->settled = change <= tolerance * error && (!weyl_is_exact(m) || change >= before);
    }
    return WEYL_OK;
}
