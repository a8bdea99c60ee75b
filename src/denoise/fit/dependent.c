#include "denoise/fit/dependent.h"

#include <math.h>

#include "denoise/options.h"

// Nearer to square than this, noise has a very small singular value by chance.
enum { LEAST_OVERHANG = 8 };

static const double CLIFF = 1e-4; // Between squares. It allows for a file with few digits.

/// The values after the first cliff in the last quarter. Many of them mean an exact rank instead.
static int64_t count_zeros(const weyl_spectrum *spectrum) {
    const int64_t n = spectrum->count;
    for (int64_t i = weyl_max(3 * n / 4, 3); i < n; i++)
        if (spectrum->squares[i] < CLIFF * spectrum->squares[i - 1])
            return n - i <= weyl_max(n / 8, 1) ? n - i : 0;
    return 0;
}

int64_t weyl_dependent_lines(const weyl_denoise_options *options, const weyl_noise_law *model,
                             const weyl_rank_estimate *level, const weyl_spectrum *spectrum) {
    const bool fits = level->left == WEYL_LEFT_WHITE && level->misfit <= WEYL_NO_FLOOR;
    const bool exact = level->left == WEYL_LEFT_NOTHING && level->sigma == 0;
    if (fits || exact || !spectrum->whole || weyl_takes_matrix_whole(options) ||
        fabs(model->rows - model->cols) < LEAST_OVERHANG)
        return 0;
    const int64_t zeros = count_zeros(spectrum);
    const bool told = options->sigma >= 0 || options->rank >= 0;
    return told && level->rank + zeros >= spectrum->count ? 0 : zeros;
}

int64_t weyl_unmet_dependence(const weyl_problem *p, const weyl_candidate *t) {
    if (weyl_has_dependent_lines(p) || p->gaps.count > 0 ||
        (p->options->noise != WEYL_NOISE_AUTO && !p->spectrum_only))
        return 0;
    return weyl_dependent_lines(p->options, &t->model, &t->fit.level, &t->fit.found.spectrum);
}

weyl_status weyl_allow_for_dependence(weyl_problem *p, const weyl_candidate *t, bool *again) {
    const int64_t zeros = weyl_unmet_dependence(p, t);
    if (zeros == 0)
        return WEYL_OK;
    const bool wide = t->model.rows < t->model.cols;
    p->dependent[wide ? WEYL_ROWS : WEYL_COLS] = zeros;
    *(wide ? &p->model.rows : &p->model.cols) -= (double)zeros;
    *again = true;
    return weyl_remark(p,
                       "Some %s are combinations of others, as after subtracting their mean, so "
                       "the fit counted %" PRId64 " fewer.",
                       wide ? "rows" : "columns", zeros);
}
