// Reading and writing tables and models.
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../io/files.h"
#include "io/formats/numpy/npz_model.h"
#include "io/read.h"
#include "routes.h"
#include "schema/jobs.h"
#include "support/results.h"

typedef struct {
    const char *path; ///< To read, or the ending of the one to write.
    weyl_read_options options;
    weyl_rows rows;
    const weyl_denoise_result *model;
} inputs;

static weyl_status read_path(const char *path, const inputs *in, attempt *a) {
    FREED_BY(weyl_table_free) weyl_table table = {0};
    WEYL_TRY(weyl_read_table(path, &in->options, &a->run, &table, &a->error));
    const weyl_sparse s = table.sparse;
    digest_matrix(a, s.offsets ? weyl_row_major(s.values, s.type, 1,
                                                s.offsets[s.by_columns ? s.cols : s.rows])
                               : table.matrix);
    a->digest += (table.row_names != NULL) + 2U * (table.col_names != NULL);
    return WEYL_OK;
}

static weyl_status read_file(const void *context, attempt *a) {
    const inputs *in = context;
    return read_path(in->path, in, a);
}

typedef struct {
    char path[64];
} own_file;

static own_file name_own_file(const char *ending) {
    own_file file;
    (void)snprintf(file.path, sizeof file.path, "%d%s", gettid(), ending);
    return file;
}

static weyl_status write_and_read(const void *context, attempt *a) {
    const inputs *in = context;
    const own_file file = name_own_file(in->path);
    WEYL_TRY(weyl_write_table(file.path, &in->rows, &a->run, &a->error));
    return read_path(file.path, in, a);
}

/// Unfolds a packed field, and writes it with its coordinates.
static weyl_status copy_field(const inputs *in, attempt *a) {
    FREED_BY(weyl_table_free) weyl_table table = {0};
    WEYL_TRY(
        weyl_read_table(SEEDS "../../c/faults/field.nc", &in->options, &a->run, &table, &a->error));
    const weyl_matrix y = table.matrix;
    inputs copy = *in;
    copy.rows =
        (weyl_rows){y.type, y.rows, y.cols, weyl_copy_rows, &(weyl_stack){y, 1, 0}, &table, NULL};
    return write_and_read(&copy, a);
}

static weyl_status copy_field_alone(const void *context, attempt *a) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // netCDF allows one thread at a time.
    (void)pthread_mutex_lock(&lock);
    const weyl_status status = copy_field(context, a);
    (void)pthread_mutex_unlock(&lock);
    return status;
}

static weyl_status save_and_load(const void *context, attempt *a) {
    const inputs *in = context;
    const own_file file = name_own_file(".npz");
    const weyl_model_names names = {(const char *[]){"a", "b", "c", "d"}};
    WEYL_NPZ(arrays);
    WEYL_TRY(weyl_store_model(&arrays, &weyl_denoise_schema, in->model, names, &a->error));
    WEYL_TRY(weyl_npz_write(&arrays, file.path, &a->run, &a->error));
    FREED_BY(weyl_model_free) weyl_model model = {0};
    WEYL_TRY(weyl_load_model(file.path, &a->run, &model, &a->error));
    digest_matrix(a, model.denoise->vt);
    return WEYL_OK;
}

/// Each is long enough for two threads to have a piece of it.
static void save_long_files(void) {
    enum { LINES = 9000 };
    FILE *table = fopen("long.csv", "w");
    FILE *market = fopen("long.mtx", "w");
    assert_true(table && market);
    (void)fputs("label,a,b,note\n", table);
    (void)fprintf(market, "%%%%MatrixMarket matrix coordinate real general\n300 200 %d\n", LINES);
    for (int line = 0; line < LINES; line++) {
        (void)fprintf(table, "row%d,%.20f,%.20f,\"x, y\"\n", line, uniform(0, 1), uniform(0, 1));
        (void)fprintf(market, "%u %u %.54f\n", 1 + one_of(300), 1 + one_of(200), uniform(0, 1));
    }
    assert_same(fclose(table) | fclose(market), 0);
}

void add_file_routes(void) {
    save_long_files();
    save("latin.csv", "# Gr\xf6\xdf"
                      "e\nname;a;b;c\nx;1,5;2;NA\ny;3;4,5;6\nz;7;8;9\n");
    save("mirror.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 4\n3 3 1\n");
    save("coded.txt", "#1.2\n6\t2\nName\ta\tb\nu\t-999\t1\nv\t-999\t2\nw\t-999\t3\n"
                      "x\t4\t-999\ny\t5\t-999\nz\t6\t7\n!table_end\n");
    assert_same(mkdir("cells", 0700), 0);
    save("cells/matrix.mtx",
         "%%MatrixMarket matrix coordinate integer general\n3 2 2\n1 1 4\n2 2 1\n");
    save("cells/barcodes.tsv", "AC\nGT\n");
    save("cells/features.tsv", "1\ta\tGene Expression\n2\ta\tGene Expression\n3\tb\tPeaks\n");
    const inputs reads[] = {
        {.path = "coded.txt"},
        {.path = "cells"},
        {.path = SEEDS "npy/matrix.npy", .options = {.missing = "1,2"}},
        {.path = "long.mtx", .options = {.keep_sparse = true}},
        {.path = "mirror.mtx"},
        {.path = SEEDS "npz/coo.npz"},
        {.path = SEEDS "npz/csr.npz"},
        {.path = SEEDS "npz/dense.npz"},
        {.path = SEEDS "../../c/faults/cells.h5"}, // 2 cells by 3 genes, as 10x writes them.
        {.path = "mirror.mtx", .options = {.keep_sparse = true, .columns = "2-3"}},
        {.path = SEEDS "npy/matrix.npy", .options = {.columns = "2"}},
        {.path = "latin.csv", .options = {.columns = "a,c", .transpose = true}}};
    for (int i = 0; i < COUNT(reads); i++)
        ADD_ROUTE(read_file, &reads[i], "read %s", reads[i].path);
    const weyl_table *like = table_in("long.csv", NO_OPTIONS);
    inputs in = {".csv", .rows = rows_of(like->matrix, like)};
    ADD_ROUTE(write_and_read, &in, "write and read a long table");
    in.rows = rows_of(noise(GAUSSIAN, 20, 4), NULL);
    const char *endings[] = {".tsv.gz", ".npy", ".mtx"};
    for (int i = 0; i < COUNT(endings); i++) {
        in.path = endings[i];
        ADD_ROUTE(write_and_read, &in, "write and read %s", in.path);
    }
    const inputs fields[] = {{".nc", .options = {.sample_axes = "2"}},
                             {".mat", .options = {.sample_axes = "1"}}};
    for (int i = 0; i < COUNT(fields); i++)
        ADD_ROUTE(copy_field_alone, &fields[i], "unfold NetCDF and write %s", fields[i].path);
    in.model = denoise(noisy(clear_signal((shape){60, 4, 1}), 1), weyl_denoise_defaults());
    ADD_ROUTE(save_and_load, &in, "save and load a model");
    limit_routes(1);
    in = (inputs){".npy", .rows = rows_of(noise(GAUSSIAN, 17000, 8), NULL),
                  .options = {.columns = "1-8"}};
    ADD_ROUTE(write_and_read, &in, "write and read under a limit on memory");
}
