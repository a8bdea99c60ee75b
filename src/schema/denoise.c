// Denoising one matrix.
#include "schema/adapt.h"

typedef weyl_denoise_options options_type;
typedef weyl_denoise_result result_type;

const weyl_field weyl_denoise_option_table[] = {
    {WEYL_OPTION(options_type, rule, NAME, "R"), .help = "what becomes of each singular value",
     .names = weyl_rule_names},
    {WEYL_OPTION(options_type, noise, NAME, "N"), .help = "the noise model",
     .names = weyl_noise_names},
    {WEYL_OPTION(options_type, sigma, REAL, "S"),
     .help = "the noise's standard deviation per entry (default: estimated)"},
    {WEYL_OPTION(options_type, rank, INTEGER, "K"),
     .help = "the number of components to keep (default: estimated)"},
    {WEYL_OPTION(options_type, max_rank, INTEGER, "R"),
     .help = "the bounds assume at most this true rank (default: twice the rank found, plus 2)"},
    {WEYL_OPTION(options_type, delta, REAL, "D"),
     .help = "the probability with which a bound, such as the threshold of svt, may fail",
     .domain = WEYL_DOMAIN_PROBABILITY},
    {WEYL_FIELD(options_type, center, BOOL),
     .help = "subtract the column means first, and add them to the estimate"},
    {WEYL_OPTION(options_type, row_cov, MATRIX, "FILE"),
     .help = "the noise's covariance between rows, up to a factor, or one line of variances"},
    {WEYL_OPTION(options_type, col_cov, MATRIX, "FILE"), .help = "the same between columns"},
    {WEYL_OPTION(options_type, ordered, NAME, "SIDE"),
     .help = "the side that runs in time, wavelength or space, and may be filtered along",
     .names = weyl_ordered_names},
    {WEYL_OPTION(options_type, solver, NAME, "S"), .help = "how to decompose the matrix",
     .names = weyl_solver_names},
    {WEYL_FIELD(options_type, row_names, LABELS)},
    {WEYL_FIELD(options_type, col_names, LABELS)},
    {WEYL_SEED_OPTION(offsetof(options_type, run))},
    {WEYL_DEVICE_OPTION(offsetof(options_type, run))},
    {0},
};

static const weyl_field certificate_fields[] = {
    {WEYL_FIELD(weyl_certificate, delta, REAL)},
    {WEYL_FIELD(weyl_certificate, assumes, TEXT)},
    {WEYL_FIELD(weyl_certificate, withheld, TEXT)},
    {WEYL_FIELD(weyl_certificate, proved, BOOL)},
    {WEYL_FIELD(weyl_certificate, max_rank, INTEGER)},
    {WEYL_FIELD(weyl_certificate, noise_norm, REAL)},
    {WEYL_FIELD(weyl_certificate, rank_at_least, INTEGER)},
    {WEYL_FIELD(weyl_certificate, components, INTEGER)},
    {WEYL_VECTOR(weyl_certificate, signal_low, REALS, components)},
    {WEYL_VECTOR(weyl_certificate, signal_high, REALS, components)},
    {WEYL_FIELD(weyl_certificate, left_sin, REAL)},
    {WEYL_FIELD(weyl_certificate, right_sin, REAL)},
    {WEYL_FIELD(weyl_certificate, error, REAL)},
    {0},
};

static const weyl_schema certificate = {
    .name = "certificate", .fields = certificate_fields, .result_size = sizeof(weyl_certificate)};

