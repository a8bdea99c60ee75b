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

enum { RUN = 64, SAMPLED_ROWS = 32, FEWEST_DISTINCT = 8 };

static const double BY_CHANCE = 1e-3; // The most constant lines to expect of chance, and ignore.

static int64_t read_run(const weyl_job *job, const weyl_operator *a, int64_t row, int64_t col,
                        double run[RUN]) {
    const weyl_matrix out = weyl_doubles(run, 1, weyl_min(RUN, a->cols - col));
    a->passes->read(a, job, row, col, &out);
    return out.cols;
}

/// Whether a row equals row `other` or, if that is itself, its own first entry.
static bool matches(const weyl_job *job, const weyl_operator *a, int64_t row, int64_t other) {
    double own[RUN];
    double others[RUN];
    for (int64_t col = 0; col < a->cols; col += RUN) {
        const int64_t count = read_run(job, a, row, col, own);
        if (other != row || col == 0)
            read_run(job, a, other, col, others);
        for (int64_t j = 0; j < count; j++)
            if (own[j] != others[other == row ? 0 : j])
                return false;
    }
    return true;
}

static bool may_be_constant(const weyl_operator *a, weyl_moments moments, int64_t row) {
    const double square = moments.squares[row] * (double)a->cols;
    return square - moments.sums[row] * moments.sums[row] <= 1e-12 * (double)a->cols * square;
}

/// In data with few distinct values, such as ratings, a short row can be constant by chance.
static bool chance_makes_constants(const weyl_job *job, const weyl_operator *a,
                                   weyl_moments moments) {
    double expected = 0;
    double sampled = 0;
    for (int64_t row = 0; row < a->rows; row += a->rows / SAMPLED_ROWS + 1) {
        double run[RUN];
        const int64_t count = read_run(job, a, row, 0, run);
        double pairs = 0;
        for (int64_t i = 0; i < count; i++)
            for (int64_t j = 0; j < i; j++)
                pairs += run[i] == run[j] && run[i] != 0;
        if (may_be_constant(a, moments, row) && matches(job, a, row, row))
            continue;
        expected += pow(2 * pairs / (double)(count * (count - 1)), (double)a->cols - 1);
        sampled++;
    }
    return a->cols < WEYL_SHORTEST_CONSTANT || expected * (double)a->rows > BY_CHANCE * sampled;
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
    *(source >= 0                 ? &rows->copies
      : source == WEYL_EMPTY_LINE ? &rows->empty
                                  : &rows->constant) += 1;
    return WEYL_OK;
}

weyl_status weyl_list_lines(int64_t count, const double *missing, weyl_scratch *keep,
                            weyl_line_set *lines, weyl_error *error) {
    *lines = (weyl_line_set){.live = count};
    for (int64_t i = 0; missing && i < count; i++)
        if (missing[i] == 1)
            WEYL_TRY(set_aside(lines, i, WEYL_EMPTY_LINE, keep, error));
    return WEYL_OK;
}

static void take_back_copies(weyl_line_set *lines) {
    for (int64_t i = 0; lines->copies > 0; i++) {
        if (lines->source[i] < 0 || lines->source[i] == i)
            continue;
        lines->source[i] = i;
        lines->mask[i] = 1;
        lines->copies--;
        lines->live++;
    }
    if (lines->constant + lines->empty == 0)
        *lines = (weyl_line_set){.live = lines->live};
}

void weyl_reconsider_copies(weyl_line_set *rows, weyl_line_set *cols) {
    const bool blocks = rows->copies >= rows->live && cols->copies >= cols->live;
    weyl_line_set *sets[] = {rows, cols};
    for (int side = 0; side < 2; side++)
        if (blocks ||
            (sets[side]->live < FEWEST_DISTINCT && sets[side]->copies >= sets[side]->live))
            take_back_copies(sets[side]);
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
        if (!weyl_is_live(rows, i))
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
        if (!weyl_is_live(rows, i))
            continue;
        uint64_t slot = mix(hash_of(moments, i), numbers[i]) & (size - 1);
        while (table[slot] != 0 &&
               !(numbers[table[slot] - 1] == numbers[i] && matches(job, a, i, table[slot] - 1)))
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
    int by_chance = -1; // Not yet known.
    for (int64_t i = 0; i < a->rows; i++) {
        if (!may_be_constant(a, moments, i) || !weyl_is_live(rows, i) ||
            (moments.squares[i] > 0 && !matches(job, a, i, i)))
            continue;
        if (moments.squares[i] > 0 && by_chance < 0)
            by_chance = chance_makes_constants(job, a, moments);
        if (moments.squares[i] == 0 || !by_chance)
            WEYL_TRY(set_aside(rows, i, WEYL_CONSTANT_LINE, keep, job->error));
    }
    bool repeat = false;
    if (a->cols >= WEYL_SHORTEST_COPY)
        WEYL_TRY(moments_repeat(job, a->rows, moments, rows, &repeat));
    return repeat ? find_copies(job, a, moments, keep, rows) : WEYL_OK;
}
