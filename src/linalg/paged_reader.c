#include "linalg/paged_reader.h"

#include "base/paging.h"
#include "kernels/kernels.h"

enum { LARGEST_STRIP = 64 << 20, LONGEST_RUN = 256 << 10 };

/// The region of `lines`, if it is paged and one entry of each line would fill much of the memory.
static const weyl_region *scattered(weyl_matrix lines, int threads) {
    const weyl_runs runs = weyl_runs_of(lines);
    const int64_t touched = runs.count * weyl_min(runs.stride, WEYL_LARGEST_PAGE);
    return lines.col_stride == 1 && touched > weyl_memory_limit() / 8 / threads
               ? weyl_paged(lines.data)
               : NULL;
}

/// The region of `start`, if it is paged and far from what this thread read last, as in sampling.
static const weyl_region *far_away(const void *start) {
    static _Thread_local uintptr_t last;
    const uintptr_t step = (uintptr_t)start - last;
    last = (uintptr_t)start;
    return step > LONGEST_RUN ? weyl_paged(start) : NULL;
}

const weyl_region *weyl_region_for_pread(weyl_matrix lines, int threads) {
    const int64_t run = weyl_runs_of(lines).size;
    const weyl_region *region = NULL;
    if (run > 0 && run <= WEYL_TILE_BYTES && lines.cols < lines.row_stride / 4)
        region = scattered(lines, threads);
    if (!region && run > 0 && run * lines.rows <= WEYL_TILE_BYTES && lines.col_stride == 1)
        region = far_away(lines.data);
    return region;
}

weyl_status weyl_alloc_paged_reader(weyl_matrix data, int64_t height, int parts,
                                    weyl_scratch *scratch, weyl_paged_reader *reader,
                                    weyl_error *error) {
    reader->walk.from_disk = weyl_paged(data.data) && weyl_pages_from_disk();
    if (weyl_stored_by_rows(&data)) {
        reader->walk.region = weyl_paged(data.data);
        return WEYL_OK;
    }
    reader->walk.region = scattered(weyl_transposed(data), parts);
    if (!reader->walk.region)
        return WEYL_OK;
    const int64_t size = (int64_t)weyl_type_size(data.type);
    const int64_t bytes = weyl_min(weyl_memory_limit() / 4 / parts, LARGEST_STRIP);
    const int64_t fitting = weyl_min(weyl_min(bytes / data.cols, LONGEST_RUN) / size, data.rows);
    const int64_t rows = weyl_max(fitting / height, 1) * height;
    const int64_t stride = weyl_padded(rows, data.type);
    void *room = weyl_alloc_resident(scratch, data.cols, stride, (size_t)size);
    reader->strip = (weyl_matrix){room, data.type, rows, data.cols, 1, stride};
    return room ? WEYL_OK : weyl_no_memory(error);
}

weyl_matrix weyl_paged_rows(weyl_paged_reader *reader, weyl_matrix data, int64_t first,
                            int64_t count, int64_t end) {
    if (!reader->strip.data) {
        weyl_walk_to(&reader->walk, weyl_address(&data, first, 0));
        return weyl_rows_of(data, first, count);
    }
    if (first < reader->first || first + count > reader->end) {
        reader->first = first;
        reader->end = weyl_min(first + reader->strip.rows, end);
        const int64_t coming = weyl_min(reader->strip.rows, end - reader->end);
        weyl_copy_runs(reader->walk.region,
                       weyl_runs_of(weyl_transposed(
                           weyl_rows_of(data, reader->first, reader->end - reader->first))),
                       reader->strip.data, weyl_runs_of(weyl_transposed(reader->strip)).stride);
        if (reader->walk.from_disk)
            weyl_ask_for_runs(reader->walk.region, weyl_runs_of(weyl_transposed(
                                                       weyl_rows_of(data, reader->end, coming))));
    }
    return weyl_rows_of(reader->strip, first - reader->first, count);
}

static const double STRIP_SECONDS_PER_BYTE = 2.5e-10; // Of copying panels that lie across memory.

double weyl_paged_seconds_per_byte(weyl_matrix view) {
    const double paging = weyl_paging_cost(view.data);
    const bool in_strips = weyl_stored_by_rows(&view) == (view.rows < view.cols);
    return paging > 0 && in_strips ? paging + STRIP_SECONDS_PER_BYTE : paging;
}
