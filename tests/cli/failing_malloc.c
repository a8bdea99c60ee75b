// A library to preload, which makes allocation number FAIL_AT fail wherever it is made: in the
// command, in the C library or in another. Without FAIL_AT it prints how many there were.
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");

typedef int start_function(void *, int, char **, void *, void *, void *, void *);
start_function start_main __asm__("__libc_start_main");

static atomic_bool started;
static atomic_long made;
static long chosen;

static void tell(void) {
    (void)fprintf(stderr, "%ld\n", (long)made);
}

// The libraries have loaded by now. They have no way to report a failure before that.
int start_main(void *main, int argc, char **argv, void *init, void *end, void *unload, void *top) {
    const char *text = getenv("FAIL_AT");
    chosen = text ? strtol(text, NULL, 10) : -1;
    start_function *start = __extension__(start_function *) dlsym(RTLD_NEXT, "__libc_start_main");
    if (!text && atexit(tell) != 0)
        abort();
    started = true;
    return start(main, argc, argv, init, end, unload, top);
}

static bool fails(void) {
    if (!started || made++ != chosen)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : real_realloc(ptr, size);
}
