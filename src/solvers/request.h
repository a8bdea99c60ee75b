// What a solver is asked for, and what it answers.
#pragma once

#include "base/matrix.h"
#include "weyl/denoise.h"

typedef struct {
    int64_t count;   ///< How many leading values are known.
    bool whole;      ///< Whether those are all there are.
    double *squares; ///< The squared singular values, descending.
    double *tails;   ///< tails[k] is the sum of all squares after the first k; `count + 1` entries.
} weyl_spectrum;

typedef struct {
    int64_t keep;    ///< How many leading values and vectors the result needs.
    double limit;    ///< The square that the next value would have to exceed to change that.
    double smallest; ///< The smallest square on which the result depends.
} weyl_demand;

typedef struct {
    int64_t size;       ///< How many singular values count; the operator's others are zero.
    double total;       ///< The squared Frobenius norm.
    double panel_share; ///< From weyl_panel_share, or 0 if the vectors need few digits.
    weyl_solver solver;
    bool whole; ///< Whether every value is needed.
    weyl_demand (*demand_of)(void *context, const weyl_spectrum *spectrum);
    void *context;
    bool rough;       ///< Whether a few digits will do, with no check that nothing was missed.
    int64_t most;     ///< If above 0, no demand keeps more values than this.
    bool with_images; ///< Whether the left vectors will be wanted.
} weyl_request;

/// An estimate, for the values that were not kept, of the mean of s^4 over the squared mean of s^2.
typedef struct {
    double value;
    int64_t probes; ///< How many random vectors it rests on.
} weyl_john_statistic;

/// The last call of `demand_of` saw `spectrum`.
typedef struct {
    weyl_solver solver;
    weyl_spectrum spectrum; ///< If partial, its values after the kept ones err low.
    weyl_matrix vectors;    ///< The kept right singular vectors, as rows of doubles.
    weyl_matrix images;     ///< A times each of those, if that needed no pass; else no data.
    double rounding;        ///< What a narrow copy may have added to the error of a singular value.
    double ceiling;         ///< No square after the kept ones is larger.
    weyl_john_statistic concentration; ///< Only for a partial spectrum.
    bool crowded; ///< Whether Lanczos gave up because the components were many.
    bool rough;   ///< Whether the left vectors need only a few digits.
} weyl_decomposition;

/// Fills `tails` from the small end, for a whole spectrum, after raising negative squares to zero.
static inline void weyl_sum_tails(weyl_spectrum *spectrum) {
    spectrum->tails[spectrum->count] = 0;
    for (int64_t i = spectrum->count - 1; i >= 0; i--) {
        spectrum->squares[i] = spectrum->squares[i] > 0 ? spectrum->squares[i] : 0;
        spectrum->tails[i] = spectrum->tails[i + 1] + spectrum->squares[i];
    }
}
