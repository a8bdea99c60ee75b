#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "solvers/solvers.h"

// An eigenvector of A'A is off by eps s_1^2 / s^2. One more product brings that down to
// eps s_1 / s, so that what deflation leaves of a component is no more than the data's rounding.
weyl_status weyl_lock(const weyl_solve *solve, weyl_scratch *scratch, weyl_matrix vectors,
                      weyl_locked *locked) {
    WEYL_SCRATCH(lines);
    weyl_job *job = solve->job;
    const int64_t old = locked->vectors.rows;
    weyl_locked all = {0};
    WEYL_TRY(weyl_alloc_lines(scratch, WEYL_FLOAT64, old + vectors.rows, vectors.cols, &all.vectors,
                              job->error));
    WEYL_ALLOC(all.squares, scratch, all.vectors.rows, 1, job->error);
    if (old > 0) {
        weyl_copy(job, weyl_rows_of(all.vectors, 0, old), locked->vectors);
        memcpy(all.squares, locked->squares, (size_t)old * sizeof *all.squares);
    }
    weyl_operator rest = weyl_operator_deflated(*solve->a, locked->vectors);
    const weyl_matrix refined = weyl_rows_of(all.vectors, old, vectors.rows);
    WEYL_TRY(weyl_multiply(job, &rest, &vectors, NULL, &refined));
    for (int64_t i = 0; i < vectors.rows; i++)
        all.squares[old + i] = weyl_dot(weyl_row(vectors, i), weyl_row(refined, i), vectors.cols);
    WEYL_TRY(weyl_orthonormalize(job, all.vectors, NULL));

    rest.deflated = all.vectors;
    weyl_scan scan;
    WEYL_TRY(weyl_scan_lines(job, &rest, &lines, &scan));
    all.rest = scan.total;
    *locked = all;
    return WEYL_OK;
}
