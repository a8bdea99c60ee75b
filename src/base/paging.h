// Memory that lives in a file, so that data can exceed the limit set by weyl_limit_memory.
#pragma once

/** An estimate of the extra seconds per byte that one pass over the memory at `address` costs: 0
 * unless it is paged. It depends only on sizes, so that choices made by it repeat. */
double weyl_paging_cost(const void *address);
