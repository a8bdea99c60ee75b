#include "fill/limits.h"

// Gaps plainly depend on the values if their predictions lie this many of their columns' standard
// deviations to one side, or if a column's share of gaps has this correlation with its mean. Chosen
// so that no real table with gaps placed at random or in runs passes either.
static const double PLAIN_SHIFT = 0.3;
static const double PLAIN_CORRELATION = 0.5;
static const double SIGNIFICANT = 5; // Standard errors.

static int64_t root_of(int64_t *parents, int64_t j) {
    while (parents[j] != j)
        j = parents[j] = parents[parents[j]];
    return j;
}

/// Union-find over the columns. Each row joins those that it has observed.
weyl_status weyl_find_blocks(const weyl_low_rank *m, weyl_scratch *keep, weyl_block_set *blocks) {
    const weyl_mask *gaps = m->pattern->sides;
    const double *live[2] = {m->sides[0].scales, m->sides[1].scales};
    WEYL_ALLOC(blocks->of[0], keep, m->a.rows + m->a.cols, 1, m->job->error);
    int64_t *parents = blocks->of[1] = blocks->of[0] + m->a.rows;
    blocks->count = 0;
    for (int64_t j = 0; j < m->a.cols; j++) {
        parents[j] = live[1][j] != 0 && m->sides[1].seen[j] > 0 ? j : -1;
        blocks->count += parents[j] >= 0;
    }
    for (int64_t i = 0; i < m->a.rows; i++) {
        int64_t first = -1;
        for (int64_t j = 0, at = gaps->starts[i];
             live[0][i] != 0 && j < m->a.cols && (first < 0 || blocks->count > 1); j++) {
            const bool gap = at < gaps->starts[i + 1] && gaps->cols[at] == j;
            at += gap;
            if (gap || parents[j] < 0)
                continue;
            const int64_t root = root_of(parents, j);
            if (first >= 0 && root != first) {
                parents[weyl_max(root, first)] = weyl_min(root, first);
                blocks->count--;
            }
            first = first < 0 ? root : weyl_min(root, first);
        }
        blocks->of[0][i] = first;
    }
    for (int64_t at = 0; at < m->a.rows + m->a.cols; at++)
        if (blocks->of[0][at] >= 0)
            blocks->of[0][at] = root_of(parents, blocks->of[0][at]);
    return WEYL_OK;
}

/// The mean of the predictions' standard scores, or 0 if that could be chance.
static double shift_of_gaps(const weyl_low_rank *m, const double *values) {
    const weyl_mask *gaps = m->pattern->sides;
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < m->a.rows; i++) {
        for (int64_t at = gaps->starts[i]; at < gaps->starts[i + 1]; at++) {
            const int64_t j = gaps->cols[at];
            if (m->sides[0].scales[i] * m->sides[1].scales[j] == 0)
                continue;
            sum += (values[at] - m->means[j]) / sqrt(m->spreads[j]);
            count++;
        }
    }
    // The gaps of one run are no independent evidence.
    const double runs =
        (double)weyl_min(weyl_count_runs(m->pattern, 0), weyl_count_runs(m->pattern, 1));
    const double shift = sum / fmax(count, 1);
    return fabs(shift) > fmax(PLAIN_SHIFT, SIGNIFICANT / sqrt(fmin(runs, count))) ? shift : 0;
}

/// The correlation of the columns' means with their numbers of gaps, or 0 if that could be chance.
static double trend_of_gaps(const weyl_low_rank *m) {
    const weyl_factor_side *cols = m->sides + 1;
    double means[2] = {0, 0};
    double moments[3] = {0, 0, 0};
    double count = 0;
    for (int64_t j = 0; j < cols->length; j++) {
        if (cols->seen[j] == 0)
            continue;
        const double x = m->means[j] + (m->a.adjust.col_shift ? m->a.adjust.col_shift[j] : 0);
        const double deviations[2] = {x - means[0], -cols->seen[j] - means[1]};
        count++;
        for (int k = 0; k < 3; k++)
            moments[k] += deviations[k / 2] * deviations[(k + 1) / 2] * (count - 1) / count;
        means[0] += deviations[0] / count;
        means[1] += deviations[1] / count;
    }
    const double r = moments[1] / sqrt(moments[0]) / sqrt(moments[2]);
    const bool by_rows = weyl_count_runs(m->pattern, 0) >= (int64_t)count;
    return by_rows &&
                   fabs(r) > fmax(PLAIN_CORRELATION, tanh(SIGNIFICANT / sqrt(fmax(count - 3, 0))))
               ? r
               : 0;
}

weyl_status weyl_note_limits(const weyl_low_rank *m, const weyl_block_set *blocks,
                             const double *values, weyl_notes *notes, weyl_scratch *keep) {
    if (blocks->count > 1)
        return weyl_note(notes, keep, m->job->error,
                         "The observed entries form %" PRId64
                         " blocks that share no row or column. "
                         "Nothing links one to another, so the gaps between them are no better "
                         "known than their columns' means, and the stated errors are that wide.",
                         blocks->count);
    const double shift = shift_of_gaps(m, values);
    const double sign = shift != 0 ? shift : trend_of_gaps(m);
    if (sign == 0)
        return WEYL_OK;
    return weyl_note(notes, keep, m->job->error,
                     "The gaps fall where values are %s. If they are missing for that reason, as "
                     "%s, the fill is biased too %s.",
                     sign < 0 ? "low" : "high",
                     sign < 0 ? "below a detection limit" : "past a sensor's range",
                     sign < 0 ? "high" : "low");
}
