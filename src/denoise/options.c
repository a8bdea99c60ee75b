#include "denoise/options.h"

#include <math.h>

const char *const *weyl_noise_names(void) {
    static const char *const names[] = {"auto",       "white",  "subgaussian", "unequal", "poisson",
                                        "correlated", "counts", "sparse",      "robust",  NULL};
    return names;
}

const char *const *weyl_solver_names(void) {
    static const char *const names[] = {"auto", "exact", "gram", "lanczos", NULL};
    _Static_assert(sizeof names / sizeof *names - 1 <= WEYL_MOST_CHOICES, "raise the limit");
    return names;
}

const char *const *weyl_fit_names(void) {
    static const char *const names[] = {"good", "poor", NULL};
    return names;
}

const char *const *weyl_ordered_names(void) {
    static const char *const names[] = {"none", "rows", "cols", "both", NULL};
    return names;
}

const char *const *weyl_support_names(void) {
    static const char *const names[] = {"real", "counts", "binary", "ternary", NULL};
    return names;
}

weyl_denoise_options weyl_denoise_defaults(void) {
    return (weyl_denoise_options){
        .sigma = WEYL_UNKNOWN, .rank = WEYL_UNKNOWN, .max_rank = WEYL_UNKNOWN, .delta = 0.01};
}

static weyl_status check_choice(const char *option, unsigned value, const char *const *names,
                                weyl_error *error) {
    for (unsigned i = 0; names[i]; i++)
        if (i == value)
            return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_ARGUMENT, "%s %d is unknown; use one of the header's values",
                     option, (int)value);
}

static weyl_status check_covariance(const weyl_matrix *c, const char *name, int64_t length,
                                    const weyl_denoise_options *options, weyl_error *error) {
    if (!c->data)
        return WEYL_OK;
    WEYL_TRY(weyl_check_matrix(c, name, error));
    if (options->noise != WEYL_NOISE_AUTO)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s is a noise model of its own; leave out noise %s", name,
                         weyl_noise_names()[options->noise]);
    if (weyl_max(c->rows, c->cols) == length && (c->rows == c->cols || c->rows * c->cols == length))
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "%s is %" PRId64 " x %" PRId64 "; it must be %" PRId64 " x %" PRId64
                     ", or one line of that many variances",
                     name, c->rows, c->cols, length, length);
}

weyl_status weyl_refuse_bound_options(const weyl_denoise_options *options, const char *what,
                                      weyl_error *error) {
    if (options->max_rank != WEYL_UNKNOWN && !weyl_is_empirical(options->rule) &&
        options->noise != WEYL_NOISE_CORRELATED)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "%s has no bounds, so only the rules screenot and optshrink use "
                         "max_rank; leave it out, or give rank",
                         what);
    return WEYL_OK;
}

weyl_status weyl_check_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                               weyl_error *error) {
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    return weyl_check_denoise_of(y->rows, y->cols, options, error);
}

weyl_status weyl_check_denoise_of(int64_t rows, int64_t cols, const weyl_denoise_options *options,
                                  weyl_error *error) {
    WEYL_TRY(check_choice("rule", options->rule, weyl_rule_names(), error));
    WEYL_TRY(check_choice("noise", options->noise, weyl_noise_names(), error));
    WEYL_TRY(check_choice("solver", options->solver, weyl_solver_names(), error));
    WEYL_TRY(check_choice("ordered", options->ordered, weyl_ordered_names(), error));
    if (options->sigma != WEYL_UNKNOWN && !(options->sigma >= 0 && isfinite(options->sigma)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "sigma is %g; it must be finite and 0 or more",
                         options->sigma);
    if (!(options->delta > 0 && options->delta < 1))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "delta is %g; it must lie between 0 and 1",
                         options->delta);
    if (options->noise == WEYL_NOISE_SUBGAUSSIAN && options->sigma < 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the level of subgaussian noise cannot be estimated; give sigma");
    if (weyl_is_empirical(options->rule) && options->sigma >= 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the rule %s takes the noise from the data; leave out sigma",
                         weyl_rule_names()[options->rule]);
    if (weyl_is_empirical(options->rule) && options->delta != weyl_denoise_defaults().delta)
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "the rule %s has no bounds; leave out delta",
                         weyl_rule_names()[options->rule]);
    WEYL_TRY(check_covariance(&options->row_cov, "row_cov", rows, options, error));
    WEYL_TRY(check_covariance(&options->col_cov, "col_cov", cols, options, error));
    const int64_t size = weyl_min(rows - options->center, cols);
    const char *centred = options->center ? "centred " : "";
    for (int assumed = 0; assumed < 2; assumed++) {
        const int64_t rank = assumed ? options->max_rank : options->rank;
        if (rank < WEYL_UNKNOWN || rank > size)
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s is %" PRId64 "; a %s%" PRId64 " x %" PRId64
                             " matrix allows 0 to %" PRId64,
                             assumed ? "max_rank" : "rank", rank, centred, rows, cols, size);
    }
    if (options->sigma < 0 && (size < 2 || rows * cols <= 4))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "a %s%" PRId64 " x %" PRId64
                         " matrix is too small to estimate the noise from; give sigma",
                         centred, rows, cols);
    return WEYL_OK;
}

weyl_shrinker weyl_apply_options(const weyl_denoise_options *options, weyl_rule rule, double scale,
                                 const weyl_noise_law *law, weyl_rank_settings *settings) {
    const weyl_shrinker shrinker = weyl_shrinker_of(rule, law, options->delta, options->center);
    settings->method = weyl_is_empirical(rule) ? &weyl_screenot_rank
                       : options->rank >= 0    ? &weyl_given_rank
                       : options->sigma >= 0   ? &weyl_given_sigma_rank
                                               : &weyl_sequential_rank;
    settings->sigma = options->sigma < 0 ? WEYL_UNKNOWN : options->sigma * scale;
    settings->rank = weyl_min(options->rank, weyl_law_size(law));
    settings->max_rank = options->max_rank;
    settings->threshold = fmin(shrinker.edge_99, shrinker.threshold);
    return shrinker;
}
