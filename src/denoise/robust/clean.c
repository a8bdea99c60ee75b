#include "denoise/robust/clean.h"

#include "linalg/basis.h"

enum {
    MOST_ROUNDS =
        48, // Noise-free data gains about a digit in two rounds. Others need three to six.
    EXACT_ROUNDS = 8, // Once most residuals are rounding, these bring the replaced entries there.
    CORE_ROUNDS = 12, // What the fit has not taken up by then is no low-rank signal.
    FULL_ROUNDS = 3,  // With every component in use the data has no floor, and more do not help.
};

// Relative changes from one round to the next, of the noise and of the lines' levels. Empirical.
static const double SETTLED_NOISE = 0.015, SETTLED_LEVELS = 0.1;

void weyl_cleaning_free(weyl_cleaning *w) {
    weyl_release(&w->memory);
    weyl_release(&w->factor_memory);
}

/// The mean of log |z| along a line is the error of its log level, plus a constant.
static weyl_status update_levels(weyl_cleaning *w, double *change) {
    *change = 0;
    for (int side = 0; side < 2; side++) {
        weyl_cleaned_side *s = w->sides + side;
        double moved = 0;
        for (int64_t i = 0; i < s->length; i++)
            s->logs[i] = log(s->levels[i]) + M_LN2 * s->logs[i] / fmax(s->observed[i], 1);
        WEYL_TRY(weyl_pool_levels(w->job, s->logs, w->log_variance, s, &moved));
        *change = fmax(*change, moved);
        for (int64_t i = 0; w->exact && i < s->length; i++) // No line has less than rounding.
            s->inverses[i] = 1 / (s->levels[i] = fmax(s->levels[i], 1));
    }
    return WEYL_OK;
}

/// Whether a loud line is turning into a component, which the mean change of all lines hides.
static bool is_taking_up_line(const weyl_cleaning *w, int64_t last_rank) {
    for (int side = 0; side < 2; side++) {
        const weyl_cleaned_side *s = w->sides + side;
        for (int64_t i = 0; i < s->length; i++)
            if (s->earlier[i] > WEYL_LOUDEST && s->leverages[i] > WEYL_FOLLOWED &&
                (w->rank > last_rank || log(s->earlier[i] / s->levels[i]) > SETTLED_LEVELS))
                return true;
    }
    return false;
}

weyl_status weyl_clean(const weyl_problem *p, weyl_cleaning *w) {
    p->job->stage = "looking for outliers";
    WEYL_TRY(weyl_start_cleaning(p, w));
    if (w->span == 0)
        return WEYL_OK;
    double last = w->span;
    for (int round = 0, full = 0, exact = 0; round < MOST_ROUNDS; round++) {
        const int64_t last_rank = w->rank;
        double change = 0;
        WEYL_TRY(weyl_fit_pseudo_data(w, round == 0));
        WEYL_TRY(weyl_choose_score(w, round > 0));
        if (w->noise == 0) { // The sample met only gaps.
            w->span = 0;
            return WEYL_OK;
        }
        WEYL_TRY(weyl_sweep(w));
        WEYL_TRY(weyl_settle_peaks(w));
        WEYL_TRY(weyl_admit_core(w));
        WEYL_TRY(update_levels(w, &change));
        const double noise = w->level * w->noise;
        const bool settled =
            round > 0 && fabs(noise / last - 1) < SETTLED_NOISE && change < SETTLED_LEVELS;
        const bool waiting = w->has_core || w->pending || is_taking_up_line(w, last_rank);
        full +=
            (w->rank == w->most_rank || (w->clustering > WEYL_MOST_CLUSTERING && !w->has_core)) &&
            noise > last / 2;
        exact += w->exact;
        if (full == FULL_ROUNDS || exact == EXACT_ROUNDS ||
            (settled && !w->exact && (!waiting || round + 1 >= CORE_ROUNDS)))
            break;
        w->falling = w->exact || noise < WEYL_FALLING * last;
        last = noise;
    }
    weyl_spare_diagonal(p, w);
    return WEYL_OK;
}