static const weyl_field fields[] = {
    {WEYL_FIELD(result_type, rows, INTEGER), .required = true},
    {WEYL_FIELD(result_type, cols, INTEGER), .least = 1, .required = true},
    {WEYL_FIELD(result_type, rank, INTEGER), .required = true},
    {WEYL_FIELD(result_type, sigma, REAL)},
    {WEYL_FIELD(result_type, noise, NAME), .names = weyl_noise_names, .required = true},
    {WEYL_FIELD(result_type, rule, NAME), .names = weyl_rule_names, .required = true},
    {WEYL_FIELD(result_type, solver, NAME), .names = weyl_solver_names, .required = true},
    {WEYL_FIELD(result_type, passes, INTEGER)},
    {WEYL_FIELD(result_type, threshold, REAL)},
    {WEYL_FIELD(result_type, fit, NAME), .names = weyl_fit_names, .required = true},
    {WEYL_FIELD(result_type, missing, INTEGER)},
    {WEYL_VECTOR(result_type, observed, REALS, rank), .required = true},
    {WEYL_VECTOR(result_type, s, REALS, rank), .required = true},
    {WEYL_FIELD(result_type, expected_mse, REAL)},
    {WEYL_VECTOR(result_type, left_cosines, REALS, rank), .required = true},
    {WEYL_VECTOR(result_type, right_cosines, REALS, rank), .required = true},
    {WEYL_FIELD(result_type, filtered, NAME), .names = weyl_ordered_names},
    {WEYL_FIELD(result_type, symmetric, BOOL)},
    {WEYL_VECTOR(result_type, eigenvalues, REALS, rank)},
    {WEYL_FIELD(result_type, bounds, RECORD), .record = &certificate},
    {WEYL_VECTOR(result_type, row_noise, REALS, rows)},
    {WEYL_VECTOR(result_type, col_noise, REALS, cols)},
    {WEYL_FIELD(result_type, notes, NOTES)},
    {WEYL_ARRAY(result_type, u, MATRIX, rows, rank), .bulky = true, .required = true},
    {WEYL_ARRAY(result_type, vt, MATRIX, rank, cols), .bulky = true, .required = true,
     .finite = true},
    {WEYL_ARRAY(result_type, projection, MATRIX, cols, rank), .bulky = true, .required = true,
     .finite = true},
    {WEYL_VECTOR(result_type, mean, REALS, cols), .bulky = true, .finite = true},
    {WEYL_ARRAY(result_type, unchanged, MATRIX, rows, cols), .bulky = true},
    {WEYL_FIELD(result_type, useful_rank, INTEGER)},
    {WEYL_FIELD(result_type, floorless, BOOL)},
    {WEYL_FIELD(result_type, sigma_limit, REAL)},
    {WEYL_VECTOR(result_type, explained_variance, REALS, rank)},
    {WEYL_VECTOR(result_type, explained_variance_ratio, REALS, rank)},
    {WEYL_FIELD(result_type, support, NAME), .names = weyl_support_names},
    {WEYL_VECTOR(result_type, col_leverage, REALS, cols), .bulky = true, .finite = true},
    {WEYL_VECTOR(result_type, col_means, REALS, cols), .bulky = true, .finite = true},
    {WEYL_VECTOR(result_type, depth_weights, REALS, rank), .bulky = true, .finite = true},
    {WEYL_FIELD(result_type, fitted_q, REAL), .bulky = true},
    {WEYL_FIELD(result_type, fitted_q_spread, REAL), .bulky = true},
    {WEYL_ARRAY(result_type, outliers, ENTRIES, rows, cols)},
    {WEYL_VECTOR(result_type, outlier_values, REALS, outliers.count), .bulky = true},
    {WEYL_FIELD(result_type, outlier_limit, REAL)},
    {WEYL_FIELD(result_type, empty_row_count, INTEGER), .bulky = true},
    {WEYL_FIELD(result_type, empty_col_count, INTEGER), .bulky = true},
    {WEYL_VECTOR(result_type, empty_rows, INTEGERS, empty_row_count), .bulky = true},
    {WEYL_VECTOR(result_type, empty_cols, INTEGERS, empty_col_count), .bulky = true},
    {WEYL_FIELD(result_type, constant_rows, BOOL), .bulky = true},
    {WEYL_FIELD(result_type, zero_rows, BOOL), .bulky = true},
    {0},
};

static const weyl_field labels[] = {
    {WEYL_LABELS(result_type, col_names, cols)}, {WEYL_LABELS(result_type, row_names, rows)}, {0}};

static weyl_status compute(const weyl_data *data, const void *values, void *result,
                           weyl_error *error) {
    if (data->workers)
        return weyl_denoise_distributed(data->blocks, data->workers, values, result, error);
    return data->sparse ? weyl_denoise_sparse(data->sparse, values, result, error)
                        : weyl_denoise(data->matrices, values, result, error);
}

static weyl_status estimate(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                            const weyl_run *run, weyl_error *error) {
    (void)inputs;
    return weyl_estimate(result, 0, out, run, error);
}

static weyl_status fitted_scores(const void *result, const weyl_matrix *inputs,
                                 const weyl_matrix *out, const weyl_run *run, weyl_error *error) {
    (void)inputs;
    return weyl_fitted_scores(result, out, run, error);
}

static weyl_status embedding(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                             const weyl_run *run, weyl_error *error) {
    return weyl_embedding(result, inputs->rows > 0 ? inputs : NULL, out, run, error);
}

static weyl_status rates(const void *result, const weyl_matrix *inputs, const weyl_matrix *out,
                         const weyl_run *run, weyl_error *error) {
    return weyl_rates(result, inputs, inputs[1].data ? inputs + 1 : NULL, out, run, error);
}

WEYL_ADAPT_ACTION(dispersion_evidence, weyl_dispersion_evidence)
WEYL_ADAPT_ACTION(diagnose, weyl_diagnose)
WEYL_ADAPT_ACTION(scores, weyl_scores)
WEYL_ADAPT_ACTION(transform, weyl_transform)
WEYL_ADAPT_OPTIONS(denoise)
WEYL_ADAPT_FREE(denoise)

static const weyl_action actions[] = {{"estimate", estimate},
                                      {"fitted_scores", fitted_scores},
                                      {"scores", scores},
                                      {"diagnose", diagnose},
                                      {"transform", transform},
                                      {"embedding", embedding},
                                      {"rates", rates},
                                      {"dispersion_evidence", dispersion_evidence},
                                      {0}};

const weyl_schema weyl_denoise_schema = {WEYL_JOB(denoise, 1),
                                         WEYL_OPTIONS(denoise, weyl_denoise_option_table),
                                         .release = release, .actions = actions, .labels = labels};
