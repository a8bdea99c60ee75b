/// What a change to a matrix does to its values and subspaces. Include weyl/weyl.h.
#ifndef WEYL_PERTURBATION_H
#define WEYL_PERTURBATION_H

#include "weyl/core.h"

/// Free it with weyl_angles_free.
typedef struct {
    int64_t rows, cols;     ///< Of A.
    int64_t rank_a, rank_b; ///< The dimensions of the two spans.
    int64_t count;          ///< The smaller of those.
    double *angles;         ///< `count` principal angles in radians, ascending.
    double sin_theta;       ///< The sine of the largest.
    weyl_notes notes;
    void *memory; ///< Private.
} weyl_angles_result;

/** The principal angles between the column spans of two matrices with the same number of rows.
 * Columns need not be orthogonal, independent or of like length. For well-conditioned bases each
 * angle is within 1e-14, near 0 and pi / 2 too. Either type is computed in double precision.
 * @param run     NULL for the defaults.
 * @param result  On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_angles(const weyl_matrix *a, const weyl_matrix *b, const weyl_run *run,
                                 weyl_angles_result *result, weyl_error *error);

WEYL_API void weyl_angles_free(weyl_angles_result *result);

typedef enum {
    WEYL_THEOREM_WEDIN,
    WEYL_THEOREM_DAVIS_KAHAN, ///< For two symmetric matrices. Values are signed eigenvalues.
} weyl_theorem;

/// The names of the values above, ending in NULL.
WEYL_API const char *const *weyl_theorem_names(void);

typedef struct {
    int64_t rank; ///< The dimension of the leading subspaces. Default 1.
    weyl_run run;
} weyl_compare_options;

/// A bound is NaN where the gap closes. Free it with weyl_compare_free.
typedef struct {
    int64_t rows, cols, rank;
    weyl_theorem theorem;
    double noise_norm; ///< The largest singular value of B - A, which bounds every shift (Weyl).
    double max_shift;  ///< The largest change of any value.
    double rounding;   ///< What the bounds allow for rounding, in the units of the values.
    int64_t count;     ///< min(rows, cols).
    double *values_a, *values_b; ///< `count` each, descending.
    double gap; ///< From value `rank` of one matrix to the next of the other: the wider way.
    double *left_angles, *right_angles; ///< `rank` principal angles each, ascending.
    double left_sin, right_sin;         ///< The sines of the largest.
    double bound;                       ///< On both sines: `noise_norm / gap`.
    double lecture_bound; ///< The usual weaker form, with a factor of 2 (Davis-Kahan) or 4 (Wedin).
    double left_distance, right_distance; ///< Between the first vectors, with their signs aligned.
    double distance_bound;
    weyl_notes notes;
    void *memory; ///< Private.
} weyl_compare_result;

WEYL_API weyl_compare_options weyl_compare_defaults(void);

/** Measures what changed from `a` to `b`, which have one shape, beside what the theorems allow.
 * @param options  NULL for the defaults.
 * @param result   On failure it is zeroed, and freeing it is harmless. */
WEYL_API weyl_status weyl_compare(const weyl_matrix *a, const weyl_matrix *b,
                                  const weyl_compare_options *options, weyl_compare_result *result,
                                  weyl_error *error);

WEYL_API void weyl_compare_free(weyl_compare_result *result);

#endif
