// Products of a sparse operator with a few vectors at a time. The vectors are interleaved, so that
// each stored entry touches one run of memory on either side.
#include <math.h>
#include <string.h>

#include "linalg/basis.h"
#include "linalg/product.h"
#include "operator/sparse/passes.h"

enum { WIDEST = WEYL_SPARSE_WIDEST };

/// Adds the panel times `of_cols` to `of_rows` if `forward`, and else its transpose the other way.
static void add_product(const weyl_job *job, const weyl_sparse_panel *p, int width, double *of_rows,
                        double *of_cols, bool forward) {
    const bool by_columns = weyl_sparse_of(p->a)->by_columns;
    const weyl_sparse_runs runs = {weyl_sparse_of(p->a),
                                   p->runs,
                                   p->starts,
                                   p->ends,
                                   p->origin,
                                   .whole = !by_columns || p->rows == p->a->rows};
    weyl_tables(job)->sparse.multiply(&runs, width, by_columns ? of_cols : of_rows,
                                      by_columns ? of_rows : of_cols, forward != by_columns);
}

static int width_for(const weyl_job *job, int64_t count) {
    const int lanes = weyl_kernels_for(job, WEYL_FLOAT64)->lanes;
    return (int)weyl_min(weyl_round_up(count, count <= 2 ? 2 : lanes), WIDEST);
}

/// The sums of scaled vectors, plain and weighted by the shifts of their side.
typedef struct {
    double plain[WIDEST], shifted[WIDEST];
} totals;

typedef struct {
    double *image, *back; ///< Interleaved: of one panel's rows, and of every column.
    totals of_image;
} part_room;

typedef struct {
    const weyl_operator *a;
    weyl_job *job;
    int count, width;           ///< Of the vectors: as they are, and rounded up for the kernel.
    weyl_matrix x, image, back; ///< Each without data if it is not given.
    double *scaled_x;
    totals of_x;
    part_room *rooms;
} multiply_pass;

/// Prepares the numbers of one row or column for the stored entries, and adds them to `sums`.
static void enter(const multiply_pass *pass, double *numbers, double shift, double factor,
                  totals *sums) {
    const double scale = weyl_overall_scale(&pass->a->adjust);
    for (int k = 0; k < pass->width; k++) {
        const double scaled = numbers[k] * factor;
        sums->plain[k] += scaled;
        sums->shifted[k] += scaled * shift;
        numbers[k] = scaled * scale;
    }
}

/// Completes the numbers that the stored entries gave a row or column, given the other side's sums.
static void leave(const multiply_pass *pass, double *numbers, double shift, double factor,
                  const totals *sums) {
    for (int k = 0; k < pass->width; k++)
        numbers[k] = (numbers[k] - shift * sums->plain[k] - sums->shifted[k]) * factor;
}

static void multiply_part(void *context, int part, int parts) {
    const multiply_pass *pass = context;
    const weyl_adjust *adjust = &pass->a->adjust;
    part_room room = pass->rooms[part];
    const size_t size = (size_t)pass->width * sizeof(double);
    room.of_image = (totals){0};
    if (pass->back.data)
        memset(room.back, 0, (size_t)pass->a->cols * size);
    weyl_sparse_panel p = weyl_start_sparse_panels(pass->a, part, parts);
    while (weyl_next_sparse_panel(&p, pass->job)) {
        memset(room.image, 0, (size_t)p.rows * size);
        if (pass->x.data)
            add_product(pass->job, &p, pass->width, room.image, pass->scaled_x, true);
        for (int64_t i = p.first; i < p.first + p.rows; i++) {
            double *numbers = room.image + (i - p.first) * pass->width;
            const double shift = weyl_shift_at(adjust->row_shift, i);
            const double factor = weyl_scale_at(adjust->row_scale, i);
            if (pass->x.data)
                leave(pass, numbers, shift, factor, &pass->of_x);
            for (int k = 0; pass->image.data && k < pass->count; k++) {
                if (pass->x.data)
                    weyl_set(&pass->image, k, i, numbers[k]);
                else
                    numbers[k] = weyl_get(&pass->image, k, i);
            }
            if (pass->back.data)
                enter(pass, numbers, shift, factor, &room.of_image);
        }
        if (pass->back.data)
            add_product(pass->job, &p, pass->width, room.image, room.back, false);
    }
    pass->rooms[part] = room;
}

