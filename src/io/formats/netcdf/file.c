#include "io/formats/netcdf/file.h"

#include <errno.h>
#include <netcdf_mem.h>
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "io/formats/hdf5/objects.h"
#include "io/formats/netcdf/classic.h"

// The library reads a classic header in windows of this size, and fails if one passes the end.
enum { HEADER_WINDOW = 4096, LONGEST_TEXT = 4096 };

void *weyl_netcdf_library;

void weyl_netcdf_close(weyl_netcdf_file *file) {
    if (file->open)
        (void)NC(close)(file->root);
    file->open = false;
    weyl_release(&file->memory);
}

weyl_status weyl_netcdf_load(weyl_error *error) {
    WEYL_TRY(
        weyl_load_library(&weyl_netcdf_library, WEYL_NETCDF_LIBRARY, "the netCDF library", error));
    return weyl_hdf5_load(error);
}

weyl_status weyl_netcdf_status(int code, weyl_error *error) {
    if (code == NC_NOERR)
        return WEYL_OK;
    if (code == NC_ENOMEM || code == ENOMEM)
        return weyl_no_memory(error);
    const bool filter = code == NC_EFILTER || code == NC_ENOFILTER;
    return weyl_fail(error, WEYL_ERR_DATA,
                     filter ? "its compression needs a plugin that is not installed (%s); install "
                              "that, or save it with zlib compression"
                            : "it is a NetCDF file that is damaged or cut off (%s); copy or save "
                              "it again",
                     NC(strerror)(code));
}

weyl_status weyl_netcdf_open(const weyl_source *bytes, weyl_netcdf_file *file, weyl_error *error) {
    char *data = (char *)bytes->data;
    size_t size = bytes->size;
    size_t header = 0;
    if (weyl_is_netcdf(bytes))
        WEYL_TRY(weyl_check_classic(bytes, &header, error));
    WEYL_TRY(weyl_netcdf_load(error));
    if (header > 0 && size - header < HEADER_WINDOW) {
        size += HEADER_WINDOW;
        WEYL_ALLOC_ZEROS(data, &file->memory, (int64_t)size, 1, error);
        memcpy(data, bytes->data, bytes->size);
    }
    const int code = NC(open_mem)("input", NC_NOWRITE, size, data, &file->root);
    file->open = code == NC_NOERR;
    return weyl_netcdf_status(code, error);
}

/// Gives the attribute, or "" unless it is one string.
static const char *text_of(const weyl_netcdf_variable *v, const char *name,
                           char text[LONGEST_TEXT]) {
    nc_type type = NC_NAT;
    size_t count = 0;
    char *string = NULL;
    memset(text, 0, LONGEST_TEXT);
    (void)NC(inq_att)(v->group, v->id, name, &type, &count);
    if (type == NC_CHAR && count < LONGEST_TEXT)
        (void)NC(get_att_text)(v->group, v->id, name, text);
    if (type == NC_STRING && count == 1 && !NC(get_att_string)(v->group, v->id, name, &string)) {
        (void)snprintf(text, LONGEST_TEXT, "%s", string ? string : "");
        (void)NC(free_string)(1, &string);
    }
    return text;
}

int weyl_netcdf_describe(int group, int id, weyl_netcdf_variable *v) {
    static const char KINDS[NC_STRING + 1] = {
        [NC_BYTE] = 'i',  [NC_SHORT] = 'i',  [NC_INT] = 'i',  [NC_INT64] = 'i',
        [NC_UBYTE] = 'u', [NC_USHORT] = 'u', [NC_UINT] = 'u', [NC_UINT64] = 'u',
        [NC_FLOAT] = 'f', [NC_DOUBLE] = 'f'};
    char text[LONGEST_TEXT];
    size_t size = 0;
    *v = (weyl_netcdf_variable){.group = group, .id = id};
    weyl_npy *a = &v->array;
    int code = NC(inq_var)(group, id, v->name, &v->type, &a->axes, NULL, NULL);
    if (code || a->axes > WEYL_MOST_AXES)
        return code ? code : NC_EMAXDIMS;
    code = NC(inq_vardimid)(group, id, v->dimensions);
    for (int axis = 0; axis < a->axes && !code; axis++) {
        code = NC(inq_dimlen)(group, v->dimensions[axis], &size);
        a->shape[axis] = size < INT64_MAX ? (int64_t)size : INT64_MAX;
    }
    if (code || v->type <= NC_NAT || v->type > NC_STRING)
        return code;
    code = NC(inq_type)(group, v->type, NULL, &size);
    a->size = (int64_t)size;
    a->kind = KINDS[v->type];
    if (a->kind == 'i' &&
        (*text_of(v, "_Unsigned", text) | 0x20) == 't') // Classic has no such type.
        a->kind = 'u';
    return code;
}

bool weyl_netcdf_find(int group, const char *path, weyl_netcdf_variable *variable) {
    const bool plain = !strchr(path, '/');
    for (const char *slash = NULL; (slash = strchr(path, '/')); path = slash + 1) {
        char name[NC_MAX_NAME + 1];
        (void)snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);
        if (*name && NC(inq_grp_ncid)(group, name, &group))
            return false;
    }
    int id = 0;
    while (NC(inq_varid)(group, path, &id))
        if (!plain || NC(inq_grp_parent)(group, &group))
            return false;
    return weyl_netcdf_describe(group, id, variable) == NC_NOERR;
}

weyl_attribute weyl_netcdf_numbers(const void *variable, const char *name) {
    const weyl_netcdf_variable *v = variable;
    nc_type type = NC_NAT;
    size_t count = 0;
    (void)NC(inq_att)(v->group, v->id, name, &type, &count);
    weyl_attribute found = {.count = (int)count,
                            .real = type == NC_FLOAT || type == NC_DOUBLE,
                            .single = type == NC_FLOAT};
    if (count == 0 || count > WEYL_MOST_CODES ||
        NC(get_att_double)(v->group, v->id, name, found.values))
        return (weyl_attribute){0};
    return found;
}

int weyl_netcdf_visit_companions(const weyl_netcdf_variable *variable,
                                 int (*visit)(void *context, const weyl_netcdf_variable *companion),
                                 void *context) {
    // CF conventions, appendix A.
    static const char *const LISTS[] = {"coordinates",        "bounds",        "climatology",
                                        "grid_mapping",       "cell_measures", "formula_terms",
                                        "ancillary_variables"};
    int code = NC_NOERR;
    for (size_t i = 0; i < sizeof LISTS / sizeof *LISTS; i++) {
        char text[LONGEST_TEXT];
        char *rest = NULL;
        weyl_netcdf_variable companion;
        (void)text_of(variable, LISTS[i], text);
        for (char *word = strtok_r(text, " ", &rest); word && !code;
             word = strtok_r(NULL, " ", &rest))
            if (weyl_netcdf_find(variable->group, word, &companion) &&
                strcmp(companion.name, variable->name) != 0)
                code = visit(context, &companion);
    }
    return code;
}
