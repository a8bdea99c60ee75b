#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/stack.h"

enum {
    SCREEN_LINES = 24,
    USUAL_LINES = 13, // Without the components, the notes and the bounds' assumptions.
    BOUND_LINES = 4,
    MOST_SHOWN = 6,
    FEWEST_SHOWN = 4,
};

typedef struct {
    char text[64];
} phrase;

/// The share of the variance that the first `count` components hold, as the end of a sentence.
static phrase share_held(const weyl_denoise_result *r, int64_t count) {
    phrase p = {""};
    double share = 0;
    for (int64_t k = 0; r->explained_variance_ratio && k < count; k++)
        share += r->explained_variance_ratio[k];
    if (share > 0.999 && r->sigma > 0) // Rounding would call it all.
        snprintf(p.text, sizeof p.text, ", with over 99.9%% of the variance");
    else if (share > 0)
        snprintf(p.text, sizeof p.text, ", with %.3g%% of the variance", 100 * share);
    return p;
}

/// The lines that the rest of the summary leaves for components, as far as the result shows.
static int64_t spare_lines(const weyl_denoise_result *r) {
    const bool bounded = r->bounds && !isnan(r->bounds->noise_norm);
    int64_t lines = SCREEN_LINES - USUAL_LINES - BOUND_LINES * bounded - (r->missing > 0) -
                    (r->row_noise != NULL);
    for (int64_t i = 0; i < r->notes.count; i++) // Wrapping wastes about half a word in a line.
        lines -= (int64_t)strlen(r->notes.text[i]) / (WEYL_TEXT_WIDTH - WEYL_TEXT_INDENT - 4) + 1;
    return lines;
}

static void list_shares(FILE *out, const weyl_denoise_result *r, int64_t count) {
    char text[16 * MOST_SHOWN] = "";
    size_t used = 0;
    for (int64_t k = 0; r->explained_variance_ratio && k < count && k < MOST_SHOWN - 1; k++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%#.3g%%", k > 0 ? ", " : "",
                                 100 * r->explained_variance_ratio[k]);
    if (used > 0)
        weyl_say(out, "Variance", "%s%s", text, count < MOST_SHOWN ? "." : ", ...");
}

static void list_components(FILE *out, const weyl_denoise_result *r, int64_t count) {
    const bool has_cosines = r->fit == WEYL_FIT_GOOD && r->sigma > 0;
    const int64_t shown = spare_lines(r) < MOST_SHOWN ? spare_lines(r) : MOST_SHOWN;
    if (count == 0)
        return;
    if (shown < count && shown < FEWEST_SHOWN) {
        list_shares(out, r, count);
        return;
    }
    fprintf(out, "%*s%9s  %9s  %14s%s\n", WEYL_TEXT_INDENT, "", "component", "variance",
            r->eigenvalues ? "eigenvalue" : "singular value",
            has_cosines ? "  match: scores  loadings" : "");
    for (int64_t k = 0; k < count; k++) {
        if (k == shown - 2 && count > shown) {
            fprintf(out, "%*s%9s\n", WEYL_TEXT_INDENT, "", "...");
            k = count - 1;
        }
        char share[16] = "-";
        if (r->explained_variance_ratio)
            snprintf(share, sizeof share, "%#.3g%%", 100 * r->explained_variance_ratio[k]);
        fprintf(out, "%*s%9" PRId64 "  %9s  %14.5g", WEYL_TEXT_INDENT, "", k + 1, share,
                r->eigenvalues ? r->eigenvalues[k] : r->s[k]);
        if (has_cosines)
            fprintf(out, "  %13.3f  %8.3f", r->left_cosines[k], r->right_cosines[k]);
        fputc('\n', out);
    }
    if (has_cosines)
        weyl_say(out, "", "The match with the true component is an estimate; 1 is exact.");
}

static const char *noise_in_words(weyl_noise noise) {
    return noise == WEYL_NOISE_ROBUST    ? "heavy-tailed"
           : noise == WEYL_NOISE_POISSON ? "counting (Poisson)"
           : noise == WEYL_NOISE_COUNTS  ? "counting"
                                         : weyl_noise_names()[noise];
}

static void tell_levels(FILE *out, const weyl_denoise_result *r) {
    char ranges[2][80] = {"", ""};
    for (int side = 0; side < 2; side++) {
        const double *levels = side ? r->col_noise : r->row_noise;
        double least = INFINITY;
        double most = 0;
        for (int64_t i = 0; levels && i < (side ? r->cols : r->rows); i++) {
            least = levels[i] > 0 ? fmin(least, levels[i]) : least;
            most = fmax(most, levels[i]);
        }
        if (most > 1.001 * least)
            snprintf(ranges[side], sizeof ranges[side], "%s from %.3g to %.3g by %s",
                     ranges[0][0] ? ", and" : ":", least, most, side ? "column" : "row");
    }
    weyl_say(out, "Noise", "About %.4g per entry (sigma)%s%s%s.", r->sigma,
             r->symmetric ? ", and symmetric" : "", ranges[0], ranges[1]);
}

