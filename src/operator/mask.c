#include "operator/mask.h"

#include <float.h>

#include "linalg/product.h"
#include "operator/search.h"

static weyl_status private_copy(weyl_job *job, const weyl_operator *a, weyl_scratch *keep,
                                weyl_operator *out) {
    weyl_matrix data;
    bool copied = false;
    WEYL_TRY(a->backend->whole(a, job, keep, &data, &copied));
    if (!copied) {
        const weyl_matrix input = data;
        WEYL_TRY(weyl_alloc_matrix(keep, input.type, a->rows, a->cols, &data, job->error));
        if (!weyl_stored_by_rows(&input))
            data = weyl_col_major(data.data, data.type, a->rows, a->cols);
        weyl_copy(job, data, input);
    }
    *out = weyl_dense(data);
    return WEYL_OK;
}

weyl_status weyl_overlay(weyl_job *job, const weyl_operator *a, const weyl_mask *mask,
                         weyl_scratch *keep, weyl_operator *out) {
    const weyl_costs costs = weyl_costs_of(a);
    const bool copies = !a->backend->overlay || (!costs.cheap_reads && costs.may_materialize);
    weyl_operator copy;
    WEYL_TRY(copies ? private_copy(job, a, keep, &copy)
                    : a->backend->overlay(a, job, mask, keep, &copy));
    *out = weyl_adjusted_like(copy, a);
    weyl_rewrite_overlay(out, mask);
    return WEYL_OK;
}

void weyl_rewrite_overlay(const weyl_operator *overlay, const weyl_mask *mask) {
    for (int64_t i = 0; i < overlay->rows; i++) {
        for (int64_t at = mask->starts[i]; at < mask->starts[i + 1]; at++) {
            if (overlay->backend->write)
                overlay->backend->write(overlay, i, mask->cols[at], mask->values[at]);
            else
                weyl_set(&overlay->data, i, mask->cols[at], mask->values[at]);
        }
    }
}

weyl_status weyl_find_entries_beyond(weyl_job *job, const weyl_operator *a, weyl_matrix left,
                                     weyl_matrix right, double limit, weyl_scratch *keep,
                                     weyl_mask *far) {
    weyl_search search = {.job = job, .left = left, .right = right, .limit = limit};
    return weyl_run_search(a, &search, keep, far);
}

weyl_status weyl_refuse_all_missing(weyl_job *job, const weyl_operator *a, const weyl_mask *gaps) {
    if ((double)gaps->count < (double)a->rows * (double)a->cols)
        return WEYL_OK;
    return weyl_fail(job->error, WEYL_ERR_DATA, "every value is missing; the matrix needs numbers");
}

weyl_status weyl_find_missing(weyl_job *job, const weyl_operator *a, weyl_names names,
                              weyl_scratch *keep, weyl_mask *gaps) {
    const weyl_operator data = weyl_operator_unadjusted(*a);
    weyl_search search = {.job = job, .limit = DBL_MAX, .with_nan = true};
    WEYL_TRY(weyl_run_search(&data, &search, keep, gaps));
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++)
            if (isinf(gaps->values[at]))
                return weyl_refuse_entry(job, names, i, gaps->cols[at], gaps->values[at]);
    return WEYL_OK;
}
