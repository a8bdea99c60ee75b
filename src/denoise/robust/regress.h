// Predicting each entry by regression on the rest of its row, which needs no floor of noise.
#pragma once

#include "denoise/robust/cleaning.h"

/// A suspect lies beyond this. Gaussian noise passes it in 7 entries of a million.
#define WEYL_SUSPECT_LEVELS 4.5

/// An entry that is far from its prediction. Sizes are in units of the cleaning's `span`.
typedef struct {
    int64_t at[2];
    double prediction; ///< Less its column's median.
    double residual;
    double level; ///< That of the residuals of entries like it.
} weyl_suspect;

typedef struct {
    weyl_suspect *list; ///< By row, then by column.
    int64_t count;
    bool clustered; ///< Whether some lie side by side more often than chance allows.
    double level;   ///< The geometric mean over all entries.
    double square;  ///< The mean square of the other entries' residuals.
} weyl_suspects;

/// Starts from the pseudo-data and its far entries, and changes neither.
weyl_status weyl_find_suspects(const weyl_cleaning *w, weyl_scratch *keep, weyl_suspects *suspects);
