#include "operator/stream/patches.h"

#include "linalg/basis.h"
#include "linalg/product.h"

static int compare(const void *first, const void *second) {
    const double *a = first;
    const double *b = second;
    const int k = a[0] == b[0];
    return (a[k] > b[k]) - (a[k] < b[k]);
}

weyl_status weyl_list_patches(weyl_job *job, const weyl_mask *mask, int64_t rows, bool transposed,
                              weyl_scratch *keep, weyl_matrix *patches) {
    WEYL_TRY(weyl_alloc_matrix(keep, WEYL_FLOAT64, mask->count, 3, patches, job->error));
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t at = mask->starts[i]; at < mask->starts[i + 1]; at++) {
            double *patch = weyl_row(*patches, at);
            patch[transposed] = (double)i;
            patch[!transposed] = (double)mask->cols[at];
            patch[2] = mask->values[at];
        }
    }
    if (transposed)
        qsort(patches->data, (size_t)mask->count, 3 * sizeof(double), compare);
    return WEYL_OK;
}

int64_t weyl_patches_before(weyl_matrix patches, int64_t row, int64_t col) {
    const double place[2] = {(double)row, (double)col};
    int64_t low = 0;
    for (int64_t high = patches.rows; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (compare(weyl_row(patches, middle), place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void weyl_patch_piece(weyl_matrix patches, weyl_piece piece) {
    const int64_t end =
        weyl_patches_before(patches, piece.row + piece.out.rows - 1, piece.col + piece.out.cols);
    for (int64_t at = weyl_patches_before(patches, piece.row, piece.col); at < end; at++) {
        const double *patch = weyl_row(patches, at);
        const int64_t col = (int64_t)patch[1] - piece.col;
        if (col >= 0 && col < piece.out.cols)
            weyl_set(&piece.out, (int64_t)patch[0] - piece.row, col, patch[2]);
    }
}

weyl_status weyl_patch_block(weyl_job *job, weyl_matrix patches, int64_t first, weyl_scratch *keep,
                             weyl_matrix *block) {
    const weyl_matrix given = *block;
    if (weyl_patches_before(patches, first, 0) ==
        weyl_patches_before(patches, first + given.rows, 0))
        return WEYL_OK;
    WEYL_TRY(weyl_alloc_matrix(keep, given.type, given.rows, given.cols, block, job->error));
    if (!weyl_stored_by_rows(&given))
        *block = weyl_col_major(block->data, given.type, given.rows, given.cols);
    weyl_copy(job, *block, given);
    weyl_patch_piece(patches, (weyl_piece){first, 0, *block});
    return WEYL_OK;
}
