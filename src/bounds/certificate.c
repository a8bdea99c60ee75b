// docs/theory.md derives each formula here.
#include "bounds/certificate.h"

#include <math.h>
#include <string.h>

#include "bounds/noise.h"
#include "laws/laws.h"
#include "linalg/basis.h"
#include "os/libc.h"

enum { LONGEST_SENTENCE = 384 };

static const char TOO_FEW[] = "Too few entries are left beside the components to put a limit on "
                              "sigma. Give sigma to get bounds.";
static const char REFUTED[] = "The data shows more components than max_rank allows, so no bound "
                              "that rests on it is given.";
static const char TOO_WEAK[] = "The weakest component is within the limit on the noise, so there "
                               "is no bound on the angles. A lower rank may have one.";
static const char NO_COMPONENT[] = "No component was kept, so there is no angle to bound.";

/// What the noise stays within, in the data's units.
typedef struct {
    double sigma, t;
    double norm;
    double means; ///< The Frobenius norm of the error of the column means.
} noise_limits;

static noise_limits gaussian_limits(const weyl_evidence *e, double most) {
    const bool wigner = e->noise == WEYL_ASSUME_WIGNER;
    const double events = wigner ? 3 : 7 + e->centred;
    const double t = sqrt(2 * (log(events) - log(e->delta)));
    double sigma = e->sigma;
    if (sigma < 0) {
        const int64_t k = e->found->vectors.rows;
        const double least = wigner ? weyl_least_wigner_tail(e->rows, most, (double)k, t)
                                    : weyl_least_tail(e->rows, e->cols, (double)k, t);
        sigma = least > 0 ? sqrt(fmax(e->found->spectrum.tails[k], 0) / least) : NAN;
    }
    const double norm = wigner ? weyl_wigner_norm(e->rows, t) : weyl_edge(e->rows, e->cols) + t;
    return (noise_limits){sigma, t, sigma * norm, e->centred ? sigma * (sqrt(e->cols) + t) : 0};
}

static noise_limits limits_of(const weyl_evidence *e, double most) {
    if (e->noise == WEYL_ASSUME_GRAPH) // The 1 covers whatever stands on the diagonal.
        return (noise_limits){.norm = 1 + M_SQRT1_2 * weyl_tau(e->rows, e->cols, e->delta)};
    if (e->noise != WEYL_ASSUME_SUBGAUSSIAN)
        return gaussian_limits(e, most);
    const double delta = e->centred ? e->delta / 2 : e->delta;
    return (noise_limits){.norm = e->sigma * weyl_tau(e->rows, e->cols, delta),
                          .means = e->centred ? e->sigma * weyl_tau(1, e->cols, delta) : 0};
}

/// How far a solver's estimate, relative to its norm, and any one of its vectors may be off.
typedef struct {
    double estimate, vector;
} solver_error;

static solver_error solver_error_of(const weyl_evidence *e) {
    if (e->found->solver != WEYL_SOLVER_LANCZOS)
        return (solver_error){0, 0};
    const weyl_spectrum *spectrum = &e->found->spectrum;
    const double norm = sqrt(fmax(spectrum->tails[0] - spectrum->tails[e->kept], 0));
    return e->type == WEYL_FLOAT32 ? (solver_error){1e-4 * norm, 3e-3}
                                   : (solver_error){1e-6 * norm, 1e-4};
}

/// Singular value `i` of Y, or past those found an upper value for it.
static double observed(const weyl_evidence *e, int64_t i) {
    return sqrt(i < e->found->vectors.rows ? e->found->spectrum.squares[i] : e->found->ceiling);
}

static void bound_values(const weyl_evidence *e, noise_limits noise, solver_error solver,
                         weyl_certificate *c) {
    // Most of the noise lies outside the signal's long side, and adds to squares almost evenly.
    const double short_root = sqrt(fmin(e->rows, e->cols));
    const double rest_root = sqrt(fabs(e->rows - e->cols));
    const double inside = noise.sigma * (2 * short_root + noise.t) + e->rounding;
    const double most = noise.sigma * (rest_root + short_root + noise.t);
    const double least = fmax(e->sigma, 0) * fmax(rest_root - short_root - noise.t, 0);
    for (int64_t i = 0; i < e->kept; i++) {
        const double s = observed(e, i);
        const double up = s * (1 + solver.vector * solver.vector);
        double low = s - noise.norm;
        double high = up + noise.norm;
        if (e->noise == WEYL_ASSUME_GAUSSIAN) {
            low = fmax(low, sqrt(fmax(s * s - most * most, 0)) - inside);
            high = fmin(high, sqrt(fmax(up * up - least * least, 0)) + inside);
        }
        c->signal_low[i] = fmax(low, 0);
        c->signal_high[i] = high;
    }
}

