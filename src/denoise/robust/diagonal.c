// A diagonal matrix is as sparse as outliers are. Only the places of its entries tell them apart.
#include "denoise/robust/clean.h"

static const double BY_CHANCE = 1e-3; // Scattered outliers are taken for a diagonal no more often.

enum { FEWEST_ENTRIES = 3 };

void weyl_spare_diagonal(const weyl_problem *p, weyl_cleaning *w) {
    int64_t count = 0;
    for (int64_t i = 0; i < w->y.cols; i++)
        count += weyl_kinds_of(w, i)[i] == WEYL_FAR;
    const double chance = (double)(w->far_count - count) / (double)w->y.rows;
    const bool leads = weyl_kinds_of(w, 0)[0] == WEYL_FAR && weyl_kinds_of(w, 1)[1] == WEYL_FAR &&
                       2 * count >= w->far_count;
    const bool constant = p->law.symmetric && p->law.diagonal == 0;
    if (!leads && !constant && (double)count < 3 + chance + 5 * sqrt(chance))
        return;
    w->far_count -= count;
    for (int64_t i = 0; i < w->y.cols; i++)
        weyl_kinds_of(w, i)[i] = WEYL_GAP; // These get the data back.
}

weyl_status weyl_find_permuted_diagonal(const weyl_cleaning *w, int64_t rank, bool *found) {
    WEYL_SCRATCH(scratch);
    bool *struck = NULL;
    int64_t count = 0, ends[2] = {0, 0};
    double odds = 1; // That no two share a line.
    *found = false;
    if (w->far_count > w->y.cols || (rank > 0 && 2 * w->far_count <= w->y.cols))
        return WEYL_OK;
    WEYL_ALLOC_ZEROS(struck, &scratch, w->y.cols, 1, w->job->error);
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; j < w->y.cols; j++) {
            if (weyl_kinds_of(w, i)[j] != WEYL_FAR)
                continue;
            if (struck[j] || ends[WEYL_ROWS] == i + 1)
                return WEYL_OK;
            struck[j] = true;
            ends[WEYL_ROWS] = i + 1;
            ends[WEYL_COLS] = weyl_max(ends[WEYL_COLS], j + 1);
            odds *=
                (1 - (double)count / (double)w->y.rows) * (1 - (double)count / (double)w->y.cols);
            count++;
        }
    }
    // If only one side was permuted, they fill the first lines of the other, but for the faintest.
    for (int side = 0; side < 2; side++)
        if (ends[side] <= count + count / 4)
            odds *= pow((double)ends[side] / (double)w->sides[side].length, (double)count);
    *found = count >= FEWEST_ENTRIES && odds < BY_CHANCE;
    return WEYL_OK;
}
