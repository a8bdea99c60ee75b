// Shared libraries that are loaded on first use. Linking HDF5 would double the command's start-up.
#pragma once

#include <dlfcn.h>

#include "os/error.h"

/// Loads `path` unless `*library` is set. `package` is what to install if that fails.
static inline weyl_status weyl_load_library(void **library, const char *path, const char *package,
                                            weyl_error *error) {
    if (!*library)
        *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL); // Plugins look for its symbols.
    return *library ? WEYL_OK
                    : weyl_fail(error, WEYL_ERR_FILE,
                                "its format needs %s; install that, or build weyl again (%.200s)",
                                package, dlerror());
}

/// Ends the process with a message if there is no such symbol.
void *weyl_find_symbol(void *library, const char *name);

#define WEYL_SYMBOL_NAME(symbol) #symbol
/// A function or variable that the library's header declares.
#define WEYL_SYMBOL(library, symbol)                                                               \
    (*__extension__(__typeof__(&(symbol))) weyl_find_symbol(library, WEYL_SYMBOL_NAME(symbol)))
