// The pseudo-data and its outliers, in the caller's layout.
#include <string.h>

#include "denoise/robust/clean.h"
#include "linalg/basis.h"
#include "linalg/product.h"

/// The next entry of a row, from `j` on, that is of this kind; or the row's length.
static int64_t next_of_kind(const weyl_cleaning *w, int64_t i, int64_t j, int kind) {
    const int8_t *kinds = weyl_kinds_of(w, i);
    const int8_t *found = memchr(kinds + j, kind, (size_t)(w->y.cols - j));
    return found ? found - kinds : w->y.cols;
}

static void mirror(const weyl_cleaning *w) {
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            double *pair[2] = {weyl_row(w->pseudo, i) + j, weyl_row(w->pseudo, j) + i};
            int8_t *kinds[2] = {weyl_kinds_of(w, i) + j, weyl_kinds_of(w, j) + i};
            const int far = *kinds[1] == WEYL_FAR;
            *pair[0] = *pair[1] = *kinds[0] == *kinds[1] ? *pair[0] / 2 + *pair[1] / 2 : *pair[far];
            *kinds[0] = *kinds[1] = *kinds[far];
        }
    }
}

/// Gaps and constant lines get the data back, and a copy follows its original.
static void restore(const weyl_cleaning *w) {
    const int64_t *sources[2] = {w->sides[0].set->source, w->sides[1].set->source};
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; (j = next_of_kind(w, i, j, WEYL_GAP)) < w->y.cols; j++) {
            const int64_t row = sources[0] ? sources[0][i] : i;
            const int64_t col = sources[1] ? sources[1][j] : j;
            const bool copy = row >= 0 && col >= 0 && weyl_kinds_of(w, row)[col] != WEYL_GAP;
            const double value = weyl_get(&w->y.data, i, j);
            const bool same = copy && value == weyl_get(&w->y.data, row, col);
            weyl_row(w->pseudo, i)[j] = same ? weyl_row(w->pseudo, row)[col] : value;
            if (same && weyl_kinds_of(w, row)[col] == WEYL_FAR)
                weyl_kinds_of(w, i)[j] = WEYL_FAR;
        }
    }
}

void weyl_keep_all_but_far(weyl_cleaning *w, bool counts) {
    for (int64_t i = 0; i < w->y.rows; i++) {
        double *pseudo = weyl_row(w->pseudo, i);
        for (int64_t j = 0; j < w->y.cols; j++)
            pseudo[j] = weyl_kinds_of(w, i)[j] != WEYL_FAR ? weyl_get(&w->y.data, i, j)
                        : counts                           ? fmax(round(pseudo[j]), 0)
                                                           : pseudo[j];
    }
}

double weyl_keep_all_but(weyl_cleaning *w, const weyl_suspects *outliers, bool counts) {
    double least = INFINITY;
    for (int64_t i = 0; i < w->y.rows; i++)
        for (int64_t j = 0; (j = next_of_kind(w, i, j, WEYL_FAR)) < w->y.cols; j++)
            weyl_kinds_of(w, i)[j] = WEYL_NEAR;
    for (const weyl_suspect *s = outliers->list; s < outliers->list + outliers->count; s++) {
        weyl_kinds_of(w, s->at[0])[s->at[1]] = WEYL_FAR;
        weyl_row(w->pseudo, s->at[0])[s->at[1]] = w->medians[s->at[1]] + w->span * s->prediction;
        least = fmin(least, w->span * fabs(s->residual));
    }
    w->far_count = outliers->count;
    w->heavy = false;
    weyl_keep_all_but_far(w, counts);
    return least;
}

weyl_status weyl_pseudo_data(const weyl_problem *p, weyl_cleaning *w, weyl_matrix *out) {
    restore(w);
    if (p->symmetry.found)
        mirror(w);
    *out = w->pseudo;
    if (p->y.data_type != WEYL_FLOAT64) {
        WEYL_TRY(weyl_alloc_matrix(&w->memory, p->y.data_type, out->rows, out->cols, out,
                                   w->job->error));
        weyl_copy(w->job, *out, w->pseudo);
    }
    *out = w->transposed ? weyl_transposed(*out) : *out;
    return WEYL_OK;
}

weyl_status weyl_list_outliers(const weyl_cleaning *w, weyl_scratch *keep,
                               weyl_entry_list *outliers, double **values) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = w->sides[w->transposed].length;
    int64_t *starts = NULL; // A counting sort by the caller's rows.
    WEYL_ALLOC_ZEROS(starts, &scratch, rows + 1, 1, w->job->error);
    for (int64_t i = 0; i < w->y.rows; i++) {
        const int8_t *kinds = weyl_kinds_of(w, i);
        for (int64_t j = 0; j < w->y.cols; j++)
            starts[(w->transposed ? j : i) + 1] += kinds[j] == WEYL_FAR;
    }
    for (int64_t i = 0; i < rows; i++)
        starts[i + 1] += starts[i];
    outliers->count = starts[rows];
    WEYL_ALLOC(outliers->places, keep, outliers->count, 2, w->job->error);
    WEYL_ALLOC(*values, keep, outliers->count, 1, w->job->error);
    for (int64_t i = 0; i < w->y.rows; i++) {
        for (int64_t j = 0; (j = next_of_kind(w, i, j, WEYL_FAR)) < w->y.cols; j++) {
            const int64_t at = starts[w->transposed ? j : i]++;
            outliers->places[2 * at + w->transposed] = i;
            outliers->places[2 * at + !w->transposed] = j;
            (*values)[at] = weyl_get(&w->y.data, i, j);
        }
    }
    return WEYL_OK;
}
