// What to expect of an experiment, from its shape and noise level alone.
#include "base/arguments.h"
#include "laws/laws.h"
#include "laws/special.h"
#include "laws/spike.h"
#include "weyl/spectrum.h"

// Below this chance the distribution function has too few digits, and its asymptotic tail is close.
static const double FAR_TAIL = 1e-7;

static double minus_log_tail(double unused, double z) {
    (void)unused;
    return 2 * pow(z, 1.5) / 3 + log(4 * sqrt(M_PI) * pow(z, 0.75));
}

static double tracy_widom_edge(double m, double n, double delta) {
    const double z = delta < FAR_TAIL ? weyl_bisect(minus_log_tail, 0, -log(delta), 1, 200, 1e-9)
                                      : weyl_tracy_widom_quantile(1 - delta);
    const weyl_tw_scaling law = weyl_tracy_widom_scaling(m, n);
    return sqrt(fmax(law.center + z * law.scale, 0));
}

weyl_bounds_options weyl_bounds_defaults(void) {
    return (weyl_bounds_options){.sigma = 1, .rank = 1, .delta = 0.01};
}

weyl_status weyl_bounds(const weyl_bounds_options *options, weyl_bounds_result *result,
                        weyl_error *error) {
    const weyl_bounds_options o = options ? *options : weyl_bounds_defaults();
    WEYL_CLEAR_RESULT(result, error);
    WEYL_TRY(weyl_check_rank(o.rank, 0, o.rows, o.cols, error));
    WEYL_TRY(weyl_check_delta(o.delta, error));
    if (!(o.sigma >= 0 && o.sigma < 1e150))
        return weyl_fail(error, WEYL_ERR_ARGUMENT, "sigma is %g; it must be from 0 to 1e150",
                         o.sigma);
    const double m = (double)o.rows;
    const double n = (double)o.cols;
    const double guard = weyl_edge_99(m, n);
    const double tau = weyl_tau(m, n, o.delta);
    const double share = o.sigma * o.sigma * ((double)o.rank / (m * n));
    *result = (weyl_bounds_result){
        .rows = o.rows,
        .cols = o.cols,
        .rank = o.rank,
        .sigma = o.sigma,
        .delta = o.delta,
        .tau = o.sigma * tau,
        .gaussian_norm = o.sigma * weyl_gaussian_norm(m, n, o.delta),
        .tracy_widom_edge = o.sigma * tracy_widom_edge(m, n, o.delta),
        .edge = o.sigma * weyl_edge(m, n),
        .threshold = o.sigma * guard,
        .weakest_detectable = o.sigma * sqrt(sqrt(m * n)),
        .weakest_kept = o.sigma * weyl_spike_of(guard, m, n).value,
        .expected_mse = share * (m + n - (double)o.rank),
        .svt_mse_bound = 9 * share * tau * tau,
        .lecture_mse_bound = 144 * share * tau * tau,
    };
    return WEYL_OK;
}
