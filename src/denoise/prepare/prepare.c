#include "denoise/prepare/prepare.h"

#include <math.h>

#include "denoise/options.h"
#include "operator/survey.h"

enum { SAMPLED_ROWS = 64, SAMPLED_RUN = 1024 };

// Every large double is whole. Past this one, sums of squared counts could overflow.
static const double LARGEST_COUNT = 0x1p400;

static weyl_status remark_on_lines(weyl_problem *p, const weyl_line_set *lines, const char *kind,
                                   const char *const *names) {
    const struct {
        int64_t count, source;
        const char *one, *many, *fate;
    } groups[] = {
        {lines->constant, WEYL_CONSTANT_LINE, "is constant", "are constant", "put back afterwards"},
        {lines->copies, 0, "repeats an earlier one", "repeat earlier ones", "put back afterwards"},
        {lines->empty, WEYL_EMPTY_LINE, "has no values", "have no values", "left missing"}};
    for (int g = 0; g < 3; g++) {
        if (groups[g].count == 0)
            continue;
        int64_t first = 0;
        while (lines->source[first] == first ||
               weyl_min(lines->source[first], 0) != groups[g].source)
            first++;
        const weyl_line_name name = weyl_name_line(kind, first, names);
        if (groups[g].count == 1)
            WEYL_TRY(weyl_remark(p, "The fit left out %s, which %s. It was %s.", name.text,
                                 groups[g].one, groups[g].fate));
        else if (groups[g].source == WEYL_EMPTY_LINE)
            WEYL_TRY(weyl_remark(p, "%" PRId64 " empty %ss stay missing; the first is %s.",
                                 groups[g].count, kind, name.text));
        else
            WEYL_TRY(weyl_remark(
                p, "The fit left out %" PRId64 " %ss that %s; the first is %s. They were %s.",
                groups[g].count, kind, groups[g].many, name.text, groups[g].fate));
    }
    return WEYL_OK;
}

static weyl_status set_lines_aside(weyl_problem *p, weyl_input *in) {
    weyl_job *job = p->job;
    const weyl_operator transposed = weyl_operator_transposed(in->a);
    WEYL_TRY(weyl_list_lines(in->a.rows, in->shares[WEYL_ROWS], p->scratch, &p->rows, job->error));
    WEYL_TRY(weyl_list_lines(in->a.cols, in->shares[WEYL_COLS], p->scratch, &p->cols, job->error));
    if (!weyl_skips_preprocessing(p->options)) {
        // A rare gene variant leaves its column constant, and lines of a few entries repeat.
        const weyl_by_chance chance = {p->counts && p->greatest <= 2, weyl_is_mostly_zero(p)};
        const weyl_moments rows = in->scan.rows;
        const weyl_moments cols = in->scan.cols;
        WEYL_TRY(weyl_find_degenerate_rows(job, &in->a, rows, cols, chance, p->scratch, &p->rows));
        WEYL_TRY(
            weyl_find_degenerate_rows(job, &transposed, cols, rows, chance, p->scratch, &p->cols));
        weyl_reconsider_copies(&p->rows, &p->cols);
    }
    if (!p->rows.mask && !p->cols.mask)
        return WEYL_OK;
    WEYL_TRY(remark_on_lines(p, &p->rows, "row", p->options->row_names));
    WEYL_TRY(remark_on_lines(p, &p->cols, "column", p->options->col_names));
    in->a.adjust.row_scale = p->rows.mask;
    in->a.adjust.col_scale = p->cols.mask;
    return weyl_scan_lines(job, &in->a, p->scratch, &in->scan);
}

/// Sets `counts`, and whether zeros may prevail. One row settles both for most matrices.
static weyl_status sample_entries(weyl_problem *p, bool *many_zeros) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = weyl_min(p->y.rows, SAMPLED_ROWS);
    const int64_t length = weyl_min(p->y.cols, SAMPLED_RUN);
    weyl_piece pieces[SAMPLED_ROWS];
    int64_t zeros = 0;
    p->counts = *many_zeros = true;
    for (int64_t first = 0, end = 1; (p->counts || *many_zeros) && first < rows;
         first = end, end = rows) {
        double *x = NULL;
        WEYL_ALLOC(x, &scratch, end - first, length, p->job->error);
        for (int64_t i = first; i < end; i++)
            pieces[i] = (weyl_piece){i * p->y.rows / rows, i * (p->y.cols - length) / rows,
                                     weyl_doubles(x + (i - first) * length, 1, length)};
        WEYL_TRY(weyl_read_pieces(p->job, &p->y, pieces + first, end - first));
        for (int64_t i = 0; i < (end - first) * length; i++) {
            p->counts = p->counts && (isnan(x[i]) || (x[i] >= 0 && x[i] == floor(x[i])));
            zeros += x[i] == 0;
        }
        *many_zeros = end < rows ? zeros > 0 : 3 * zeros > end * length;
    }
    return WEYL_OK;
}

