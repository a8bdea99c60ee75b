// A small job for each public function and each route through it. A new solver, noise model, source
// or format adds its own, and is then tested with failing allocations, cancelling and threads.
#pragma once

#include "schema/jobs.h"
#include "support/signals.h"

/// One call of a route.
typedef struct {
    weyl_run run;
    weyl_error error;
    uint64_t digest; ///< Of every number that came out.
} attempt;

/// It asserts nothing and frees what it gets, so any thread may call it.
typedef weyl_status route_function(const void *inputs, attempt *a);

typedef struct route {
    char name[80];
    route_function *function;
    const void *inputs;
    int64_t memory_limit;
    struct route *next;
} route;

/** Routes last until the test ends, and work in a folder of their own. Stepping to one sets its
 * limit on memory. NULL follows the last. */
const route *first_route(void);
const route *next_route(const route *r);

/// Whether the variable WEYL_EXHAUSTIVE asks for the form of the tests that takes minutes.
bool is_exhaustive(void);

// For the files that define routes.

/// `inputs` is a pointer to a struct, which is copied.
#define ADD_ROUTE(function, inputs, ...) add_route(function, inputs, sizeof *(inputs), __VA_ARGS__)
void add_route(route_function *function, const void *inputs, size_t size, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/// Sets a limit for the routes that are added next, and for the arrays that are taken for them.
void limit_routes(int64_t bytes);

void add_denoise_routes(void);
void add_other_routes(void);
void add_worker_routes(void);
void add_file_routes(void);

typedef struct {
    weyl_matrix y;
    int reads; ///< Unguarded, so that a race detector sees whether they come one at a time.
} source;
/// Reads `s->y` in about four blocks.
weyl_blocks blocks_of(source *s);

void digest_matrix(attempt *a, weyl_matrix matrix);
/// Digests a result and, unless `inputs` is NULL, its page and its plot.
weyl_status present(attempt *a, const weyl_schema *type, const void *result,
                    const weyl_report_options *inputs);

#define FREED_BY(release) __attribute__((cleanup(release)))
