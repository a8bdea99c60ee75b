#include <inttypes.h>

#include "report/correlate.h"
#include "report/text.h"
#include "weyl/whiten.h"

static const weyl_field fields[] = {
    {WEYL_FIELD(weyl_whiten_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_whiten_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_whiten_result, method, NAME), .names = weyl_method_names},
    {WEYL_FIELD(weyl_whiten_result, rank, INTEGER)},
    {WEYL_FIELD(weyl_whiten_result, components, INTEGER)},
    {WEYL_FIELD(weyl_whiten_result, divisor, NAME), .names = weyl_divisor_names},
    {WEYL_FIELD(weyl_whiten_result, solver, NAME), .names = weyl_solver_names},
    {WEYL_FIELD(weyl_whiten_result, ridge, REAL)},
    {WEYL_FIELD(weyl_whiten_result, shrinkage, REAL)},
    {WEYL_VECTOR(weyl_whiten_result, mean, REALS, cols)},
    {WEYL_FIELD(weyl_whiten_result, matrix, MATRIX)},
    {WEYL_FIELD(weyl_whiten_result, notes, NOTES)},
    {WEYL_FIELD(weyl_whiten_result, inverse, MATRIX), .bulky = true},
    {0},
};

static void summarise(FILE *out, const void *record) {
    const weyl_whiten_result *r = record;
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

const weyl_record_type weyl_whiten_record = {
    .name = "whiten", .fields = fields, .summarise = summarise};
