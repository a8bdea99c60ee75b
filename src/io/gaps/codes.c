// A code is known by three signs: its digits, its repeats, and the empty stretch between it and the
// other numbers of the columns that hold it. Measurements do not pile up on one value beyond a
// void.
#include "io/gaps/codes.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "base/notes.h"
#include "base/sparse.h"
#include "io/cells/cell.h"
#include "io/cells/number.h"
#include "io/gaps/ranges.h"

enum { FEWEST_REPEATS = 5, MOST_CANDIDATES = 8, MOST_ROUNDS = 16, ROWS_PER_POLL = 1024 };

// The void, in standard deviations of the other numbers. Chosen so that -99.99 is far from monthly
// returns in per cent, and 9 is apart from answers of 1 to 5.
static const double FAR = 5, APART = 2;
// Another column that ends within this share of a code shows that data reaches it. Chosen so that
// among counts 99 always has such neighbours.
static const double NEAR = 0.1;
// A detector saturates often, in its few brightest columns. Chosen above usual rates of dropouts.
static const double CROWDED = 0.1;

weyl_status weyl_parse_codes(const char *list, weyl_attribute *codes, weyl_error *error) {
    *codes = (weyl_attribute){0};
    for (const char *next = list; next;) {
        const int64_t size = (int64_t)strcspn(next, ",");
        double value = 0;
        if (!weyl_cell_value(next, size, (weyl_number_style){.mark = '.'}, &value) ||
            codes->count == WEYL_MOST_CODES)
            return weyl_fail(error, WEYL_ERR_ARGUMENT,
                             "--missing is '%.100s'; it must be none, or up to %d numbers with "
                             "commas between them, as in -99.99,9",
                             list, WEYL_MOST_CODES);
        if (!isnan(value)) // "none" and "NA" are gaps already.
            codes->values[codes->count++] = value;
        next = next[size] ? next + size + 1 : NULL;
    }
    return WEYL_OK;
}

static bool is_about(double x, double target) {
    return fabs(x - target) <= FLT_EPSILON * target;
}

/// Whether `whole` is like 99, 888 or 9998.
static bool repeats_a_digit(int64_t whole) {
    const int64_t digit = whole / 10 % 10;
    if (digit < 7 || (whole % 10 != digit && !(digit == 9 && whole > 99 && whole % 10 >= 7)))
        return false;
    while ((whole /= 10) > 0)
        if (whole % 10 != digit)
            return false;
    return true;
}

static bool is_integer_limit(double size) {
    return fabs(size - 0x1p15) <= 2 || size == 0x1p16 - 1 || fabs(size - 0x1p31) <= 2 ||
           size == 0x1p32 - 1;
}

/// Repeated digits, the limit of a type, or a huge or negative power of ten.
static bool looks_like_code(double x) {
    const double size = fabs(x);
    if (size < 77 || isinf(size))
        return false;
    if (size > 0x1p32) { // 1e20 or 9.999e20, NetCDF's default, and the largest floats.
        const double digits = size / pow(10, round(log10(size)));
        return (digits > 0.9899 && digits < 1 + FLT_EPSILON) || size > 1e308 ||
               (size > 3.39e38 && size < 3.41e38) || is_about(size, 0x1p63);
    }
    const double whole = floor(size);
    if (size != whole) // -999.25 is the custom of well logs.
        return repeats_a_digit((int64_t)whole) &&
               (is_about(size, whole + 0.9) || is_about(size, whole + 0.99) ||
                is_about(size, whole + 0.999) || is_about(size, whole + 0.9999) || x == -999.25);
    return is_integer_limit(size) || repeats_a_digit((int64_t)whole) ||
           (x <= -1000 && size == pow(10, round(log10(size))));
}

/// Whether a column that holds nothing else is empty, rather than a constant or saturated.
static bool empties_a_column(double code) {
    const double size = fabs(code);
    const bool nines = size / pow(10, ceil(log10(size))) >= 0.99;
    return size > 0x1p32 || code <= -99 || (code >= 999 && nines);
}

/// Codes in some tables, and data in most.
static bool is_small_code(double x) {
    return x == -1 || fabs(x) == 9 || is_about(-x, 9.99) || is_about(-x, 9.999);
}

typedef struct {
    weyl_reader *reader;
    weyl_matrix a; ///< All the numbers, as one contiguous matrix.
    weyl_ranges ranges;
    double low, high; ///< Of those extremes that do not look like codes.
    int64_t *columns; ///< Room for a list of them.
} search;

/// What surrounds a candidate in the columns that end at it.
typedef struct {
    int64_t repeats, others;
    int64_t alike; ///< The others that end in the same fraction, as prices do.
    double low, high, mean, squares;
} surroundings;

