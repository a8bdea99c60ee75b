// Denoising a sparse matrix.
#include "operator/sparse/sparse.h"

#include <math.h>

#include "denoise/denoise.h"
#include "denoise/options.h"
#include "operator/symmetry.h"

static const double SMALL_ENTRIES = 1 << 24;

static bool is_present(double value) {
    return !isnan(value);
}

/// Only in a dense copy can gaps, or the diagonal of a symmetric matrix, be filled in.
static weyl_status is_better_dense(weyl_job *job, const weyl_operator *a, bool *better) {
    const weyl_sparse *s = &a->sparse;
    const double entries = (double)a->rows * (double)a->cols;
    const double growth =
        1 + (double)weyl_index_size(s->index_type) / (double)weyl_type_size(s->type);
    *better = entries <= growth * (double)weyl_stored(s); // The copy is no larger.
    if (*better || entries > SMALL_ENTRIES)
        return WEYL_OK;
    *better = !weyl_all_stored(s, is_present);
    return *better ? WEYL_OK : weyl_acts_symmetric(job, *a, better);
}

weyl_status weyl_denoise_sparse(const weyl_sparse *y, const weyl_denoise_options *options,
                                weyl_denoise_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_operator a;
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_sparse_operator(&job, y, &scratch, &a));
    WEYL_TRY(weyl_check_denoise_of(a.rows, a.cols, &o, error));
    bool dense = false;
    weyl_matrix copy = {0};
    WEYL_TRY(is_better_dense(&job, &a, &dense));
    if (dense)
        WEYL_TRY(weyl_expand_sparse(&job, &scratch, &a.sparse, &copy));
    return weyl_denoise_operator(&job, dense ? weyl_dense(copy) : a, &o, result);
}
