// The singular values of a batch: Gram matrices, tridiagonal form, QR iteration.

INLINE VEC *FN(triangle_row)(const weyl_batch *b, int64_t i) {
    return (VEC *)b->triangle + i * (i + 1) / 2;
}

INLINE void FN(gram_tile)(const weyl_batch *b, int64_t top, int64_t left) {
    enum { WIDTH = VECTOR_BYTES == 64 ? 4 : 2 };
    const VEC *down[4];
    const VEC *across[WIDTH];
    VEC sums[4][WIDTH] = {{{0}}};
    for (int i = 0; i < 4; i++)
        down[i] = (const VEC *)b->y + weyl_min(top + i, b->cols - 1) * b->stride;
    for (int j = 0; j < WIDTH; j++)
        across[j] = (const VEC *)b->y + weyl_min(left + j, b->cols - 1) * b->stride;
    for (int64_t r = 0; r < b->rows; r++) {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            VEC held = down[i][r];
            KEEP_IN_REGISTER(held);
            UNROLLED
            for (int j = 0; j < WIDTH; j++)
                sums[i][j] += held * across[j][r];
        }
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        UNROLLED
        for (int j = 0; j < WIDTH; j++)
            if (top + i < b->cols && left + j <= top + i)
                FN(triangle_row)(b, top + i)[left + j] = sums[i][j];
    }
}

/// Gram matrices with a trace of 1.
static void FN(batch_gram)(const weyl_batch *b) {
    for (int64_t top = 0; top < b->cols; top += 4)
        for (int64_t left = 0; left < weyl_min(top + 4, b->cols);
             left += VECTOR_BYTES == 64 ? 4 : 2)
            FN(gram_tile)(b, top, left);
    VEC total = {0};
    for (int64_t i = 0; i < b->cols; i++)
        total += FN(triangle_row)(b, i)[i];
    ((VEC *)b->facts)[WEYL_BATCH_TOTAL] = total;
    const VEC inverse = 1 / total;
    for (VEC *entry = b->triangle; entry < FN(triangle_row)(b, b->cols); entry++)
        *entry *= inverse;
}

/// Turns x into u such that (I - u u') x is a multiple of the last unit vector, and returns that.
INLINE VEC FN(lane_reflector)(VEC *x, int64_t length) {
    const VEC last = x[length - 1];
    VEC square = {0};
    for (int64_t j = 0; j < length; j++)
        square += x[j] * x[j];
    const VEC norm = FN(root)(square);
    const VEC image = FN(choose)(last < 0, norm, -norm);
    const VEC factor =
        FN(choose)(square > (REAL)0x1p-120, 1 / FN(root)(image * (image - last)), (VEC){0});
    x[length - 1] -= image;
    for (int64_t j = 0; j < length; j++)
        x[j] *= factor;
    return image;
}

/// Subtracts v w' + w v' from the first `count` rows, and multiplies them by u.
INLINE void FN(lane_sweep)(const weyl_batch *b, int64_t count, const VEC *restrict v,
                           const VEC *restrict w, const VEC *restrict u, VEC *restrict product) {
    const int64_t odd = count % 2;
    if (odd) {
        VEC *corner = b->triangle;
        *corner -= 2 * v[0] * w[0];
        product[0] = *corner * u[0];
    }
    for (int64_t i = odd; i < count; i += 2) {
        VEC *restrict upper = FN(triangle_row)(b, i);
        VEC *restrict lower = FN(triangle_row)(b, i + 1);
        upper[i] -= 2 * v[i] * w[i];
        lower[i] -= v[i + 1] * w[i] + w[i + 1] * v[i];
        lower[i + 1] -= 2 * v[i + 1] * w[i + 1];
        VEC first = upper[i] * u[i] + lower[i] * u[i + 1];
        VEC second = lower[i] * u[i] + lower[i + 1] * u[i + 1];
        for (int64_t j = 0; j < i; j++) {
            upper[j] = upper[j] - v[i] * w[j] - w[i] * v[j];
            lower[j] = lower[j] - v[i + 1] * w[j] - w[i + 1] * v[j];
            first += upper[j] * u[j];
            second += lower[j] * u[j];
            product[j] = product[j] + upper[j] * u[i] + lower[j] * u[i + 1];
        }
        product[i] = first;
        product[i + 1] = second;
    }
}

