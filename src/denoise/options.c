#include "denoise/options.h"

#include <math.h>

const char *const *weyl_rule_names(void) {
    static const char *const names[] = {"shrink",   "svt",     "hard", "soft",
                                        "operator", "nuclear", NULL};
    return names;
}

const char *const *weyl_noise_names(void) {
    static const char *const names[] = {"auto", "white", "subgaussian", NULL};
    return names;
}

const char *const *weyl_solver_names(void) {
    static const char *const names[] = {"auto", "exact", "gram", "lanczos", NULL};
    return names;
}

const char *const *weyl_fit_names(void) {
    static const char *const names[] = {"good", "poor", NULL};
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

weyl_status weyl_check_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                               weyl_error *error) {
    WEYL_TRY(check_choice("rule", options->rule, weyl_rule_names(), error));
    WEYL_TRY(check_choice("noise", options->noise, weyl_noise_names(), error));
    WEYL_TRY(check_choice("solver", options->solver, weyl_solver_names(), error));
    if (options->sigma != WEYL_UNKNOWN && !(options->sigma >= 0 && isfinite(options->sigma)))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "sigma is %g; it must be finite and 0 or more",
                         options->sigma);
    if (!(options->delta > 0 && options->delta < 1))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "delta is %g; it must lie between 0 and 1",
                         options->delta);
    if (options->noise == WEYL_NOISE_SUBGAUSSIAN && options->sigma < 0)
        return weyl_fail(error, WEYL_ERR_ARGUMENT,
                         "the level of subgaussian noise cannot be estimated; give sigma");
    WEYL_TRY(weyl_check_matrix(y, "the matrix", error));
    const int64_t size = weyl_min(y->rows - options->center, y->cols);
    const char *centred = options->center ? "centred " : "";
    for (int assumed = 0; assumed < 2; assumed++) {
        const int64_t rank = assumed ? options->max_rank : options->rank;
        if (rank < WEYL_UNKNOWN || rank > size)
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "%s is %" PRId64 "; a %s%" PRId64 " x %" PRId64
                             " matrix allows 0 to %" PRId64,
                             assumed ? "max_rank" : "rank", rank, centred, y->rows, y->cols, size);
    }
    if (options->sigma < 0 && (size < 2 || y->rows * y->cols <= 4))
        return weyl_fail(error, WEYL_ERR_DATA,
                         "a %s%" PRId64 " x %" PRId64
                         " matrix is too small to estimate the noise from; give sigma",
                         centred, y->rows, y->cols);
    return WEYL_OK;
}

weyl_shrinker weyl_apply_options(const weyl_denoise_options *options, double scale,
                                 weyl_white_model *model) {
    const weyl_shrinker shrinker =
        weyl_shrinker_of(options->rule, model, options->delta, options->center);
    model->sigma = options->sigma < 0 ? WEYL_UNKNOWN : options->sigma * scale;
    model->rank = weyl_min(options->rank, weyl_model_size(model));
    model->guard = fmin(shrinker.guard, shrinker.threshold);
    return shrinker;
}
