#include "laws/bulk.h"

#include <math.h>

#include "laws/laws.h"
#include "laws/wigner.h"

double weyl_bulk_floor(weyl_bulk law) {
    return law.symmetric ? -weyl_edge(law.rows, law.cols) : fabs(sqrt(law.rows) - sqrt(law.cols));
}

double weyl_bulk_cdf(weyl_bulk law, double value) {
    const double longer = fmax(law.rows, law.cols);
    if (law.symmetric)
        return weyl_semicircle_cdf(value / sqrt(longer));
    return weyl_marchenko_pastur_cdf(fmin(law.rows, law.cols) / longer, value * value / longer);
}

double weyl_bulk_distance(weyl_bulk law, double sigma, const double *values, int64_t count) {
    double distance = 0;
    for (int64_t i = 0; i < count; i++) {
        const double middle = ((double)(count - i) - 0.5) / (double)count;
        distance = fmax(distance, fabs(weyl_bulk_cdf(law, values[i] / sigma) - middle));
    }
    return distance + 0.5 / (double)count;
}
