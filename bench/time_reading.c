// Usage: weyl_time_reading FILE. Prints the sum of its entries, and the best time to read it.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/sparse.h"
#include "io/read.h"

enum { RUNS = 3 };

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double total_of(const weyl_table *table) {
    const weyl_sparse *s = &table->sparse;
    const int64_t count = s->offsets ? weyl_stored(s) : table->matrix.rows * table->matrix.cols;
    double total = 0;
    for (int64_t at = 0; at < count; at++)
        total += weyl_value_at(s->offsets ? s->values : table->matrix.data, table->matrix.type, at);
    return total;
}

int main(int count, char **arguments) {
    const weyl_read_options options = {.keep_sparse = true};
    double best = INFINITY;
    double total = 0;
    for (int run = 0; run < RUNS; run++) {
        weyl_table table;
        weyl_error error = {.message = "name one file"};
        const double start = now();
        if (count != 2 ||
            weyl_read_table(arguments[1], &options, NULL, &table, &error) != WEYL_OK) {
            (void)fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        best = fmin(best, now() - start);
        total = total_of(&table);
        weyl_table_free(&table);
    }
    printf("%.17g %g\n", total, best);
    return 0;
}
