// Bringing a batch of matrices into lanes.

static void FN(batch_load)(const weyl_batch *b, const void *const *matrices,
                           const int32_t *places) {
    VEC *y = b->y;
    const int64_t entries = b->rows * b->cols;
    for (int64_t e = 0; e < entries; e += LANES) {
        const int count = (int)weyl_min(LANES, entries - e);
        VEC v[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            const REAL *from = (const REAL *)matrices[lane] + e;
            v[lane] = count == LANES ? FN(load)(from) : FN(load_first)(from, count);
        }
        FN(transpose)(v);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            if (i < count)
                y[places[e + i]] = v[i];
    }
}

/// Compares only the first few entries of each line: false alarms are possible, misses are not.
static MASK FN(suspect_lines)(const VEC *y, int64_t count, int64_t apart, int64_t length,
                              int64_t step, int64_t shortest_constant, int64_t shortest_copy,
                              VEC *prints) {
    enum { LOOKED_AT = 12 };
    MASK suspect = {0};
    for (int64_t i = 0; i < count; i++) {
        const VEC *line = y + i * apart;
        const VEC level = length < shortest_constant ? (VEC){0} : line[0];
        VEC spread = {0};
        prints[i] = (VEC){0};
        for (int64_t j = 0; j < weyl_min(length, LOOKED_AT); j++) {
            spread += FN(magnitude)(line[j * step] - level);
            prints[i] = prints[i] * (REAL)0.7548776662 + line[j * step];
        }
        suspect |= spread == 0;
        for (int64_t other = 0; length >= shortest_copy && other < i; other++)
            suspect |= prints[other] == prints[i];
    }
    return suspect;
}

static void FN(batch_screen)(const weyl_batch *b, int64_t constant, int64_t copy) {
    const MASK suspect =
        FN(suspect_lines)(b->y, b->cols, b->stride, b->rows, 1, constant, copy, b->work) |
        FN(suspect_lines)(b->y, b->rows, 1, b->cols, b->stride, constant, copy, b->work);
    ((VEC *)b->facts)[WEYL_BATCH_AWKWARD] = FN(choose)(suspect, FN(splat)(1), (VEC){0});
}

static void FN(batch_center)(const weyl_batch *b, bool rows) {
    const int64_t length = rows ? b->cols : b->rows;
    const int64_t step = rows ? b->stride : 1;
    for (int64_t i = 0; i < (rows ? b->rows : b->cols); i++) {
        VEC *line = (VEC *)b->y + i * (rows ? 1 : b->stride);
        VEC sum = {0};
        for (int64_t j = 0; j < length; j++)
            sum += line[j * step] - line[0];
        const VEC mean = line[0] + sum / (REAL)length;
        for (int64_t j = 0; j < length; j++)
            line[j * step] -= mean;
        ((VEC *)b->mean)[i] = mean;
    }
}