static void tell_missing(FILE *out, int64_t missing, double entries) {
    if (missing > 0)
        weyl_say(out, "Missing", "%" PRId64 " value%s (%.3g%%) %s filled in.", missing,
                 weyl_plural(missing), 100 * (double)missing / entries,
                 missing == 1 ? "was" : "were");
}

static void tell_good_fit(FILE *out, const weyl_denoise_result *r) {
    if (r->sigma == 0)
        weyl_say(out, "Result", "Rank %" PRId64 ", with no noise to remove.", r->rank);
    else if (r->rank == 0)
        weyl_say(out, "Result", "Rank 0: no component is kept, so the estimate is %s.",
                 r->mean ? "the column means" : "zero");
    else
        weyl_say(out, "Result", "Rank %" PRId64 ": %" PRId64 " component%s kept%s.", r->rank,
                 r->rank, r->rank == 1 ? " is" : "s are", share_held(r, r->rank).text);
    list_components(out, r, r->rank);
    if (r->sigma == 0)
        return;
    tell_levels(out, r);
    if (r->rule == WEYL_RULE_SCREENOT || r->rule == WEYL_RULE_OPTSHRINK)
        weyl_say(out, "Fit", "Good: the rule allows any correlation, so none was tested for.");
    else if (r->noise == WEYL_NOISE_ROBUST)
        weyl_say(out, "Fit", "Good: what was removed looks like noise with outliers.");
    else
        weyl_say(out, "Fit", "Good: what was removed looks like %s noise.",
                 noise_in_words(r->noise));
    if (r->rank > 0 && isnormal(r->expected_mse)) // At extreme scales the square is out of range.
        weyl_say(out, "Accuracy", "Estimated error %.3g per entry (RMS), down from %.3g.",
                 sqrt(r->expected_mse), r->sigma);
}

static void tell_floorless_fit(FILE *out, const weyl_denoise_result *r) {
    weyl_say(out, "Result",
             "Useful rank %" PRId64 ": %" PRId64 " component%s more signal than noise%s.",
             r->useful_rank, r->useful_rank, r->useful_rank == 1 ? " is" : "s are",
             share_held(r, r->useful_rank).text);
    list_components(out, r, r->useful_rank);
    weyl_say(out, "Noise", "At most about %.3g per entry (sigma).", r->sigma_limit);
    weyl_say(out, "Bounds",
             "None: the components fade gradually, with no clear step down to the noise, so its "
             "level cannot be measured.");
}

static void tell_poor_fit(FILE *out, const weyl_denoise_result *r) {
    weyl_say(out, "Result", "%" PRId64 " component%s kept%s.", r->rank,
             r->rank == 1 ? " is" : "s are", share_held(r, r->rank).text);
    list_components(out, r, r->rank);
    weyl_say(
        out, "Fit",
        "Poor, as the notes explain, so that count is uncertain. The estimate assumes %s noise of "
        "%.3g, and may keep noise or lose signal.",
        noise_in_words(r->noise), r->sigma);
}

void weyl_summarise_denoise(FILE *out, const void *result) {
    const weyl_denoise_result *r = result;
    const double entries = (double)r->rows * (double)r->cols;
    if (r->unchanged.data) {
        weyl_say(out, "Result", "Nothing was removed, as the noise is unknown.");
        weyl_say(out, "Fit", "Poor: no rank, noise level or bound can be stated.");
    } else {
        (r->fit == WEYL_FIT_GOOD ? tell_good_fit
         : r->floorless          ? tell_floorless_fit
                                 : tell_poor_fit)(out, r);
    }
    tell_missing(out, r->missing, entries);
    if (!r->unchanged.data) {
        if (r->bounds && !r->floorless)
            weyl_tell_certificate(out, r->bounds, entries, r->sigma);
        weyl_say(out, "Method", "Rule %s, threshold %.5g%s, solver %s%s.",
                 weyl_rule_names()[r->rule], r->threshold, r->row_noise ? " after whitening" : "",
                 weyl_solver_names()[r->solver], r->mean ? ", columns centred" : "");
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
    tell_missing(out, r->missing, (double)r->count * (double)r->rows * (double)r->cols);
    weyl_say(out, "Method", "Rule %s, solver %s.", weyl_rule_names()[r->rule],
             weyl_solver_names()[r->solver]);
    weyl_say_notes(out, &r->notes);
}
