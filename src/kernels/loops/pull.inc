// Leave-one-out fits, and residuals pulled towards them. In double precision.

static void leave_out(double *fit, const double *data, double leverage, const double *leverages,
                      int64_t length) {
    for (int64_t j = 0; j < length; j += DOUBLE_LANES) {
        const vector_f64 free =
            larger_f64((1 - leverage) * (1 - load_f64(leverages + j)), splat_f64(0.5));
        const vector_f64 x = load_f64(fit + j);
        store_f64(fit + j, x - (1 / free - 1) * (load_f64(data + j) - x));
    }
}

INLINE vector_f64 clamped(vector_f64 v, double low, double high) {
    return larger_f64(choose_f64(v > high, splat_f64(high), v), splat_f64(low));
}

/// A positive number's bits, read as an integer, interpolate log2 between the powers of two.
INLINE vector_f64 rough_log2(vector_f64 v) {
    typedef uint64_t bits __attribute__((vector_size(VECTOR_BYTES)));
    const vector_f64 shifted = (vector_f64)((bits)v >> 12 | (bits)splat_f64(0x1p52));
    return (shifted - 0x1p52) * 0x1p-40 - 1023;
}

static void pull_row(const weyl_score *score, weyl_pulled_row *row, int64_t length) {
    typedef int8_t bytes __attribute__((vector_size(DOUBLE_LANES)));
    const weyl_score s = *score;
    const weyl_pulled_row r = *row;
    const double inverse_level = 1 / r.level;
    const double inverse_width = 1 / s.width;
    const vector_f64 zero = {0};
    vector_f64 log_sum = zero;
    mask_f64 far_count = {0};
    for (int64_t j = 0; j < length; j += DOUBLE_LANES) {
        const vector_f64 guess = load_f64(r.guess + j);
        const vector_f64 raw =
            (load_f64(r.y + j) - guess) * inverse_level * load_f64(r.inverse_levels + j);
        const mask_f64 seen = magnitude_f64(raw) >= 0; // Not NaN.
        const vector_f64 z = clamped(choose_f64(seen, raw, zero), -WEYL_FARTHEST, WEYL_FARTHEST);
        const vector_f64 size = magnitude_f64(z);
        vector_f64 t = size * inverse_width;
        t = s.power == 1 ? t : t * t;
        t = s.power == 8 ? t * t * (t * t) : t;
        const vector_f64 pulled = choose_f64(seen, s.gain * z / (1 + t) + s.offset, zero);
        store_f64(r.pseudo + j, guess + r.level * load_f64(r.levels + j) * pulled);
        const vector_f64 logs =
            choose_f64(seen, rough_log2(clamped(size, WEYL_LEAST_LOGGED, WEYL_MOST_LOGGED)), zero);
        store_f64(r.logs + j, load_f64(r.logs + j) + logs);
        log_sum += logs;
        const mask_f64 far = (size > r.far) & WEYL_FAR;
        const bytes kinds = __builtin_convertvector(far | (~seen & WEYL_GAP), bytes);
        memcpy(r.kinds + j, &kinds, sizeof kinds);
        far_count += far;
    }
    row->log_sum = 0;
    row->far_count = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        row->log_sum += log_sum[lane];
        row->far_count += far_count[lane];
    }
}
