#include "weyl/cca.h"

#include <inttypes.h>
#include <math.h>

#include "summary/summaries.h"
#include "summary/text.h"

enum { MOST_SHOWN = 5 };                 // So that the summary fits one screen.
static const double SIGNIFICANCE = 0.05; // The conventional level, which the text quotes.
// 1.645 sqrt(2): rows in different folds meet twice, each once in training, doubling the variance.
static const double HELD_OUT_CHANCE = 2.33;

typedef struct {
    char text[16];
} p_text;

/// A p-value that underflowed is not 0.
static p_text format_p(double p, int digits) {
    p_text shown = {"<1e-300"};
    if (!(p < 1e-300))
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, p);
    return shown;
}

static bool rows_depend(const weyl_cca_result *r) {
    return r->shuffle == WEYL_SHUFFLE_SHIFT || r->groups > 0;
}

static void list_pairs(FILE *out, const weyl_cca_result *r) {
    const struct {
        const char *title;
        const double *values;
        bool is_p_value;
    } columns[] = {
        {r->ridge > 0 ? "fitted rows" : "correlation", r->correlations, false},
        {"held out", r->held_out_correlations, false},
        {"p (Wilks)", rows_depend(r) ? NULL : r->p_values, true},
        {"p (permuted)", r->permutation_p_values, true},
        {"stability", r->stability, false},
    };
    for (int64_t k = -1; k < r->components && k < MOST_SHOWN; k++) {
        if (k < 0)
            fprintf(out, "%*s", WEYL_TEXT_INDENT + 4, "pair");
        else
            fprintf(out, "%*" PRId64, WEYL_TEXT_INDENT + 4, k + 1);
        for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
            if (!columns[i].values)
                continue;
            if (k < 0 || isnan(columns[i].values[k]))
                fprintf(out, " %12s", k < 0 ? columns[i].title : "-");
            else if (columns[i].is_p_value)
                fprintf(out, " %12s", format_p(columns[i].values[k], 3).text);
            else
                fprintf(out, " %12.4f", columns[i].values[k]);
        }
        fputc('\n', out);
    }
    if (r->components > MOST_SHOWN)
        fprintf(out, "%*s and %" PRId64 " more\n", WEYL_TEXT_INDENT + 4, "...",
                r->components - MOST_SHOWN);
}

static int64_t count_significant(const weyl_cca_result *r) {
    const double *p_values = r->permutation_p_values ? r->permutation_p_values : r->p_values;
    int64_t real = 0;
    while (real < r->components && p_values[real] <= SIGNIFICANCE)
        real++;
    return real;
}

static void tell_dependent(FILE *out, const weyl_cca_result *r) {
    if (!r->permutation_p_values)
        weyl_say(out, "Found", "These correlations, which could not be tested.");
    else if (r->ridge > 0)
        weyl_say(out, "Found", "The tables' relation is %ssignificant at 5%%.",
                 count_significant(r) > 0 ? "" : "not ");
    else
        weyl_say(out, "Found", "Significant at 5%%: %" PRId64 " of %" PRId64 " pair%s.",
                 count_significant(r), r->components, weyl_plural(r->components));
    list_pairs(out, r);
    if (r->groups > 0)
        weyl_say(out, "", "Tests and folds keep the rows of each of %" PRId64 " groups together.",
                 r->groups);
    else
        weyl_say(out, "", "Tests and folds treat the rows as a series.");
}

static void tell_plain(FILE *out, const weyl_cca_result *r) {
    const int64_t real = count_significant(r);
    weyl_say(out, "Found",
             "%" PRId64 " of %" PRId64 " pair%s significant at 5%% by the %s tests. Chance alone "
             "would give a first correlation near %.3f.",
             real, r->components,
             r->components == 1 ? " is"
             : real == 1        ? "s is"
                                : "s are",
             r->permutation_p_values ? "permutation" : "Wilks", r->chance_correlation);
    list_pairs(out, r);
    weyl_say(out, "Overall", "Pillai %.4g (p %s), Hotelling %.4g (p %s), Roy %.4g (p %s).",
             r->pillai, format_p(r->pillai_p_value, 2).text, r->hotelling,
             format_p(r->hotelling_p_value, 2).text, r->roy, format_p(r->roy_p_value, 2).text);
    weyl_say(out, "", "Tests assume independent rows, and all but permutations Gaussian ones.");
}

void weyl_summarise_cca(FILE *out, const void *result) {
    const weyl_cca_result *r = result;
    if (rows_depend(r)) {
        tell_dependent(out, r);
    } else if (r->p_values) {
        tell_plain(out, r);
    } else {
        if (r->held_out_correlations)
            weyl_say(out, "Found",
                     "The first pair correlates by %.3f on held-out rows (%" PRId64 " folds). "
                     "Unrelated tables exceed about %.2g one time in twenty.",
                     r->held_out_correlations[0], r->folds,
                     fmin(1, HELD_OUT_CHANCE / sqrt((double)r->rows)));
        list_pairs(out, r);
    }
    weyl_say(out, "Method", "Ranks %" PRId64 " and %" PRId64 "%s, ridge %g, solver %s.", r->x_rank,
             r->y_rank, r->confound_cols > 0 ? " without the confounds" : "", r->ridge,
             weyl_solver_names()[r->solver]);
    weyl_say_notes(out, &r->notes);
}
