// A few lines can carry a whole component, as the channels of a narrow peak do. One outlier there
// moves the fit of all, so that the good entries seem far too, and entrywise steps cannot undo it.
// So each such line's share of the fit is searched directly, for the fewest far entries.
#include "denoise/robust/cleaning.h"
#include "linalg/basis.h"

enum { GROUP = 12 }; // The line and those that move most with it.

// A line carries a component if its leverage passes the first, and the second times the mean.
static const double LEAST_LEVERAGE = 0.1, OVER_MEAN = 3;

static const double LEAST_MOVE = 0.02; // A smaller one may be only the error of the vectors.

typedef struct {
    int side, count;
    int64_t lines[GROUP]; ///< The line itself is first.
    double moves[GROUP];  ///< Of the fit on each, for a unit move on the first.
    double *changes;      ///< Of the other side's factors, for that move.
} group;

/// The moves are a column of the projection on the side's vectors.
static void find_group(const weyl_cleaning *w, int64_t line, double *moves, group *g) {
    const weyl_cleaned_side *s = w->sides + g->side;
    for (int64_t i = 0; i < s->length; i++)
        moves[i] = 0;
    for (int64_t k = 1; k <= w->rank; k++) {
        const double *x = weyl_row(w->factors[g->side], k);
        double square = 0;
        for (int64_t i = 0; i < s->length; i++)
            square += x[i] * s->scales[i] * (x[i] * s->scales[i]);
        g->changes[k] = square > 0 ? x[line] * s->scales[line] / square : 0;
        for (int64_t i = 0; i < s->length; i++)
            moves[i] += g->changes[k] * x[i];
    }
    const double own = moves[line];
    const double least = LEAST_MOVE * own * s->inverses[line];
    weyl_scale(g->changes + 1, w->rank, 1 / own);
    for (g->count = 0; g->count < weyl_min(GROUP, s->length); g->count++) {
        for (int64_t i = 0; g->count > 0 && i < s->length; i++)
            line =
                fabs(moves[i]) * s->inverses[i] > fabs(moves[line]) * s->inverses[line] ? i : line;
        if (fabs(moves[line]) * s->inverses[line] <= least)
            break;
        g->lines[g->count] = line;
        g->moves[g->count] = moves[line] / own;
        moves[line] = 0;
    }
}

/// The entries of a group at one place along its lines, over their far limits.
typedef struct {
    int count;
    double residuals[GROUP], moves[GROUP];
    double value,
        reach;  ///< The first's fit less its median, and how far its line may plausibly go.
    bool gross; ///< Whether the first is so far outside its line that others must confirm it.
} crossing;

/// The sum of squares after a move, each held to 1. `*step` is the least-squares move of the rest.
static double loss_at(const crossing *x, double move, double *step) {
    double loss = fmin(pow((x->value + move) / x->reach, 2), 1), product = 0, square = 0;
    for (int t = 0; t < x->count; t++) {
        const double z = x->residuals[t] - move * x->moves[t];
        const bool near = fabs(z) < 1;
        loss += near ? z * z + (t == 0 && x->gross) : 1;
        product += near ? z * x->moves[t] : 0;
        square += near ? x->moves[t] * x->moves[t] : 0;
    }
    *step = square > 0 ? product / square : 0;
    return loss;
}

/// Tries the moves that fit each entry, and takes one only if it gains half of a far entry's loss.
static double best_move(const crossing *x) {
    double step = 0;
    double least = loss_at(x, 0, &step) - 0.5;
    double best = 0;
    for (int t = 0; t < x->count; t++) {
        if (!(fabs(x->residuals[t]) > 0.5))
            continue;
        double move = x->residuals[t] / x->moves[t];
        (void)loss_at(x, move, &step);
        move += step;
        const double loss = loss_at(x, move, &step);
        best = loss < least ? move : best;
        least = fmin(least, loss);
    }
    return best;
}

static void settle(weyl_cleaning *w, const group *g, int64_t place) {
    const weyl_cleaned_side *s = w->sides + g->side;
    const bool spent = s->leverages[g->lines[0]] > WEYL_SPENT_LEVERAGE;
    int64_t rows[GROUP], cols[GROUP];
    double fits[GROUP];
    int far = 0;
    for (int t = 0; t < g->count; t++) {
        rows[t] = g->side == WEYL_ROWS ? g->lines[t] : place;
        cols[t] = g->side == WEYL_ROWS ? place : g->lines[t];
        far += weyl_kinds_of(w, rows[t])[cols[t]] == WEYL_FAR;
    }
    if (!spent && far < 2)
        return;
    crossing x = {g->count, .gross = spent && weyl_kinds_of(w, rows[0])[cols[0]] == WEYL_FAR};
    for (int t = 0; t < g->count; t++) {
        const bool seen = weyl_kinds_of(w, rows[t])[cols[t]] != WEYL_GAP;
        const double limit =
            w->far * w->level * w->sides[0].levels[rows[t]] * w->sides[1].levels[cols[t]];
        fits[t] = weyl_fit_at(w, rows[t], cols[t]);
        x.residuals[t] = seen ? (weyl_get(&w->y.data, rows[t], cols[t]) - fits[t]) / limit : 0;
        x.moves[t] = seen ? g->moves[t] / limit : 0;
    }
    x.value = fits[0] - w->medians[cols[0]];
    x.reach = weyl_followed_reach(w, rows[0], cols[0]);
    const double move = best_move(&x);
    for (int64_t k = 1; k <= w->rank; k++)
        weyl_row(w->factors[!g->side], k)[place] += move * g->changes[k];
    for (int t = 0; t < (move != 0 ? g->count : spent); t++) {
        int8_t *kind = weyl_kinds_of(w, rows[t]) + cols[t];
        const bool near = *kind != WEYL_GAP && fabs(x.residuals[t] - move * x.moves[t]) < 1;
        weyl_row(w->pseudo, rows[t])[cols[t]] =
            near ? weyl_get(&w->y.data, rows[t], cols[t]) : fits[t] + move * g->moves[t];
        if (*kind == WEYL_GAP)
            continue;
        const int change = !near - (*kind == WEYL_FAR);
        w->far_counts[rows[t]] += change;
        w->far_count += change;
        *kind = near ? WEYL_NEAR : WEYL_FAR;
    }
}

weyl_status weyl_settle_peaks(weyl_cleaning *w) {
    WEYL_SCRATCH(scratch);
    double *moves = NULL;
    WEYL_ALLOC(moves, &scratch, w->y.rows + w->rank + 1, 1, w->job->error);
    group g = {.changes = moves + w->y.rows};
    for (g.side = 0; g.side < 2; g.side++) {
        const weyl_cleaned_side *s = w->sides + g.side;
        const double least =
            fmin(fmax(LEAST_LEVERAGE, OVER_MEAN * (double)w->rank / (double)s->length),
                 WEYL_SPENT_LEVERAGE);
        for (int64_t line = 0; line < s->length; line++) {
            if (!(s->leverages[line] > least))
                continue;
            find_group(w, line, moves, &g);
            for (int64_t place = 0; g.count > 0 && place < w->sides[!g.side].length; place++)
                settle(w, &g, place);
        }
    }
    return WEYL_OK;
}
