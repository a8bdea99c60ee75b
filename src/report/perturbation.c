#include <inttypes.h>
#include <math.h>

#include "report/text.h"
#include "report/theory.h"
#include "weyl/perturbation.h"

enum { FIRST_SHOWN = 8, LAST_SHOWN = 3, SHIFTS_SHOWN = 6 };

void weyl_say_numbers(FILE *out, const char *label, const double *numbers, int64_t count,
                      double factor, const char *ending) {
    char text[24 * (FIRST_SHOWN + LAST_SHOWN + 2)] = "";
    size_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool skip = i == FIRST_SHOWN && count > FIRST_SHOWN + LAST_SHOWN + 1;
        i = skip ? count - LAST_SHOWN : i;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%.6g",
                                 skip    ? ", ... "
                                 : i > 0 ? ", "
                                         : "",
                                 numbers[i] * factor);
    }
    weyl_say(out, label, "%s%s", text, ending);
}

static void summarise_angles(FILE *out, const void *record) {
    const weyl_angles_result *r = record;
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

static const weyl_field angles_fields[] = {
    {WEYL_FIELD(weyl_angles_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_angles_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_angles_result, rank_a, INTEGER)},
    {WEYL_FIELD(weyl_angles_result, rank_b, INTEGER)},
    {WEYL_FIELD(weyl_angles_result, count, INTEGER)},
    {WEYL_VECTOR(weyl_angles_result, angles, REALS, count)},
    {WEYL_FIELD(weyl_angles_result, sin_theta, REAL)},
    {WEYL_FIELD(weyl_angles_result, notes, NOTES)},
    {0},
};

const weyl_record_type weyl_angles_record = {"angles", angles_fields, summarise_angles};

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

static void summarise_compare(FILE *out, const void *record) {
    const weyl_compare_result *r = record;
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

static const weyl_field compare_fields[] = {
    {WEYL_FIELD(weyl_compare_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_compare_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_compare_result, rank, INTEGER)},
    {WEYL_FIELD(weyl_compare_result, theorem, NAME), .names = weyl_theorem_names},
    {WEYL_FIELD(weyl_compare_result, noise_norm, REAL)},
    {WEYL_FIELD(weyl_compare_result, max_shift, REAL)},
    {WEYL_FIELD(weyl_compare_result, rounding, REAL)},
    {WEYL_FIELD(weyl_compare_result, gap, REAL)},
    {WEYL_FIELD(weyl_compare_result, left_sin, REAL)},
    {WEYL_FIELD(weyl_compare_result, right_sin, REAL)},
    {WEYL_FIELD(weyl_compare_result, bound, REAL)},
    {WEYL_FIELD(weyl_compare_result, lecture_bound, REAL)},
    {WEYL_FIELD(weyl_compare_result, left_distance, REAL)},
    {WEYL_FIELD(weyl_compare_result, right_distance, REAL)},
    {WEYL_FIELD(weyl_compare_result, distance_bound, REAL)},
    {WEYL_VECTOR(weyl_compare_result, left_angles, REALS, rank)},
    {WEYL_VECTOR(weyl_compare_result, right_angles, REALS, rank)},
    {WEYL_FIELD(weyl_compare_result, count, INTEGER)},
    {WEYL_VECTOR(weyl_compare_result, values_a, REALS, count)},
    {WEYL_VECTOR(weyl_compare_result, values_b, REALS, count)},
    {WEYL_FIELD(weyl_compare_result, notes, NOTES)},
    {0},
};

const weyl_record_type weyl_compare_record = {"compare", compare_fields, summarise_compare};