static void interleave(multiply_pass *pass) {
    const weyl_adjust *adjust = &pass->a->adjust;
    pass->of_x = (totals){0};
    for (int64_t j = 0; j < pass->a->cols; j++) {
        double *numbers = pass->scaled_x + j * pass->width;
        for (int k = 0; k < pass->width; k++)
            numbers[k] = k < pass->count ? weyl_get(&pass->x, k, j) : 0;
        enter(pass, numbers, weyl_shift_at(adjust->col_shift, j),
              weyl_scale_at(adjust->col_scale, j), &pass->of_x);
    }
}

static void collect(const multiply_pass *pass, int parts) {
    const weyl_adjust *adjust = &pass->a->adjust;
    const weyl_kernels *kernels = weyl_kernels_for(pass->job, WEYL_FLOAT64);
    part_room *sum = pass->rooms;
    for (const part_room *room = sum + 1; room < sum + parts; room++) {
        kernels->accumulate(sum->back, room->back, pass->a->cols * pass->width);
        kernels->accumulate(sum->of_image.plain, room->of_image.plain, WIDEST);
        kernels->accumulate(sum->of_image.shifted, room->of_image.shifted, WIDEST);
    }
    for (int64_t j = 0; j < pass->a->cols; j++) {
        double *numbers = sum->back + j * pass->width;
        leave(pass, numbers, weyl_shift_at(adjust->col_shift, j),
              weyl_scale_at(adjust->col_scale, j), &sum->of_image);
        for (int k = 0; k < pass->count; k++)
            weyl_set(&pass->back, k, j, numbers[k]);
    }
}

static weyl_matrix some_of(const weyl_matrix *vectors, int64_t first, int64_t count) {
    return vectors ? weyl_rows_of(*vectors, first, count) : (weyl_matrix){0};
}

weyl_status weyl_sparse_multiply(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                                 const weyl_matrix *image, const weyl_matrix *back) {
    WEYL_SCRATCH(scratch);
    const int64_t count = x ? x->rows : image->rows;
    const int64_t widest = width_for(job, count);
    const int parts = weyl_sparse_parts(a, job, 4 * (double)widest);
    multiply_pass pass = {.a = a, .job = job};
    weyl_matrix projected;
    double *taken = NULL;
    WEYL_ALLOC(pass.scaled_x, &scratch, x ? a->cols : 0, widest, job->error);
    WEYL_ALLOC(taken, &scratch, a->deflated.rows, widest, job->error);
    WEYL_TRY(weyl_alloc_lines(&scratch, WEYL_FLOAT64, a->deflated.rows > 0 ? widest : 0, a->cols,
                              &projected, job->error));
    WEYL_ALLOC(pass.rooms, &scratch, parts, 1, job->error);
    for (int part = 0; part < parts; part++) {
        WEYL_ALLOC(pass.rooms[part].image, &scratch, weyl_sparse_height(a), widest, job->error);
        WEYL_ALLOC(pass.rooms[part].back, &scratch, back ? a->cols : 0, widest, job->error);
    }
    for (int64_t first = 0; first < count; first += WIDEST) {
        pass.count = (int)weyl_min(WIDEST, count - first);
        pass.width = width_for(job, pass.count);
        pass.x = some_of(x, first, pass.count);
        pass.image = some_of(image, first, pass.count);
        pass.back = some_of(back, first, pass.count);
        if (x && a->deflated.rows > 0) {
            projected.rows = pass.count;
            weyl_copy(job, projected, pass.x);
            weyl_project_out(job, a->deflated, projected, taken);
            pass.x = projected;
        }
        if (x)
            interleave(&pass);
        weyl_parallel(job, parts, multiply_part, &pass);
        job->pass_count++;
        WEYL_TRY(weyl_poll(job, NAN));
        if (back)
            collect(&pass, parts);
        if (back && a->deflated.rows > 0)
            weyl_project_out(job, a->deflated, pass.back, taken);
    }
    return WEYL_OK;
}
