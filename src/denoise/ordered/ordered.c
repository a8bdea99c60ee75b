#include "denoise/ordered/ordered.h"

#include "base/random.h"
#include "denoise/ordered/widen.h"
#include "denoise/ordered/wiener.h"
#include "linalg/basis.h"
#include "linalg/cosine.h"
#include "linalg/product.h"
#include "linalg/smooth.h"

enum {
    SHORTEST_ORDER = 16, // A shorter side cannot show a correlation of four standard errors.
    TESTED_VECTORS = 8,
    TESTED_LINES = 4096, // They give a correlation to 0.016.
    NOISE_DRAWS = 16,    // With the window, they give the noise's spectrum to 15% or better.
};

// A note suggests `ordered` from this correlation on, where filtering removes about a fifth of the
// vector's noise or more.
static const double PLAINLY_SMOOTH = 0.5;

static bool is_ordered(const weyl_problem *p, int side) {
    const weyl_ordered order = p->options->ordered;
    return order == WEYL_ORDERED_BOTH || p->law.symmetric ||
           order == (side == WEYL_ROWS ? WEYL_ORDERED_ROWS : WEYL_ORDERED_COLS);
}

/// The largest lag-1 correlation among the leading vectors that is past four standard errors, or 0.
static double smoothness(const weyl_line_set *lines, weyl_matrix vectors, int64_t most_lines) {
    const int64_t end = weyl_min(vectors.cols, most_lines);
    double largest = 0;
    for (int64_t k = 0; k < weyl_min(vectors.rows, TESTED_VECTORS); k++) {
        const double *x = weyl_row(vectors, k);
        double count = 0;
        double sum = 0;
        double squares = 0;
        double steps = 0;
        for (int64_t i = 0, first = -1, last = -1; i < end; i++) {
            if (!weyl_is_live(lines, i))
                continue;
            first = first < 0 ? i : first;
            count++;
            sum += x[i] - x[first];
            squares += (x[i] - x[first]) * (x[i] - x[first]);
            steps += last < 0 ? 0 : (x[i] - x[last]) * (x[i] - x[last]);
            last = i;
        }
        const double correlation = fabs(1 - steps / (squares - sum * sum / count) / 2);
        if (count >= SHORTEST_ORDER && correlation > 4 / sqrt(count))
            largest = fmax(largest, correlation);
    }
    return largest;
}

/// Copies the live entries of `all` to `live`, or back.
static void copy_live(const weyl_line_set *lines, weyl_matrix all, weyl_matrix live, bool back) {
    for (int64_t k = 0; k < all.rows; k++) {
        double *next = weyl_row(live, k);
        for (int64_t i = 0; i < all.cols; i++) {
            double *entry = weyl_row(all, k) + i;
            if (weyl_is_live(lines, i) && back)
                *entry = *next++;
            else if (weyl_is_live(lines, i))
                *next++ = *entry;
        }
    }
}

/// The mean power at each frequency of draws from the covariance, scaled to a mean of 1.
static weyl_status noise_spectrum(const weyl_problem *p, const weyl_candidate *c, int side,
                                  double *spectrum) {
    WEYL_SCRATCH(scratch);
    const weyl_line_set *lines = weyl_lines_of_side(p, side);
    weyl_matrix draws;
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, NOISE_DRAWS, c->cov[side].length, &draws,
                               p->job->error));
    weyl_random_normals(0, draws.rows * draws.cols, draws.data);
    WEYL_TRY(weyl_apply_covariance(p->job, c->cov + side, WEYL_COLOUR, draws));
    const weyl_matrix live = weyl_block_of(draws, 0, 0, draws.rows, lines->live);
    copy_live(lines, draws, live, false);
    WEYL_TRY(weyl_cosine_transform(p->job, live, false));
    double total = 0;
    for (int64_t f = 0; f < live.cols; f++) {
        spectrum[f] = 0;
        for (int64_t k = 0; k < live.rows; k++)
            spectrum[f] += weyl_row(live, k)[f] * weyl_row(live, k)[f];
        total += spectrum[f];
    }
    weyl_scale(spectrum, live.cols, (double)live.cols / total);
    return weyl_smooth_powers(p->job, weyl_doubles(spectrum, 1, live.cols));
}

static double norm_of(weyl_matrix vectors, int64_t k) {
    return sqrt(weyl_dot(weyl_row(vectors, k), weyl_row(vectors, k), vectors.cols));
}

