#include "base/select.h"

double weyl_select(double *values, int64_t count, int64_t place) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = values[place];
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                const double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < place ? i : low;
        high = place < i ? j : high;
    }
    return values[place];
}
