#include "base/paging.h"

double weyl_paging_cost(const void *address) {
    (void)address;
    return 0;
}
