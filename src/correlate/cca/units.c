#include "correlate/cca/units.h"

#include <stdlib.h>

static int64_t below(uint64_t seed, int64_t index, int64_t count) {
    return weyl_min((int64_t)(weyl_random_uniform(seed, (uint64_t)index) * (double)count),
                    count - 1);
}

void weyl_permute(uint64_t seed, int64_t count, int64_t *order) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = below(seed, i, i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}

typedef struct {
    double group;
    int64_t row;
} member;

static int by_group(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : (a->row > b->row) - (a->row < b->row);
}

static weyl_status list_groups(weyl_job *job, weyl_matrix groups, weyl_units *units) {
    WEYL_SCRATCH(scratch);
    member *members = NULL;
    WEYL_ALLOC(members, &scratch, groups.rows, 1, job->error);
    for (int64_t i = 0; i < groups.rows; i++)
        members[i] = (member){weyl_get(&groups, i, 0), i};
    qsort(members, (size_t)groups.rows, sizeof *members, by_group);
    // Each group is renamed by its first row, so that the result does not depend on its code.
    for (int64_t i = 0, end = 0; i < groups.rows; i = end) {
        const member first = members[i];
        for (; end < groups.rows && members[end].group == first.group; end++)
            members[end].group = (double)first.row;
    }
    qsort(members, (size_t)groups.rows, sizeof *members, by_group);
    for (int64_t i = 0; i < groups.rows; i++) {
        if (i == 0 || members[i].group != members[i - 1].group)
            units->starts[units->count++] = i;
        units->rows[i] = members[i].row;
    }
    units->starts[units->count] = groups.rows;
    return WEYL_OK;
}

weyl_status weyl_list_units(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                            int64_t stretches, weyl_units *units) {
    const int64_t rows = data->tables->data.rows;
    *units = (weyl_units){0};
    WEYL_ALLOC_ZEROS(units->rows, keep, rows + 1, 2, job->error);
    units->starts = units->rows + rows;
    if (data->groups.data)
        return list_groups(job, data->groups, units);
    units->count = data->series ? weyl_min(weyl_max(stretches, 1), rows) : rows;
    for (int64_t i = 0; i < rows; i++)
        units->rows[i] = i;
    for (int64_t u = 0; u <= units->count; u++)
        units->starts[u] = u > 0 && units->count < rows ? u * rows / units->count : u;
    return WEYL_OK;
}

weyl_status weyl_deal_folds(weyl_job *job, weyl_scratch *keep, const weyl_cca_data *data,
                            int64_t *folds, int64_t **fold_of) {
    WEYL_SCRATCH(scratch);
    const int64_t rows = data->tables->data.rows;
    weyl_units units;
    int64_t *order = NULL;
    WEYL_TRY(weyl_list_units(job, &scratch, data, *folds, &units));
    if (units.count < 2)
        return weyl_fail(job->error, WEYL_ERR_DATA,
                         "the groups are too few to choose a ridge within each fold; give the "
                         "ridge as a number");
    WEYL_ALLOC(order, &scratch, units.count, 1, job->error);
    WEYL_ALLOC(*fold_of, keep, rows, 1, job->error);
    weyl_permute(weyl_draw_seed(job, WEYL_DRAW_FOLDS, rows), units.count, order);
    *folds = weyl_min(*folds, units.count);
    for (int64_t fold = 0, i = 0; fold < *folds; fold++)
        for (const int64_t end = units.count * (fold + 1) / *folds; i < end; i++)
            for (int64_t at = units.starts[order[i]]; at < units.starts[order[i] + 1]; at++)
                (*fold_of)[units.rows[at]] = fold;
    return WEYL_OK;
}

weyl_status weyl_draw_units(weyl_job *job, weyl_scratch *keep, const weyl_units *units,
                            uint64_t seed, int64_t **rows, int64_t *count) {
    *count = 0;
    for (int64_t i = 0; i < units->count; i++) {
        const int64_t u = below(seed, i, units->count);
        *count += units->starts[u + 1] - units->starts[u];
    }
    WEYL_ALLOC(*rows, keep, *count, 1, job->error);
    for (int64_t i = 0, filled = 0; i < units->count; i++) {
        const int64_t u = below(seed, i, units->count);
        for (int64_t at = units->starts[u]; at < units->starts[u + 1]; at++)
            (*rows)[filled++] = units->rows[at];
    }
    return WEYL_OK;
}
