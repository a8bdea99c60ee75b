// Collecting short lines that lie far apart.

static void gather_lines(const int64_t *lines, int64_t length, weyl_lines to, weyl_lines copied,
                         double *sums, weyl_lines summed) {
    for (int64_t at = 0; at < length; at += DOUBLE_LANES) {
        const int count = (int)weyl_min(length - at, DOUBLE_LANES);
        vector_f64 sum = load_f64(sums + at);
        for (int64_t i = 0; i < to.count; i++) {
            const double *from = (const double *)copied.data + lines[i] * copied.stride + at;
            store_f64((double *)to.data + i * to.stride + at, load_first_f64(from, count));
            sum +=
                load_first_f64((const double *)summed.data + lines[i] * summed.stride + at, count);
        }
        store_f64(sums + at, sum);
    }
}
