// An axis's range and ticks. Differences are taken of halves, which cannot overflow.
#include <float.h>
#include <math.h>

#include "report/chart/parts.h"

weyl_ruler weyl_start_ruler(const weyl_axis *axis) {
    weyl_ruler ruler = {.axis = axis, .low = INFINITY, .high = -INFINITY};
    if (axis->zero)
        weyl_include(&ruler, 0);
    if (axis->reach != 0)
        weyl_include(&ruler, axis->reach);
    return ruler;
}

bool weyl_can_place(const weyl_ruler *ruler, double value) {
    return isfinite(value) && (!ruler->axis->log || value > 0);
}

void weyl_include(weyl_ruler *ruler, double value) {
    if (weyl_can_place(ruler, value)) {
        ruler->low = fmin(ruler->low, value);
        ruler->high = fmax(ruler->high, value);
    }
}

static void add_tick(weyl_ruler *ruler, double value, int digits) {
    if (ruler->tick_count == WEYL_MOST_TICKS || !(value >= ruler->low && value <= ruler->high))
        return;
    weyl_tick *tick = &ruler->ticks[ruler->tick_count++];
    tick->value = value;
    tick->name = ruler->axis->names ? ruler->axis->names[(int64_t)value - 1] : NULL;
    snprintf(tick->number, sizeof tick->number, "%.*g", digits, value + 0.0); // Never "-0".
}

/// The least of 1, 2 and 5 times a power of ten that reaches `step`.
static double round_step(double step) {
    const double power = pow(10, floor(log10(step)));
    const double lead = step / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static void add_even_ticks(weyl_ruler *ruler, int wanted) {
    const bool whole = ruler->axis->whole || ruler->axis->count > 0;
    const double step =
        fmax(round_step((ruler->high / 2 - ruler->low / 2) / wanted * 2), whole ? 1 : 0);
    const double first = ceil(ruler->low / step);
    const double needed = log10(fmax(fabs(ruler->low), fabs(ruler->high)) / step) + 2;
    const int digits = whole ? 15 : (int)fmin(fmax(needed, 5), 15);
    if (ruler->axis->count > 0 && step > 2)
        add_tick(ruler, 1, digits);
    for (int i = 0; i < WEYL_MOST_TICKS; i++)
        add_tick(ruler, (first + i) * step, digits);
}

static void add_log_ticks(weyl_ruler *ruler, int wanted) {
    const double decades = log10(ruler->high) - log10(ruler->low);
    const double step = ceil(decades / wanted);
    const double first = floor(log10(ruler->low) / step);
    for (int i = 0; i < wanted + 3; i++) {
        const double power = pow(10, (first + i) * step);
        add_tick(ruler, power, 5);
        if (decades < 2.5) {
            add_tick(ruler, 2 * power, 5);
            add_tick(ruler, 5 * power, 5);
        }
    }
}

static void pad(weyl_ruler *ruler) {
    const double low = ruler->low;
    const double high = ruler->high;
    if (ruler->axis->log) {
        const double factor = fmax(pow(10, (log10(high) - log10(low)) / 25), 1.1);
        ruler->low = fmax(low / factor, DBL_TRUE_MIN);
        ruler->high = fmin(high * factor, DBL_MAX);
        return;
    }
    const double size = fmax(fabs(low), fabs(high));
    double margin = (high / 2 - low / 2) / 12;
    if (!(margin > 1e-8 * size)) // The values are as good as equal.
        margin = size > 0 ? fmax(size / 10, DBL_MIN) : 1;
    ruler->low = low == 0 && ruler->axis->zero ? 0 : fmax(low - margin, -DBL_MAX);
    ruler->high = fmin(high + margin, DBL_MAX);
}

void weyl_settle_ruler(weyl_ruler *ruler, int wanted) {
    if (ruler->low > ruler->high)
        weyl_include(ruler, 1);
    if (ruler->axis->count > 0) {
        ruler->low = 0.5;
        ruler->high = (double)ruler->axis->count + 0.5;
    } else {
        pad(ruler);
    }
    (ruler->axis->log ? add_log_ticks : add_even_ticks)(ruler, wanted);
}

double weyl_place_on(const weyl_ruler *ruler, double value) {
    const double share = ruler->axis->log
                             ? (log(value) - log(ruler->low)) / (log(ruler->high) - log(ruler->low))
                             : (value / 2 - ruler->low / 2) / (ruler->high / 2 - ruler->low / 2);
    return ruler->from + fmin(fmax(share, 0), 1) * (ruler->to - ruler->from);
}
