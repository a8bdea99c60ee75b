// The symmetric eigenproblem of one matrix, in double precision.

enum { REFLECTED_ROWS = VECTOR_BYTES == 64 ? 4 : 2 };

INLINE void reflect_rows(weyl_reflection step, int64_t row, int64_t block_start, double *y) {
    vector_f64 dots[4] = {{0}};
    vector_f64 v[REFLECTED_ROWS];
    vector_f64 w[REFLECTED_ROWS];
    vector_f64 u[REFLECTED_ROWS];
    for (int i = 0; i < REFLECTED_ROWS; i++) {
        v[i] = splat_f64(step.v[row + i]);
        w[i] = splat_f64(step.w[row + i]);
        u[i] = splat_f64(step.u[row + i]);
    }
    for (int64_t at = 0; at < block_start + WEYL_DIAGONAL_BLOCK; at += DOUBLE_LANES) {
        const vector_f64 v_at = load_f64(step.v + at);
        const vector_f64 w_at = load_f64(step.w + at);
        const vector_f64 u_at = load_f64(step.u + at);
        vector_f64 mirrored = load_f64(y + at);
        UNROLLED
        for (int i = 0; i < REFLECTED_ROWS; i++) {
            double *entry = step.a + (row + i) * step.stride + at;
            const vector_f64 a = load_f64(entry) - v[i] * w_at - w[i] * v_at;
            store_f64(entry, a);
            dots[i] += a * u_at;
            mirrored += a * u[i];
        }
        if (at < block_start) // The diagonal block holds both halves, so the dots cover it.
            store_f64(y + at, mirrored);
    }
    add_totals_f64(y + row, dots, REFLECTED_ROWS);
}

static void reflect(const weyl_reflection *step, int64_t first_row, double *y) {
    for (int i = 0; i < WEYL_DIAGONAL_BLOCK; i += REFLECTED_ROWS)
        reflect_rows(*step, first_row + i, first_row, y);
}

// Two steps of the recurrence lose at most the least coupling, 2^-156, so this many cannot
// underflow.
enum { STURM_STEPS = 8 };

typedef uint64_t bits_f64 __attribute__((vector_size(VECTOR_BYTES)));

/** Counts the eigenvalues below each of `values`, as the changes of sign among the leading minors
 * p_i = (d_i - x) p_(i-1) - c_i p_(i-2), where c_i is the square of the entry that joins i - 1 and
 * i. Several `groups` of values at once hide the latency. */
INLINE void count_below(const int groups, const weyl_tridiagonal *t, const double *couplings,
                        const vector_f64 *values, bits_f64 *below) {
    const uint64_t exponent = 0x7FFULL << 52;
    vector_f64 minor[4];
    vector_f64 before[4];
    for (int g = 0; g < groups; g++) {
        minor[g] = splat_f64(1);
        before[g] = splat_f64(0);
        below[g] = (bits_f64){0};
    }
    for (int64_t first = 0; first < t->n; first += STURM_STEPS) {
        for (int64_t i = first; i < weyl_min(first + STURM_STEPS, t->n); i++) {
            UNROLLED
            for (int g = 0; g < groups; g++) {
                vector_f64 carried = couplings[i] * before[g];
                KEEP_IN_REGISTER(carried); // So that the other product is the one that is fused.
                before[g] = minor[g];
                minor[g] = (t->diagonal[i] - values[g]) * minor[g] - carried;
                below[g] += ((bits_f64)minor[g] ^ (bits_f64)before[g]) >> 63;
            }
        }
        UNROLLED
        for (int g = 0; g < groups; g++) {
            const vector_f64 size = magnitude_f64(minor[g]) + magnitude_f64(before[g]);
            const vector_f64 inverse = (vector_f64)(~(bits_f64)size & exponent); // A power of 2.
            minor[g] *= inverse;
            before[g] *= inverse;
        }
    }
}

/// Bisection for `groups` vectors of eigenvalues, all of which lie within `step` of zero.
INLINE void bisect(const int groups, const weyl_tridiagonal *t, const double *couplings,
                   double step, int64_t first, vector_f64 *found) {
    vector_f64 values[4] = {{0}};
    for (int bit = 0; bit < 54; bit++) {
        bits_f64 below[4];
        count_below(groups, t, couplings, values, below);
        step /= 2;
        UNROLLED
        for (int64_t g = 0; g < groups; g++) {
            const vector_f64 place = lane_numbers_f64() + (double)(first + g * DOUBLE_LANES);
            const vector_f64 above =
                (double)t->n - __builtin_convertvector((mask_f64)below[g], vector_f64);
            values[g] += choose_f64(above > place, splat_f64(step), splat_f64(-step));
        }
    }
    memcpy(found, values, (size_t)groups * sizeof *values);
}

static void eigenvalues(const weyl_tridiagonal *t, int64_t first, int64_t count, double *values,
                        void *work) {
    double *couplings = work;
    double reach = 0; // Gershgorin's bound.
    for (int64_t i = 0; i < t->n; i++) {
        const double before = i > 0 ? fabs(t->off[i - 1]) : 0;
        const double own = fabs(t->diagonal[i]) + before + (i + 1 < t->n ? fabs(t->off[i]) : 0);
        couplings[i] = coupling_f64(splat_f64(before))[0];
        reach = own > reach ? own : reach;
    }
    for (int64_t done = 0; done < count; done += 4L * DOUBLE_LANES) {
        vector_f64 found[4];
        const int64_t wanted = weyl_min(count - done, 4L * DOUBLE_LANES);
#define BISECT(groups) bisect(groups, t, couplings, reach, first + done, found)
        WITH_CONSTANT((wanted - 1) / DOUBLE_LANES + 1, 4, BISECT);
#undef BISECT
        memcpy(values + done, found, (size_t)wanted * sizeof *values);
    }
}

static void eigenvectors(const weyl_tridiagonal *t, const double *values, weyl_lines vectors,
                         void *work) {
    const int64_t n = t->n;
    vector_f64 *diagonal = work;
    vector_f64 *off = diagonal + n;
    vector_f64 *z = off + n;
    for (int64_t i = 0; i < n; i++) {
        diagonal[i] = splat_f64(t->diagonal[i]);
        off[i] = splat_f64(i < n - 1 ? t->off[i] : 0);
    }
    for (int64_t done = 0; done < vectors.count; done += DOUBLE_LANES) {
        const int count = (int)weyl_min(vectors.count - done, DOUBLE_LANES);
        twist_f64(diagonal, off, n, load_first_f64(values + done, count), z, z + n);
        for (int lane = 0; lane < count; lane++)
            for (int64_t i = 0; i < n; i++)
                ((double *)vectors.data)[(done + lane) * vectors.stride + i] = z[i][lane];
    }
}
