#include "denoise/apply/constant_rows.h"

#include "base/matrix.h"

static bool is_constant(const weyl_matrix *y, int64_t row, double value) {
    for (int64_t j = 0; j < y->cols; j++)
        if (weyl_get(y, row, j) != value)
            return false;
    return true;
}

void weyl_score_constant_rows(const weyl_denoise_result *model, const weyl_matrix *y,
                              weyl_matrix scores) {
    for (int64_t i = 0; (model->zero_rows || model->constant_rows) && i < y->rows; i++) {
        const double value = model->constant_rows ? weyl_get(y, i, 0) : 0;
        if (!is_constant(y, i, value))
            continue;
        for (int64_t k = 0; k < scores.rows; k++) {
            double score = 0;
            for (int64_t j = 0; j < y->cols; j++)
                score += (value - (model->mean ? model->mean[j] : 0)) * weyl_get(&model->vt, k, j);
            weyl_set(&scores, k, i, score);
        }
    }
}
