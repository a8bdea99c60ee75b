// The order of a run of numbers, which tells an axis or a counter from measurements.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t count, fractions;
    double first, last, step;
    bool rises, falls, repeats, uneven;
} weyl_number_order;

static inline void weyl_extend_order(weyl_number_order *series, double value) {
    const double rounding = 0.02; // Of the step: an axis is printed with few digits.
    const double step = value - series->last;
    if (series->count == 0) {
        series->first = value;
    } else {
        if (series->count == 1)
            series->step = step;
        series->rises |= step > 0;
        series->falls |= step < 0;
        series->repeats |= step == 0;
        series->uneven |= !(fabs(step - series->step) <= rounding * fabs(step));
    }
    series->count++;
    series->fractions += value != floor(value);
    series->last = value;
}

static inline bool weyl_is_monotone(const weyl_number_order *series) {
    return series->rises != series->falls && !series->repeats;
}

static inline bool weyl_is_even(const weyl_number_order *series) {
    return weyl_is_monotone(series) && !series->uneven;
}

/// Whether it runs `first`, `first` + 1, and so on.
static inline bool weyl_counts_from(const weyl_number_order *series, double first) {
    return weyl_is_even(series) && !series->fractions && series->first == first &&
           series->step == 1;
}
