#include "operator/profile.h"

#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "operator/stream/stream.h"

void weyl_sum_energies(weyl_matrix vectors, const double *squares, int64_t step,
                       weyl_matrix energies) {
    double *leverage = weyl_row(energies, WEYL_LEVERAGE);
    double *fitted = weyl_row(energies, WEYL_FITTED);
    double *precision = weyl_row(energies, WEYL_PRECISION);
    for (int64_t line = 0; line < WEYL_ENERGIES; line++)
        memset(weyl_row(energies, line), 0, (size_t)energies.cols * sizeof(double));
    for (int64_t k = 0; k < vectors.rows; k++) {
        const double *x = weyl_row(vectors, k);
        const double inverse = 1 / squares[k];
        for (int64_t i = 0; i < energies.cols; i++) {
            const double share = x[i * step] * x[i * step];
            leverage[i] += share;
            fitted[i] += share * squares[k];
            precision[i] += share * inverse;
        }
    }
}

int64_t weyl_peak(const double *x, int64_t length) {
    int64_t peak = 0;
    double largest = 0;
    for (int64_t i = 0; i < length; i++) {
        if (fabs(x[i]) > largest) {
            largest = fabs(x[i]);
            peak = i;
        }
    }
    return peak;
}

weyl_status weyl_profile_image(weyl_job *job, const weyl_operator *a, weyl_matrix x,
                               const double *squares, int64_t step, bool with_gram,
                               weyl_scratch *keep, weyl_profile *profile) {
    const int64_t k = x.rows;
    weyl_block_request pass = weyl_pass_over(a, WEYL_PASS_PROFILE);
    weyl_block_reply answer = {0};
    pass.step = step;
    pass.optional_totals = with_gram;
    pass.inputs[WEYL_IN_X] = x;
    pass.inputs[WEYL_IN_SQUARES] = weyl_doubles(squares, step > 0, k);
    weyl_stream view = weyl_stream_of_view(a->data, 0);
    WEYL_TRY(weyl_run_pass(job, a->stream ? a->stream : &view, &pass, keep, &answer));
    *profile = (weyl_profile){step, answer.per_row, weyl_doubles(answer.reduced, k, k),
                              answer.reduced + k * k, answer.reduced + k * k + k};
    return WEYL_OK;
}