static void FN(batch_reduce)(const weyl_batch *b) {
    const int64_t n = b->cols;
    VEC *w = memset(b->work, 0, 2 * (size_t)n * sizeof(VEC));
    const VEC *v = w + n;
    VEC *product = w + 2 * n;
    for (int64_t i = n - 1; i >= 0; i--) {
        VEC *u = FN(triangle_row)(b, i);
        ((VEC *)b->diagonal)[i] = u[i] - 2 * v[i] * w[i];
        if (i == 0)
            break;
        for (int64_t j = 0; j < i; j++)
            u[j] = u[j] - v[i] * w[j] - w[i] * v[j];
        ((VEC *)b->off)[i - 1] = FN(lane_reflector)(u, i);
        FN(lane_sweep)(b, i, v, w, u, product);
        VEC half = {0};
        for (int64_t j = 0; j < i; j++)
            half += product[j] * u[j];
        half /= 2;
        for (int64_t j = 0; j < i; j++)
            w[j] = product[j] - half * u[j];
        v = u;
    }
}

INLINE bool FN(any)(MASK where) {
    __typeof__(where[0]) bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= where[lane];
    return bits != 0;
}

/// One QR step on rows 0 to `last`, without square roots (Pal, Walker and Kahan).
INLINE void FN(qr_step)(VEC *d, VEC *couplings, int64_t last) {
    const VEC half = (d[last - 1] - d[last]) / 2;
    const VEC corner = couplings[last - 1] + FN(coupling)((VEC){0});
    const VEC root = FN(root)(half * half + corner);
    const VEC shift = d[last] - corner / (half + FN(choose)(half < 0, -root, root)); // Wilkinson's.
    VEC cosine = FN(splat)(1); // Squared, like the sine.
    VEC sine = {0};
    VEC gamma = d[0] - shift;
    VEC pivot = gamma * gamma;
    for (int64_t i = 0; i < last; i++) {
        const VEC coupling = couplings[i] + FN(coupling)((VEC){0});
        const VEC sum = pivot + coupling;
        const VEC at_zero = cosine * coupling;
        const VEC previous = gamma;
        if (i > 0)
            couplings[i - 1] = sine * sum;
        cosine = pivot / sum;
        sine = coupling / sum;
        const VEC inverse = sum / pivot;
        gamma = cosine * (d[i + 1] - shift) - sine * previous;
        d[i] = previous + (d[i + 1] - gamma);
        pivot = FN(choose)(inverse < INFINITY, gamma * (gamma * inverse), at_zero);
    }
    couplings[last - 1] = sine * pivot;
    d[last] = shift + gamma;
}

static void FN(batch_values)(const weyl_batch *b) {
    enum { MOST_STEPS = 12 };
    // Dropping a squared off-diagonal entry e moves a value by at most sqrt(e), usually e / gap.
    const REAL negligible = (REAL)(REAL_BYTES == 4 ? 0x1p-46 : 0x1p-90);
    FN(batch_gram)(b);
    FN(batch_reduce)(b);
    VEC *values = memcpy(b->values, b->diagonal, (size_t)b->cols * sizeof(VEC));
    VEC *couplings = b->work;
    VEC *awkward = (VEC *)b->facts + WEYL_BATCH_AWKWARD;
    for (int64_t i = 0; i + 1 < b->cols; i++)
        couplings[i] = ((const VEC *)b->off)[i] * ((const VEC *)b->off)[i];
    for (int64_t last = b->cols - 1; last > 0; last--) {
        for (int step = 0; step < MOST_STEPS && FN(any)(couplings[last - 1] > negligible); step++)
            FN(qr_step)(values, couplings, last);
        *awkward = FN(choose)(couplings[last - 1] <= negligible, *awkward, FN(splat)(1));
    }
    for (int64_t i = 1; i < b->cols; i++) {
        VEC moving = values[i];
        for (int64_t j = 0; j < i; j++) {
            const VEC settled = values[j];
            values[j] = FN(larger)(moving, settled);
            moving = FN(choose)(moving > settled, settled, moving);
        }
        values[i] = moving;
    }
}