static void add(surroundings *s, double code, double x) {
    s->repeats += x == code;
    if (x == code || isnan(x) || looks_like_code(x))
        return;
    const double step = x - s->mean;
    s->mean += step / (double)++s->others;
    s->alike += code != trunc(code) && fabs(remainder(x - code, 1)) < 1e-4;
    s->squares += step * (x - s->mean);
    s->low = x < s->low ? x : s->low;
    s->high = x > s->high ? x : s->high;
}

static double void_of(const surroundings *s, double code) {
    return fmax(s->low - code, code - s->high);
}

/// It stops once the data is seen to reach the code, as counts reach 0.
static surroundings survey(const search *s, double code, int64_t count) {
    surroundings found = {.low = INFINITY, .high = -INFINITY};
    const bool by_rows = weyl_stored_by_rows(&s->a);
    const int64_t inner = by_rows ? count : s->a.rows;
    for (int64_t i = 0; i < (by_rows ? s->a.rows : count); i++) {
        for (int64_t j = 0; j < inner; j++)
            add(&found, code, weyl_get(&s->a, by_rows ? i : j, s->columns[by_rows ? j : i]));
        if (void_of(&found, code) < 1 || (code >= 0 && void_of(&found, code) == 1) ||
            (i % ROWS_PER_POLL == 0 && !weyl_proceed(&s->reader->job, NAN)))
            return (surroundings){0};
    }
    return found;
}

/// A code that was found is judged, and replaced, only in such columns.
static bool ends_at(const search *s, int64_t col, double code) {
    return s->ranges.low[col] == code || s->ranges.high[col] == code;
}

typedef enum { DATA, DOUBTFUL, GAP } verdict;

static verdict classify(const search *s, double code, surroundings *found) {
    int64_t count = 0;
    int neighbours = 0;
    for (int64_t col = 0; col < s->a.cols; col++) {
        const double ends[] = {s->ranges.low[col], s->ranges.high[col]};
        if (ends_at(s, col, code))
            s->columns[count++] = col;
        for (int end = 0; end < 2; end++)
            neighbours += ends[end] != code && code != -1 &&
                          fabs(ends[end] - code) <= fmax(1, NEAR * fabs(code)) &&
                          !looks_like_code(ends[end]);
        if (neighbours > 1)
            return DATA;
    }
    *found = survey(s, code, count);
    const bool plain = looks_like_code(code);
    const bool saturated = is_integer_limit(code) && 2 * count < s->a.cols &&
                           (double)found->repeats > CROWDED * (double)found->others;
    bool sure = neighbours == 0 && !saturated && 2 * found->alike <= found->others;
    double spread = sqrt(found->squares / (double)found->others);
    if (found->others == 0) { // It fills its columns, as land does in a field over the sea.
        if (!plain || (code > 0 && code < 999))
            return DATA;
        sure &= empties_a_column(code);
        found->low = s->low;
        found->high = s->high;
        spread = (s->high - s->low) / FAR;
    }
    if (!(spread > 0))
        return DATA;
    const double distance = void_of(found, code) / spread;
    const bool wrong_sign = code < 0 && found->low >= 0 && found->high > 1;
    if (plain && (distance > FAR || wrong_sign))
        return found->repeats >= FEWEST_REPEATS && sure                      ? GAP
               : found->repeats >= FEWEST_REPEATS || code < 0 || code >= 999 ? DOUBTFUL
                                                                             : DATA;
    const bool diagonal = s->a.rows == s->a.cols && found->repeats == s->a.rows;
    const bool apart = wrong_sign || (void_of(found, code) > 1 &&
                                      distance > (plain || is_small_code(code) ? APART : FAR));
    return apart && found->repeats >= FEWEST_REPEATS && found->repeats < found->others && !diagonal
               ? DOUBTFUL
               : DATA;
}

static int add_candidate(double *candidates, int count, double x) {
    for (int i = 0; i < count; i++)
        if (candidates[i] == x)
            return count;
    if (count < MOST_CANDIDATES)
        candidates[count++] = x + 0.0; // No -0.
    return count;
}

static int find_candidates(search *s, double *candidates) {
    int count = 0;
    s->low = INFINITY;
    s->high = -INFINITY;
    for (int64_t i = 0; i < 2 * s->a.cols; i++) {
        const double x = (i % 2 ? s->ranges.high : s->ranges.low)[i / 2];
        const bool plain = looks_like_code(x);
        if (plain || x == 0 || is_small_code(x))
            count = add_candidate(candidates, count, x);
        if (!plain && isfinite(x)) {
            s->low = x < s->low ? x : s->low;
            s->high = x > s->high ? x : s->high;
        }
    }
    for (int end = 0; end < 2; end++) {
        const double x = end ? s->high : s->low;
        if (x == floor(x) && isfinite(x))
            count = add_candidate(candidates, count, x);
    }
    return count;
}

