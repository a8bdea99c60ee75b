#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/stack.h"

enum { FIRST_SHOWN = 4, LAST_SHOWN = 2 }; // So that the summary fits one screen.

static void list_components(FILE *out, const weyl_denoise_result *r) {
    const bool comparable = !r->row_noise; // Otherwise `observed` is of the whitened matrix.
    const int64_t fewer = r->notes.count + (r->missing > 0) + !comparable > 2;
    const int64_t first = FIRST_SHOWN - 2 * fewer;
    const int64_t last = LAST_SHOWN - fewer;
    fprintf(out, "%*s%9s%s %11s %12s %13s\n", WEYL_TEXT_INDENT, "", "component",
            comparable ? "    observed" : "", "estimate", "left cosine", "right cosine");
    for (int64_t k = 0; k < r->rank; k++) {
        if (k == first && r->rank > first + last + 1) {
            fprintf(out, "%*s%9s\n", WEYL_TEXT_INDENT, "", "...");
            k = r->rank - last;
        }
        const double sign = r->eigenvalues ? copysign(1, r->eigenvalues[k]) : 1;
        fprintf(out, "%*s%9" PRId64, WEYL_TEXT_INDENT, "", k + 1);
        if (comparable)
            fprintf(out, " %11.5g", sign * r->observed[k]);
        fprintf(out, " %11.5g %12.3f %13.3f\n", sign * r->s[k], r->left_cosines[k],
                r->right_cosines[k]);
    }
}

static const char *noise_in_words(weyl_noise noise) {
    return noise == WEYL_NOISE_POISSON ? "counting (Poisson)" : weyl_noise_names()[noise];
}

static void tell_levels(FILE *out, const weyl_denoise_result *r) {
    char ranges[2][64] = {"", ""};
    for (int side = 0; side < 2; side++) {
        const double *levels = side ? r->col_noise : r->row_noise;
        double least = INFINITY;
        double most = 0;
        for (int64_t i = 0; levels && i < (side ? r->cols : r->rows); i++) {
            least = levels[i] > 0 ? fmin(least, levels[i]) : least;
            most = fmax(most, levels[i]);
        }
        if (most > 1.001 * least)
            snprintf(ranges[side], sizeof ranges[side], "%s%.3g to %.3g by %s",
                     ranges[0][0] ? ", " : "", least, most, side ? "column" : "row");
    }
    if (ranges[0][0] || ranges[1][0])
        weyl_say(out, "", "Its level is %s%s.", ranges[0], ranges[1]);
}

static void tell_missing(FILE *out, int64_t missing, double entries) {
    if (missing > 0)
        weyl_say(out, "Missing", "%" PRId64 " value%s (%.3g%%) %s filled in.", missing,
                 weyl_plural(missing), 100 * (double)missing / entries,
                 missing == 1 ? "was" : "were");
}

static void tell_good_fit(FILE *out, const weyl_denoise_result *r) {
    const char *noise = noise_in_words(r->noise);
    const char *means = r->mean ? " besides the column means" : "";
    if (r->sigma == 0) {
        weyl_say(out, "Result", "Rank %" PRId64 "%s, with no noise to remove.", r->rank, means);
        return;
    }
    weyl_say(out, "Result", "Rank %" PRId64 "%s in %s%s noise of sigma %.4g.", r->rank, means,
             r->symmetric ? "symmetric " : "", noise, r->sigma);
    tell_levels(out, r);
    if (r->rank == 0)
        weyl_say(out, "", "No component is kept, so the estimate is %s.",
                 r->mean ? "those means" : "zero");
    if (r->rule == WEYL_RULE_SCREENOT || r->rule == WEYL_RULE_OPTSHRINK)
        weyl_say(out, "Fit", "Good: the rule allows any correlation, so none was tested for.");
    else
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
             "Poor, as the notes explain, so no rank or accuracy can be stated. The estimate "
             "assumes %s noise of sigma %.3g, and may keep noise or have lost signal.",
             noise_in_words(r->noise), r->sigma);
}

void weyl_summarise_denoise(FILE *out, const void *result) {
    const weyl_denoise_result *r = result;
    tell_missing(out, r->missing, (double)r->rows * (double)r->cols);
    if (r->unchanged.data) {
        weyl_say(out, "Fit",
                 "Poor: no rank or noise level can be stated, and nothing was removed.");
        weyl_say(out, "Bounds", "None, as the noise is unknown.");
    } else {
        (r->fit == WEYL_FIT_GOOD ? tell_good_fit : tell_poor_fit)(out, r);
        if (r->bounds)
            weyl_tell_certificate(out, r->bounds, (double)r->rows * (double)r->cols);
        weyl_say(out, "Method", "Rule %s, threshold %.5g%s, solver %s.", weyl_rule_names()[r->rule],
                 r->threshold, r->row_noise ? " after whitening" : "",
                 weyl_solver_names()[r->solver]);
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

void weyl_summarise_stack(FILE *out, const void *result) {
    const weyl_stack_result *r = result;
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
    const char *noise = noise_in_words(r->noise);
    tell_missing(out, r->missing, (double)r->count * (double)r->rows * (double)r->cols);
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
