// The scan and the products of a matrix in memory.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "operator/cost.h"
#include "operator/dense/panel.h"

enum {
    PANEL_BYTES = 192 << 10, // This panel and the next share the second cache with the vectors.
    SHORTEST_RUN_BYTES = 768,
    COLUMNS_AT_ONCE = 32, // So that each is read along its length.
    ROWS_IN_FLOAT = 2048, // Sums over more rows than this continue in double precision.
};

static int64_t panel_height(const weyl_operator *a) {
    const int64_t size = (int64_t)weyl_type_size(a->type);
    const int64_t fitting = PANEL_BYTES / (a->cols * size);
    if (weyl_stored_by_rows(&a->data))
        return weyl_min(weyl_max(fitting / 4 * 4, 16), 128);
    return weyl_max(fitting * size / 256 * 256, SHORTEST_RUN_BYTES) / size;
}

static int parts_for(const weyl_operator *a, const weyl_job *job, int64_t vectors) {
    const double work = (double)a->rows * (double)a->cols * (double)(vectors + a->deflated.rows);
    return (int)weyl_min(weyl_parts(job, 2 * work), (a->rows - 1) / WEYL_MOST_LANES + 1);
}

typedef struct {
    weyl_job *job;
    weyl_panels *panels;
    weyl_moments rows;
    double *cols; ///< Each part's sums, then its squares.
    int64_t stride;
} scan_pass;

static void scan_part(void *context, int part, int parts) {
    const scan_pass *pass = context;
    weyl_panels p = pass->panels[part];
    double *sums = pass->cols + 2 * pass->stride * part;
    const weyl_moments cols = {memset(sums, 0, 2 * (size_t)pass->stride * sizeof *sums),
                               sums + pass->stride};
    for (weyl_start_panels(&p, part, parts); weyl_next_panel(&p, pass->job);) {
        const weyl_moments rows = {pass->rows.sums + p.first, pass->rows.squares + p.first};
        const int64_t count = weyl_panel_rows(&p);
        const int64_t padded = p.by_rows ? count : weyl_round_up(count, WEYL_MOST_LANES);
        memset(rows.sums, 0, (size_t)padded * sizeof *sums);
        memset(rows.squares, 0, (size_t)padded * sizeof *sums);
        p.kernels->scan(weyl_lines_of(p.stored), p.stored.cols, p.by_rows ? rows : cols,
                        p.by_rows ? cols : rows, &p.ahead);
    }
}

static weyl_status scan_panels(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                               weyl_scan *out) {
    WEYL_SCRATCH(scratch);
    const int parts = parts_for(a, job, 2);
    const int64_t rows = weyl_round_up(a->rows, WEYL_MOST_LANES);
    scan_pass pass = {.job = job, .stride = weyl_round_up(a->cols, WEYL_MOST_LANES)};
    WEYL_TRY(weyl_alloc_panels(a, job, &scratch, parts, panel_height(a), false, &pass.panels));
    WEYL_ALLOC(pass.rows.sums, keep, 2, rows, job->error);
    WEYL_ALLOC(pass.cols, keep, 2L * parts, pass.stride, job->error);
    pass.rows.squares = pass.rows.sums + rows;
    weyl_parallel(job, parts, scan_part, &pass);
    WEYL_TRY(weyl_poll(job, NAN));
    for (int part = 1; part < parts; part++)
        for (int64_t j = 0; j < 2 * pass.stride; j++)
            pass.cols[j] += pass.cols[2 * pass.stride * part + j];
    *out = (weyl_scan){.rows = pass.rows, .cols = {pass.cols, pass.cols + pass.stride}};
    for (int64_t j = 0; j < a->cols; j++)
        out->total += out->cols.squares[j];
    return WEYL_OK;
}

typedef struct {
    weyl_matrix image;   ///< Of one panel, in the kernels' type.
    double *dots;        ///< The same in double precision.
    weyl_matrix weights; ///< The image as the second product takes it.
    weyl_matrix back;    ///< This part's sum, in double precision.
    /// In single precision, what has not yet been added to `back`; else `back`.
    weyl_matrix recent;
} part_room;

typedef struct {
    weyl_job *job;
    weyl_panels *panels;
    part_room *rooms;
    weyl_matrix x; ///< In the kernels' type; no data if `image` is the input.
    const weyl_matrix *image, *back;
    const weyl_kernels *doubles;
    /// What a panel's image is multiplied by for the output, and for the second product; or NULL.
    const double *row_scale, *back_scale;
} multiply_pass;

static void clear(weyl_matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        memset(weyl_address(&a, i, 0), 0, (size_t)a.cols * weyl_type_size(a.type));
}

static void settle(const weyl_kernels *kernels, const part_room *room) {
    for (int64_t j = 0; j < room->back.rows; j++)
        kernels->accumulate(weyl_address(&room->back, j, 0), weyl_address(&room->recent, j, 0),
                            room->back.cols);
}

