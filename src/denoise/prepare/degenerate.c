#include "denoise/prepare/degenerate.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "denoise/tuning.h"
#include "operator/extremes.h"

enum { RUN = 64, SAMPLED_ROWS = 32 };

static const double BY_CHANCE = 1e-3; // The most constant lines to expect of chance, and ignore.

/// Whether a row equals row `other` or, if that is itself, its own first entry.
static weyl_status matches(weyl_job *job, const weyl_operator *a, int64_t row, int64_t other,
                           bool *same) {
    double own[RUN];
    double others[RUN];
    *same = true;
    for (int64_t col = 0; *same && col < a->cols; col += RUN) {
        const int64_t count = weyl_min(RUN, a->cols - col);
        WEYL_TRY(weyl_read(job, a, row, col, weyl_doubles(own, 1, count)));
        if (other != row || col == 0)
            WEYL_TRY(weyl_read(job, a, other, col, weyl_doubles(others, 1, count)));
        for (int64_t j = 0; j < count; j++)
            *same &= own[j] == others[other == row ? 0 : j];
    }
    return WEYL_OK;
}

static bool may_be_constant(const weyl_operator *a, weyl_moments moments, int64_t row) {
    const double square = moments.squares[row] * (double)a->cols;
    return square - moments.sums[row] * moments.sums[row] <= 1e-12 * (double)a->cols * square;
}

/// Tells which rows are constant. Where reads are dear, one pass answers for all.
typedef struct {
    weyl_job *job;
    const weyl_operator *a;
    weyl_moments moments;
    weyl_extremes extremes;
    weyl_scratch *scratch;
} constancy;

/// Sets `*value` to NaN unless the row is constant.
static weyl_status constant_value(constancy *c, int64_t row, double *value) {
    *value = c->moments.squares[row] == 0 ? 0 : NAN;
    if (*value == 0 || !may_be_constant(c->a, c->moments, row))
        return WEYL_OK;
    if (weyl_costs_of(c->a).cheap_reads) {
        bool same = false;
        WEYL_TRY(matches(c->job, c->a, row, row, &same));
        return same ? weyl_read(c->job, c->a, row, 0, weyl_doubles(value, 1, 1)) : WEYL_OK;
    }
    if (!c->extremes.least)
        WEYL_TRY(weyl_find_extremes(c->job, c->a, c->scratch, &c->extremes, NULL));
    if (c->extremes.least[row] == c->extremes.greatest[row])
        *value = c->extremes.least[row];
    return WEYL_OK;
}

/// In data with few distinct values, such as ratings, a short row can be constant by chance.
static weyl_status chance_makes_constants(constancy *c, bool *by_chance) {
    const weyl_operator *a = c->a;
    const int64_t length = weyl_min(RUN, a->cols);
    double runs[SAMPLED_ROWS][RUN];
    weyl_piece pieces[SAMPLED_ROWS] = {0};
    int64_t sampled = 0;
    for (int64_t row = 0; row < a->rows; row += a->rows / SAMPLED_ROWS + 1) {
        double value = NAN;
        WEYL_TRY(constant_value(c, row, &value));
        pieces[sampled] = (weyl_piece){row, 0, weyl_doubles(runs[sampled], 1, length)};
        sampled += isnan(value) != 0;
    }
    WEYL_TRY(weyl_read_pieces(c->job, a, pieces, sampled));
    double expected = 0;
    for (int64_t s = 0; s < sampled; s++) {
        double pairs = 0;
        for (int64_t i = 0; i < length; i++)
            for (int64_t j = 0; j < i; j++)
                pairs += runs[s][i] == runs[s][j] && runs[s][i] != 0;
        expected += pow(2 * pairs / (double)(length * (length - 1)), (double)a->cols - 1);
    }
    *by_chance = a->cols < WEYL_SHORTEST_CONSTANT ||
                 expected * (double)a->rows > BY_CHANCE * (double)sampled;
    return WEYL_OK;
}

