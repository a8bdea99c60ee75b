// Canonical correlation analysis.
#include "schema/adapt.h"

typedef weyl_cca_options options_type;
typedef weyl_cca_result result_type;

static const weyl_field options[] = {
    {WEYL_OPTION(options_type, components, INTEGER, "K"),
     .help = "pairs to keep (default: all, or at most 10 with a ridge)", .least = 1},
    {WEYL_OPTION(options_type, ridge, REAL, "R"),
     .help = "from 0 to 1, or auto to cross-validate (default: auto for wide data, else 0)",
     .domain = WEYL_DOMAIN_OR_AUTO},
    {WEYL_OPTION(options_type, permutations, INTEGER, "N"),
     .help = "test each pair with N permutations"},
    {WEYL_OPTION(options_type, confounds, MATRIX, "FILE"),
     .help = "columns to regress out of both"},
    {WEYL_OPTION(options_type, folds, INTEGER, "K"),
     .help = "report held-out correlations from K folds (default: 5 with a ridge)", .least = 2},
    {WEYL_OPTION(options_type, bootstrap, INTEGER, "N"),
     .help = "report stability over N resamples"},
    {WEYL_FIELD(options_type, center, BOOL), .help = "subtract the column means"},
    {WEYL_OPTION(options_type, shuffle, NAME, "S"),
     .help = "whether tests and folds treat the rows as independent, or shift them as a series",
     .names = weyl_shuffle_names},
    {WEYL_FIELD(options_type, groups, MATRIX)},
    {WEYL_FIELD(options_type, row_names, LABELS)},
    {WEYL_FIELD(options_type, x_names, LABELS)},
    {WEYL_FIELD(options_type, y_names, LABELS)},
    {WEYL_FIELD(options_type, confound_names, LABELS)},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {WEYL_DEVICE_OPTION(offsetof(options_type, run))},
    {0},
};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER)},
    {WEYL_FIELD(result_type, x_cols, INTEGER), .required = true},
    {WEYL_FIELD(result_type, y_cols, INTEGER), .required = true},
    {WEYL_FIELD(result_type, confound_cols, INTEGER), .required = true},
    {WEYL_FIELD(result_type, x_rank, INTEGER)},
    {WEYL_FIELD(result_type, y_rank, INTEGER)},
    {WEYL_FIELD(result_type, components, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, permutations, INTEGER)},
    {WEYL_FIELD(result_type, folds, INTEGER)},
    {WEYL_FIELD(result_type, bootstrap, INTEGER)},
    {WEYL_FIELD(result_type, ridge, REAL)},
    {WEYL_FIELD(result_type, solver, NAME), .names = weyl_solver_names, .required = true},
    {WEYL_VECTOR(result_type, correlations, REALS, components), .required = true},
    {WEYL_VECTOR(result_type, held_out_correlations, REALS, components)},
    {WEYL_FIELD(result_type, chance_correlation, REAL)},
    {WEYL_VECTOR(result_type, wilks, REALS, components)},
    {WEYL_VECTOR(result_type, f_values, REALS, components)},
    {WEYL_VECTOR(result_type, df1, REALS, components)},
    {WEYL_VECTOR(result_type, df2, REALS, components)},
    {WEYL_VECTOR(result_type, p_values, REALS, components)},
    {WEYL_FIELD(result_type, pillai, REAL)},
    {WEYL_FIELD(result_type, pillai_p_value, REAL)},
    {WEYL_FIELD(result_type, hotelling, REAL)},
    {WEYL_FIELD(result_type, hotelling_p_value, REAL)},
    {WEYL_FIELD(result_type, roy, REAL)},
    {WEYL_FIELD(result_type, roy_p_value, REAL)},
    {WEYL_VECTOR(result_type, permutation_p_values, REALS, components)},
    {WEYL_VECTOR(result_type, stability, REALS, components)},
    {WEYL_ARRAY(result_type, x_weights, MATRIX, x_cols, components), .required = true,
     .finite = true},
    {WEYL_ARRAY(result_type, y_weights, MATRIX, y_cols, components), .required = true,
     .finite = true},
    {WEYL_ARRAY(result_type, x_loadings, MATRIX, x_cols, components), .required = true},
    {WEYL_ARRAY(result_type, y_loadings, MATRIX, y_cols, components), .required = true},
    {WEYL_VECTOR(result_type, x_mean, REALS, x_cols), .required = true, .finite = true},
    {WEYL_VECTOR(result_type, y_mean, REALS, y_cols), .required = true, .finite = true},
    {WEYL_VECTOR(result_type, confound_mean, REALS, confound_cols), .required = true,
     .finite = true},
    {WEYL_ARRAY(result_type, x_confound_weights, MATRIX, confound_cols, components),
     .finite = true},
    {WEYL_ARRAY(result_type, y_confound_weights, MATRIX, confound_cols, components),
     .finite = true},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {WEYL_FIELD(result_type, incomplete_rows, INTEGER)},
    {WEYL_FIELD(result_type, shuffle, NAME), .names = weyl_shuffle_names},
    {WEYL_FIELD(result_type, groups, INTEGER)},
    {0},
};

static const weyl_field labels[] = {{WEYL_LABELS(result_type, x_names, x_cols)},
                                    {WEYL_LABELS(result_type, y_names, y_cols)},
                                    {WEYL_LABELS(result_type, confound_names, confound_cols)},
                                    {0}};

static const char *find_fault(const void *result) {
    const result_type *r = result;
    if (r->confound_cols > 0 && !(r->x_confound_weights.data && r->y_confound_weights.data))
        return "confound_cols";
    return r->components > r->x_cols || r->components > r->y_cols ? "components" : NULL;
}

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    return data->workers ? weyl_cca_distributed(data->blocks, data->workers, data->matrices, values,
                                                result, error)
                         : weyl_cca(data->matrices, data->matrices + 1, values, result, error);
}

/// The second input, if there is one, holds the confounds.
static weyl_status x_scores(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                            const weyl_run *run, weyl_error *error) {
    const weyl_matrix *confounds = inputs[1].cols > 0 ? inputs + 1 : NULL;
    return weyl_cca_scores(result, WEYL_SIDE_X, inputs, confounds, out, run, error);
}

static weyl_status y_scores(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                            const weyl_run *run, weyl_error *error) {
    const weyl_matrix *confounds = inputs[1].cols > 0 ? inputs + 1 : NULL;
    return weyl_cca_scores(result, WEYL_SIDE_Y, inputs, confounds, out, run, error);
}

WEYL_ADAPT_OPTIONS(cca)
WEYL_ADAPT_FREE(cca)

static const weyl_action actions[] = {{"x_scores", x_scores}, {"y_scores", y_scores}, {0}};

const weyl_schema weyl_cca_schema = {WEYL_JOB(cca, 2),   WEYL_OPTIONS(cca, options),
                                     .release = release, .actions = actions,
                                     .labels = labels,   .find_fault = find_fault};
