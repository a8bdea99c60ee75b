#include "linalg/values.h"

#include <math.h>

#include "linalg/basis.h"
#include "linalg/eigen.h"
#include "linalg/svd.h"
#include "linalg/tall_qr.h"

enum { FEWEST_FOR_GRAM = 32 };

// The square of the smallest value may be this far below that of the largest. Rounding of about
// 1e-14 in the squares then stays under 1e-10 in the values.
static const double GRAM_RANGE = 1e8;

typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    double *squares;
} gram_task;

static weyl_status gram_squares(void *context) {
    WEYL_SCRATCH(scratch);
    const gram_task *t = context;
    weyl_eigen eigen;
    WEYL_TRY(weyl_eigen_take(t->job, &scratch, t->a->cols, &eigen));
    t->job->stage = "Gram matrix";
    WEYL_TRY(t->a->passes->gram(t->a, t->job, &eigen.a));
    t->job->stage = "eigenvalues";
    WEYL_TRY(weyl_eigen_reduce(t->job, &eigen));
    return weyl_eigen_values(t->job, &eigen, 0, t->a->cols, t->squares);
}

weyl_status weyl_singular_values(weyl_job *job, weyl_operator a, double *values) {
    WEYL_SCRATCH(scratch);
    a.type = WEYL_FLOAT64;
    if (a.rows < a.cols)
        a = weyl_operator_transposed(a);
    const int64_t n = a.cols;
    if (n >= FEWEST_FOR_GRAM) {
        gram_task task = {job, &a, values};
        WEYL_TRY(weyl_with_team(job, (double)a.rows * (double)n * (double)n, gram_squares, &task));
        if (values[n - 1] * GRAM_RANGE > values[0]) {
            for (int64_t i = 0; i < n; i++)
                values[i] = sqrt(values[i]);
            return WEYL_OK;
        }
    }
    double *r = NULL;
    WEYL_TAKE(r, &scratch, n, n, job->error);
    WEYL_TRY(weyl_tall_qr(job, &a, r));
    return weyl_svd(job, weyl_doubles(r, n, n), NULL, values, NULL);
}
