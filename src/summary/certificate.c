#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"

/// To three digits, so that printing never makes an upper bound smaller.
static double rounded_up(double x) {
    const double unit = pow(10, floor(log10(x)) - 2);
    return unit > 0 && isfinite(unit) ? ceil(x / unit) * unit : x;
}

void weyl_tell_certificate(FILE *out, const weyl_certificate *c, double entries) {
    if (isnan(c->noise_norm)) {
        weyl_say(out, "Bounds", "None. %s", c->withheld ? c->withheld : "");
        return;
    }
    char angles[128] = "";
    char error[64] = "";
    if (!isnan(c->left_sin) && !isnan(c->right_sin))
        snprintf(angles, sizeof angles,
                 "; the kept directions are within %.3g (left) and %.3g (right) degrees of the "
                 "true spaces",
                 rounded_up(asin(c->left_sin) * 180 / M_PI),
                 rounded_up(asin(c->right_sin) * 180 / M_PI));
    if (!isnan(c->error))
        snprintf(error, sizeof error, "; the error is at most %.3g per entry (RMS)",
                 rounded_up(c->error / sqrt(entries)));
    weyl_say(out, c->proved ? "Bounds" : "Limits",
             "With probability %.12g%%: the rank is at least %" PRId64 "%s%s. %s %s",
             100 * (1 - c->delta), c->rank_at_least, angles, error, c->assumes ? c->assumes : "",
             c->withheld ? c->withheld : "");
}