/// Filters `vectors[side]`, and lowers the cosines' misses and the expected loss to match.
static weyl_status filter_side(const weyl_problem *p, const weyl_candidate *c, int side,
                               const weyl_matrix vectors[2], weyl_weights *w) {
    WEYL_SCRATCH(scratch);
    const weyl_line_set *lines = weyl_lines_of_side(p, side);
    const int64_t count = vectors[side].rows;
    double *cosines = side == WEYL_ROWS ? w->left_cosines : w->right_cosines;
    double *spectrum = NULL;
    weyl_noisy_vectors noisy = {0};
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, count, lines->live, &noisy.vectors,
                              p->job->error));
    WEYL_ALLOC(noisy.misses, &scratch, 2, count, p->job->error);
    if (weyl_mixes_lines(c->cov + side)) {
        WEYL_ALLOC(spectrum, &scratch, lines->live, 1, p->job->error);
        WEYL_TRY(noise_spectrum(p, c, side, spectrum));
    }
    noisy.spectrum = spectrum;
    double *norms = noisy.misses + count;
    copy_live(lines, vectors[side], noisy.vectors, false);
    for (int64_t k = 0; k < count; k++) {
        norms[k] = norm_of(noisy.vectors, k);
        noisy.misses[k] = fmax(1 - cosines[k] * cosines[k], 0);
        weyl_scale(weyl_row(noisy.vectors, k), lines->live, 1 / norms[k]);
    }
    WEYL_TRY(weyl_wiener_filter(p->job, noisy));
    for (int64_t k = 0; k < count; k++) {
        weyl_scale(weyl_row(noisy.vectors, k), lines->live, norms[k]);
        // A component's loss is x^2 (1 - left^2 right^2), and its weight is x left right.
        const double weight = w->s[k] * norms[k] * norm_of(vectors[!side], k);
        const double saved =
            weight * weight * ((1 - noisy.misses[k]) / (cosines[k] * cosines[k]) - 1);
        w->loss -= saved < w->loss ? saved : 0;
        cosines[k] = sqrt(1 - noisy.misses[k]);
    }
    copy_live(lines, vectors[side], noisy.vectors, true);
    return WEYL_OK;
}

static weyl_status copy_pair(const weyl_problem *p, const weyl_matrix from[2], weyl_scratch *keep,
                             weyl_matrix to[2]) {
    for (int side = 0; side < 2; side++) {
        WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, from[side].rows, from[side].cols, to + side,
                                  p->job->error));
        weyl_copy(p->job, to[side], from[side]);
    }
    return WEYL_OK;
}

static weyl_ordered order_of(const bool sides[2]) {
    return sides[WEYL_ROWS] ? (sides[WEYL_COLS] ? WEYL_ORDERED_BOTH : WEYL_ORDERED_ROWS)
                            : (sides[WEYL_COLS] ? WEYL_ORDERED_COLS : WEYL_ORDERED_NONE);
}

static weyl_status suggest_order(const weyl_problem *p, const weyl_factors *f) {
    static const char *const sides[] = {[WEYL_ORDERED_ROWS] = "rows",
                                        [WEYL_ORDERED_COLS] = "columns",
                                        [WEYL_ORDERED_BOTH] = "rows and columns"};
    const bool smooth[2] = {!f->lazy &&
                                smoothness(&p->rows, f->left, TESTED_LINES) > PLAINLY_SMOOTH,
                            smoothness(&p->cols, f->right, TESTED_LINES) > PLAINLY_SMOOTH};
    const weyl_ordered order = order_of(smooth);
    if (order == WEYL_ORDERED_NONE)
        return WEYL_OK;
    return weyl_remark(p,
                       "The %s look smooth. If they run in time or wavelength, and are not sorted "
                       "by group, try setting ordered to %s.",
                       sides[order], weyl_ordered_names()[order]);
}

weyl_status weyl_use_order(const weyl_problem *p, const weyl_candidate *c, weyl_factors *f,
                           weyl_pending_certificate *pending, weyl_ordered *filtered) {
    WEYL_SCRATCH(scratch);
    weyl_weights *w = &f->weights;
    int64_t count = 0; // Of the components that have both signal and noise.
    while (count < w->rank && w->s[count] > 0 &&
           w->left_cosines[count] * w->right_cosines[count] > 0)
        count++;
    if (p->options->ordered != WEYL_ORDERED_NONE && c->rule != WEYL_RULE_SHRINK)
        return weyl_remark(p, "Only the rule shrink uses the order of the lines.");
    const bool noisy = count > 0 && c->fit.estimate.sigma > 0 && c->rule == WEYL_RULE_SHRINK;
    if (p->options->ordered == WEYL_ORDERED_NONE)
        return noisy ? suggest_order(p, f) : WEYL_OK;
    weyl_matrix before[2] = {f->left, f->right};
    weyl_matrix after[2];
    bool helps[2];
    for (int side = 0; side < 2; side++)
        helps[side] = noisy && is_ordered(p, side) &&
                      smoothness(weyl_lines_of_side(p, side), before[side], INT64_MAX) > 0;
    *filtered = order_of(helps);
    if (*filtered == WEYL_ORDERED_NONE)
        return weyl_remark(p, "No component is smoother than chance where the lines are ordered, "
                              "so nothing was filtered.");
    WEYL_TRY(copy_pair(p, before, p->scratch, after));
    const weyl_matrix leading[2] = {weyl_rows_of(after[0], 0, count),
                                    weyl_rows_of(after[1], 0, count)};
    for (int side = 0; side < 2; side++)
        if (helps[side])
            WEYL_TRY(filter_side(p, c, side, leading, w));
    f->left = after[WEYL_ROWS];
    f->right = after[WEYL_COLS];
    f->not_orthonormal = true;
    if (isnan(pending->certificate.error))
        return WEYL_OK;
    weyl_matrix copies[4];
    WEYL_TRY(copy_pair(p, before, &scratch, copies));
    WEYL_TRY(copy_pair(p, after, &scratch, copies + 2));
    return weyl_widen_certificate(p->job, c, w->s, copies, copies + 2, pending);
}
