#include "denoise/noise/pilot.h"

#include "denoise/fit/diagnostics.h"

// A pilot shows a floor under a rank of up to half its shorter side, so a sixth of the matrix's.
enum { PILOT_SIDE = 128, PILOT_SHARE = 3, PILOT_ASPECT = 4, PILOT_ENTRIES = 1 << 15 };

enum {
    SAMPLE_RUN = 16, // A sample is a grid of blocks, each a few cache lines wide.
    SAMPLE_RUNS = 8,
    SAMPLE_SIDE = SAMPLE_RUNS * SAMPLE_RUN,
};

// All later rounds together move the covariances by at most this many times the last one. Measured
// on planted and real matrices.
static const double LATER_STEPS = 2;

void weyl_pilot_free(weyl_pilot *pilot) {
    weyl_candidate_free(&pilot->candidate);
    weyl_release(&pilot->memory);
    if (pilot->job)
        pilot->job->pass_count = pilot->pass_count;
    pilot->job = NULL;
}

static weyl_status open_part(const weyl_problem *p, weyl_matrix part, weyl_line_set rows,
                             weyl_line_set cols, weyl_pilot *pilot) {
    weyl_problem *small = &pilot->problem;
    weyl_candidate *c = &pilot->candidate;
    pilot->job = p->job;
    pilot->pass_count = p->job->pass_count;
    *small = (weyl_problem){.job = p->job,
                            .options = p->options,
                            .y = weyl_dense(part),
                            .scale = 1,
                            .rows = rows,
                            .cols = cols,
                            .is_pilot = true};
    WEYL_TRY(weyl_new_input(p->job, small->y, &c->input));
    WEYL_TRY(weyl_scan_lines(p->job, &small->y, &pilot->memory, &c->input->scan));
    small->law = weyl_noise_law_of((double)rows.live, (double)cols.live, p->y.data_type,
                                   c->input->scan.total);
    weyl_reset_candidate(small, WEYL_NOISE_WHITE, c);
    return WEYL_OK;
}

/// The first lines of a set, up to the one that makes `live` live ones. `*count` is their number.
static weyl_line_set first_lines(const weyl_line_set *lines, int64_t live, int64_t *count) {
    weyl_line_set first = {.source = lines->source, .mask = lines->mask};
    for (*count = 0; first.live < weyl_min(live, lines->live); ++*count)
        first.live += weyl_is_live(lines, *count);
    return first;
}

weyl_status weyl_start_pilot(const weyl_problem *p, const weyl_input *input, weyl_pilot *pilot) {
    const int64_t size = weyl_law_size(&p->law);
    const int64_t short_side = weyl_min(size, weyl_max(PILOT_SIDE, size / PILOT_SHARE));
    const int64_t long_side = weyl_max(PILOT_ASPECT * short_side, PILOT_ENTRIES / short_side);
    const bool tall = p->rows.live >= p->cols.live;
    const double aspect = (double)weyl_max(p->rows.live, p->cols.live) / (double)size;
    const int64_t length = weyl_min(long_side, llround(aspect * (double)short_side));
    int64_t m = 0;
    int64_t n = 0;
    const weyl_line_set rows = first_lines(&p->rows, tall ? length : short_side, &m);
    const weyl_line_set cols = first_lines(&p->cols, tall ? short_side : length, &n);
    if (p->is_pilot || !weyl_may_give_up(p, input) || weyl_has_dependent_lines(p) ||
        3 * (double)m * (double)n > (double)p->y.rows * (double)p->y.cols)
        return WEYL_OK;
    weyl_matrix part;
    WEYL_TRY(weyl_alloc_matrix(&pilot->memory, WEYL_FLOAT64, m, n, &part, p->job->error));
    WEYL_TRY(weyl_read(p->job, &input->a, 0, 0, part));
    return open_part(p, part, rows, cols, pilot);
}

