// Overlays and searches that stay sparse.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/search.h"
#include "operator/sparse/passes.h"
#include "operator/sparse/sparse.h"

/// Each line gets its stored entries and a zero for each masked one. Ordering adds up the repeats.
weyl_status weyl_sparse_overlay(const weyl_operator *a, weyl_job *job, const weyl_mask *mask,
                                weyl_scratch *keep, weyl_operator *out) {
    WEYL_SCRATCH(scratch);
    const weyl_sparse *s = weyl_sparse_of(a);
    const int64_t lines = weyl_line_count(s);
    const int64_t count = weyl_stored(s) + mask->count;
    const weyl_index_type index_type = weyl_index_type_for(weyl_line_length(s));
    int64_t *ends = NULL;
    char *indices = NULL;
    char *values = NULL;
    WEYL_ALLOC_ZEROS(ends, &scratch, lines + 2, 1, job->error);
    WEYL_ALLOC(indices, &scratch, count, (int64_t)weyl_index_size(index_type), job->error);
    WEYL_ALLOC_ZEROS(values, &scratch, count, (int64_t)weyl_type_size(s->type), job->error);
    int64_t *next = ends + 1; // Each line's start, which moves on to its end as it fills.
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t at = mask->starts[i]; at < mask->starts[i + 1]; at++)
            next[(s->by_columns ? mask->cols[at] : i) + 1]++;
    for (int64_t line = 0; line < lines; line++) {
        next[line + 1] += next[line] + s->offsets[line + 1] - s->offsets[line];
        for (int64_t at = s->offsets[line]; at < s->offsets[line + 1]; at++) {
            weyl_set_index(indices, index_type, next[line],
                           weyl_index_at(s->indices, s->index_type, at));
            weyl_set_value(values, s->type, next[line]++, weyl_value_at(s->values, s->type, at));
        }
    }
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t at = mask->starts[i]; at < mask->starts[i + 1]; at++)
            weyl_set_index(indices, index_type, next[s->by_columns ? mask->cols[at] : i]++,
                           s->by_columns ? i : mask->cols[at]);
    weyl_sparse both = {values, s->type, s->rows,    s->cols,
                        ends,   indices, index_type, s->by_columns};
    WEYL_TRY(weyl_order_sparse(job, keep, &both));
    return weyl_sparse_operator(job, &both, keep, out);
}

void weyl_sparse_write(const weyl_operator *overlay, int64_t row, int64_t col, double value) {
    const weyl_sparse *s = weyl_sparse_of(overlay);
    weyl_set_value((void *)s->values, s->type, weyl_locate(s, row, col), value);
}

enum { TERMS = 3 };

/// In the orientation whose rows are the stored lines.
typedef struct {
    weyl_search *search;
    weyl_operator a;
    bool transposed;
    weyl_matrix left, right; ///< One row for each row, and for each column.
    weyl_keyed *order;       ///< The columns, by their largest term over that term's `most`.
    double most[TERMS];
    weyl_keyed *found; ///< Room for a row's hits, for each part. The keys are negated columns.
} sweep;

/** The residual of an entry that is not stored is L_i . R_j + (r_i + c_j) t_i s_j in magnitude,
 * which is at most the dot product of (|L_i|, |r_i t_i|, |t_i|) and (|R_j|, |s_j|, |c_j s_j|). */
static void terms_of(const sweep *w, bool column, int64_t at, double terms[TERMS]) {
    const weyl_adjust adjust = column ? weyl_adjust_transposed(w->a.adjust) : w->a.adjust;
    const double *factor = weyl_row(column ? w->right : w->left, at);
    const double scale = fabs(weyl_scale_at(adjust.row_scale, at));
    terms[0] = sqrt(weyl_dot(factor, factor, w->left.cols));
    terms[1 + column] = scale * fabs(weyl_shift_at(adjust.row_shift, at));
    terms[2 - column] = adjust.col_shift ? scale : 0;
}

