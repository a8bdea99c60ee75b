#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"

/// To three digits, so that printing never makes an upper bound smaller.
static double rounded_up(double x) {
    const double unit = pow(10, floor(log10(x)) - 2);
    return unit > 0 && isfinite(unit) ? ceil(x / unit) * unit : x;
}

void weyl_tell_certificate(FILE *out, const weyl_certificate *c, double entries, double sigma) {
    if (isnan(c->noise_norm)) {
        weyl_say(out, "Bounds", "None. %s", c->withheld ? c->withheld : "");
        return;
    }
    char rank[64] = "";
    char angles[128] = "";
    char error[64] = "";
    if (c->rank_at_least > 0)
        snprintf(rank, sizeof rank, "; at least %" PRId64 " component%s real", c->rank_at_least,
                 c->rank_at_least == 1 ? " is" : "s are");
    if (c->left_sin < M_SQRT1_2 && c->right_sin < M_SQRT1_2) // Nearer the truth than across it.
        snprintf(angles, sizeof angles,
                 "; the scores are within %.3g degrees of the truth and the loadings within %.3g",
                 rounded_up(asin(c->left_sin) * 180 / M_PI),
                 rounded_up(asin(c->right_sin) * 180 / M_PI));
    if (c->error / sqrt(entries) < sigma) // The input itself has an error of sigma.
        snprintf(error, sizeof error, "; the error is at most %.3g per entry (RMS)",
                 rounded_up(c->error / sqrt(entries)));
    char all[sizeof rank + sizeof angles + sizeof error];
    if (snprintf(all, sizeof all, "%s%s%s", rank, angles, error) > 0)
        weyl_say(out, c->proved ? "Bounds" : "Limits", "With probability %.12g%%:%s. %s",
                 100 * (1 - c->delta), all + 1, c->assumes ? c->assumes : "");
}
