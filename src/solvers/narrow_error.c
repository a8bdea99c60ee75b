#include "linalg/basis.h"
#include "solvers/solvers.h"

// An error e in the entries of A'A turns a kept vector towards a dropped one by e over the gap
// between their squares. e follows the Frobenius norm of the Gram matrix of a panel, in which the
// noise has not yet averaged out. Values that are not known are taken at their mean.
double weyl_narrow_error(const weyl_solve *solve, int64_t keep, double exposure) {
    const weyl_request *request = solve->request;
    const weyl_spectrum *spectrum = &solve->out->spectrum;
    if (request->panel_share == 0 || keep == 0 || keep >= spectrum->count)
        return 0;
    const double *squares = spectrum->squares;
    const double unknown = (double)(request->size - spectrum->count);
    const double mean = fmin(spectrum->tails[spectrum->count] / fmax(unknown, 1), squares[keep]);
    double turns = 0;
    for (int64_t i = 0; i < keep; i++) {
        turns += unknown * (squares[i] + mean) / pow(squares[i] - mean, 2);
        for (int64_t j = keep; j < spectrum->count; j++)
            turns += (squares[i] + squares[j]) / pow(squares[i] - squares[j], 2);
    }
    const double dropped =
        weyl_dot(squares + keep, squares + keep, spectrum->count - keep) + unknown * mean * mean;
    const double norm = sqrt(exposure * weyl_dot(squares, squares, keep) + dropped +
                             pow(request->total, 2) / WEYL_GRAM_PANEL_ROWS);
    const double entry = weyl_epsilon(WEYL_FLOAT32) * norm / (double)request->size;
    return entry * sqrt(turns / (spectrum->tails[0] - spectrum->tails[keep]));
}
