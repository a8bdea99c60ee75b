// Sets of entries that count as unobserved: finding them, and putting other values there.
#pragma once

#include "operator/finite.h"

/** Sets `*out` to a private operator with the adjustments of `a`, in which the masked entries have
 * `mask->values`. A sparse matrix stays sparse. A stream that is too large to copy is patched as
 * it is read. `out` may be `a`. */
weyl_status weyl_overlay(weyl_job *job, const weyl_operator *a, const weyl_mask *mask,
                         weyl_scratch *keep, weyl_operator *out);

/// Writes new values for the same entries.
void weyl_rewrite_overlay(const weyl_operator *overlay, const weyl_mask *mask);

/** Finds the entries of the adjusted matrix that are further than `limit` from left' right, where
 * `left` is k x rows and `right` is k x cols. Their `values` are those residuals. */
weyl_status weyl_find_entries_beyond(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                                     weyl_matrix right, double limit, weyl_scratch *keep,
                                     weyl_mask *far);

/// Fails if `gaps` are all the entries of `a`.
weyl_status weyl_refuse_all_missing(weyl_job *job, const weyl_operator *a, const weyl_mask *gaps);

/// Finds the entries that are NaN, which are their `values` too. It refuses infinity.
weyl_status weyl_find_missing(weyl_job *job, const weyl_operator *a, weyl_names names,
                              weyl_scratch *keep, weyl_mask *gaps);
