// A fitted component leans towards the noise of the fitted rows. So a new row has smaller scores
// than they have, and leaves some of its signal in the residual. The spike model gives both
// effects.
#include "denoise/apply/row_laws.h"

#include "laws/canonical.h"
#include "laws/laws.h"
#include "laws/spike.h"

/// One component as a new row meets it, in units of the noise's variance.
typedef struct {
    double lost;   ///< The fitted rows' mean squared score, less a new row's.
    double leak;   ///< The mean square of the signal that a new row leaves in its residual.
    double shrink; ///< The signal in a new row's squared score, over that in a fitted row's.
} component;

static component component_of(double square, double m, double n) {
    if (square <= pow(weyl_edge(m, n), 2))
        return (component){fmax(square / m - 1, 0), 0, 0};
    const weyl_spike spike = weyl_spike_of(sqrt(square), m, n);
    const double truth = spike.value * spike.value;
    const double leak = truth * spike.right_miss / m;
    return (component){leak + n / m + n / truth, leak, truth * pow(spike.right, 2) / (square - m)};
}

/// The chi-square with these three cumulants (Pearson 1959), over a variance from `rows` rows.
static weyl_row_law law_with_cumulants(double mean, double second, double third, double rows) {
    const double df = 8 * second * pow(second / third, 2);
    const double scale = df * third / (4 * second);
    return (weyl_row_law){mean - scale, scale, df, df * rows};
}

weyl_row_laws weyl_laws_of_rows(const weyl_denoise_result *model, const weyl_row_frame *frame) {
    const double n = frame->rows;
    const double k = (double)frame->rank;
    const double m = n - (model->mean != NULL);
    const double d = fmax(frame->freedom, 1);
    const double spare = fmax(m - k, 1);
    const bool measured = model->fitted_q > 0;
    const double variance = measured ? model->fitted_q * n / (spare * d) : 1;
    const double inverse_bias = m / fmax(spare - 1, 1); // Of the scores' inverse covariance.
    double mean = d * spare / m;
    double leaks[3] = {0};  // Their first three cumulants.
    double ratios[2] = {0}; // The sums of new over fitted score variances, and of their squares.
    for (int64_t i = 0; i < frame->rank; i++) {
        const double square = pow(fmin(model->observed[i] / frame->unit, 0x1p100), 2) / variance;
        const component c = component_of(square, m, d);
        const double fixed = fmin(n * pow(frame->average[i], 2), 1); // The mean score's share.
        const double leak = c.leak * inverse_bias;
        const double fitted = fmax(square * (1 - fixed) / m, 1);
        const double ratio = (c.shrink * (fitted - 1) + 1) / fitted;
        mean += c.lost + leak - c.leak;
        leaks[0] += leak;
        leaks[1] += 2 * leak * leak * (1 - fixed * fixed) * inverse_bias;
        leaks[2] += 8 * pow(leak * inverse_bias, 2) * leak * pow(1 - fixed, 2) * (1 + 2 * fixed);
        ratios[0] += ratio;
        ratios[1] += ratio * ratio;
    }
    const double noise = fmax(mean - leaks[0], d * spare / m);
    const double second = noise * noise * fmax(2 / d, measured ? model->fitted_q_spread : 0);
    weyl_row_laws laws = {.q = law_with_cumulants(mean, second + leaks[1],
                                                  2 * second * second / noise + leaks[2], spare)};
    laws.q.shift *= variance * (1 + (n - m) / n);
    laws.q.scale *= variance * (1 + (n - m) / n);
    // Hotelling's law for a new row, with Satterthwaite's degrees of freedom.
    if (k > 0 && n > k)
        laws.t2 = (weyl_row_law){0, ratios[0] * (n * n - 1) / (n * (n - k)),
                                 ratios[0] * ratios[0] / ratios[1], n - k};
    return laws;
}

double weyl_row_limit(const weyl_row_law *law, double chance) {
    double low = 0; // The binary logarithm of F, found digit by digit.
    for (int power = 4; power > -20; power--)
        if (weyl_f_tail(exp2(low + ldexp(1, power)), law->df1, law->df2) > chance)
            low += ldexp(1, power);
    return law->shift + law->scale * exp2(low);
}

double weyl_row_tail(const weyl_row_law *law, double value, double share) {
    if (!(law->scale > 0 && share > 0) || value <= law->shift)
        return 1;
    return weyl_f_tail((value - law->shift) / law->scale, law->df1 * share, law->df2);
}
