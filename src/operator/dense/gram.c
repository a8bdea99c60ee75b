// The Gram matrix of a matrix in memory. Threads form groups: each group takes a share of the rows
// and has a Gram matrix of its own, of whose lower triangle each member fills one slice.
#include <math.h>
#include <string.h>

#include "operator/dense/panel.h"

enum {
    BLOCK_BYTES = 384 << 10, // The part of a panel that stays in the second cache.
    BAND = 12,               // Rows of the Gram matrix computed together.
    SPARE_BYTES = 1 << 20,   // Extra Gram matrices may take this, or a tenth of the data's size.
    MIRROR_TILE = 32,
};

typedef struct {
    weyl_job *job;
    weyl_panels *panels;
    weyl_matrix *grams; ///< One for each group.
    weyl_matrix *bands; ///< One for each part, in single precision.
    int groups;
    int64_t block;
} gram_pass;

/// Where slice `slice` of a lower triangle's rows begins, if all slices have the same area.
static int64_t slice_start(int64_t n, int slice, int slices) {
    return slice == slices ? n : (int64_t)((double)n * sqrt((double)slice / slices));
}

/// Adds the panel's share to `out`, the block of the Gram matrix at (row, col).
static void add_block(weyl_panels *p, weyl_matrix out, int64_t row, int64_t col, weyl_matrix band) {
    const weyl_matrix columns = p->by_rows ? weyl_transposed(p->stored) : p->stored;
    const weyl_matrix left = weyl_rows_of(columns, row, out.rows);
    const weyl_matrix right = weyl_rows_of(columns, col, out.cols);
    weyl_prefetch *ahead = p->ahead.run > 0 ? &p->ahead : NULL;
    if (!p->by_rows) {
        p->kernels->dots(weyl_lines_of(right), weyl_lines_of(left), columns.cols, out.data,
                         out.row_stride, ahead);
        return;
    }
    const bool direct = p->kernels->type == WEYL_FLOAT64;
    p->kernels->combine(weyl_lines_of(direct ? out : weyl_rows_of(band, 0, out.rows)), &left,
                        weyl_lines_of(weyl_transposed(right)), out.cols, direct, ahead);
    for (int64_t i = 0; !direct && i < out.rows; i++)
        p->kernels->accumulate(weyl_address(&out, i, 0), weyl_address(&band, i, 0), out.cols);
}

static void gram_part(void *context, int part, int parts) {
    const gram_pass *pass = context;
    const int slices = parts / pass->groups;
    const weyl_matrix gram = pass->grams[part / slices];
    const int64_t top = slice_start(gram.rows, part % slices, slices);
    const int64_t bottom = slice_start(gram.rows, part % slices + 1, slices);
    for (int64_t i = top; i < bottom; i++)
        memset(weyl_address(&gram, i, 0), 0, (size_t)gram.cols * sizeof(double));
    weyl_panels p = pass->panels[part];
    weyl_start_panels(&p, part / slices, pass->groups);
    const int64_t start = p.first;
    while (weyl_proceed(pass->job, (double)(p.first - start) / (double)(p.end - start)) &&
           weyl_next_panel(&p, pass->job)) {
        // A band pulls in as many columns as it has itself. Wide panels have no room for that.
        int64_t unfetched = gram.cols <= pass->block ? gram.cols : 0;
        for (int64_t col = 0; col < bottom; col += pass->block) {
            for (int64_t row = weyl_max(top, col); row < bottom; row += BAND) {
                const int64_t rows = weyl_min(BAND, bottom - row);
                const int64_t cols = weyl_min(pass->block, row + rows - col);
                if (unfetched <= 0)
                    p.ahead.run = 0;
                unfetched -= cols;
                add_block(&p, weyl_block_of(gram, row, col, rows, cols), row, col,
                          pass->bands[part]);
            }
        }
    }
}

/// Adds up the groups' lower triangles and mirrors the sum.
static void gather_part(void *context, int part, int parts) {
    const gram_pass *pass = context;
    const int64_t n = pass->grams->rows;
    const int64_t stride = pass->grams->row_stride;
    double *gram = pass->grams->data;
    const int64_t bottom = slice_start(n, part + 1, parts);
    for (int64_t top = slice_start(n, part, parts); top < bottom; top += MIRROR_TILE) {
        const int64_t end = weyl_min(top + MIRROR_TILE, bottom);
        for (int group = 1; group < pass->groups; group++)
            for (int64_t i = top; i < end; i++)
                weyl_kernels_for(pass->job, WEYL_FLOAT64)
                    ->accumulate(gram + i * stride, weyl_address(pass->grams + group, i, 0), i + 1);
        for (int64_t j = 0; j < end; j++)
            for (int64_t i = weyl_max(top, j + 1); i < end; i++)
                gram[j * stride + i] = gram[i * stride + j];
    }
}

static int group_count(const weyl_operator *a, int parts) {
    const double data = (double)a->rows * (double)a->cols * (double)weyl_type_size(a->data.type);
    const double gram = (double)a->cols * (double)a->cols * sizeof(double);
    int groups = parts;
    while (parts % groups != 0 || (groups - 1) * gram > fmax(SPARE_BYTES, data / 10))
        groups--;
    return groups;
}

weyl_status weyl_dense_gram(const weyl_operator *a, weyl_job *job, const weyl_matrix *gram) {
    WEYL_SCRATCH(scratch);
    const int64_t n = a->cols;
    const int64_t size = (int64_t)weyl_type_size(a->type);
    const int parts = weyl_parts(job, (double)a->rows * (double)n * (double)(n + 8));
    // Dots split each sum over the lanes, so their panels can be taller.
    const int64_t height = weyl_stored_by_rows(&a->data) ? WEYL_GRAM_PANEL_ROWS * 4L / size
                                                         : WEYL_GRAM_PANEL_ROWS * 8L / size;
    gram_pass pass = {
        .job = job, .groups = group_count(a, parts), .block = BLOCK_BYTES / (height * size)};
    WEYL_TRY(weyl_alloc_panels(a, job, &scratch, parts, height, true, &pass.panels));
    WEYL_ALLOC(pass.grams, &scratch, pass.groups + parts, 1, job->error);
    pass.bands = pass.grams + pass.groups;
    pass.grams[0] = *gram;
    for (int group = 1; group < pass.groups; group++)
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, n, n, pass.grams + group, job->error));
    for (int part = 0; part < parts; part++)
        WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT32, BAND, weyl_min(n, pass.block),
                                  pass.bands + part, job->error));
    weyl_parallel(job, parts, gram_part, &pass);
    weyl_parallel(job, weyl_parts(job, 8 * (double)n * (double)n), gather_part, &pass);
    return weyl_poll(job, 1);
}
