#include "denoise/result/remarks.h"

#include <math.h>
#include <stdio.h>

#include "denoise/fit/vectors.h"
#include "linalg/basis.h"

static const double ONE_LINE_SHARE = WEYL_SPENT_LEVERAGE;
static const char *const KINDS[] = {"row", "column"};

void weyl_add_line(const weyl_problem *p, int side, int64_t line, weyl_line_list *list) {
    char *end = list->text + list->length;
    const size_t room = sizeof list->text - (size_t)list->length;
    if (++list->count <= WEYL_MOST_NAMED)
        list->length += snprintf(end, room, "%s%s", list->count > 1 ? ", " : "",
                                 weyl_name_of(p, side, line).text);
    else
        (void)snprintf(end, room, " and %" PRId64 " more", list->count - WEYL_MOST_NAMED);
}

static weyl_status remark_on_lone_lines(const weyl_problem *p, const weyl_candidate *c,
                                        int64_t rank) {
    for (int side = 0; side < 2; side++) {
        weyl_line_list list;
        list.count = list.length = 0;
        for (int64_t k = 0; k < rank && c->cov[side].used >= WEYL_FEWEST_LINES; k++) {
            const int64_t line = weyl_dominant_line(c, side, k, ONE_LINE_SHARE);
            if (line >= 0 && weyl_dominant_line(c, !side, k, WEYL_OUTLIER_SHARE) < 0)
                weyl_add_line(p, side, line, &list);
        }
        if (list.count > 0)
            WEYL_TRY(weyl_remark(p,
                                 "%s in one %s: %s. That may be a noisy %s rather than signal, and "
                                 "it is kept; leave it out if so.",
                                 list.count > 1 ? "Some components each live" : "A component lives",
                                 KINDS[side], list.text,
                                 side == WEYL_ROWS ? "observation" : "channel"));
    }
    return WEYL_OK;
}

/// Those with more than the average noise, of which the estimate keeps under a fifth.
static weyl_status remark_on_noisy_columns(const weyl_problem *p, const weyl_candidate *c,
                                           const weyl_weights *w) {
    const weyl_noise_covariance *cols = c->cov + WEYL_COLS;
    weyl_line_list list = {0};
    for (int64_t j = 0; cols->levels && j < cols->length; j++) {
        double kept = 0;
        for (int64_t k = 0; k < w->rank && cols->levels[j] > 1.5; k++)
            kept += pow(w->s[k] * weyl_row(c->vectors[WEYL_COLS], k)[j], 2);
        if (cols->levels[j] > 1.5 && kept < 0.2 * c->scan.cols.squares[j])
            weyl_add_line(p, WEYL_COLS, j, &list);
    }
    if (list.count == 0)
        return WEYL_OK;
    return weyl_remark(p, "Treated as mostly noise, and so changed the most: %s.", list.text);
}

static weyl_status remark_on_sides(const weyl_problem *p, const weyl_candidate *c) {
    char unseen[2][40] = {"", ""};
    for (int side = 0; side < 2; side++) {
        const weyl_noise_covariance *s = c->cov + side;
        const int64_t count = weyl_lines_of_side(p, side)->live - s->used;
        if (count > 0)
            (void)snprintf(unseen[side], sizeof unseen[side], "%s%" PRId64 " %s%s",
                           unseen[WEYL_ROWS][0] ? " and " : "", count, KINDS[side],
                           count > 1 ? "s" : "");
        if (s->kind == WEYL_COVARIANCE_SERIAL)
            WEYL_TRY(weyl_remark(
                p, "The noise is correlated from %s to %s: %.2f at lag 1 and %.2f at lag 2.",
                KINDS[side], KINDS[side], s->lags[0], s->lags[1]));
    }
    if (!unseen[WEYL_ROWS][0] && !unseen[WEYL_COLS][0])
        return WEYL_OK;
    return weyl_remark(p,
                       "With too few counts for the fit, %s%s got an estimate from it afterwards.",
                       unseen[WEYL_ROWS], unseen[WEYL_COLS]);
}

weyl_status weyl_remark_on_result(const weyl_problem *p, const weyl_candidate *c,
                                  const weyl_factors *f) {
    const weyl_weights *w = &f->weights;
    if (c->fit.estimate.residual == WEYL_RESIDUAL_NONE ||
        c->fit.estimate.residual == WEYL_RESIDUAL_TOO_SMALL)
        return WEYL_OK;
    WEYL_TRY(remark_on_sides(p, c));
    if (weyl_is_whitened(c) && c->noise != WEYL_NOISE_POISSON &&
        !weyl_is_levelled(c)) // There, levels only follow totals.
        WEYL_TRY(remark_on_noisy_columns(p, c, w));
    if (!c->law.symmetric)
        WEYL_TRY(remark_on_lone_lines(p, c, w->rank));
    int64_t idle = 0;
    for (int64_t k = 0; k < w->rank; k++)
        idle += w->s[k] == 0;
    if (idle == 0)
        return WEYL_OK;
    return weyl_remark(p,
                       "Of the %" PRId64 " components asked for, %" PRId64 " cannot be told from "
                       "noise and got weight 0. The rule hard keeps them whole.",
                       w->rank, idle);
}
