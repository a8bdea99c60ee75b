// The limit that weyl_limit_memory sets: what stays in memory, and what lives in a file.
#pragma once

#include "base/status.h"
#include "os/regions.h"
#include "weyl/paging.h"

/// In bytes; INT64_MAX if there is none.
int64_t weyl_memory_limit(void);

/** Whether `bytes` more may be ordinary memory, as they always may if `urgent`. If so they are
 * counted until weyl_refund_memory. Only for use under a limit. */
bool weyl_claim_memory(int64_t bytes, bool urgent);
void weyl_refund_memory(int64_t bytes);

/// `bytes` zeros in a temporary file whose space is reserved, or NULL.
const weyl_region *weyl_spill(int64_t bytes);

/// Says that `bytes` could not be kept in a temporary file. `cause` is a value of errno.
void weyl_blame_temporary(weyl_error *error, int64_t bytes, int cause);

/// Ordinary memory has run out, so an earlier weyl_spill is no longer the failure to report.
void weyl_note_plain_shortage(void);

/// Maps an input for reading, or gives NULL.
const weyl_region *weyl_map_input(int file, size_t size);

/// The region that holds `address`, or NULL if there is none or everything has fitted the limit.
const weyl_region *weyl_paged(const void *address);

/** An estimate of the extra seconds per byte that one pass over the memory at `address` costs: 0
 * unless it is paged. It depends only on sizes, so that choices made by it repeat. */
double weyl_paging_cost(const void *address);

/// Whether the regions are too large for the system's file cache, so that each pass reads the disk.
bool weyl_pages_from_disk(void);
