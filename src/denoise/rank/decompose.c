#include "denoise/rank/decompose.h"

// Past this size the whole spectrum takes minutes, so a remainder that is not white is left at
// that.
enum { LARGEST_WHOLE_SPECTRUM = 10000, LARGEST_WHOLE_IF_SPARSE = 4096 };

// With a few entries in each line, noise makes thousands of components, and no solver could end.
enum { MOST_IF_SPARSE = 200 };

typedef struct {
    const weyl_noise_law *model;
    weyl_rank_estimate *level;
    bool capped;
} judge_context;

static weyl_demand judge(void *context, const weyl_spectrum *spectrum) {
    const judge_context *c = context;
    *c->level = weyl_find_level(c->model, spectrum);
    c->level->demand.rough = c->capped && c->level->rank == MOST_IF_SPARSE;
    return c->level->demand;
}

bool weyl_is_too_large_for_gram(const weyl_operator *tall) {
    return tall->cols > LARGEST_WHOLE_SPECTRUM ||
           (tall->sparse.offsets && tall->cols > LARGEST_WHOLE_IF_SPARSE &&
            tall->cols * tall->cols > weyl_stored(&tall->sparse));
}

static weyl_status test_remainder(weyl_job *job, const weyl_noise_law *model, weyl_white_fit *fit) {
    weyl_decomposition *found = &fit->found;
    weyl_rank_estimate *level = &fit->level;
    weyl_judge_sampled(model, &found->spectrum, found->concentration, level);
    if (level->left == WEYL_LEFT_UNTESTED) {
        WEYL_TRY(weyl_probe(job, &fit->tall, found));
        weyl_judge_sampled(model, &found->spectrum, found->concentration, level);
    }
    return WEYL_OK;
}

weyl_status weyl_fit_white(weyl_job *job, const weyl_operator *a, const weyl_scan *scan,
                           const weyl_noise_law *model, weyl_solver solver, weyl_scratch *keep,
                           weyl_white_fit *fit) {
    const bool turned = a->rows < a->cols || (a->rows == a->cols && !weyl_stored_by_rows(&a->data));
    *fit = (weyl_white_fit){.turned = turned, .tall = turned ? weyl_operator_transposed(*a) : *a};
    fit->tall.gram = scan->gram;
    // A rough fit depends on its route, so it takes the one that it would take in memory.
    fit->tall.pass_cost = model->rough || scan->gram.data ? 0 : weyl_pass_cost(a);
    weyl_noise_law limited = *model;
    const bool capped = a->sparse.offsets && weyl_is_too_large_for_gram(&fit->tall) &&
                        model->rank < 0 && model->most > MOST_IF_SPARSE;
    limited.most = capped ? MOST_IF_SPARSE : model->most;
    judge_context context = {&limited, &fit->level, capped};
    weyl_request request = {.size = weyl_model_size(model),
                            .total = scan->total,
                            .solver = solver,
                            .whole = model->whole,
                            .judge = judge,
                            .context = &context,
                            .rough = model->rough,
                            .most = weyl_max(model->rank >= 0 ? model->rank : limited.most, 1)};
    WEYL_TRY(weyl_decompose(job, &fit->tall, &request, keep, &fit->found));
    if (fit->level.left != WEYL_LEFT_UNTESTED || model->rough)
        return WEYL_OK;
    WEYL_TRY(test_remainder(job, model, fit));
    if (fit->level.left == WEYL_LEFT_WHITE && !fit->level.demand.rough)
        return WEYL_OK;
    // Looking for masked components, which takes every value, is pointless once the count is fixed.
    const bool fixed = model->rank >= 0 || model->sigma >= 0 || fit->level.rank == model->most;
    if (weyl_is_too_large_for_gram(&fit->tall) ||
        (fixed && fit->level.left == WEYL_LEFT_NOT_WHITE)) {
        fit->level.left = WEYL_LEFT_NOT_WHITE;
        return WEYL_OK;
    }
    request.whole = true;
    return weyl_decompose(job, &fit->tall, &request, keep, &fit->found);
}

weyl_status weyl_fit_vectors(weyl_job *job, const weyl_white_fit *fit, int64_t count,
                             weyl_scratch *keep, weyl_matrix *left, weyl_matrix *right) {
    weyl_matrix *along = fit->turned ? right : left;
    *(fit->turned ? left : right) = weyl_rows_of(fit->found.vectors, 0, count);
    WEYL_TRY(weyl_alloc_lines(keep, WEYL_FLOAT64, count, fit->tall.rows, along, job->error));
    job->stage = "singular vectors";
    return weyl_left_vectors(job, &fit->tall, &fit->found, *along);
}
