#include "denoise/fit/dependent.h"

#include <math.h>

#include "denoise/options.h"

// Nearer to square than this, noise has a very small singular value by chance.
enum { LEAST_OVERHANG = 8 };

static const double ZERO_VALUE_RATIO =
    1e-4; // Between squares. It allows for a file with few digits.

int64_t weyl_count_zeros(const weyl_noise_law *law, const weyl_spectrum *spectrum, int64_t first) {
    if (fabs(law->rows - law->cols) < LEAST_OVERHANG)
        return 0;
    for (int64_t i = first; i < spectrum->count; i++)
        if (spectrum->squares[i] < ZERO_VALUE_RATIO * spectrum->squares[i - 1])
            return spectrum->count - i;
    return 0;
}

int64_t weyl_dependent_lines(const weyl_denoise_options *options, const weyl_noise_law *law,
                             const weyl_rank_estimate *estimate, const weyl_spectrum *spectrum) {
    const bool fits =
        estimate->residual == WEYL_RESIDUAL_WHITE && estimate->misfit <= WEYL_NO_FLOOR;
    const bool exact = estimate->residual == WEYL_RESIDUAL_NONE && estimate->sigma == 0;
    if (fits || exact || !spectrum->whole || weyl_skips_preprocessing(options))
        return 0;
    const int64_t zeros = weyl_count_zeros(law, spectrum, weyl_max(3 * spectrum->count / 4, 3));
    if (zeros > weyl_most_dependent_lines(spectrum->count))
        return 0;
    const bool told = options->sigma >= 0 || options->rank >= 0;
    return told && estimate->rank + zeros >= spectrum->count ? 0 : zeros;
}

int64_t weyl_unmet_dependence(const weyl_problem *p, const weyl_candidate *c) {
    if (weyl_has_dependent_lines(p) || p->missing > 0 ||
        (p->options->noise != WEYL_NOISE_AUTO && !p->spectrum_only))
        return 0;
    return weyl_dependent_lines(p->options, &c->law, &c->fit.estimate, &c->fit.found.spectrum);
}

weyl_status weyl_allow_for_dependence(weyl_problem *p, const weyl_candidate *c, bool *again) {
    *again = false;
    const int64_t zeros = weyl_unmet_dependence(p, c);
    if (zeros == 0)
        return WEYL_OK;
    const bool wide = c->law.rows < c->law.cols;
    p->dependent[wide ? WEYL_ROWS : WEYL_COLS] = zeros;
    *(wide ? &p->law.rows : &p->law.cols) -= (double)zeros;
    *again = true;
    return weyl_remark(p,
                       "Some %s are combinations of others, as after subtracting their mean, so "
                       "the fit counted %" PRId64 " fewer: the numerical rank is %" PRId64 ".",
                       wide ? "rows" : "columns", zeros, weyl_law_size(&p->law));
}
