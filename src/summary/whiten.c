#include <inttypes.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/whiten.h"

void weyl_summarise_whiten(FILE *out, const void *result) {
    const weyl_whiten_result *r = result;
    if (r->shrinkage > 0)
        weyl_say(out, "Found",
                 "A whitening of the Ledoit-Wolf covariance, which is shrunk by %.3g towards equal "
                 "variances. The fitted rows come out less than white.",
                 r->shrinkage);
    else if (r->ridge > 0)
        weyl_say(out, "Found",
                 "A whitening of the covariance plus a ridge of %.4g. Directions with less "
                 "variance than that stay small.",
                 r->ridge);
    else
        weyl_say(out, "Found",
                 "Rank %" PRId64 " of %" PRId64 " column%s. The output has %" PRId64
                 " column%s, and its covariance is %s.",
                 r->rank, r->cols, weyl_plural(r->cols), r->components, weyl_plural(r->components),
                 r->components == r->rank ? "the identity" : "a projector of that rank");
    weyl_say(out, "Method", "Method %s, divisor %s, solver %s.", weyl_method_names()[r->method],
             weyl_divisor_names()[r->divisor], weyl_solver_names()[r->solver]);
    weyl_say_notes(out, &r->notes);
}
