// A folder as Cell Ranger writes it: a Matrix Market file of genes by cells, and a list of each.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/sparse.h"
#include "io/access/foreign.h"
#include "io/arrays/features.h"
#include "io/cells/cell.h"
#include "io/read.h"
#include "os/command/files.h"

enum { MATRIX, BARCODES, FEATURES, PARTS };
enum { ID, NAME, TYPE, FIELDS };

typedef struct {
    char paths[PARTS][PATH_MAX];
    int counts[PARTS];
    const char *folder, *foreign;
} members;

/// By their endings, as GEO puts the sample's name in front.
static int part_of(const char *name) {
    static const char *const ENDINGS[] = {[MATRIX] = "matrix.mtx",
                                          [BARCODES] = "barcodes.tsv",
                                          [FEATURES] = "features.tsv",
                                          "genes.tsv"};
    for (int i = 0; i <= PARTS && *name != '.'; i++) {
        const char *at = strstr(name, ENDINGS[i]);
        const char *rest = at ? at + strlen(ENDINGS[i]) : "-";
        if (!*rest || strcmp(rest, ".gz") == 0)
            return i < PARTS ? i : FEATURES;
    }
    return -1;
}

static void note_member(void *context, const char *name) {
    members *m = context;
    const int part = part_of(name);
    m->foreign = m->foreign ? m->foreign : weyl_foreign_by_member(name);
    if (part < 0)
        return;
    char path[PATH_MAX];
    char *known = m->paths[part];
    if (snprintf(path, sizeof path, "%s/%s", m->folder, name) >= PATH_MAX)
        return;
    // A file that was unpacked beside its .gz is the same one, and is preferred.
    const size_t common = strlen(known) < strlen(path) ? strlen(known) : strlen(path);
    m->counts[part] += !*known || strncmp(known, path, common) != 0;
    if (!*known || strlen(path) < strlen(known))
        memcpy(known, path, sizeof path);
}

bool weyl_overwrites_input(const char *output, const char *input) {
    members m = {.folder = input};
    bool same = weyl_writes_to(output, input, true);
    (void)weyl_list_folder(input, note_member, &m);
    for (int part = 0; part < PARTS; part++)
        same |= m.counts[part] > 0 && weyl_writes_to(output, m.paths[part], true);
    return same;
}

static weyl_status open_member(weyl_reader *reader, const char *path, weyl_source *source) {
    WEYL_TRY(weyl_source_open(source, path, reader->options.room, &reader->job));
    return weyl_is_gzip(source) ? weyl_source_gunzip(source, reader->options.room, &reader->job)
                                : WEYL_OK;
}

/// Reads `count` lines into a list for each field. Those that the first line lacks stay NULL.
static weyl_status read_list(weyl_reader *reader, const char *path, int64_t count,
                             const char **lists[FIELDS]) {
    WEYL_SOURCE(source);
    weyl_scratch *keep = &reader->table->memory;
    weyl_error *error = reader->job.error;
    char *text = NULL;
    WEYL_TRY(open_member(reader, path, &source));
    if (source.size == 0 || !weyl_is_text(source.data, (int64_t)source.size))
        return weyl_fail(error, WEYL_ERR_DATA, "it is empty, or not UTF-8 text; copy it again");
    WEYL_ALLOC_ZEROS(text, keep, (int64_t)source.size + 1, 1, error);
    memcpy(text, source.data, source.size);
    int64_t lines = 0;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        for (int field = 0; field < FIELDS && lines < count; field++) {
            if (lines == 0 && line)
                WEYL_ALLOC(lists[field], keep, count, 1, error);
            const char *value = line ? strsep(&line, "\t") : "";
            if (lists[field])
                lists[field][lines] = value;
        }
        lines++;
    }
    if (lines == count)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "it has %" PRId64 " lines where the matrix needs %" PRId64
                     "; copy the folder again, or name the matrix file alone",
                     lines, count);
}

static weyl_status read_matrix(weyl_reader *reader, const char *path) {
    weyl_table *table = reader->table;
    WEYL_TRY(open_member(reader, path, &reader->source));
    if (weyl_is_market(&reader->source))
        WEYL_TRY(weyl_read_market(reader));
    if (!table->sparse.offsets)
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "it is no sparse Matrix Market file; name the file alone");
    table->sparse = weyl_sparse_transposed(table->sparse);
    return WEYL_OK;
}

static weyl_status within(const char *path, weyl_status status, weyl_error *error) {
    if (status == WEYL_OK || !error)
        return status;
    const weyl_error cause = *error;
    return weyl_fail(error, status, "%.100s: %s", strrchr(path, '/') + 1, cause.message);
}

weyl_status weyl_read_folder(weyl_reader *reader) {
    weyl_table *table = reader->table;
    weyl_error *error = reader->job.error;
    members m = {.folder = reader->path};
    (void)weyl_list_folder(reader->path, note_member, &m);
    if (m.counts[MATRIX] == 0 && m.foreign)
        return weyl_refuse_as(m.foreign, error);
    if (m.counts[MATRIX] == 0)
        return weyl_fail(error, WEYL_ERR_FILE, "it is a folder; name a file in it");
    if (m.counts[MATRIX] != 1 || m.counts[BARCODES] != 1 || m.counts[FEATURES] != 1)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "a 10x folder needs exactly one each of matrix.mtx, barcodes.tsv and "
                         "features.tsv or genes.tsv; name such a folder, or the matrix file alone");
    const char **cells[FIELDS] = {NULL};
    const char **genes[FIELDS] = {NULL};
    const weyl_sparse *s = &table->sparse;
    WEYL_TRY(within(m.paths[MATRIX], read_matrix(reader, m.paths[MATRIX]), error));
    WEYL_TRY(
        within(m.paths[BARCODES], read_list(reader, m.paths[BARCODES], s->rows, cells), error));
    WEYL_TRY(
        within(m.paths[FEATURES], read_list(reader, m.paths[FEATURES], s->cols, genes), error));
    table->row_names = cells[ID];
    table->col_names = genes[NAME] ? genes[NAME] : genes[ID];
    return weyl_settle_features(reader, genes[TYPE], s->cols);
}
