#include "weyl/cca.h"

#include <inttypes.h>
#include <math.h>

#include "report/correlate.h"
#include "report/text.h"

enum { MOST_SHOWN = 5 }; // So that the summary fits one screen.
static const double LEVEL = 0.05;
// 1.645 sqrt(2): rows in different folds meet twice, each once in training, doubling the variance.
static const double HELD_OUT_CHANCE = 2.33;

static const weyl_field fields[] = {
    {WEYL_FIELD(weyl_cca_result, rows, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, cols, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, x_cols, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, y_cols, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, confound_cols, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, x_rank, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, y_rank, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, components, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, permutations, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, folds, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, bootstrap, INTEGER)},
    {WEYL_FIELD(weyl_cca_result, ridge, REAL)},
    {WEYL_FIELD(weyl_cca_result, solver, NAME), .names = weyl_solver_names},
    {WEYL_VECTOR(weyl_cca_result, correlations, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, held_out_correlations, REALS, components)},
    {WEYL_FIELD(weyl_cca_result, chance_correlation, REAL)},
    {WEYL_VECTOR(weyl_cca_result, wilks, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, f_values, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, df1, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, df2, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, p_values, REALS, components)},
    {WEYL_FIELD(weyl_cca_result, pillai, REAL)},
    {WEYL_FIELD(weyl_cca_result, pillai_p_value, REAL)},
    {WEYL_FIELD(weyl_cca_result, hotelling, REAL)},
    {WEYL_FIELD(weyl_cca_result, hotelling_p_value, REAL)},
    {WEYL_FIELD(weyl_cca_result, roy, REAL)},
    {WEYL_FIELD(weyl_cca_result, roy_p_value, REAL)},
    {WEYL_VECTOR(weyl_cca_result, permutation_p_values, REALS, components)},
    {WEYL_VECTOR(weyl_cca_result, stability, REALS, components)},
    {WEYL_FIELD(weyl_cca_result, x_weights, MATRIX)},
    {WEYL_FIELD(weyl_cca_result, y_weights, MATRIX)},
    {WEYL_FIELD(weyl_cca_result, x_loadings, MATRIX)},
    {WEYL_FIELD(weyl_cca_result, y_loadings, MATRIX)},
    {WEYL_VECTOR(weyl_cca_result, x_mean, REALS, x_cols)},
    {WEYL_VECTOR(weyl_cca_result, y_mean, REALS, y_cols)},
    {WEYL_VECTOR(weyl_cca_result, confound_mean, REALS, confound_cols)},
    {WEYL_FIELD(weyl_cca_result, x_confound_weights, MATRIX)},
    {WEYL_FIELD(weyl_cca_result, y_confound_weights, MATRIX)},
    {WEYL_FIELD(weyl_cca_result, notes, NOTES)},
    {0},
};

typedef struct {
    char text[16];
} chance;

/// A p-value that underflowed is not 0.
static chance chance_of(double p, int digits) {
    chance shown = {"<1e-300"};
    if (!(p < 1e-300))
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, p);
    return shown;
}

static void list_pairs(FILE *out, const weyl_cca_result *r) {
    const struct {
        const char *title;
        const double *values;
        bool chance;
    } columns[] = {
        {r->ridge > 0 ? "fitted rows" : "correlation", r->correlations, false},
        {"held out", r->held_out_correlations, false},
        {"p (Wilks)", r->p_values, true},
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
            else if (columns[i].chance)
                fprintf(out, " %12s", chance_of(columns[i].values[k], 3).text);
            else
                fprintf(out, " %12.4f", columns[i].values[k]);
        }
        fputc('\n', out);
    }
    if (r->components > MOST_SHOWN)
        fprintf(out, "%*s and %" PRId64 " more\n", WEYL_TEXT_INDENT + 4, "...",
                r->components - MOST_SHOWN);
}

static void tell_plain(FILE *out, const weyl_cca_result *r) {
    const double *p_values = r->permutation_p_values ? r->permutation_p_values : r->p_values;
    int64_t real = 0;
    while (real < r->components && p_values[real] <= LEVEL)
        real++;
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
             r->pillai, chance_of(r->pillai_p_value, 2).text, r->hotelling,
             chance_of(r->hotelling_p_value, 2).text, r->roy, chance_of(r->roy_p_value, 2).text);
    weyl_say(out, "", "Tests assume independent rows, and all but permutations Gaussian ones.");
}

static void summarise(FILE *out, const void *record) {
    const weyl_cca_result *r = record;
    if (r->p_values) {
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

const weyl_record_type weyl_cca_record = {.name = "cca", .fields = fields, .summarise = summarise};
