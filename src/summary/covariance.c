#include "weyl/covariance.h"

#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"

void weyl_summarise_covariance(FILE *out, const void *result) {
    const weyl_covariance_result *r = result;
    double least = INFINITY;
    double most = 0;
    int64_t varying = 0;
    for (; varying < r->cols && r->cleaned_eigenvalues[varying] > 0; varying++) {
        least = fmin(least, r->cleaned_eigenvalues[varying]);
        most = fmax(most, r->cleaned_eigenvalues[varying]);
    }
    if (r->missing > 0)
        weyl_say(out, "Missing", "%" PRId64 " value%s (%.3g%%) %s allowed for.", r->missing,
                 weyl_plural(r->missing),
                 100 * (double)r->missing / ((double)r->samples * (double)r->cols),
                 r->missing == 1 ? "was" : "were");
    weyl_say(out, "Result",
             "A positive definite covariance of %" PRId64 " column%s, from %" PRId64 " samples.",
             r->cols, weyl_plural(r->cols), r->samples);
    weyl_say(out, "Cleaning",
             "With the columns scaled, its eigenvalues run from %.3g to %.3g, where the sample's "
             "run from %.3g to %.3g.",
             least, most, r->rank < varying ? 0 : r->sample_eigenvalues[r->rank - 1],
             r->sample_eigenvalues[0]);
    weyl_say(out, "Method", "Quadratic-inverse shrinkage, which assumes independent observations.");
    weyl_say_notes(out, &r->notes);
}
