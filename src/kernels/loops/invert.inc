// The inverse of a small positive definite matrix, by the sweep operator (Goodnight 1979).

enum { PIVOTS = WEYL_INVERSE_ROOM - 1 }; // Swept with one reading of the matrix.

// With pivot - 1 in its column, one update also scales a pivot's line, and leaves 2 - 1 / pivot
// where -1 / pivot belongs.
INLINE void sweep(const int pivots, double *a, int64_t n, int64_t stride, int64_t first,
                  double *columns) {
    double inverses[PIVOTS];
    for (int b = 0; b < pivots; b++) {
        const int64_t p = first + b;
        double *column = columns + b * stride;
        for (int64_t at = 0; at <= p; at += DOUBLE_LANES)
            store_f64(column + at, load_f64(a + p * stride + at));
        for (int64_t i = p + 1; i < n; i++)
            column[i] = a[i * stride + p];
        for (int c = 0; c < b; c++) {
            const double *earlier = columns + c * stride;
            const double weight = earlier[p] * inverses[c];
            for (int64_t at = 0; at < n; at += DOUBLE_LANES)
                store_f64(column + at, load_f64(column + at) - weight * load_f64(earlier + at));
        }
        // On a unit diagonal a smaller pivot is rounding.
        const double pivot = column[p] > 0x1p-48 ? column[p] : 0x1p-48;
        a[p * stride + p] += pivot - column[p] - 2;
        inverses[b] = 1 / pivot;
        column[p] = pivot - 1;
    }
    for (int64_t at = 0; at < n; at += DOUBLE_LANES) {
        vector_f64 scaled[PIVOTS];
        for (int b = 0; b < pivots; b++)
            scaled[b] = load_f64(columns + b * stride + at) * inverses[b];
        for (int64_t i = at; i < n; i++) {
            vector_f64 entries = load_f64(a + i * stride + at);
            UNROLLED
            for (int b = 0; b < pivots; b++)
                entries -= scaled[b] * columns[b * stride + i];
            store_f64(a + i * stride + at, entries);
        }
    }
}

static void invert_definite(double *a, int64_t n, int64_t stride, double *work) {
    double *scales = work;
    for (int64_t i = 0; i < n; i++)
        scales[i] = a[i * stride + i] > 0 ? 1 / sqrt(a[i * stride + i]) : 0;
    for (int64_t i = 0; i < n; i++) {
        double *row = a + i * stride;
        for (int64_t at = 0; at <= i; at += DOUBLE_LANES)
            store_f64(row + at, load_f64(row + at) * scales[i] * load_f64(scales + at));
    }
    for (int64_t first = 0; first < n; first += PIVOTS) {
        const int count = (int)weyl_min(PIVOTS, n - first);
#define SWEEP(pivots) sweep(pivots, a, n, stride, first, work + stride)
        WITH_CONSTANT(count, PIVOTS, SWEEP);
#undef SWEEP
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            a[j * stride + i] = a[i * stride + j] = -a[i * stride + j] * scales[i] * scales[j];
}
