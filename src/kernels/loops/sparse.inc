// The loops of kernels/sparse.h.

enum {
    WIDEST_VECTORS = WEYL_SPARSE_WIDEST / DOUBLE_LANES,
    RUNS_AHEAD = 2,
    ENTRIES_PER_FETCH = 8,
    ENTRIES_AHEAD = 32,       // Enough to hide a fetch from the last cache.
    CACHED_NUMBERS = 1 << 16, // Two sets of them fill a second cache of 1 MB.
};

typedef double pair_f64 __attribute__((vector_size(16)));

/// Pieces of lines lie far apart.
INLINE void fetch_run(weyl_type type, weyl_index_type index_type, const weyl_sparse_runs *r,
                      int64_t run) {
    if (r->whole || run >= r->count)
        return;
    for (int64_t at = r->starts[run]; at < r->ends[run]; at += ENTRIES_PER_FETCH) {
        __builtin_prefetch((const char *)r->matrix->values + (size_t)at * weyl_type_size(type));
        __builtin_prefetch((const char *)r->matrix->indices +
                           (size_t)at * weyl_index_size(index_type));
    }
}

/// The numbers of a run or an index. A pair has its own type, as a vector may be wider.
typedef struct {
    pair_f64 pair;
    vector_f64 vectors[WIDEST_VECTORS];
} numbers;

INLINE numbers load_numbers(const double *from, int width) {
    const int vectors = width > 2 ? width / DOUBLE_LANES : 0;
    numbers x = {0};
    if (width == 2)
        memcpy(&x.pair, from, sizeof x.pair);
    UNROLLED
    for (int64_t k = 0; k < vectors; k++)
        x.vectors[k] = load_f64(from + k * DOUBLE_LANES);
    return x;
}

INLINE void store_numbers(double *to, int width, numbers x) {
    const int vectors = width > 2 ? width / DOUBLE_LANES : 0;
    if (width == 2)
        memcpy(to, &x.pair, sizeof x.pair);
    UNROLLED
    for (int64_t k = 0; k < vectors; k++)
        store_f64(to + k * DOUBLE_LANES, x.vectors[k]);
}

INLINE numbers add_multiple(numbers sum, double factor, numbers x) {
    sum.pair += factor * x.pair;
    UNROLLED
    for (int k = 0; k < WIDEST_VECTORS; k++)
        sum.vectors[k] += factor * x.vectors[k];
    return sum;
}

INLINE void add_runs(weyl_type type, weyl_index_type index_type, int width,
                     const weyl_sparse_runs *r, double *of_runs, double *of_indices, bool gather,
                     bool fetch) {
    const void *values = r->matrix->values;
    const void *indices = r->matrix->indices;
    const int64_t origin = r->origin;
    for (int64_t run = 0; run < r->count; run++) {
        fetch_run(type, index_type, r, run + RUNS_AHEAD);
        const int64_t end = r->ends[run];
        const int64_t last = r->ends[r->count - 1] - 1;
        numbers own = load_numbers(of_runs + run * width, width);
        numbers spare = {0}; // Two sums take turns, so that neither waits for its last term.
        for (int64_t at = r->starts[run]; at < end; at++) {
            if (fetch)
                __builtin_prefetch(
                    of_indices +
                    weyl_index_at(indices, index_type, weyl_min(at + ENTRIES_AHEAD, last)) * width);
            double *other = of_indices + (weyl_index_at(indices, index_type, at) - origin) * width;
            const double value = weyl_value_at(values, type, at);
            if (gather) {
                const numbers next = add_multiple(spare, value, load_numbers(other, width));
                spare = own;
                own = next;
            } else {
                store_numbers(other, width, add_multiple(load_numbers(other, width), value, own));
            }
        }
        if (gather)
            store_numbers(of_runs + run * width, width, add_multiple(own, 1, spare));
    }
}

