// The score function, and the level and serial correlation of the residuals, from a sample of rows.
#include "base/select.h"
#include "denoise/robust/predict.h"
#include "linalg/basis.h"

enum {
    SAMPLE_ENTRIES = 1 << 14, // They give a level to 1%.
    LAG = 3,                  // Serial noise, and a spike two entries wide, do not reach this far.
    RUN = 2 * LAG,
    FEWEST_RUNS = 8,
    BINS = 1024,
    BINS_PER_LEVEL = 16,
    WIDTHS = 11, // From WIDEST down to a tenth of it, in thirds of an octave.
};

static const double WIDEST = 5;
static const double LEAST_SERIAL = 0.15; // A weaker correlation changes a level by under 2%.
static const double MOST_CORRELATION = 0.95;
static const double MOST_SERIAL = 0.499; // rho / (1 + rho^2) there. The sweeps diverge from 1/2 on.
// Cauchy noise needs a gain near 3. A line whose level is too high overshoots by gain - 1, so while
// the levels lag behind the fit the gain stays under 2.
static const double MOST_GAIN = 3, MOST_ROUGH_GAIN = 1.8;
// In a round. If the level fell as fast as most lines' errors, the slowest would be left out whole.
static const double FASTEST_FALL = 3;
// Of the variance of the residuals that are not far, over that of their scores. Measured: t(3)
// noise gives 1.2, and Cauchy noise 1.5 to 2.1.
static const double VERY_HEAVY = 1.45;
static const double CLIP = 4; // Levels, in sums that outliers must not rule.

/// Entries are NaN at gaps and on the diagonal, which may be signal.
typedef struct {
    int64_t rows, cols, count;
    double *z, *neighbours[2]; ///< Over their lines' levels.
    double *work;
    double largest; ///< Of the fit's entries, likewise.
} sample;

static weyl_status take_sample(const weyl_cleaning *w, weyl_scratch *keep, sample *s) {
    const int64_t m = w->y.rows;
    const int64_t n = w->y.cols;
    const int64_t runs = weyl_max(SAMPLE_ENTRIES / (RUN * n) + 1, FEWEST_RUNS);
    weyl_prediction room;
    *s = (sample){.rows = weyl_min(runs * RUN, m), .cols = n};
    WEYL_TRY(weyl_alloc_prediction(w, RUN, keep, &room));
    WEYL_ALLOC(s->z, keep, 4 * s->rows, n, w->job->error);
    s->neighbours[0] = s->z + s->rows * n;
    s->neighbours[1] = s->z + 2 * s->rows * n;
    s->work = s->z + 3 * s->rows * n;
    for (int64_t top = 0; top < s->rows; top += RUN) {
        const int64_t first = top + (m - s->rows) * (top / RUN) / (runs - 1);
        const int64_t count = weyl_min(RUN, s->rows - top);
        weyl_predict_rows(w, w->pseudo, first, count, (bool[]){true, true}, &room);
        for (int64_t i = 0; i < count; i++) {
            for (int64_t j = 0, at = (top + i) * n; j < n; j++, at++) {
                const double inverse = w->sides[0].inverses[first + i] * w->sides[1].inverses[j];
                const double fit = weyl_row(room.fit, i + 1)[j];
                s->z[at] = first + i == j ? NAN : (weyl_row(room.y, i)[j] - fit) * inverse;
                for (int side = 0; side < 2; side++)
                    s->neighbours[side][at] =
                        weyl_neighbours(w, &room, side, first, i, j) * inverse;
                s->count += !isnan(s->z[at]);
                s->largest = fabs(fit) * inverse > s->largest ? fabs(fit) * inverse : s->largest;
            }
        }
    }
    return WEYL_OK;
}

static double level_of(const sample *s) {
    int64_t count = 0;
    for (int64_t at = 0; at < s->rows * s->cols; at++)
        if (!isnan(s->z[at]))
            s->work[count++] = fabs(s->z[at]);
    return weyl_quantile(s->work, count, 0.5) / WEYL_MEDIAN_SIZE;
}