static double count_positive(const double *x, int64_t length) {
    double count = 0;
    for (int64_t i = 0; i < length; i++)
        count += x[i] > 0;
    return count;
}

/// Where the sample shows counts or mostly zeros, a pass looks at every entry.
static weyl_status classify_entries(weyl_problem *p, const weyl_input *in) {
    const double entries = (double)p->y.rows * (double)p->y.cols;
    const weyl_noise noise = p->options->noise;
    const bool named = weyl_is_count_noise(noise) || noise == WEYL_NOISE_SPARSE;
    bool whole_pass = named || 2 * weyl_costs_of(&p->y).stored < entries;
    if (!whole_pass)
        WEYL_TRY(sample_entries(p, &whole_pass));
    const weyl_survey unknown = {(int64_t)entries, .least = -INFINITY, .greatest = INFINITY};
    weyl_survey survey = unknown;
    if (whole_pass || p->counts)
        WEYL_TRY(weyl_survey_entries(p->job, &p->y, &survey));
    p->counts = survey.whole_numbers && survey.least >= 0 && survey.greatest < LARGEST_COUNT;
    // The exact count decides, so that neither the sample nor the storage does.
    if (!named && !p->counts && 2 * (double)survey.nonzeros >= entries)
        survey = unknown;
    p->least = survey.least;
    p->greatest = survey.greatest;
    p->nonzeros = (double)survey.nonzeros;
    p->observed = count_positive(in->scan.rows.squares, p->y.rows) *
                  count_positive(in->scan.cols.squares, p->y.cols) * (1 - in->share);
    return WEYL_OK;
}

static bool allows_symmetry(const weyl_denoise_options *o) {
    return !weyl_has_covariance(o) &&
           (o->noise == WEYL_NOISE_AUTO || o->noise == WEYL_NOISE_WHITE ||
            o->noise == WEYL_NOISE_SUBGAUSSIAN || o->noise == WEYL_NOISE_COUNTS ||
            o->noise == WEYL_NOISE_SPARSE);
}

weyl_status weyl_prepare(weyl_problem *p, weyl_input **input) {
    const weyl_denoise_options *options = p->options;
    const weyl_names names = {options->row_names, options->col_names};
    bool missing = false;
    WEYL_TRY(weyl_new_input(p->job, p->y, input));
    weyl_input *in = *input;
    in->a.purpose = options->center ? WEYL_SCAN_ALL : WEYL_SCAN_BEFORE_FIT;
    WEYL_TRY(weyl_open_operator(p->job, names, p->scratch, &in->a, &in->scan, &missing));
    if (missing)
        WEYL_TRY(weyl_mask_gaps(p, input));
    in = *input;
    p->scale = weyl_scale_of(&in->a);
    p->totals = in->scan.cols.sums;
    WEYL_TRY(classify_entries(p, in));
    WEYL_TRY(set_lines_aside(p, in));
    p->law = weyl_noise_law_of((double)weyl_max(p->rows.live - options->center, 0),
                               (double)p->cols.live, p->y.data_type, in->scan.total);
    if (weyl_is_mostly_zero(p))
        p->law.nonzeros = p->nonzeros;
    if (allows_symmetry(options))
        WEYL_TRY(weyl_recognise_symmetry(p, in));
    if (!options->center)
        return WEYL_OK;
    WEYL_ALLOC_ZEROS(in->a.adjust.col_shift, p->scratch, in->a.cols, 1, p->job->error);
    weyl_update_means(p, &in->scan, in);
    in->a.purpose = WEYL_SCAN_BEFORE_FIT;
    return weyl_scan_lines(p->job, &in->a, p->scratch, &in->scan);
}
