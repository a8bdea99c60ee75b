#include "report/denoise.h"

#include <inttypes.h>
#include <math.h>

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
        fprintf(out, "%*s%9" PRId64 " %11.5g %11.5g %12.3f %13.3f\n", WEYL_TEXT_INDENT, "", k + 1,
                r->observed[k], r->s[k], r->left_cosines[k], r->right_cosines[k]);
    }
}

static void tell_good_fit(FILE *out, const weyl_denoise_result *r) {
    const char *noise = weyl_noise_names()[r->noise];
    if (r->rank == 0)
        weyl_say(out, "Found",
                 "Rank 0: nothing stands above %s noise of sigma %.4g, so the estimate is %s.",
                 noise, r->sigma, r->mean ? "the column means" : "zero");
    else
        weyl_say(out, "Found", "Rank %" PRId64 "%s in %s noise of sigma %.4g.", r->rank,
                 r->mean ? ", besides the column means," : "", noise, r->sigma);
    weyl_say(out, "Fit", "Good: what was removed looks like %s noise.", noise);
    if (r->rank == 0 || !(r->sigma > 0))
        return;
    if (!isnan(r->expected_mse))
        weyl_say(out, "Error", "About %.3g per entry (root mean square), down from %.3g.",
                 sqrt(r->expected_mse), r->sigma);
    list_components(out, r);
    weyl_say(out, "", "A cosine estimates the overlap with the true component; 1 is exact.");
}

void weyl_summarise_denoise(FILE *out, const void *record) {
    const weyl_denoise_result *r = record;
    if (r->unchanged.data) {
        weyl_say(out, "Found",
                 "No rank: noise cannot be told from signal, so the data is unchanged.");
    } else {
        if (r->fit == WEYL_FIT_GOOD)
            tell_good_fit(out, r);
        else
            weyl_say(out, "Fit",
                     "Poor: what was removed does not look like %s noise, so no rank or error can "
                     "be stated.",
                     weyl_noise_names()[r->noise]);
        weyl_say(out, "Method", "Rule %s, threshold %.5g, solver %s.", weyl_rule_names()[r->rule],
                 r->threshold, weyl_solver_names()[r->solver]);
    }
    weyl_say_notes(out, &r->notes);
}

void weyl_summarise_stack(FILE *out, const void *record) {
    const weyl_stack_result *r = record;
    weyl_say_notes(out, &r->notes);
}
