// The singular vectors of a batch, and what its residuals look like.

INLINE VEC FN(lane_dot)(const VEC *x, const VEC *y, int64_t length) {
    VEC sums[2] = {length % 2 ? x[0] * y[0] : (VEC){0}, {0}};
    for (int64_t j = length % 2; j < length; j += 2) {
        sums[0] += x[j] * y[j];
        sums[1] += x[j + 1] * y[j + 1];
    }
    return sums[0] + sums[1];
}

INLINE void FN(lane_project_out)(const VEC *direction, VEC *x, int64_t length) {
    const VEC overlap = FN(lane_dot)(direction, x, length);
    for (int64_t j = 0; j < length; j++)
        x[j] -= overlap * direction[j];
}

/// Scales x to unit length, or to zero in lanes that do not keep it, and returns its peak.
INLINE VEC FN(lane_finish)(VEC *x, int64_t length, MASK kept) {
    const VEC inverse = 1 / FN(root)(FN(lane_dot)(x, x, length));
    VEC high = {0};
    VEC low = {0};
    for (int64_t j = 0; j < length; j++) {
        x[j] = FN(choose)(kept, x[j] * inverse, (VEC){0});
        high = FN(larger)(high, x[j]);
        low = FN(larger)(low, -x[j]);
    }
    return FN(choose)(low > high, -low, high);
}

static void FN(right_vector)(const weyl_batch *b, int64_t c) {
    const int64_t n = b->cols;
    VEC *facts = b->facts;
    VEC *v = (VEC *)b->right + c * n;
    const MASK kept = facts[WEYL_BATCH_RANK] > (REAL)c;
    FN(twist)(b->diagonal, b->off, n, ((const VEC *)b->values)[c], v, b->work);
    for (int64_t i = 1; i < n; i++)
        FN(lane_project_out)(FN(triangle_row)(b, i), v, i);
    for (int64_t earlier = 0; earlier < c; earlier++)
        FN(lane_project_out)((const VEC *)b->right + earlier * n, v, n);
    const MASK apart = FN(lane_dot)(v, v, n) > (REAL)0.25;
    facts[WEYL_BATCH_AWKWARD] = FN(choose)(kept & ~apart, FN(splat)(1), facts[WEYL_BATCH_AWKWARD]);
    ((VEC *)b->peaks)[2 * c + 1] = FN(lane_finish)(v, n, kept);
}

/// 1 / (1 - leverage), or 0 from `most_leverage` on.
INLINE VEC FN(line_weight)(VEC leverage, REAL most_leverage) {
    return FN(choose)(leverage < most_leverage, 1 / (1 - leverage), (VEC){0});
}

typedef struct {
    VEC lines, second, fourth, farthest;
} FN(residual_moments);

/// Fills four rows of the left vectors, unscaled, and adds those rows' residuals to the moments.
INLINE void FN(four_rows)(const weyl_batch *b, int64_t top, int64_t most, REAL most_leverage,
                          FN(residual_moments) * moments) {
    const VEC *y = (const VEC *)b->y + top;
    const VEC *right = b->right;
    const VEC *col_weights = b->work;
    const VEC *inverse_squares = col_weights + b->cols;
    VEC *left = (VEC *)b->left + top;
    VEC weights[4] = {{0}};
    for (int64_t c = 0; c < most; c++) {
        VEC sums[4] = {{0}};
        for (int64_t j = 0; j < b->cols; j++)
            for (int i = 0; i < 4; i++)
                sums[i] += y[j * b->stride + i] * right[c * b->cols + j];
        for (int i = 0; i < 4; i++) {
            left[c * b->stride + i] = sums[i];
            weights[i] += sums[i] * sums[i] * inverse_squares[c];
        }
    }
    for (int i = 0; i < 4; i++) {
        weights[i] = top + i < b->rows ? FN(line_weight)(weights[i], most_leverage) : (VEC){0};
        moments->lines += FN(choose)(weights[i] > 0, FN(splat)(1), (VEC){0});
    }
    for (int64_t j = 0; j < b->cols; j++) {
        VEC r[4];
        for (int i = 0; i < 4; i++)
            r[i] = y[j * b->stride + i];
        for (int64_t c = 0; c < most; c++)
            for (int i = 0; i < 4; i++)
                r[i] -= left[c * b->stride + i] * right[c * b->cols + j];
        for (int i = 0; i < 4; i++)
            r[i] = r[i] * r[i] * weights[i] * col_weights[j];
        moments->second += (r[0] + r[1]) + (r[2] + r[3]);
        moments->fourth += (r[0] * r[0] + r[1] * r[1]) + (r[2] * r[2] + r[3] * r[3]);
        moments->farthest = FN(larger)(moments->farthest,
                                       FN(larger)(FN(larger)(r[0], r[1]), FN(larger)(r[2], r[3])));
    }
}

static void FN(batch_vectors)(const weyl_batch *b, int64_t most, double most_leverage) {
    VEC *facts = b->facts;
    const VEC *right = b->right;
    for (int64_t c = 0; c < most; c++)
        FN(right_vector)(b, c);
    VEC *col_weights = b->work;
    VEC *inverse_squares = col_weights + b->cols;
    VEC cols = {0};
    for (int64_t j = 0; j < b->cols; j++) {
        VEC leverage = {0};
        for (int64_t c = 0; c < most; c++)
            leverage += right[c * b->cols + j] * right[c * b->cols + j];
        col_weights[j] = FN(line_weight)(leverage, (REAL)most_leverage) / facts[WEYL_BATCH_TOTAL];
        cols += FN(choose)(col_weights[j] > 0, FN(splat)(1), (VEC){0});
    }
    for (int64_t c = 0; c < most; c++)
        inverse_squares[c] =
            FN(choose)(facts[WEYL_BATCH_RANK] > (REAL)c,
                       1 / (((const VEC *)b->values)[c] * facts[WEYL_BATCH_TOTAL]), (VEC){0});
    FN(residual_moments) moments = {{0}, {0}, {0}, {0}};
    for (int64_t top = 0; top < b->rows; top += 4)
        FN(four_rows)(b, top, most, (REAL)most_leverage, &moments);
    facts[WEYL_BATCH_KURTOSIS] =
        moments.lines * cols * moments.fourth / (moments.second * moments.second);
    facts[WEYL_BATCH_FARTHEST] = moments.farthest;
    for (int64_t c = 0; c < most; c++)
        ((VEC *)b->peaks)[2 * c] = FN(lane_finish)((VEC *)b->left + c * b->stride, b->rows,
                                                   facts[WEYL_BATCH_RANK] > (REAL)c);
}
