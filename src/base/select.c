#include "base/select.h"

#include <stdbool.h>

#include "base/random.h"

/// Moves the values below `pivot`, or up to it, to the front without a branch, and counts them.
static int64_t partition(double *x, int64_t count, double pivot, bool with_equal) {
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = x[i];
        x[i] = x[front];
        x[front] = value;
        front += with_equal ? value <= pivot : value < pivot;
    }
    return front;
}

double weyl_select(double *values, int64_t count, int64_t place) {
    while (count > 1) {
        const double pivot =
            values[(int64_t)(weyl_random_uniform(0, (uint64_t)count) * (double)count)];
        int64_t front = partition(values, count, pivot, false);
        if (place < front) {
            count = front;
            continue;
        }
        if (front == 0 && place < (front = partition(values, count, pivot, true)))
            return pivot;
        values += front;
        count -= front;
        place -= front;
    }
    return values[0];
}
