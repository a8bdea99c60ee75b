#include <inttypes.h>
#include <math.h>

#include "simulate/trial.h"
#include "summary/summaries.h"
#include "summary/text.h"

void weyl_summarise_simulate(FILE *out, const void *result) {
    const weyl_simulate_result *r = result;
    char signal[48] = "";
    char allowed[64] = "no theorem sets a rate here";
    if (r->rank > 0)
        snprintf(signal, sizeof signal, " and rank %" PRId64, r->rank);
    if (r->allowed_rate == 0)
        snprintf(allowed, sizeof allowed, "the theorem allows none");
    if (r->allowed_rate > 0)
        snprintf(allowed, sizeof allowed, "the theorem allows a rate of %g", r->allowed_rate);
    weyl_say(out, "Claim", "%s", r->statement ? r->statement : "");
    weyl_say(out, "Trials", "%" PRId64 " of %" PRId64 " by %" PRId64 " with %s noise%s.", r->trials,
             r->rows, r->cols, weyl_dist_names()[r->dist], signal);
    if (weyl_test_of(r->claim)->symmetric)
        weyl_say(out, "",
                 "The matrices are symmetric, so cols counts only where rows is not given.");
    if (r->rank == 0)
        weyl_say(out, "", "The claim is about noise alone, so it takes no rank.");
    if (r->tested < r->trials)
        weyl_say(out, "", "In %" PRId64 " of them there was no bound to test.",
                 r->trials - r->tested);
    weyl_say(out, "Result", "It failed in %" PRId64 "; %s.", r->violations, allowed);
    if (r->tested > 0)
        weyl_say(out, "Tightness",
                 "What happened was on average %.3g of the limit, and at worst %.4g.",
                 r->mean_ratio, r->worst_ratio);
    if (r->lecture_violations >= 0)
        weyl_say(out, "Lectures",
                 "Their form failed in %" PRId64 ", and was on average %.3g used up.",
                 r->lecture_violations, r->lecture_ratio);
    if (!isnan(r->edge_rate))
        weyl_say(out, "Edge",
                 "sqrt(rows) + sqrt(cols) is no bound: the norm exceeded it in %.3g%% of draws.",
                 100 * r->edge_rate);
    if (!isnan(r->law_distance))
        weyl_say(out, "Law", "The largest gap between the two distributions was on average %.3g.",
                 r->law_distance);
}
