// A symmetric matrix's singular values are the sizes of its eigenvalues, and noise moves them as in
// a square matrix, so only the law of the noise differs.
#include <math.h>

#include "denoise/options.h"
#include "denoise/prepare/prepare.h"
#include "operator/symmetry.h"

weyl_status weyl_recognise_symmetry(weyl_problem *p, const weyl_input *in) {
    WEYL_SCRATCH(scratch);
    if (p->rows.live != p->cols.live)
        return WEYL_OK;
    WEYL_TRY(weyl_test_symmetry(p->job, &in->a, in->scan.total, &p->symmetry.found));
    if (!p->symmetry.found || p->options->center)
        return WEYL_OK;
    double *diagonal = NULL;
    WEYL_ALLOC(diagonal, &scratch, p->y.rows, 1, p->job->error);
    WEYL_TRY(weyl_read_diagonal(p->job, &p->y, diagonal));
    double least = NAN;
    double most = NAN;
    for (int64_t i = 0; i < p->y.rows; i++) {
        least = fmin(least, weyl_is_live(&p->rows, i) ? diagonal[i] : NAN);
        most = fmax(most, weyl_is_live(&p->rows, i) ? diagonal[i] : NAN);
    }
    const bool constant =
        p->y.rows > 1 && most - least <= 8 * weyl_epsilon(p->y.data_type) * fabs(most);
    p->law.symmetric = true;
    p->law.diagonal = constant ? 0 : 2;
    p->symmetry.graph = p->counts && p->greatest == 1;
    p->symmetry.placeholder =
        constant && (most == 0 || p->symmetry.graph) && !weyl_skips_preprocessing(p->options);
    if (p->symmetry.graph) {
        const double density = in->scan.total / (p->law.rows * p->law.cols);
        p->symmetry.kurtosis = 1 / (density * (1 - density)) - 3;
        p->law.excess_kurtosis = fmin(fmax(p->symmetry.kurtosis - 3, 0), p->law.rows);
    }
    return WEYL_OK;
}