/// The file's own bytes cannot be changed.
static weyl_status make_writable(search *s) {
    weyl_reader *reader = s->reader;
    weyl_table *table = reader->table;
    if (!reader->in_place)
        return WEYL_OK;
    weyl_npy copy = {
        .size = (int64_t)weyl_type_size(s->a.type), .axes = 2, .shape = {s->a.rows, s->a.cols}};
    WEYL_TRY(weyl_alloc_array(reader, &copy));
    s->a.data = memcpy((void *)copy.data, s->a.data, (size_t)(s->a.rows * s->a.cols * copy.size));
    table->matrix.data = s->a.data;
    table->stack.first.data = table->stack.count > 0 ? s->a.data : NULL;
    reader->in_place = false;
    return WEYL_OK;
}

static weyl_status replace(search *s, double code, int64_t *count) {
    const bool by_rows = weyl_stored_by_rows(&s->a);
    weyl_matrix lines = by_rows ? s->a : weyl_transposed(s->a);
    *count = 0;
    for (int64_t i = 0; i < lines.rows; i++) {
        if (i % ROWS_PER_POLL == 0)
            WEYL_TRY(weyl_poll(&s->reader->job, NAN));
        for (int64_t j = 0; j < lines.cols; j++) {
            if (weyl_get(&lines, i, j) != code ||
                (s->columns && !ends_at(s, by_rows ? j : i, code)))
                continue;
            WEYL_TRY(make_writable(s));
            lines.data = s->a.data;
            weyl_set(&lines, i, j, NAN);
            ++*count;
        }
    }
    return WEYL_OK;
}

typedef struct {
    char text[WEYL_LONGEST_NUMBER + 1];
} spelling;

static spelling spell(const search *s, double x) {
    spelling out = {""};
    (void)(s->a.type == WEYL_FLOAT32 ? weyl_float_to_chars(out.text, (float)x)
                                     : weyl_double_to_chars(out.text, x));
    return out;
}

static weyl_status make_gaps(search *s, double code, const char *reason) {
    weyl_table *table = s->reader->table;
    int64_t count = 0;
    WEYL_TRY(replace(s, code, &count));
    table->has_codes |= count > 0;
    return weyl_note(&table->notes, &table->memory, s->reader->job.error,
                     "%" PRId64 " %s of %s %s read as missing%s.", count,
                     count == 1 ? "value" : "values", spell(s, code).text,
                     count == 1 ? "was" : "were", reason);
}

/// Sets `*again` if it replaced a code, behind which another may lie.
static weyl_status find_codes(search *s, bool *again) {
    WEYL_SCRATCH(scratch);
    weyl_table *table = s->reader->table;
    weyl_job *job = &s->reader->job;
    double candidates[MOST_CANDIDATES];
    surroundings found[MOST_CANDIDATES];
    verdict verdicts[MOST_CANDIDATES];
    WEYL_TRY(weyl_find_ranges(job, s->a, &scratch, &s->ranges));
    WEYL_ALLOC(s->columns, &scratch, s->a.cols, 1, job->error);
    const int count = find_candidates(s, candidates);
    const bool names_doubts = !table->sparse.offsets;
    double outermost = 0;
    for (int i = 0; i < count; i++) {
        const bool matters = names_doubts || looks_like_code(candidates[i]);
        verdicts[i] = matters ? classify(s, candidates[i], &found[i]) : DATA;
        if (verdicts[i] == GAP && fabs(candidates[i]) > fabs(outermost))
            outermost = candidates[i];
    }
    *again = outermost != 0;
    if (*again)
        return make_gaps(s, outermost, ", being far outside the data; --missing none keeps them");
    for (int i = 0; i < count && names_doubts; i++)
        if (verdicts[i] == DOUBTFUL)
            WEYL_TRY(weyl_note(&table->notes, &table->memory, job->error,
                               "%s occurs %" PRId64 " time%s, apart from the other values (%.4g to "
                               "%.4g), and was used as data; if it marks gaps, give --missing %s.",
                               spell(s, candidates[i]).text, found[i].repeats,
                               found[i].repeats == 1 ? "" : "s", found[i].low, found[i].high,
                               spell(s, candidates[i]).text));
    return weyl_poll(job, NAN);
}

weyl_status weyl_apply_codes(weyl_reader *reader, const weyl_attribute *listed) {
    const weyl_table *table = reader->table;
    const weyl_sparse *sparse = &table->sparse;
    search s = {.reader = reader, .a = table->matrix};
    if (sparse->offsets)
        s.a = weyl_row_major(sparse->values, sparse->type, weyl_stored(sparse), 1);
    if (table->stack.count > 0) {
        s.a.rows *= table->stack.count;
        s.a.row_stride = table->stack.stride == 1 ? 1 : s.a.row_stride;
    }
    for (int i = 0; i < listed->count; i++) {
        const double code = listed->values[i];
        WEYL_TRY(make_gaps(&s, s.a.type == WEYL_FLOAT32 ? (float)code : code, ""));
    }
    bool again = !reader->options.missing && s.a.rows > 0;
    for (int round = 0; again && round < MOST_ROUNDS; round++)
        WEYL_TRY(find_codes(&s, &again));
    return WEYL_OK;
}