weyl_status weyl_sample_noise(const weyl_problem *p, weyl_input *input) {
    WEYL_PILOT(pilot);
    weyl_candidate *c = &pilot.candidate;
    weyl_matrix sample;
    if (input->sampled.done)
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_matrix(&pilot.memory, input->a.type, SAMPLE_SIDE, SAMPLE_SIDE, &sample,
                               p->job->error));
    weyl_piece pieces[SAMPLE_RUNS * SAMPLE_RUNS];
    int64_t count = 0;
    for (int64_t i = 0; i < SAMPLE_SIDE; i += SAMPLE_RUN)
        for (int64_t j = 0; j < SAMPLE_SIDE; j += SAMPLE_RUN)
            pieces[count++] = (weyl_piece){i * p->y.rows / SAMPLE_SIDE, j * p->y.cols / SAMPLE_SIDE,
                                           weyl_block_of(sample, i, j, SAMPLE_RUN, SAMPLE_RUN)};
    WEYL_TRY(weyl_read_pieces(p->job, &input->a, pieces, count));
    const weyl_line_set lines = {.live = SAMPLE_SIDE};
    WEYL_TRY(open_part(p, sample, lines, lines, &pilot));
    WEYL_TRY(weyl_whiten_candidate(&pilot.problem, c));
    c->settings.rough = true;
    c->settings.method = &weyl_rough_rank;
    c->settings.threshold = WEYL_ROUGH_FACTOR;
    c->settings.most = SAMPLE_SIDE / 4; // More would take the noise's structure with them.
    WEYL_TRY(weyl_fit_candidate(&pilot.problem, c));
    weyl_diagnostics seen = {0};
    if (c->fit.estimate.residual != WEYL_RESIDUAL_NONE)
        WEYL_TRY(weyl_diagnose_residual(&pilot.problem, c, &seen));
    // Signal that the sample cannot resolve widens the bulk, and makes lines differ by this much.
    const double from_signal = 6 * fmax(c->fit.estimate.misfit, 0) / SAMPLE_SIDE;
    input->sampled = (weyl_sampled_noise){.done = true,
                                          .unequal = fmax(seen.spread[0], seen.spread[1]) >
                                                     2 * WEYL_FAINT_SPREAD + from_signal,
                                          .serial = {seen.serial[0], seen.serial[1]}};
    return WEYL_OK;
}

/// The mean square change in the logarithm of a side's variances, by line or by frequency.
static double squared_step(const weyl_noise_covariance *new, const weyl_noise_covariance *old) {
    double sum = 0;
    if (new->kind == WEYL_COVARIANCE_SERIAL) {
        // The Fisher information of a partial correlation r is 1 / (1 - r^2).
        const double before[2] = {old->lags[0], weyl_partial_correlation(old->lags)};
        const double after[2] = {new->lags[0], weyl_partial_correlation(new->lags)};
        for (int lag = 0; lag < 2; lag++)
            sum += 2 * pow(after[lag] - before[lag], 2) / (1 - after[lag] * before[lag]);
        return sum + pow(new->first_log_variance - old->first_log_variance, 2) / (double)new->used;
    }
    for (int64_t i = 0; (new->levels || old->levels) && i < new->length; i++) {
        const double a = new->levels ? new->levels[i] : 1;
        const double b = old->levels ? old->levels[i] : 1;
        sum += a * b > 0 && weyl_uses_line(new, i) ? 4 * (a - b) * (a - b) / (a * b) : 0;
    }
    return sum / (double)new->used;
}

double weyl_floor_misfit(const weyl_candidate *c) {
    const weyl_spectrum *spectrum = &c->fit.found.spectrum;
    const int64_t size = weyl_law_size(&c->law);
    const int64_t rank = weyl_min(weyl_max(c->fit.estimate.rank, size / 3), size / 2);
    return spectrum->whole ? weyl_estimate_at_rank(&c->law, spectrum, rank).misfit : 0;
}

// Errors of variance e in the log variances raise the misfit by about e on the longer side, and by
// e M / N on the shorter, where the noise's own spectrum is that much narrower.
bool weyl_cannot_reach_floor(const weyl_candidate *c, const weyl_noise_covariance old[2]) {
    double reach = WEYL_NO_FLOOR;
    for (int side = 0; side < 2; side++)
        reach += old[side].kind != c->cov[side].kind && weyl_mixes_lines(old + side)
                     ? INFINITY
                     : LATER_STEPS * LATER_STEPS * squared_step(c->cov + side, old + side) *
                           fmax((double)old[!side].used / (double)old[side].used, 1);
    return weyl_floor_misfit(c) > reach;
}