/// The current panel times x.
static weyl_matrix forward(const multiply_pass *pass, weyl_panels *p, const part_room *room) {
    const int64_t rows = weyl_panel_rows(p);
    const weyl_lines lines = weyl_lines_of(p->stored);
    if (!pass->x.data)
        return weyl_block_of(*pass->image, 0, p->first, pass->image->rows, rows);
    if (!p->by_rows) {
        for (int64_t col = 0; col < lines.count; col += COLUMNS_AT_ONCE) {
            const int64_t count = weyl_min(COLUMNS_AT_ONCE, lines.count - col);
            const weyl_matrix weights = weyl_block_of(pass->x, 0, col, pass->x.rows, count);
            p->kernels->combine(weyl_lines_of(room->image), &weights,
                                weyl_lines_of(weyl_rows_of(p->stored, col, count)), rows, col > 0,
                                &p->ahead);
        }
        return weyl_block_of(room->image, 0, 0, pass->x.rows, rows);
    }
    const weyl_matrix image = weyl_doubles(room->dots, pass->x.rows, rows);
    clear(image);
    p->kernels->dots(lines, weyl_lines_of(pass->x), p->stored.cols, room->dots, rows, &p->ahead);
    return image;
}

/// Copies `from` with its entries multiplied by `scales`, which may be NULL, from `first` on.
static void pack_scaled(const weyl_kernels *kernels, void *to, int64_t stride,
                        const weyl_matrix *from, const double *scales, int64_t first) {
    const weyl_adjust adjust = {.col_scale = scales ? scales + first : NULL};
    kernels->pack(to, stride, from, scales ? &adjust : NULL);
}

static void backward(const multiply_pass *pass, weyl_panels *p, const part_room *room,
                     weyl_matrix image, bool add) {
    if (image.type != room->weights.type || pass->back_scale) {
        pack_scaled(p->kernels, room->weights.data, room->weights.row_stride, &image,
                    pass->back_scale, p->first);
        image = weyl_block_of(room->weights, 0, 0, image.rows, image.cols);
    }
    const weyl_lines lines = weyl_lines_of(p->stored);
    if (p->by_rows)
        p->kernels->combine(weyl_lines_of(room->recent), &image, lines, p->stored.cols, add,
                            &p->ahead);
    else
        p->kernels->dots(lines, weyl_lines_of(image), image.cols, room->back.data,
                         room->back.row_stride, &p->ahead);
}

static void multiply_part(void *context, int part, int parts) {
    const multiply_pass *pass = context;
    const part_room *room = pass->rooms + part;
    weyl_panels p = pass->panels[part];
    int64_t unsettled = 0;
    const bool staged = room->recent.data != room->back.data;
    if (pass->back && (staged || !p.by_rows))
        clear(room->back);
    for (weyl_start_panels(&p, part, parts); weyl_next_panel(&p, pass->job);) {
        const weyl_matrix image = forward(pass, &p, room);
        if (pass->x.data && pass->image)
            pack_scaled(pass->doubles, weyl_address(pass->image, 0, p.first),
                        pass->image->row_stride, &image, pass->row_scale, p.first);
        if (!pass->back)
            continue;
        backward(pass, &p, room, image, unsettled > 0);
        unsettled += image.cols;
        if (staged && (unsettled >= ROWS_IN_FLOAT || p.first + image.cols == p.end)) {
            settle(p.kernels, room);
            unsettled = 0;
        }
    }
}

static weyl_status alloc_room(const weyl_panels *p, weyl_job *job, weyl_scratch *scratch,
                              int64_t count, const weyl_matrix *back, part_room *room) {
    const weyl_type type = p->a->type;
    WEYL_TRY(weyl_alloc_lines(scratch, type, 2 * count, p->height, &room->image, job->error));
    room->image.rows = count;
    room->weights = weyl_rows_of(room->image, count, count);
    WEYL_ALLOC(room->dots, scratch, count, p->height, job->error);
    if (back && !room->back.data)
        WEYL_TRY(
            weyl_alloc_lines(scratch, WEYL_FLOAT64, count, p->a->cols, &room->back, job->error));
    room->recent = room->back;
    if (back && p->by_rows && type == WEYL_FLOAT32)
        WEYL_TRY(weyl_alloc_lines(scratch, type, count, p->a->cols, &room->recent, job->error));
    return WEYL_OK;
}

/// Scales alone are cheaper to apply to the vectors than to every panel, so this moves them there.
static weyl_status move_scales_to_vectors(weyl_operator *a, bool twice, weyl_scratch *scratch,
                                          multiply_pass *pass, const double **col_scale) {
    const weyl_adjust adjust = a->adjust;
    if (adjust.scale != 0 || adjust.row_shift || adjust.col_shift || a->deflated.rows > 0 ||
        a->cache.data)
        return WEYL_OK;
    a->adjust = (weyl_adjust){0};
    *col_scale = adjust.col_scale;
    pass->row_scale = pass->back_scale = adjust.row_scale;
    if (!twice || !adjust.row_scale)
        return WEYL_OK;
    double *squares = NULL;
    WEYL_ALLOC(squares, scratch, a->rows, 1, pass->job->error);
    for (int64_t i = 0; i < a->rows; i++)
        squares[i] = adjust.row_scale[i] * adjust.row_scale[i];
    pass->back_scale = squares;
    return WEYL_OK;
}