INLINE void add_typed_runs(weyl_type type, weyl_index_type index_type, int width,
                           const weyl_sparse_runs *r, double *of_runs, double *of_indices,
                           bool gather) {
    const bool fetch =
        width > 2 && r->whole && weyl_line_length(r->matrix) * width > CACHED_NUMBERS;
    if (gather && fetch)
        add_runs(type, index_type, width, r, of_runs, of_indices, true, true);
    else if (gather)
        add_runs(type, index_type, width, r, of_runs, of_indices, true, false);
    else if (fetch)
        add_runs(type, index_type, width, r, of_runs, of_indices, false, true);
    else
        add_runs(type, index_type, width, r, of_runs, of_indices, false, false);
}

static void multiply_runs(const weyl_sparse_runs *r, int width, double *of_runs, double *of_indices,
                          bool gather) {
    if (width == 2)
        WEYL_WITH_TYPES(*r->matrix, add_typed_runs, 2, r, of_runs, of_indices, gather);
    else if (width == 4 && DOUBLE_LANES <= 4)
        WEYL_WITH_TYPES(*r->matrix, add_typed_runs, 4, r, of_runs, of_indices, gather);
    else if (width == 6 && DOUBLE_LANES == 2)
        WEYL_WITH_TYPES(*r->matrix, add_typed_runs, 6, r, of_runs, of_indices, gather);
    else
        WEYL_WITH_TYPES(*r->matrix, add_typed_runs, WEYL_SPARSE_WIDEST, r, of_runs, of_indices,
                        gather);
}

INLINE double dot_record(const double *own, const double *record, int64_t width) {
    if (width <= WEYL_SPARSE_WIDEST) { // Adding up a vector's lanes would take longer.
        double x = own[WEYL_RECORD_FACTOR] * record[WEYL_RECORD_FACTOR];
        for (int64_t k = WEYL_RECORD_FACTOR + 1; k < width; k++)
            x += own[k] * record[k];
        return x;
    }
    vector_f64 products = load_f64(own) * load_f64(record);
    for (int64_t k = DOUBLE_LANES; k < width; k += DOUBLE_LANES)
        products += load_f64(own + k) * load_f64(record + k);
    UNROLLED
    for (int lanes = DOUBLE_LANES; lanes > 1; lanes /= 2)
        products = fold_f64(products, products);
    return products[0];
}

INLINE weyl_run_sums sum_line(weyl_type type, weyl_index_type index_type, const weyl_sparse *s,
                              int64_t line, double scale, const double *restrict own,
                              double *restrict records, int64_t width) {
    const void *values = s->values;
    const void *indices = s->indices;
    const int64_t last = weyl_stored(s) - 1;
    const int64_t end = s->offsets[line + 1];
    weyl_run_sums sums = {.least = INFINITY};
    for (int64_t at = s->offsets[line]; at < end; at++) {
        __builtin_prefetch(records +
                           weyl_index_at(indices, index_type, weyl_min(at + ENTRIES_AHEAD, last)) *
                               width);
        double *record = records + weyl_index_at(indices, index_type, at) * width;
        const double z = weyl_value_at(values, type, at) * record[WEYL_RECORD_SCALE] * scale;
        if (z == 0)
            continue;
        const double x = dot_record(own, record, width);
        const double square = (z - x) * (z - x);
        const double least = record[WEYL_RECORD_LEAST];
        sums.cross += z * (z - 2 * x);
        sums.least = square < sums.least ? square : sums.least;
        sums.fourth += square * square;
        record[WEYL_RECORD_CROSS] += z * (z - 2 * x);
        record[WEYL_RECORD_LEAST] = square < least ? square : least;
    }
    return sums;
}

static weyl_run_sums sum_stored(const weyl_sparse *s, int64_t line, double scale, const double *own,
                                double *records, int64_t width) {
    if (width == 4)
        return WEYL_WITH_TYPES(*s, sum_line, s, line, scale, own, records, 4);
    if (width == WEYL_SPARSE_WIDEST)
        return WEYL_WITH_TYPES(*s, sum_line, s, line, scale, own, records, WEYL_SPARSE_WIDEST);
    return WEYL_WITH_TYPES(*s, sum_line, s, line, scale, own, records, width);
}
