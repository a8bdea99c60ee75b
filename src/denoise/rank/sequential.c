// The rank at which the next singular value no longer exceeds the noise that is left.
#include <math.h>

#include "denoise/rank/method.h"

enum { SPARE_LINES = 3 }; // The fewest values whose spread can be tested against white noise's.

static weyl_rank_estimate test_from(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                    int64_t k, int64_t largest) {
    while (k < weyl_min(largest, spectrum->count) && !weyl_leaves_rounding(law, spectrum, k) &&
           weyl_exceeds_noise(law, spectrum, k))
        k++;
    return weyl_estimate_at_rank(law, spectrum, k);
}

/// Many similar components inflate the noise level, and so mask each other.
static weyl_rank_estimate unmask(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                 weyl_rank_estimate estimate, int64_t largest) {
    for (int64_t k = estimate.rank + 1; k <= largest; k++)
        if (weyl_leaves_rounding(law, spectrum, k) || weyl_leaves_white_noise(law, spectrum, k))
            return test_from(law, spectrum, k, largest);
    estimate.demand.smallest = fmax(spectrum->squares[largest], law->rounding);
    return estimate;
}

static weyl_rank_estimate sequential(const weyl_noise_law *law, const weyl_spectrum *spectrum,
                                     const weyl_rank_settings *settings) {
    const int64_t size = weyl_law_size(law);
    const int64_t largest = weyl_largest_rank(law, settings->most);
    weyl_rank_estimate estimate = test_from(law, spectrum, 0, largest);
    if (estimate.residual == WEYL_RESIDUAL_NOT_WHITE)
        estimate = unmask(law, spectrum, estimate, largest);
    if (size >= WEYL_FEWEST_LINES || estimate.residual == WEYL_RESIDUAL_NONE || !spectrum->whole ||
        (estimate.residual == WEYL_RESIDUAL_WHITE && !law->symmetric &&
         estimate.rank + SPARE_LINES <= size))
        return estimate;
    estimate = weyl_estimate_at_rank(law, spectrum, weyl_count_above(law, spectrum, 0, size));
    estimate.residual = WEYL_RESIDUAL_TOO_SMALL;
    if (estimate.rank == size)
        estimate.demand.smallest = fmax(spectrum->squares[size - 1], law->rounding);
    return estimate;
}

const weyl_rank_method weyl_sequential_rank = {.from_spectrum = sequential};