static weyl_status multiply_panels(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                                   const weyl_matrix *image, const weyl_matrix *back) {
    WEYL_SCRATCH(scratch);
    const int64_t count = x ? x->rows : image->rows;
    if (count == 0)
        return WEYL_OK;
    const int parts = parts_for(a, job, 2 * count);
    multiply_pass pass = {
        .job = job, .image = image, .back = back, .doubles = weyl_kernels_for(job, WEYL_FLOAT64)};
    weyl_operator read = *a;
    const double *col_scale = NULL;
    WEYL_TRY(move_scales_to_vectors(&read, x && back, &scratch, &pass, &col_scale));
    WEYL_TRY(weyl_alloc_panels(&read, job, &scratch, parts, panel_height(a), false, &pass.panels));
    WEYL_ALLOC_ZEROS(pass.rooms, &scratch, parts, 1, job->error);
    if (back)
        pass.rooms->back = *back;
    for (int part = 0; part < parts; part++)
        WEYL_TRY(alloc_room(pass.panels, job, &scratch, count, back, pass.rooms + part));
    if (x && !col_scale && x->type == a->type && x->col_stride == 1 &&
        x->row_stride == weyl_padded(a->cols, a->type)) {
        pass.x = *x;
    } else if (x) {
        WEYL_TRY(weyl_alloc_lines(&scratch, a->type, count, a->cols, &pass.x, job->error));
        pack_scaled(pass.panels->kernels, pass.x.data, pass.x.row_stride, x, col_scale, 0);
    }
    weyl_parallel(job, parts, multiply_part, &pass);

    for (int64_t j = 0; back && j < count; j++) {
        double *sum = weyl_address(back, j, 0);
        for (int part = 1; part < parts; part++)
            pass.doubles->accumulate(sum, weyl_address(&pass.rooms[part].back, j, 0), a->cols);
        for (int64_t i = 0; col_scale && i < a->cols; i++)
            sum[i] *= col_scale[i];
    }
    return weyl_poll(job, NAN);
}

/// A panel of a wide matrix that is stored by columns would span all of its memory.
static bool is_better_transposed(const weyl_operator *a) {
    return a->cols > a->rows && !weyl_stored_by_rows(&a->data) && a->deflated.rows == 0 &&
           a->beside.cols == 0;
}

static weyl_status scan(const weyl_operator *a, weyl_job *job, weyl_scratch *keep, weyl_scan *out) {
    if (!is_better_transposed(a))
        return scan_panels(a, job, keep, out);
    const weyl_operator tall = weyl_operator_transposed(*a);
    WEYL_TRY(scan_panels(&tall, job, keep, out));
    *out = (weyl_scan){.rows = out->cols, .cols = out->rows, .total = out->total};
    return WEYL_OK;
}

static weyl_status multiply(const weyl_operator *a, weyl_job *job, const weyl_matrix *x,
                            const weyl_matrix *image, const weyl_matrix *back) {
    if (!is_better_transposed(a) || (x && back))
        return multiply_panels(a, job, x, image, back);
    const weyl_operator tall = weyl_operator_transposed(*a);
    return x ? multiply_panels(&tall, job, NULL, x, image)
             : multiply_panels(&tall, job, image, back, NULL);
}

static weyl_costs costs(const weyl_operator *a) {
    weyl_costs costs = weyl_dense_costs(a);
    costs.pass = WEYL_OPERATIONS_PER_SECOND * costs.stored * (double)weyl_type_size(a->data_type) *
                 weyl_paged_seconds_per_byte(a->data);
    costs.prefers_transposed = !weyl_stored_by_rows(&a->data);
    return costs;
}

static weyl_status whole(const weyl_operator *a, weyl_job *job, weyl_scratch *keep,
                         weyl_matrix *data, bool *copied) {
    (void)job;
    (void)keep;
    *data = a->data;
    *copied = false;
    return WEYL_OK;
}

weyl_operator weyl_dense(weyl_matrix data) {
    static const weyl_backend backend = {.scan = scan,
                                         .multiply = multiply,
                                         .gram = weyl_dense_gram,
                                         .read = weyl_dense_read,
                                         .costs = costs,
                                         .whole = whole};
    return (weyl_operator){.backend = &backend,
                           .rows = data.rows,
                           .cols = data.cols,
                           .type = data.type,
                           .data_type = data.type,
                           .data = data};
}

weyl_operator weyl_dense_pair(weyl_matrix left, weyl_matrix right) {
    weyl_operator a = weyl_dense(left);
    a.beside = right;
    a.cols += right.cols;
    if (right.type == WEYL_FLOAT64)
        a.type = WEYL_FLOAT64;
    return a;
}
