// The inverse of a small positive definite matrix, by the sweep operator (Goodnight 1979).

static void invert_definite(double *a, int64_t n, int64_t stride, double *work) {
    double *scales = work;
    double *column = work + stride;
    for (int64_t i = 0; i < n; i++)
        scales[i] = a[i * stride + i] > 0 ? 1 / sqrt(a[i * stride + i]) : 0;
    for (int64_t i = 0; i < n; i++) {
        double *row = a + i * stride;
        for (int64_t at = 0; at <= i; at += DOUBLE_LANES)
            store_f64(row + at, load_f64(row + at) * scales[i] * load_f64(scales + at));
    }
    for (int64_t p = 0; p < n; p++) {
        double *own = a + p * stride;
        for (int64_t at = 0; at < p; at += DOUBLE_LANES)
            store_f64(column + at, load_f64(own + at));
        for (int64_t i = p + 1; i < n; i++)
            column[i] = a[i * stride + p];
        // On a unit diagonal a smaller pivot is rounding. With pivot - 1 in the column, the one
        // update also scales line p.
        const double pivot = own[p] > 0x1p-48 ? own[p] : 0x1p-48;
        const double inverse = 1 / pivot;
        column[p] = pivot - 1;
        for (int64_t at = 0; at < n; at += DOUBLE_LANES) {
            const vector_f64 scaled = load_f64(column + at) * inverse;
            for (int64_t i = at; i < n; i++)
                store_f64(a + i * stride + at, load_f64(a + i * stride + at) - scaled * column[i]);
        }
        own[p] = -inverse;
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            a[j * stride + i] = a[i * stride + j] = -a[i * stride + j] * scales[i] * scales[j];
}
