#include <inttypes.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/fill.h"

void weyl_summarise_fill(FILE *out, const void *result) {
    const weyl_fill_result *r = result;
    if (r->missing == 0)
        weyl_say(out, "Result", "There was no gap to fill. The model can fill those of new rows.");
    else
        weyl_say(out, "Result", "Filled %" PRId64 " gap%s (%.3g%%). Observed values are unchanged.",
                 r->missing, weyl_plural(r->missing),
                 100 * (double)r->missing / ((double)r->rows * (double)r->cols));
    if (r->held_out > 0)
        weyl_say(out, "Error",
                 "%.3g (root mean square) on %" PRId64 " observed value%s held out like the gaps, "
                 "against %.3g for the column means.",
                 r->held_out_error, r->held_out, weyl_plural(r->held_out), r->baseline_error);
    char mix[400] = "";
    int length = 0;
    for (int64_t i = 0; r->methods && i < r->method_count && i < WEYL_FILL_METHODS; i++)
        if (r->weights[i] > 0 && r->weights[i] <= 1)
            length += snprintf(mix + length, sizeof mix - (size_t)length, "%s%.0f%% %s",
                               length > 0 ? ", " : "", 100 * r->weights[i],
                               weyl_fill_method_names()[r->methods[i]]);
    weyl_say(out, "Method", "%s. The low-rank fit has %" PRId64 " component%s besides the means.",
             mix, r->rank, weyl_plural(r->rank));
    weyl_say_notes(out, &r->notes);
}
