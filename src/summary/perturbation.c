#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"
#include "weyl/perturbation.h"

enum { SHIFTS_SHOWN = 6 }; // So that the summary fits one screen.

void weyl_summarise_angles(FILE *out, const void *result) {
    const weyl_angles_result *r = result;
    weyl_say(out, "Spans",
             "A has %" PRId64 " dimension%s and B has %" PRId64 ", out of %" PRId64 ".", r->rank_a,
             weyl_plural(r->rank_a), r->rank_b, r->rows);
    weyl_say_numbers(out, "Angles", r->angles, r->count, 180 / M_PI, " degrees.");
    weyl_say(out, "Largest",
             "Its sine is %.6g: 0 if one span lies in the other, and 1 if a direction of the "
             "smaller is at right angles to the larger.",
             r->sin_theta);
    weyl_say_notes(out, &r->notes);
}

static void list_shifts(FILE *out, const weyl_compare_result *r) {
    fprintf(out, "%*s%5s %13s %13s %13s\n", WEYL_TEXT_INDENT, "", "value", "A", "B", "shift");
    for (int64_t i = 0; i <= r->rank && i < r->count; i++) {
        if (i == SHIFTS_SHOWN - 2 && r->rank > SHIFTS_SHOWN) {
            fprintf(out, "%*s%5s\n", WEYL_TEXT_INDENT, "", "...");
            i = r->rank - 1;
        }
        fprintf(out, "%*s%5" PRId64 " %13.6g %13.6g %13.4g\n", WEYL_TEXT_INDENT, "", i + 1,
                r->values_a[i], r->values_b[i], r->values_b[i] - r->values_a[i]);
    }
}

typedef struct {
    char text[24];
} phrase;

static phrase at_most(double bound) {
    phrase words = {"no bound"};
    if (!isnan(bound))
        snprintf(words.text, sizeof words.text, "at most %.4g", bound);
    return words;
}

void weyl_summarise_compare(FILE *out, const void *result) {
    const weyl_compare_result *r = result;
    const bool symmetric = r->theorem == WEYL_THEOREM_DAVIS_KAHAN;
    weyl_say(
        out, "Change",
        "B - A has norm %.6g, which no %s's shift can exceed (Weyl). The largest shift is %.6g.",
        r->noise_norm, symmetric ? "eigenvalue" : "singular value", r->max_shift);
    list_shifts(out, r);
    if (symmetric)
        weyl_say(out, "Turn",
                 "The leading subspace of dimension %" PRId64 " turned by a sine of %.4g.", r->rank,
                 r->right_sin);
    else
        weyl_say(out, "Turn",
                 "The leading subspaces of dimension %" PRId64
                 " turned by sines of %.4g (left) and %.4g (right).",
                 r->rank, r->left_sin, r->right_sin);
    weyl_say(out, "Bound",
             "With a gap of %.4g, %s gives %s in its sharp form, and %s in the usual, weaker one.",
             r->gap, symmetric ? "Davis-Kahan" : "Wedin", at_most(r->bound).text,
             at_most(r->lecture_bound).text);
    weyl_say(out, "Vectors",
             "With signs aligned, the first ones are %.4g (left) and %.4g (right) apart; the "
             "theorem gives %s.",
             r->left_distance, r->right_distance, at_most(r->distance_bound).text);
    weyl_say_notes(out, &r->notes);
}