/** The short side's sine, with only the `kept` strongest directions of the signal in the main term.
 * It spends the event that is free: sigma's if that is given, or else the intervals' lower one. */
static double leading_sine(const weyl_evidence *e, noise_limits noise, double length,
                           double cross) {
    const double k = (double)e->kept;
    const double s = observed(e, e->kept - 1);
    const double next = observed(e, e->kept);
    const double t = sqrt(noise.t * noise.t + 2 * log(k * (k + 1)));
    const double leading = noise.sigma * weyl_cross_block_norm(length, k, t) + e->rounding;
    const double room = 1 - pow(noise.norm / s, 2) - cross / (s - next) * cross / (s + next);
    return s > next && room > 0 ? leading / s / room : INFINITY;
}

/// The sine on the side whose vectors have `length` entries. `most` is NaN if no rank is assumed.
static double sine_bound(const weyl_evidence *e, noise_limits noise, solver_error solver,
                         double length, double most) {
    const double s = e->kept > 0 ? observed(e, e->kept - 1) : 0;
    if (!(s > noise.norm))
        return NAN;
    double sine = noise.norm / s;
    if (e->noise == WEYL_ASSUME_GAUSSIAN && !isnan(most)) {
        const double cross =
            noise.sigma * weyl_cross_block_norm(length, most, noise.t) + e->rounding;
        sine = fmin(sine, cross / s / (1 - sine * sine));
        if (length < fmax(e->rows, e->cols))
            sine = fmin(sine, leading_sine(e, noise, length, cross));
    }
    sine += fmin(solver.vector, solver.estimate / s);
    return sine < 1 ? sine : NAN;
}

static double frobenius_bound(const weyl_evidence *e, double norm, double most) {
    int64_t k = 0;
    double reweighting = 0;
    for (int64_t i = 0; i < e->kept; i++) {
        const bool certain = i == k && e->weights[i] > 0 && observed(e, i) > norm;
        const double change = certain ? observed(e, i) - e->weights[i] : e->weights[i];
        reweighting += change * change;
        k += certain;
    }
    const double hidden = observed(e, k) + norm;
    const double leak = k > 0 ? fmin(norm * norm / (observed(e, k - 1) - norm), hidden) : 0;
    return sqrt((double)k * (2 * norm * norm + leak * leak) +
                (most - (double)k) * hidden * hidden) +
           sqrt(reweighting);
}

static double operator_bound(const weyl_evidence *e, double norm) {
    double change = observed(e, e->kept);
    for (int64_t i = 0; i < e->kept; i++)
        change = fmax(change, fabs(observed(e, i) - e->weights[i]));
    return norm + change;
}

/// snprintf would take longer than all the bounds together.
static char *append_count(char *end, int64_t count) {
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + count % 10);
    while ((count /= 10) > 0);
    return weyl_append(end, first);
}

static void state_assumptions(const weyl_evidence *e, int64_t most, char *end) {
    static const char *const noises[] = {
        [WEYL_ASSUME_GAUSSIAN] = "the noise is independent and Gaussian with one variance",
        [WEYL_ASSUME_WIGNER] = ("the noise is symmetric, otherwise independent, and Gaussian with "
                                "one variance (at most twice that on the diagonal)"),
        [WEYL_ASSUME_SUBGAUSSIAN] = "the noise is sub-Gaussian in every direction",
        [WEYL_ASSUME_GRAPH] = "the links are independent, and the signal is their probabilities"};
    end = weyl_append(end, e->estimated  ? "These are estimates for the whitened matrix, sound if "
                           : e->whitened ? "The bounds are for the whitened matrix, and hold if "
                                         : "The bounds hold if ");
    end = weyl_append(end, noises[e->noise]);
    if (e->sigma >= 0 && e->noise != WEYL_ASSUME_GRAPH && !e->whitened)
        end = weyl_append(end, ", with sigma as given");
    const bool partial = e->found->solver == WEYL_SOLVER_LANCZOS;
    if ((double)most < fmin(e->rows, e->cols)) {
        end = weyl_append(end, partial ? ", " : ", and ");
        end = append_count(weyl_append(end, "if the true rank is at most "), most);
    }
    if (partial)
        end = weyl_append(end, ", and if the solver found the leading singular values");
    weyl_append(end, ".");
}

