#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/spectrum.h"

enum { BAR_WIDTH = 36 };

static void draw_histogram(FILE *out, const weyl_spectrum_result *r) {
    double most = 1;
    for (int64_t bin = 0; bin < r->bins; bin++)
        most = fmax(most, fmax((double)r->bin_counts[bin], r->bin_expected[bin]));
    fprintf(out, "%*s%11s %7s %8s\n", WEYL_TEXT_INDENT, "", "near", "found", "law (|)");
    for (int64_t bin = 0; bin < r->bins; bin++) {
        const long length = lround(BAR_WIDTH * (double)r->bin_counts[bin] / most);
        const long mark = lround(BAR_WIDTH * r->bin_expected[bin] / most);
        fprintf(out, "%*s%11.4g %7" PRId64 " %8.1f  ", WEYL_TEXT_INDENT, "", r->bin_centers[bin],
                r->bin_counts[bin], r->bin_expected[bin]);
        for (long i = 0; i < length || i <= mark; i++)
            fputc(i == mark ? '|' : i < length ? '#' : ' ', out);
        fputc('\n', out);
    }
}

void weyl_summarise_spectrum(FILE *out, const void *result) {
    const weyl_spectrum_result *r = result;
    weyl_say(out, "Spectrum", "%" PRId64 " %s%s%s, with a Frobenius norm of %.6g:", r->count,
             r->symmetric ? "eigenvalue" : "singular value", weyl_plural(r->count),
             r->symmetric ? " of a symmetric matrix" : "", r->frobenius);
    weyl_say_numbers(out, "", r->values, r->count, 1, "");
    if (!r->fit)
        weyl_say(out, "Noise", "The matrix is too small to tell its noise from its signal.");
    else if (r->sigma == 0)
        weyl_say(out, "Noise", "None: the rank is %" PRId64 ", up to rounding.", r->rank);
    else
        weyl_say(out, "Noise",
                 "White noise of sigma %.4g ends near %.4g, and %" PRId64
                 " value%s clear of it. The fit of the rest to the %s law is %s.",
                 r->sigma, r->edge, r->rank, r->rank == 1 ? " stands" : "s stand",
                 r->symmetric ? "semicircle" : "Marchenko-Pastur", r->fit);
    if (r->bin_counts)
        draw_histogram(out, r);
    if (r->parallel_rank >= 0)
        weyl_say(out, "Parallel",
                 "Parallel analysis of the standardised columns keeps %" PRId64 " component%s.",
                 r->parallel_rank, weyl_plural(r->parallel_rank));
    weyl_say_notes(out, &r->notes);
}

void weyl_summarise_bounds(FILE *out, const void *result) {
    const weyl_bounds_result *r = result;
    weyl_say(out, "Plan",
             "%" PRId64 " by %" PRId64 ", with a signal of rank %" PRId64
             " in noise of sigma %.4g. Each bound holds with probability %.12g%%.",
             r->rows, r->cols, r->rank, r->sigma, 100 * (1 - r->delta));
    weyl_say(out, "Noise",
             "Its largest singular value is near %.5g, and by the Tracy-Widom estimate under %.5g. "
             "The bounds are %.5g if it is Gaussian, and tau = %.5g if it is only sub-Gaussian.",
             r->edge, r->tracy_widom_edge, r->gaussian_norm, r->tau);
    weyl_say(out, "Cut", "The default rule drops singular values up to %.5g, and svt up to %.5g.",
             r->threshold, 2 * r->tau);
    weyl_say(out, "Signal",
             "A true singular value under about %.5g cannot be detected. One of %.5g is kept in "
             "about half of all draws.",
             r->weakest_detectable, r->weakest_kept);
    weyl_say(out, "Error",
             "For strong components, expect %.3g per entry (RMS). That of svt is at most %.3g for "
             "any signal of this rank.",
             sqrt(r->expected_mse), sqrt(r->svt_mse_bound));
}
