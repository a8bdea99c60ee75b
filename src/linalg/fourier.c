// Stockham's mixed-radix algorithm. A length with a large prime factor becomes a convolution of a
// power of two (Bluestein 1970).
#include "linalg/fourier.h"

#include <math.h>
#include <string.h>

// A stage of radix r costs 8 r operations an entry, and Bluestein's two transforms about 300.
enum { LARGEST_RADIX = 37 };

static int64_t radix_of(int64_t length) {
    int64_t radix = 2;
    while (radix <= LARGEST_RADIX && length % radix != 0)
        radix++;
    return length % 4 == 0 ? 4 : radix;
}

static weyl_complex_lanes add(weyl_complex_lanes a, weyl_complex_lanes b, double sign) {
    return (weyl_complex_lanes){a.re + sign * b.re, a.im + sign * b.im};
}

/// Sets y[k stride] to the sum of x[j span] exp(-2 pi i j k / radix), times roots[k turn].
static void butterfly(const weyl_fourier_plan *plan, int64_t radix, const weyl_complex_lanes *x,
                      int64_t span, int64_t turn, weyl_complex_lanes *y, int64_t stride) {
    const weyl_phase *roots = plan->roots;
    if (radix == 4) {
        const weyl_complex_lanes sums[2] = {add(x[0], x[2 * span], 1),
                                            add(x[span], x[3 * span], 1)};
        const weyl_complex_lanes even = add(x[0], x[2 * span], -1);
        const weyl_complex_lanes odd = {x[span].im - x[3 * span].im, x[3 * span].re - x[span].re};
        y[0] = add(sums[0], sums[1], 1);
        y[stride] = weyl_rotate(add(even, odd, 1), roots[turn]);
        y[2 * stride] = weyl_rotate(add(sums[0], sums[1], -1), roots[2 * turn]);
        y[3 * stride] = weyl_rotate(add(even, odd, -1), roots[3 * turn]);
        return;
    }
    for (int64_t k = 0; k < radix; k++) {
        weyl_complex_lanes sum = x[0];
        for (int64_t j = 1, power = k; j < radix; j++, power += k - (power + k >= radix) * radix)
            sum = add(sum, weyl_rotate(x[j * span], roots[power * span]), 1);
        y[k * stride] = weyl_rotate(sum, roots[k * turn]);
    }
}

/// From `x` to `x` or `y`, whichever it returns.
static weyl_complex_lanes *stockham(const weyl_fourier_plan *plan, weyl_complex_lanes *x,
                                    weyl_complex_lanes *y) {
    for (int64_t stride = 1; stride < plan->size;) {
        const int64_t radix = radix_of(plan->size / stride);
        const int64_t span = plan->size / radix;
        for (int64_t turn = 0; turn < span; turn += stride)
            for (int64_t i = 0; i < stride; i++)
                butterfly(plan, radix, x + turn + i, span, turn, y + radix * turn + i, stride);
        weyl_complex_lanes *done = y;
        y = x;
        x = done;
        stride *= radix;
    }
    return x;
}

static weyl_phase phase_of(int64_t turns, int64_t whole) {
    const double angle = -2 * M_PI * (double)turns / (double)whole;
    return (weyl_phase){cos(angle), sin(angle)};
}

weyl_status weyl_plan_fourier(int64_t length, weyl_scratch *keep, weyl_fourier_plan *plan,
                              weyl_error *error) {
    WEYL_SCRATCH(scratch);
    int64_t rest = length;
    while (rest > 1 && radix_of(rest) <= LARGEST_RADIX)
        rest /= radix_of(rest);
    int64_t size = rest == 1 ? length : 1;
    while (rest > 1 && size < 2 * length - 1)
        size *= 2;
    *plan = (weyl_fourier_plan){.length = length, .size = size};
    WEYL_ALLOC(plan->roots, keep, size, 1, error);
    for (int64_t t = 0; t < size; t++)
        plan->roots[t] = phase_of(t, size);
    if (rest == 1)
        return WEYL_OK;
    weyl_complex_lanes *room = NULL;
    WEYL_ALLOC_ZEROS(room, &scratch, 2, size, error);
    WEYL_ALLOC(plan->chirp, keep, length + size, 1, error);
    plan->kernel = plan->chirp + length;
    for (int64_t t = 0, square = 0; t < length; square = (square + 2 * t + 1) % (2 * length), t++) {
        plan->chirp[t] = phase_of(square, 2 * length);
        room[t].re[0] = plan->chirp[t].re / (double)size;
        room[t].im[0] = -plan->chirp[t].im / (double)size;
        room[(size - t) % size] = room[t];
    }
    room = stockham(plan, room, room + size);
    for (int64_t t = 0; t < size; t++)
        plan->kernel[t] = (weyl_phase){room[t].re[0], room[t].im[0]};
    return WEYL_OK;
}

weyl_complex_lanes *weyl_fourier(const weyl_fourier_plan *plan, weyl_complex_lanes *room) {
    const int64_t size = plan->size;
    if (!plan->chirp)
        return stockham(plan, room, room + size);
    for (int64_t t = 0; t < plan->length; t++)
        room[t] = weyl_rotate(room[t], plan->chirp[t]);
    memset(room + plan->length, 0, (size_t)(size - plan->length) * sizeof *room);
    weyl_complex_lanes *x = stockham(plan, room, room + size);
    for (int64_t t = 0; t < size; t++) { // The inverse transform is the conjugate's, conjugated.
        room[t] = weyl_rotate(x[t], plan->kernel[t]);
        room[t].im = -room[t].im;
    }
    x = stockham(plan, room, room + size);
    for (int64_t t = 0; t < plan->length; t++)
        x[t] = weyl_rotate((weyl_complex_lanes){x[t].re, -x[t].im}, plan->chirp[t]);
    return x;
}