weyl_certificate weyl_no_certificate(double delta, const char *reason) {
    return (weyl_certificate){.delta = delta,
                              .assumes = "Nothing is promised.",
                              .withheld = reason,
                              .max_rank = WEYL_UNKNOWN,
                              .noise_norm = NAN,
                              .rank_at_least = WEYL_UNKNOWN,
                              .components = WEYL_UNKNOWN,
                              .left_sin = NAN,
                              .right_sin = NAN,
                              .error = NAN};
}

static const char *why_no_sine(const weyl_certificate *c) {
    if (c->components == 0)
        return NO_COMPONENT;
    return isnan(c->left_sin) || isnan(c->right_sin) ? TOO_WEAK : NULL;
}

weyl_status weyl_certificate_from(const weyl_evidence *e, weyl_scratch *keep, weyl_certificate *c,
                                  double *distance, weyl_error *error) {
    const int64_t found = e->found->vectors.rows;
    const int64_t most =
        weyl_min(e->max_rank >= 0 ? e->max_rank : 2 * found + 2, (int64_t)fmin(e->rows, e->cols));
    noise_limits noise = limits_of(e, (double)most);
    noise.norm += e->rounding;
    int64_t certain = 0;
    while (certain < found && observed(e, certain) > noise.norm)
        certain++;
    const bool refuted = certain > most;
    *distance = NAN;
    *c = weyl_no_certificate(e->delta, refuted ? REFUTED : TOO_FEW);
    if (isnan(noise.norm) || (refuted && e->noise == WEYL_ASSUME_WIGNER && e->sigma < 0))
        return WEYL_OK;

    WEYL_ALLOC(c->signal_low, keep, 2 * e->kept + LONGEST_SENTENCE / 8, 1, error);
    c->signal_high = c->signal_low + e->kept;
    char *sentence = (char *)(c->signal_high + e->kept);
    state_assumptions(e, refuted ? INT64_MAX : most, sentence);
    c->assumes = sentence;
    c->proved = !e->estimated;
    c->max_rank = most;
    c->noise_norm = noise.norm;
    c->rank_at_least = certain;
    c->components = e->kept;
    const solver_error solver = solver_error_of(e);
    const double rank = refuted ? NAN : (double)most;
    bound_values(e, noise, solver, c);
    c->left_sin = sine_bound(e, noise, solver, e->rows, rank);
    c->right_sin = sine_bound(e, noise, solver, e->cols, rank);
    const double frobenius = frobenius_bound(e, noise.norm, rank) + solver.estimate;
    c->error = e->centred ? hypot(frobenius, noise.means) : frobenius;
    c->withheld = refuted ? REFUTED : why_no_sine(c);
    *distance = operator_bound(e, noise.norm) + solver.estimate;
    return WEYL_OK;
}

weyl_status weyl_certify_by_distance(weyl_certificate *c, double distance, const double *values,
                                     int64_t count, weyl_scratch *keep, weyl_error *error) {
    const double sine = count > 0 ? distance / values[count - 1] : NAN;
    c->left_sin = c->right_sin = sine < 1 ? sine : NAN;
    c->signal_low = c->signal_high = NULL;
    c->components = WEYL_UNKNOWN;
    if (isnan(distance))
        return WEYL_OK;
    WEYL_ALLOC(c->signal_low, keep, 2, count, error);
    c->signal_high = c->signal_low + count;
    c->components = count;
    for (int64_t i = 0; i < count; i++) {
        c->signal_low[i] = fmax(values[i] - distance, 0);
        c->signal_high[i] = values[i] + distance;
    }
    if (!isnan(c->error))
        c->withheld = why_no_sine(c);
    return WEYL_OK;
}

void weyl_scale_certificate(weyl_certificate *c, double factor) {
    c->noise_norm *= factor;
    c->error *= factor;
    weyl_scale(c->signal_low, c->components, factor);
    weyl_scale(c->signal_high, c->components, factor);
}
