// NetCDF files and their variables, through the netCDF library.
#pragma once

#include <netcdf.h>

#include "io/arrays/packing.h"
#include "os/command/library.h"

extern void *weyl_netcdf_library;
#define NC(name) WEYL_SYMBOL(weyl_netcdf_library, nc_##name)

typedef struct {
    int root;
    bool open;
    weyl_scratch memory;
} weyl_netcdf_file;

#define WEYL_NETCDF(name) __attribute__((cleanup(weyl_netcdf_close))) weyl_netcdf_file name = {0}
void weyl_netcdf_close(weyl_netcdf_file *file);

weyl_status weyl_netcdf_load(weyl_error *error);

/// Opens bytes, never a name: the library would fetch a name that looks like a URL.
weyl_status weyl_netcdf_open(const weyl_source *bytes, weyl_netcdf_file *file, weyl_error *error);

/// The status for a code that the library returned while reading.
weyl_status weyl_netcdf_status(int code, weyl_error *error);

typedef struct {
    int group, id;
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int dimensions[WEYL_MOST_AXES];
    weyl_npy array; ///< `kind` is 0 unless it holds numbers, and `size` is 0 for a user's type.
} weyl_netcdf_variable;

/// Fails with one of the library's codes.
int weyl_netcdf_describe(int group, int id, weyl_netcdf_variable *variable);

/// The variable at `path` from `group`. A plain name is also sought in the groups above.
bool weyl_netcdf_find(int group, const char *path, weyl_netcdf_variable *variable);

/// A weyl_attribute_reader for a weyl_netcdf_variable.
weyl_attribute weyl_netcdf_numbers(const void *variable, const char *name);

/** Calls `visit` for each variable that the attributes of `variable` name as describing it, such
 * as its coordinates or their bounds, until one gives a code other than 0. */
int weyl_netcdf_visit_companions(const weyl_netcdf_variable *variable,
                                 int (*visit)(void *context, const weyl_netcdf_variable *companion),
                                 void *context);
