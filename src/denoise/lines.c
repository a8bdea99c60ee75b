#include "denoise/lines.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

static uint64_t mix(uint64_t hash, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return weyl_random_bits(hash, bits);
}

static uint64_t hash_of(weyl_moments moments, int64_t row) {
    return mix(mix(0, moments.sums[row]), moments.squares[row]);
}

static bool is_constant(const weyl_matrix *y, weyl_moments moments, int64_t row) {
    const double square = moments.squares[row] * (double)y->cols;
    if (square - moments.sums[row] * moments.sums[row] > 1e-6 * square)
        return false;
    const double first = weyl_get(y, row, 0);
    for (int64_t j = 1; j < y->cols; j++)
        if (weyl_get(y, row, j) != first)
            return false;
    return first == 0 || y->cols >= WEYL_SHORTEST_CONSTANT;
}

static bool are_equal(const weyl_matrix *y, int64_t row, int64_t other) {
    for (int64_t j = 0; j < y->cols; j++)
        if (weyl_get(y, row, j) != weyl_get(y, other, j))
            return false;
    return true;
}

static weyl_status set_aside(weyl_line_set *rows, int64_t row, int64_t source, weyl_scratch *keep,
                             weyl_error *error) {
    if (!rows->source) {
        WEYL_TAKE(rows->source, keep, rows->live, 1, error);
        WEYL_TAKE(rows->mask, keep, rows->live, 1, error);
        for (int64_t i = 0; i < rows->live; i++) {
            rows->source[i] = i;
            rows->mask[i] = 1;
        }
    }
    rows->source[row] = source;
    rows->mask[row] = 0;
    rows->live--;
    *(source == WEYL_CONSTANT_LINE ? &rows->constant : &rows->copies) += 1;
    return WEYL_OK;
}

static bool is_live(const weyl_line_set *rows, int64_t row) {
    return !rows->source || rows->source[row] == row;
}

static uint64_t table_size(int64_t entries) {
    uint64_t size = 16;
    while (size < 2 * (uint64_t)entries)
        size *= 2;
    return size;
}

/// Whether two live rows seem to have the same moments. On most data none do, and that settles it.
static weyl_status moments_repeat(weyl_job *job, int64_t count, weyl_moments moments,
                                  const weyl_line_set *rows, bool *repeat) {
    WEYL_SCRATCH(scratch);
    const uint64_t size = table_size(count);
    uint32_t *tags = NULL;
    WEYL_TAKE_ZEROS(tags, &scratch, (int64_t)size, 1, job->error);
    *repeat = false;
    for (int64_t i = 0; i < count && !*repeat; i++) {
        if (!is_live(rows, i))
            continue;
        const uint64_t hash = hash_of(moments, i);
        const uint32_t tag = (uint32_t)(hash >> 32) | 1;
        uint64_t slot = hash & (size - 1);
        while (tags[slot] != 0 && tags[slot] != tag)
            slot = (slot + 1) & (size - 1);
        *repeat = tags[slot] == tag;
        tags[slot] = tag;
    }
    return WEYL_OK;
}

/// Rows of counts often share their moments, so the product with a random vector tells them apart.
static weyl_status find_copies(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                               weyl_scratch *keep, weyl_line_set *rows) {
    WEYL_SCRATCH(scratch);
    const uint64_t size = table_size(a->rows);
    int64_t *table = NULL; // A row's number plus one.
    double *numbers = NULL;
    WEYL_TAKE_ZEROS(table, &scratch, (int64_t)size, 1, job->error);
    WEYL_TAKE(numbers, &scratch, a->rows + a->cols, 1, job->error);
    const weyl_matrix products = weyl_doubles(numbers, 1, a->rows);
    const weyl_matrix random = weyl_doubles(numbers + a->rows, 1, a->cols);
    weyl_random_normals(0, a->cols, random.data);
    WEYL_TRY(a->passes->multiply(a, job, &random, &products, NULL));
    for (int64_t i = 0; i < a->rows; i++) {
        if (!is_live(rows, i))
            continue;
        uint64_t slot = mix(hash_of(moments, i), numbers[i]) & (size - 1);
        while (table[slot] != 0 &&
               !(numbers[table[slot] - 1] == numbers[i] && are_equal(&a->data, i, table[slot] - 1)))
            slot = (slot + 1) & (size - 1);
        if (table[slot] == 0)
            table[slot] = i + 1;
        else
            WEYL_TRY(set_aside(rows, i, table[slot] - 1, keep, job->error));
    }
    return WEYL_OK;
}

weyl_status weyl_sort_rows(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                           weyl_scratch *keep, weyl_line_set *rows) {
    *rows = (weyl_line_set){.live = a->rows};
    for (int64_t i = 0; i < a->rows; i++)
        if (is_constant(&a->data, moments, i))
            WEYL_TRY(set_aside(rows, i, WEYL_CONSTANT_LINE, keep, job->error));
    bool repeat = false;
    if (a->cols >= WEYL_SHORTEST_COPY)
        WEYL_TRY(moments_repeat(job, a->rows, moments, rows, &repeat));
    return repeat ? find_copies(job, a, moments, keep, rows) : WEYL_OK;
}
