// Times weyl_denoise from C on the raw numbers in a file, and prints the rank and the best time.
// Usage: caller FILE OFFSET ROWS COLS float32|float64 C|F
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <weyl/weyl.h>

enum { RUNS = 5 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool read_bytes(const char *path, long offset, void *data, size_t bytes) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    const bool whole = fseek(file, offset, SEEK_SET) == 0 && fread(data, 1, bytes, file) == bytes;
    return fclose(file) == 0 && whole;
}

static bool print_best_time(const weyl_matrix *y) {
    double best = 0;
    int64_t rank = 0;
    for (int run = 0; run < RUNS; run++) {
        weyl_denoise_result result;
        const double start = now();
        if (weyl_denoise(y, NULL, &result, NULL) != WEYL_OK)
            return false;
        rank = result.rank;
        weyl_denoise_free(&result);
        const double seconds = now() - start;
        if (run == 0 || seconds < best)
            best = seconds;
    }
    return printf("%" PRId64 " %g\n", rank, best) > 0;
}

int main(int argc, char **argv) {
    if (argc != 7)
        return 2;
    const int64_t rows = strtoll(argv[3], NULL, 10);
    const int64_t cols = strtoll(argv[4], NULL, 10);
    const weyl_type type = strcmp(argv[5], "float32") == 0 ? WEYL_FLOAT32 : WEYL_FLOAT64;
    const size_t size = type == WEYL_FLOAT32 ? sizeof(float) : sizeof(double);
    const size_t bytes = (size_t)(rows * cols) * size;
    void *data = malloc(bytes);
    const weyl_matrix y = argv[6][0] == 'F' ? weyl_col_major(data, type, rows, cols)
                                            : weyl_row_major(data, type, rows, cols);
    const bool done =
        data && read_bytes(argv[1], strtol(argv[2], NULL, 10), data, bytes) && print_best_time(&y);
    free(data);
    return done ? 0 : 1;
}