static weyl_status set_aside(weyl_line_set *rows, int64_t row, int64_t source, weyl_scratch *keep,
                             weyl_error *error) {
    if (!rows->source) {
        WEYL_ALLOC(rows->source, keep, rows->live, 1, error);
        WEYL_ALLOC(rows->mask, keep, rows->live, 1, error);
        for (int64_t i = 0; i < rows->live; i++) {
            rows->source[i] = i;
            rows->mask[i] = 1;
        }
    }
    rows->source[row] = source;
    rows->mask[row] = 0;
    rows->live--;
    *(source >= 0                    ? &rows->copies
      : source == WEYL_REPEATED_LINE ? &rows->repeat_count
      : source == WEYL_EMPTY_LINE    ? &rows->empty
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

weyl_status weyl_set_aside_repeats(weyl_line_set *lines, const weyl_repeat *repeats, int64_t count,
                                   weyl_scratch *keep, weyl_error *error) {
    lines->repeats = repeats;
    for (int64_t i = 0; i < count; i++)
        WEYL_TRY(set_aside(lines, repeats[i].line, WEYL_REPEATED_LINE, keep, error));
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
            (sets[side]->live < WEYL_FEWEST_LINES && sets[side]->copies >= sets[side]->live))
            take_back_copies(sets[side]);
}

static uint64_t table_size(int64_t entries) {
    uint64_t size = 16;
    while (size < 2 * (uint64_t)entries)
        size *= 2;
    return size;
}

/// Cells of the plane, in which two positive numbers are looked up to within a relative tolerance.
typedef struct {
    double tolerance;
    int ignored_bits;
} grid;

/** In memory, equal rows are summed alike and get equal sums. Blocks from elsewhere may differ in
 * their order or their processor, and so in rounding, by `roundings` at most. */
static grid grid_for(const weyl_operator *a, double roundings) {
    enum { WIDER_BITS = 5 }; // Cells are so much wider that few numbers lie near an edge.
    if (weyl_costs_of(a).cheap_reads)
        return (grid){0};
    return (grid){roundings * DBL_EPSILON, ilogb(roundings) + 1 + WIDER_BITS};
}

static uint64_t cell_of(grid g, double x) {
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits >> g.ignored_bits;
}

/// The hashes of the cells within the tolerance of a point, its own first. Gives their number.
static inline int cells_near(grid g, double x, double y, uint64_t hashes[4]) {
    if (g.tolerance == 0) {
        hashes[0] = weyl_random_bits(cell_of(g, x), cell_of(g, y));
        return 1;
    }
    uint64_t cells[2][2];
    int counts[2];
    for (int axis = 0; axis < 2; axis++) {
        const double at = axis ? y : x;
        const uint64_t below = cell_of(g, at * (1 - g.tolerance));
        cells[axis][0] = cell_of(g, at);
        cells[axis][1] = below != cells[axis][0] ? below : cell_of(g, at * (1 + g.tolerance));
        counts[axis] = 1 + (cells[axis][1] != cells[axis][0]);
    }
    int count = 0;
    for (int i = 0; i < counts[0]; i++)
        for (int j = 0; j < counts[1]; j++)
            hashes[count++] = weyl_random_bits(weyl_random_bits(0, cells[0][i]), cells[1][j]);
    return count;
}

/// 2 plus a row's cosine with the constant row: its sum, on a scale that suits the sum's rounding.
static double level_of(const weyl_operator *a, weyl_moments moments, int64_t row) {
    const double norms = sqrt(moments.squares[row] * (double)a->cols);
    return norms > 0 ? 2 + moments.sums[row] / norms : 2;
}

/// Whether two live rows seem to have the same moments. On most data none do, and that settles it.
static weyl_status moments_repeat(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                                  const weyl_line_set *rows, bool *repeat) {
    WEYL_SCRATCH(scratch);
    const uint64_t size = table_size(a->rows);
    const grid g = grid_for(a, 2 * (double)a->cols);
    uint32_t *tags = NULL;
    WEYL_ALLOC_ZEROS(tags, &scratch, (int64_t)size, 1, job->error);
    *repeat = false;
    for (int64_t i = 0; i < a->rows && !*repeat; i++) {
        if (!weyl_is_live(rows, i))
            continue;
        uint64_t hashes[4];
        const double level = g.tolerance > 0 ? level_of(a, moments, i) : moments.sums[i] + 0.0;
        for (int k = cells_near(g, moments.squares[i], level, hashes); k-- > 0;) {
            const uint32_t tag = (uint32_t)(hashes[k] >> 32) | 1;
            uint64_t slot = hashes[k] & (size - 1);
            while (tags[slot] != 0 && tags[slot] != tag)
                slot = (slot + 1) & (size - 1);
            *repeat |= tags[slot] == tag;
            if (k == 0)
                tags[slot] = tag;
        }
    }
    return WEYL_OK;
}

/// Each row's moments, and its products with two random vectors.
typedef struct {
    const weyl_operator *a;
    weyl_moments moments;
    const double *first, *second;
    grid g;
    double usual_product;
} fingerprints;

static double product_scale(const fingerprints *f, int64_t row) {
    return fabs(f->first[row]) + fabs(f->second[row]) + f->usual_product;
}

static bool agree(const fingerprints *f, int64_t row, int64_t other) {
    const double slack = f->g.tolerance / 2 * product_scale(f, row);
    const double *squares = f->moments.squares;
    const double sum_slack = f->g.tolerance > 0 ? 2 * (double)f->a->cols * DBL_EPSILON : 0;
    return fabs(f->first[row] - f->first[other]) + fabs(f->second[row] - f->second[other]) <=
               slack &&
           fabs(squares[row] - squares[other]) <= sum_slack * squares[row] &&
           fabs(level_of(f->a, f->moments, row) - level_of(f->a, f->moments, other)) <= sum_slack;
}

/** Rows of counts often share their moments, so products with random vectors tell them apart. The
 * columns are scaled to equal norms for those. Where reads are cheap, the entries confirm a match.
 */
static weyl_status find_copies(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                               weyl_moments across, weyl_scratch *keep, weyl_line_set *rows) {
    enum { DEVIATIONS = 32 }; // Roundings of terms with random signs add up like a random walk.
    WEYL_SCRATCH(scratch);
    const uint64_t size = table_size(a->rows);
    int64_t *table = NULL; // A row's number plus one.
    double *numbers = NULL;
    WEYL_ALLOC_ZEROS(table, &scratch, (int64_t)size, 1, job->error);
    WEYL_ALLOC(numbers, &scratch, a->rows + a->cols, 2, job->error);
    double *weights = numbers + 2 * a->rows;
    const weyl_matrix products = weyl_doubles(numbers, 2, a->rows);
    const weyl_matrix random = weyl_doubles(weights, 2, a->cols);
    weyl_random_normals(0, 2 * a->cols, weights);
    for (int64_t j = 0; j < 2 * a->cols; j++)
        weights[j] /= across.squares[j % a->cols] > 0 ? sqrt(across.squares[j % a->cols]) : 1;
    weyl_operator precise = *a;
    const bool verify = weyl_costs_of(a).cheap_reads;
    precise.type = verify ? a->type : WEYL_FLOAT64;
    WEYL_TRY(weyl_multiply(job, &precise, &random, &products, NULL));
    const fingerprints f = {a,
                            moments,
                            numbers,
                            numbers + a->rows,
                            grid_for(a, DEVIATIONS * sqrt((double)a->cols)),
                            verify ? 0 : sqrt((double)a->cols / (double)a->rows)};
    for (int64_t i = 0; i < a->rows; i++) {
        if (!weyl_is_live(rows, i))
            continue;
        uint64_t hashes[4];
        uint64_t slot = 0;
        bool same = false;
        const double scale = product_scale(&f, i);
        int k = cells_near(f.g, scale, 2 * scale + numbers[i], hashes);
        while (!same && k-- > 0) { // It ends in the row's own cell, unless it finds a match.
            for (slot = hashes[k] & (size - 1); table[slot] != 0; slot = (slot + 1) & (size - 1)) {
                same = agree(&f, i, table[slot] - 1);
                if (same && verify)
                    WEYL_TRY(matches(job, a, i, table[slot] - 1, &same));
                if (same)
                    break;
            }
        }
        if (same)
            WEYL_TRY(set_aside(rows, i, table[slot] - 1, keep, job->error));
        else
            table[slot] = i + 1;
    }
    return WEYL_OK;
}

static weyl_status find_constants(constancy *c, bool by_chance, weyl_scratch *keep,
                                  weyl_line_set *rows) {
    bool asked = by_chance;
    for (int64_t i = 0; i < c->a->rows; i++) {
        double value = NAN;
        if (may_be_constant(c->a, c->moments, i) && weyl_is_live(rows, i))
            WEYL_TRY(constant_value(c, i, &value));
        if (isnan(value))
            continue;
        if (value != 0 && !asked)
            WEYL_TRY(chance_makes_constants(c, &by_chance));
        asked |= value != 0;
        if (value != 0 && by_chance)
            continue;
        WEYL_TRY(set_aside(rows, i, WEYL_CONSTANT_LINE, keep, c->job->error));
        if (value != 0 && !rows->values)
            WEYL_ALLOC_ZEROS(rows->values, keep, c->a->rows, 1, c->job->error);
        if (value != 0)
            rows->values[i] = value;
    }
    return WEYL_OK;
}

weyl_status weyl_find_degenerate_rows(weyl_job *job, const weyl_operator *a, weyl_moments moments,
                                      weyl_moments across, weyl_by_chance chance,
                                      weyl_scratch *keep, weyl_line_set *rows) {
    WEYL_SCRATCH(scratch);
    WEYL_TRY(find_constants(&(constancy){job, a, moments, .scratch = &scratch}, chance.constants,
                            keep, rows));
    bool repeat = false;
    if (!chance.copies && a->cols >= WEYL_SHORTEST_COPY)
        WEYL_TRY(moments_repeat(job, a, moments, rows, &repeat));
    return repeat ? find_copies(job, a, moments, across, keep, rows) : WEYL_OK;
}
