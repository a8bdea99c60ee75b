#include "denoise/robust/predict.h"

#include "linalg/basis.h"

weyl_status weyl_alloc_prediction(const weyl_cleaning *w, int64_t rows, weyl_scratch *keep,
                                  weyl_prediction *room) {
    weyl_matrix all = weyl_doubles(NULL, 3 * rows + 4, w->pseudo.row_stride);
    double *zeros = NULL;
    WEYL_ALLOC_ZEROS(zeros, keep, all.rows, all.cols, w->job->error);
    all.data = zeros;
    all.cols = w->y.cols;
    *room = (weyl_prediction){weyl_rows_of(all, 0, rows), weyl_rows_of(all, rows, rows + 2),
                              weyl_rows_of(all, 2 * rows + 2, rows + 2)};
    return WEYL_OK;
}

void weyl_predict_rows(const weyl_cleaning *w, weyl_matrix pseudo, int64_t first, int64_t count,
                       const bool serial[2], const weyl_prediction *room) {
    const int64_t top = weyl_max(first - serial[WEYL_ROWS], 0);
    const int64_t end = weyl_min(first + count + serial[WEYL_ROWS], w->y.rows);
    weyl_read_observed(w, first, weyl_rows_of(room->y, 0, count));
    weyl_write_fit(w, top, weyl_rows_of(room->fit, top - first + 1, end - top));
    for (int64_t i = top; i < end; i++) {
        const double *data = weyl_row(pseudo, i);
        double *fit = weyl_row(room->fit, i - first + 1);
        double *left = weyl_row(room->left, i - first + 1);
        for (int64_t j = 0; (serial[0] || serial[1]) && j < pseudo.cols; j++)
            left[j] = data[j] - fit[j];
        for (int64_t j = pseudo.cols; j < pseudo.row_stride; j++)
            fit[j] = 0;
        weyl_tables(w->job)->pull.leave_out(fit, data, w->sides[WEYL_ROWS].leverages[i],
                                            w->sides[WEYL_COLS].leverages, pseudo.cols);
    }
}
