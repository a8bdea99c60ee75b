#include "report/denoise.h"

#include <inttypes.h>
#include <math.h>

#include "report/certificate.h"
#include "report/text.h"
#include "weyl/stack.h"

enum { FIRST_SHOWN = 4, LAST_SHOWN = 2 }; // So that the summary fits one screen.

static void list_components(FILE *out, const weyl_denoise_result *r) {
    fprintf(out, "%*s%9s %11s %11s %12s %13s\n", WEYL_TEXT_INDENT, "", "component", "observed",
            "estimate", "left cosine", "right cosine");
    for (int64_t k = 0; k < r->rank; k++) {
        if (k == FIRST_SHOWN && r->rank > FIRST_SHOWN + LAST_SHOWN + 1) {
            fprintf(out, "%*s%9s\n", WEYL_TEXT_INDENT, "", "...");
            k = r->rank - LAST_SHOWN;
        }
        const double sign = r->eigenvalues ? copysign(1, r->eigenvalues[k]) : 1;
        fprintf(out, "%*s%9" PRId64 " %11.5g %11.5g %12.3f %13.3f\n", WEYL_TEXT_INDENT, "", k + 1,
                sign * r->observed[k], sign * r->s[k], r->left_cosines[k], r->right_cosines[k]);
    }
}

static void tell_good_fit(FILE *out, const weyl_denoise_result *r) {
    const char *noise = weyl_noise_names()[r->noise];
    const char *means = r->mean ? " besides the column means" : "";
    if (r->sigma == 0) {
        weyl_say(out, "Result", "Rank %" PRId64 "%s, with no noise to remove.", r->rank, means);
        return;
    }
    weyl_say(out, "Result", "Rank %" PRId64 "%s in %s%s noise of sigma %.4g.", r->rank, means,
             r->symmetric ? "symmetric " : "", noise, r->sigma);
    if (r->rank == 0)
        weyl_say(out, "", "No component is kept, so the estimate is %s.",
                 r->mean ? "those means" : "zero");
    weyl_say(out, "Fit", "Good: what was removed looks like %s noise.", noise);
    if (r->rank == 0)
        return;
    if (isnormal(r->expected_mse)) // At extreme scales the square is out of range.
        weyl_say(out, "Accuracy", "Estimated error %.3g per entry (RMS), down from %.3g.",
                 sqrt(r->expected_mse), r->sigma);
    list_components(out, r);
    weyl_say(out, "", "A cosine estimates the overlap with the true component; 1 is exact.");
}

static void tell_poor_fit(FILE *out, const weyl_denoise_result *r) {
    weyl_say(out, "Fit",
             "Poor: what was removed does not look like %s noise, so no rank or accuracy can be "
             "stated. The estimate takes sigma to be %.3g, and may keep noise or have lost signal.",
             weyl_noise_names()[r->noise], r->sigma);
}

void weyl_summarise_denoise(FILE *out, const void *record) {
    const weyl_denoise_result *r = record;
    if (r->unchanged.data) {
        weyl_say(out, "Fit",
                 "Poor: no rank or noise level can be stated, and nothing was removed.");
        weyl_say(out, "Bounds", "None, as the noise is unknown.");
    } else {
        (r->fit == WEYL_FIT_GOOD ? tell_good_fit : tell_poor_fit)(out, r);
        if (r->bounds)
            weyl_tell_certificate(out, r->bounds, (double)r->rows * (double)r->cols);
        weyl_say(out, "Method", "Rule %s, threshold %.5g, solver %s.", weyl_rule_names()[r->rule],
                 r->threshold, weyl_solver_names()[r->solver]);
    }
    weyl_say_notes(out, &r->notes);
}

typedef struct {
    double least, sum, most;
} spread;

static void include(spread *s, double value) {
    *s = (spread){fmin(s->least, value), s->sum + value, fmax(s->most, value)};
}

static void say_spread(FILE *out, const char *label, const char *name, spread s, int64_t count) {
    if (s.least == s.most)
        weyl_say(out, label, "%s %.4g.", name, s.least);
    else
        weyl_say(out, label, "%s from %.4g to %.4g, on average %.4g.", name, s.least, s.most,
                 s.sum / (double)count);
}

void weyl_summarise_stack(FILE *out, const void *record) {
    const weyl_stack_result *r = record;
    spread rank = {INFINITY, 0, 0};
    spread sigma = rank;
    spread error = rank;
    int64_t good = 0;
    for (int64_t i = 0; i < r->count; i++) {
        if (r->fit[i] == WEYL_FIT_GOOD) {
            good++;
            include(&rank, (double)r->rank[i]);
            include(&sigma, r->sigma[i]);
            include(&error, sqrt(r->expected_mse[i]));
        }
    }
    const char *noise = weyl_noise_names()[r->noise];
    if (good > 0) {
        say_spread(out, "Result", "Rank", rank, good);
        say_spread(out, "", "Sigma", sigma, good);
    }
    if (good == r->count)
        weyl_say(out, "Fit", "Good in every matrix: what was removed looks like %s noise.", noise);
    else
        weyl_say(out, "Fit",
                 "Poor in %" PRId64 " of %" PRId64 ": there, what was removed does not look like "
                 "%s noise, so no rank or accuracy is stated or counted.",
                 r->count - good, r->count, noise);
    if (isnormal(error.sum))
        say_spread(out, "Accuracy", "Estimated error per entry (RMS)", error, good);
    weyl_say(out, "Method", "Rule %s, solver %s.", weyl_rule_names()[r->rule],
             weyl_solver_names()[r->solver]);
    weyl_say_notes(out, &r->notes);
}
