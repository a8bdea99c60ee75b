// The public calls, one for each kind of storage. Each opens an operator and hands it on.
#include "base/arguments.h"
#include "denoise/denoise.h"
#include "denoise/options.h"
#include "operator/open.h"
#include "weyl/distributed.h"

weyl_status weyl_denoise(const weyl_matrix *y, const weyl_denoise_options *options,
                         weyl_denoise_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_operator a;
    WEYL_TRY(weyl_check_denoise(y, &o, error));
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_open_matrix(&job, *y, &scratch, &a));
    return weyl_denoise_operator(&job, a, &o, result);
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
    const double growth =
        1 + (double)weyl_index_size(y->index_type) / (double)weyl_type_size(y->type);
    if ((double)a.rows * (double)a.cols <=
        growth * weyl_costs_of(&a).stored) // The copy is no larger.
        WEYL_TRY(weyl_materialize(&job, &a, &scratch, &a));
    return weyl_denoise_operator(&job, a, &o, result);
}

weyl_status weyl_denoise_distributed(const weyl_blocks *y, const weyl_workers *workers,
                                     const weyl_denoise_options *options,
                                     weyl_denoise_result *result, weyl_error *error) {
    WEYL_CLEAR_RESULT(result, error);
    const weyl_denoise_options o = options ? *options : weyl_denoise_defaults();
    WEYL_SCRATCH(scratch);
    weyl_job job;
    weyl_operator a;
    WEYL_TRY(weyl_start(&job, &o.run, error));
    WEYL_TRY(weyl_open_blocks(&job, y, workers, &scratch, &a));
    WEYL_TRY(weyl_check_denoise_of(a.rows, a.cols, &o, error));
    return weyl_denoise_operator(&job, a, &o, result);
}

weyl_status weyl_denoise_blocks(const weyl_blocks *y, const weyl_denoise_options *options,
                                weyl_denoise_result *result, weyl_error *error) {
    return weyl_denoise_distributed(y, NULL, options, result, error);
}

void weyl_denoise_free(weyl_denoise_result *result) {
    if (result)
        weyl_free_result(result, sizeof *result, result->memory);
}