static double clipped(double x, double limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

/// Regresses the residuals on their neighbours' along the side where that gives the most.
static bool take_out_serial(weyl_cleaning *w, const sample *s, double level) {
    double weights[2] = {0, 0};
    double correlations[2] = {0, 0};
    for (int side = 0; side < 2; side++) {
        double product = 0;
        double square = 0;
        double own = 0;
        for (int64_t at = 0; at < s->rows * s->cols; at++) {
            const double x = s->neighbours[side][at] / level;
            const double z = s->z[at] / level;
            const bool usual = fabs(z) < CLIP && fabs(x) < 2 * CLIP;
            product += usual ? x * z : 0;
            square += usual ? x * x : 0;
            own += usual ? z * z : 0;
        }
        if (square > 0 && w->sides[side].length >= WEYL_SHORTEST_SERIES)
            weights[side] = clipped(product / square, MOST_SERIAL);
        correlations[side] = fmin(fabs(product) / (2 * own), MOST_CORRELATION);
        w->sides[side].serial = w->sides[side].correlation = 0;
    }
    const int side = fabs(weights[1]) > fabs(weights[0]);
    if (fabs(weights[side]) < LEAST_SERIAL + 2 / sqrt((double)s->count))
        return false;
    w->sides[side].serial = weights[side];
    w->sides[side].correlation = correlations[side];
    for (int64_t at = 0; at < s->rows * s->cols; at++)
        s->z[at] -= weights[side] * s->neighbours[side][at];
    return true;
}

static double bend(const weyl_score *score, double size) {
    const double t = size / score->width;
    return score->power == 1 ? t : score->power == 2 ? t * t : t * t * t * t * (t * t * t * t);
}

/// The score with the least E psi^2 / (E psi')^2, scaled to E psi' = 1. The last bin has the rest.
static weyl_score best_score(const double shares[BINS], double most_gain) {
    static const int powers[] = {8, 2, 1};
    weyl_score best = {8, WIDEST, 1, 0};
    double least = INFINITY;
    int filled[BINS];
    int count = 0;
    for (int bin = 0; bin < BINS; bin++)
        if (shares[bin] > 0)
            filled[count++] = bin;
    for (int option = 0; option < 3 * WIDTHS; option++) {
        weyl_score score = {powers[option / WIDTHS], WIDEST * exp2(-(option % WIDTHS) / 3.0), 1, 0};
        double square = 0;
        double slope = 0;
        for (int at = 0; at < count; at++) {
            const int bin = filled[at];
            const double z = (bin + 0.5) / BINS_PER_LEVEL;
            const double t = bend(&score, z);
            const double weight = shares[bin] / ((1 + t) * (1 + t));
            square += weight * z * z;
            slope += weight * (1 + (1 - score.power) * t);
        }
        if (slope * most_gain > 1 && square < least * slope * slope) {
            least = square / (slope * slope);
            score.gain = 1 / slope;
            best = score;
        }
    }
    return best;
}

static void describe_score(weyl_cleaning *w, const sample *s) {
    double sum = 0, square = 0;
    double near = 0, near_sum = 0, near_square = 0, change_square = 0;
    for (int64_t at = 0; at < s->rows * s->cols; at++) {
        const double z = s->z[at];
        if (isnan(z))
            continue;
        const double pulled = w->score.gain * z / (1 + bend(&w->score, fabs(z)));
        const double kept = fabs(z) <= w->far ? z : 0;
        sum += pulled;
        square += pulled * pulled;
        near += fabs(z) <= w->far;
        near_sum += kept;
        near_square += kept * kept;
        change_square += (pulled - kept) * (pulled - kept);
    }
    const double count = (double)s->count;
    // Skewed noise would leave a bias. It is put back if it exceeds three standard errors.
    const double bias = near_sum / near - sum / count;
    w->score.offset = fabs(bias) * count > 3 * sqrt(change_square) ? bias : 0;
    w->noise = sqrt(square / count);
    w->near_square = near_square / near;
    // Leaving the far entries out has a slope of near / count. The margin is measured on Gaussian
    // noise.
    w->heavy =
        !w->exact && w->near_square * count / near > (1.03 + 4 / sqrt(count)) * w->noise * w->noise;
    w->very_heavy = w->heavy && w->near_square > VERY_HEAVY * w->noise * w->noise;
}

/// Of the sizes of residuals LAG apart, less their lines' means, along the side where it is larger.
static double clustering_of(const sample *s) {
    double *x = s->work;
    for (int64_t at = 0; at < s->rows * s->cols; at++)
        x[at] = isnan(s->z[at]) ? 1 : pow(clipped(s->z[at], WEYL_CLIP_SIGMAS), 2);
    for (int side = 0; side < 2; side++) {
        const int64_t length = side ? s->rows : s->cols;
        const int64_t step = side ? s->cols : 1;
        for (int64_t line = 0; line < (side ? s->cols : s->rows); line++) {
            double *own = x + line * (side ? 1 : s->cols);
            double mean = 0;
            for (int64_t t = 0; t < length; t++)
                mean += own[t * step];
            mean /= (double)length;
            for (int64_t t = 0; t < length; t++)
                own[t * step] -= mean;
        }
    }
    double products[2] = {0, 0};
    for (int64_t i = 0; i < s->rows; i++) {
        const double *row = x + i * s->cols;
        if (i % RUN < LAG && i + LAG < s->rows) // Half of the rows have a partner.
            products[0] += 2 * weyl_dot(row, row + LAG * s->cols, s->cols);
        products[1] += weyl_dot(row, row + LAG, s->cols - LAG);
    }
    return fmax(products[0], products[1]) / weyl_dot(x, x, s->rows * s->cols);
}

weyl_status weyl_choose_score(weyl_cleaning *w, bool swept) {
    WEYL_SCRATCH(scratch);
    sample s;
    double shares[BINS] = {0};
    WEYL_TRY(take_sample(w, &scratch, &s));
    if (s.count == 0)
        return WEYL_OK;
    const double rounding =
        fmax(4 * weyl_epsilon(w->y.data_type), 0x1p-46) * fmax(s.largest, w->span);
    double level = fmax(level_of(&s), rounding);
    w->marginal = level;
    if (swept && take_out_serial(w, &s, level))
        level = fmax(level_of(&s), rounding);
    w->marginal /= level;
    const bool rough = level < WEYL_FALLING * w->level;
    const bool held = swept && level < w->level / FASTEST_FALL;
    w->level = level = held ? w->level / FASTEST_FALL : level;
    w->exact = level == rounding;
    for (int64_t at = 0; at < s.rows * s.cols; at++) {
        s.z[at] = clipped(s.z[at] / level, WEYL_FARTHEST);
        if (!isnan(s.z[at]))
            shares[weyl_min((int64_t)(fabs(s.z[at]) * BINS_PER_LEVEL), BINS - 1)]++;
    }
    double logs[2] = {0, 0};
    for (int bin = 0; bin < BINS; bin++) {
        if (shares[bin] == 0)
            continue;
        shares[bin] /= (double)s.count;
        const double value = log(fmin((bin + 0.5) / BINS_PER_LEVEL, WEYL_MOST_LOGGED));
        logs[0] += shares[bin] * value;
        logs[1] += shares[bin] * value * value;
    }
    w->log_variance = fmax(logs[1] - logs[0] * logs[0], 1); // Gaussian noise has 1.1.
    w->score = best_score(shares, w->exact || held ? 0 : rough ? MOST_ROUGH_GAIN : MOST_GAIN);
    describe_score(w, &s);
    w->noise = w->exact || held ? 1 : w->noise;
    w->clustering = clustering_of(&s);
    return WEYL_OK;
}