static double residual_at(const sweep *w, int64_t i, int64_t j, int64_t at) {
    const double value =
        at < 0 ? 0 : weyl_value_at(weyl_sparse_of(&w->a)->values, w->a.data_type, at);
    double residual = weyl_adjusted(&w->a.adjust, i, j, value);
    for (int64_t k = 0; k < w->left.cols; k++)
        residual -= weyl_row(w->left, i)[k] * weyl_row(w->right, j)[k];
    return residual;
}

static void sweep_part(void *context, int part, int parts) {
    const sweep *w = context;
    const weyl_sparse *s = weyl_sparse_of(&w->a);
    weyl_keyed *found = w->found + part * s->cols;
    const int64_t end = weyl_split(s->rows, 1, part + 1, parts);
    for (int64_t i = weyl_split(s->rows, 1, part, parts);
         i < end && weyl_proceed(w->search->job, NAN); i++) {
        int64_t count = 0;
        for (int64_t at = s->offsets[i]; at < s->offsets[i + 1]; at++) {
            const int64_t j = weyl_index_at(s->indices, s->index_type, at);
            if (weyl_is_hit(w->search, residual_at(w, i, j, at)))
                found[count++] = (weyl_keyed){-(double)j, at};
        }
        double terms[TERMS];
        terms_of(w, false, i, terms);
        const double reach = weyl_dot(terms, w->most, TERMS);
        for (const weyl_keyed *c = w->order;
             c < w->order + s->cols && c->key * reach > w->search->limit; c++)
            if (weyl_is_hit(w->search, residual_at(w, i, c->index, -1)) &&
                weyl_locate(s, i, c->index) < 0)
                found[count++] = (weyl_keyed){-(double)c->index, -1};
        weyl_sort_keyed(found, count);
        for (const weyl_keyed *hit = found; hit < found + count; hit++) {
            const int64_t j = (int64_t)-hit->key;
            weyl_add_hit(w->search, part, w->transposed ? j : i, w->transposed ? i : j,
                         residual_at(w, i, j, hit->index));
        }
    }
}

weyl_status weyl_sparse_search(const weyl_operator *a, weyl_search *search) {
    WEYL_SCRATCH(scratch);
    weyl_job *job = search->job;
    const bool transposed = weyl_sparse_of(a)->by_columns;
    sweep w = {.search = search,
               .a = transposed ? weyl_operator_transposed(*a) : *a,
               .transposed = transposed};
    const int64_t k = search->left.rows;
    const int parts = weyl_parts(job, (double)(weyl_stored(weyl_sparse_of(a)) * (8 * k + 16)));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, w.a.rows, k, &w.left, job->error));
    WEYL_TRY(weyl_alloc_matrix(&scratch, WEYL_FLOAT64, w.a.cols, k, &w.right, job->error));
    WEYL_ALLOC(w.order, &scratch, parts + 1, w.a.cols, job->error);
    w.found = w.order + w.a.cols;
    if (k > 0) {
        weyl_copy(job, transposed ? w.right : w.left, weyl_transposed(search->left));
        weyl_copy(job, transposed ? w.left : w.right, weyl_transposed(search->right));
    }
    double terms[TERMS];
    for (int64_t j = 0; j < w.a.cols; j++) {
        terms_of(&w, true, j, terms);
        for (int t = 0; t < TERMS; t++)
            w.most[t] = fmax(w.most[t], terms[t]);
    }
    for (int64_t j = 0; j < w.a.cols; j++) {
        terms_of(&w, true, j, terms);
        w.order[j] = (weyl_keyed){0, j};
        for (int t = 0; t < TERMS; t++) // fmax passes over the NaN of a term that is absent.
            w.order[j].key = fmax(w.order[j].key, terms[t] / w.most[t]);
    }
    weyl_sort_keyed(w.order, w.a.cols);
    return weyl_search_in_parts(search, parts, sweep_part, &w);
}
