#include "io/formats/hdf5/objects.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/cells/cell.h"

enum { READ_ONLY = 0, SLAB_ENTRIES = 1 << 21, LZF_FILTER = 32000 };

void *weyl_hdf5_library;
static void *lzf_library;

void weyl_hdf5_close(const hid_t *handle) {
    if (*handle >= 0)
        (void)H5(Idec_ref)(*handle);
}

static herr_t keep_first(unsigned depth, const H5E_error2_t *entry, void *cause) {
    const char *text = entry->desc ? entry->desc : "";
    if (depth == 0)
        *(weyl_cell_excerpt *)cause = weyl_excerpt_of(text, (int64_t)strcspn(text, ":,("));
    return 0;
}

weyl_status weyl_hdf5_damaged(weyl_reader *reader) {
    weyl_cell_excerpt cause = {"unexpected contents"};
    (void)H5(Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
    if (strstr(cause.text, "version")) {
        unsigned version[3] = {0};
        (void)H5(get_libversion)(version, version + 1, version + 2);
        return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                         "HDF5 %u.%u cannot read it (%s): a newer HDF5 wrote it, unless it is "
                         "damaged; save it in an older form, in h5py without libver=\"latest\"",
                         version[0], version[1], cause.text);
    }
    const bool in_use = strstr(cause.text, " lock") || strstr(cause.text, "open for write");
    return weyl_fail(reader->job.error, WEYL_ERR_DATA, "HDF5 cannot read it (%s); %s", cause.text,
                     in_use ? "close any program that is writing it"
                            : "it is damaged or unfinished, so copy or save it again");
}

/// h5py's LZF filter, for reading. Its third parameter is the usual size of a chunk.
static size_t unpack_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t size,
                         size_t *room, void **buffer) {
    (void)flags;
    const size_t usual = count >= 3 && parameters[2] > 0 ? parameters[2] : size + 1;
    for (size_t tried = usual; tried <= UINT_MAX; tried *= 2) {
        void *plain = H5(allocate_memory)(tried, false);
        const size_t unpacked = plain ? WEYL_SYMBOL(lzf_library, lzf_decompress)(
                                            *buffer, (unsigned)size, plain, (unsigned)tried)
                                      : 0;
        if (unpacked > 0) {
            (void)H5(free_memory)(*buffer);
            *buffer = plain;
            *room = tried;
            return unpacked;
        }
        const bool too_small = errno == E2BIG;
        (void)H5(free_memory)(plain);
        if (!too_small)
            break;
    }
    return 0;
}

weyl_status weyl_hdf5_load(weyl_error *error) {
    WEYL_TRY(weyl_load_library(&weyl_hdf5_library, WEYL_HDF5_LIBRARY, "the HDF5 library", error));
    WEYL_TRY(weyl_load_library(&lzf_library, WEYL_LZF_LIBRARY, "liblzf", error));
    (void)H5(
        dont_atexit)(); // Files are closed by then, and its clean-up can crash after a failure.
    if (H5(open)() < 0)
        return weyl_no_memory(error);
    (void)H5(Eset_auto2)(H5E_DEFAULT, NULL, NULL);
    (void)H5(Zregister)(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                        .id = LZF_FILTER,
                                        .decoder_present = 1,
                                        .name = "lzf",
                                        .filter = unpack_lzf});
    return WEYL_OK;
}

weyl_status weyl_hdf5_open_file(weyl_reader *reader, hid_t *file) {
    WEYL_TRY(weyl_hdf5_load(reader->job.error));
    WEYL_TRY(weyl_require_path(reader));
    H5_OWNED access = H5(Pcreate)(H5(P_CLS_FILE_ACCESS_ID_g));
    if (reader->copy >= 0) // The default driver wants a path that a file in memory does not have.
        (void)H5(Pset_fapl_stdio)(access);
    *file = H5(Fopen)(reader->path, READ_ONLY, access);
    return *file >= 0 ? WEYL_OK : weyl_hdf5_damaged(reader);
}

hid_t weyl_hdf5_open(hid_t parent, const char *path) {
    return H5(Oopen)(parent, path, H5P_DEFAULT);
}

bool weyl_hdf5_has(hid_t parent, const char *path) {
    H5_OWNED object = weyl_hdf5_open(parent, path);
    return object >= 0;
}

static bool has_field(hid_t type, const char *name) {
    return H5(Tget_class)(type) == H5T_COMPOUND && H5(Tget_member_index)(type, name) >= 0;
}

weyl_npy weyl_hdf5_describe(hid_t object) {
    H5_OWNED type = H5(Dget_type)(object);
    H5_OWNED space = H5(Dget_space)(object);
    hsize_t shape[H5S_MAX_RANK];
    weyl_npy a = {.axes = H5(Sget_simple_extent_dims)(space, shape, NULL), .size = 8};
    const H5T_class_t class = H5(Tget_class)(type);
    if (a.axes < 0 || H5(Sget_simple_extent_type)(space) == H5S_NULL)
        return (weyl_npy){0};
    for (int axis = 0; axis < a.axes && axis < WEYL_MOST_AXES; axis++)
        a.shape[axis] = shape[axis] < INT64_MAX ? (int64_t)shape[axis] : INT64_MAX;
    if (class == H5T_FLOAT && H5(Tget_size)(type) == 4)
        a.size = 4;
    if (class == H5T_FLOAT || class == H5T_INTEGER || class == H5T_ENUM) // h5py's booleans.
        a.kind = 'f';
    if (has_field(type, "imag") || (has_field(type, "r") && has_field(type, "i")))
        a.kind = 'c';
    return a;
}

static weyl_status check_filters(weyl_reader *reader, hid_t properties) {
    for (int i = 0; i < H5(Pget_nfilters)(properties); i++) {
        char name[64] = "";
        const H5Z_filter_t filter =
            H5(Pget_filter2)(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5(Zfilter_avail)(filter) <= 0)
            return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                             "it is compressed with HDF5 filter %d (%s), which is not installed; "
                             "install its plugin, or save the file with gzip compression",
                             filter, weyl_excerpt_of(name, (int64_t)strlen(name)).text);
    }
    return WEYL_OK;
}

/// Whether HDF5 finds source `index` of a virtual array: beside its file, or where the name leads.
static bool has_source(hid_t array, hid_t properties, size_t index, char name[PATH_MAX]) {
    char inner[PATH_MAX] = "";
    char own[PATH_MAX] = "";
    char beside[2 * PATH_MAX];
    H5_OWNED file = H5(Iget_file_id)(array);
    (void)H5(Pget_virtual_filename)(properties, index, name, PATH_MAX - 1);
    (void)H5(Pget_virtual_dsetname)(properties, index, inner, sizeof inner - 1);
    (void)H5(Fget_name)(file, own, sizeof own);
    if (strchr(name, '%') || strchr(inner, '%') || getenv("HDF5_VDS_PREFIX"))
        return true; // A pattern, or a search path: only HDF5 can tell.
    if (strcmp(name, ".") == 0)
        return weyl_hdf5_has(file, inner);
    const char *last = strrchr(name, '/');
    const char *relative = *name == '/' ? last + 1 : name;
    const int folder = strrchr(own, '/') ? (int)(strrchr(own, '/') - own) + 1 : 0;
    (void)snprintf(beside, sizeof beside, "%.*s%s", folder, own, relative);
    const char *const tried[] = {*name == '/' ? name : beside, beside, relative};
    for (size_t i = 0; i < sizeof tried / sizeof *tried; i++) {
        H5_OWNED source = H5(Fopen)(tried[i], READ_ONLY, H5P_DEFAULT);
        if (source >= 0)
            return weyl_hdf5_has(source, inner);
    }
    return false;
}

/// HDF5 silently reads the absent parts of a virtual array as zeros.
static weyl_status check_sources(weyl_reader *reader, hid_t array, hid_t properties) {
    char name[PATH_MAX] = "";
    size_t count = 0;
    if (H5(Pget_layout)(properties) == H5D_VIRTUAL)
        (void)H5(Pget_virtual_count)(properties, &count);
    for (size_t i = 0; i < count; i++)
        if (!has_source(array, properties, i, name))
            return weyl_fail(reader->job.error, WEYL_ERR_DATA,
                             "a part of its virtual array should be in %s, and is not; put that "
                             "file beside this one",
                             weyl_excerpt_of(name, (int64_t)strlen(name)).text);
    return WEYL_OK;
}

const char *weyl_hdf5_in_place(const weyl_reader *reader, hid_t array, hid_t type, double bytes) {
    H5_OWNED stored = H5(Dget_type)(array);
    const haddr_t offset =
        H5(Dget_offset)(array); // Defined only if it is contiguous, in this file.
    H5_OWNED file = H5(Iget_file_id)(array);
    char name[PATH_MAX] = ""; // A link may have led to another file.
    (void)H5(Fget_name)(file, name, sizeof name);
    const bool plain = offset != HADDR_UNDEF && H5(Tequal)(stored, type) > 0 &&
                       strcmp(name, reader->path) == 0 &&
                       (double)H5(Dget_storage_size)(array) == bytes &&
                       (double)offset + bytes <= (double)reader->source.size;
    return plain ? reader->source.data + offset : NULL;
}

// A slab of whole chunks at a time, so that the job can report progress and be cancelled.
weyl_status weyl_hdf5_read(weyl_reader *reader, hid_t array, hid_t type, const void *out) {
    H5_OWNED properties = H5(Dget_create_plist)(array);
    H5_OWNED space = H5(Dget_space)(array);
    hsize_t shape[H5S_MAX_RANK] = {1};
    hsize_t chunk[H5S_MAX_RANK] = {1};
    hsize_t start[H5S_MAX_RANK] = {0};
    const int axes = H5(Sget_simple_extent_dims)(space, shape, NULL);
    const hsize_t rows = shape[0];
    if (properties < 0 || axes < 1)
        return weyl_hdf5_damaged(reader);
    WEYL_TRY(check_filters(reader, properties));
    WEYL_TRY(check_sources(reader, array, properties));
    (void)H5(Pget_chunk)(properties, axes, chunk);
    hsize_t width = 1;
    H5_OWNED stored = H5(Dget_type)(array);
    double chunk_bytes = (double)chunk[0] * (double)H5(Tget_size)(stored);
    for (int axis = 1; axis < axes; axis++) {
        width *= shape[axis];
        chunk_bytes *= (double)chunk[axis];
    }
    WEYL_TRY(weyl_check_memory("one of its chunks", chunk_bytes, reader->options.room,
                               reader->job.error));
    const hsize_t height = chunk[0] ? chunk[0] : 1;
    const hsize_t step = (SLAB_ENTRIES / (width ? width : 1) / height + 1) * height;
    for (; start[0] < rows; start[0] += step) {
        WEYL_TRY(weyl_poll(&reader->job, (double)start[0] / (double)rows));
        shape[0] = rows - start[0] < step ? rows - start[0] : step;
        H5_OWNED slab = H5(Screate_simple)(axes, shape, NULL);
        char *to = (char *)out + start[0] * width * H5(Tget_size)(type);
        if (H5(Sselect_hyperslab)(space, H5S_SELECT_SET, start, NULL, shape, NULL) < 0 ||
            H5(Dread)(array, type, slab, space, H5P_DEFAULT, to) < 0)
            return weyl_hdf5_damaged(reader);
    }
    return WEYL_OK;
}

static hid_t open_attribute(hid_t object, const char *name, int64_t count) {
    H5_OWNED attribute = H5(Aopen)(object, name, H5P_DEFAULT);
    H5_OWNED space = H5(Aget_space)(attribute);
    return H5(Sget_simple_extent_npoints)(space) == count && H5(Iinc_ref)(attribute) > 0 ? attribute
                                                                                         : -1;
}

bool weyl_hdf5_integers(hid_t object, const char *attribute, int64_t count, int64_t *out) {
    H5_OWNED opened = open_attribute(object, attribute, count);
    return H5(Aread)(opened, H5(T_NATIVE_INT64_g), out) >= 0;
}

static weyl_attribute read_numbers(const void *object, const char *name) {
    H5_OWNED attribute = H5(Aopen)(*(const hid_t *)object, name, H5P_DEFAULT);
    H5_OWNED space = H5(Aget_space)(attribute);
    H5_OWNED type = H5(Aget_type)(attribute);
    const hssize_t count = H5(Sget_simple_extent_npoints)(space);
    weyl_attribute found = {.count = (int)count, .real = H5(Tget_class)(type) == H5T_FLOAT};
    found.single = found.real && H5(Tget_size)(type) == 4;
    if (count < 1 || count > WEYL_MOST_CODES ||
        H5(Aread)(attribute, H5(T_NATIVE_DOUBLE_g), found.values) < 0)
        return (weyl_attribute){0};
    return found;
}

weyl_packing weyl_hdf5_packing(hid_t array) {
    H5_OWNED type = H5(Dget_type)(array);
    const weyl_npy stored = {.kind = H5(Tget_class)(type) == H5T_FLOAT ? 'f' : 'i',
                             .size = (int64_t)H5(Tget_size)(type)};
    return weyl_find_packing(read_numbers, &array, &stored, NAN);
}

static bool was_taken(weyl_reader *reader, const void *memory) {
    return weyl_succeeds(reader, memory ? WEYL_OK : weyl_no_memory(reader->job.error));
}

/// Reads `count` strings of type `text` from an attribute or array, as the field "index" if asked.
static const char **read_strings(weyl_reader *reader, hid_t object, hid_t text, bool field,
                                 int64_t count) {
    WEYL_SCRATCH(scratch);
    weyl_scratch *keep = &reader->table->memory;
    const bool variable = H5(Tis_variable_str)(text) > 0;
    const size_t size = H5(Tget_size)(text);
    if (H5(Tget_class)(text) != H5T_STRING ||
        ((count > 1 || size > SLAB_ENTRIES) &&
         weyl_check_memory("", (double)count * (double)(size + 128), reader->options.room, NULL) !=
             WEYL_OK))
        return NULL;
    H5_OWNED record = H5(Tcreate)(H5T_COMPOUND, size);
    char *raw = weyl_alloc_zeros(&scratch, count, 1, size);
    const char **strings = raw ? weyl_alloc(keep, count, 1, sizeof *strings) : NULL;
    if (!was_taken(reader, strings) || (field && H5(Tinsert)(record, "index", 0, text) < 0) ||
        (H5(Iget_type)(object) == H5I_ATTR
             ? H5(Aread)(object, text, raw)
             : H5(Dread)(object, field ? record : text, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw)) < 0)
        return NULL;
    char **pointers = (char **)(void *)raw;
    int64_t total = count * (int64_t)(variable ? 1 : size + 1);
    for (int64_t i = 0; variable && i < count; i++)
        total += pointers[i] ? (int64_t)strlen(pointers[i]) : 0;
    char *at = weyl_alloc_zeros(keep, total, 1, 1);
    bool valid = was_taken(reader, at);
    for (int64_t i = 0; i < count; i++) {
        const char *from = !variable ? raw + (size_t)i * size : pointers[i] ? pointers[i] : "";
        const size_t length = variable ? strlen(from) : strnlen(from, size);
        valid = valid && weyl_is_text(from, (int64_t)length);
        if (valid) {
            strings[i] = strncpy(at, from, length);
            at += length + 1;
        }
        if (variable)
            (void)H5(free_memory)(pointers[i]);
    }
    return valid ? strings : NULL;
}

const char *weyl_hdf5_text(weyl_reader *reader, hid_t object, const char *attribute) {
    H5_OWNED opened = open_attribute(object, attribute, 1);
    H5_OWNED type = H5(Aget_type)(opened);
    const char **strings = read_strings(reader, opened, type, false, 1);
    return strings ? *strings : "";
}

const char *const *weyl_hdf5_names(weyl_reader *reader, hid_t array, int64_t count) {
    const weyl_npy a = weyl_hdf5_describe(array);
    H5_OWNED type = H5(Dget_type)(array);
    const bool field = has_field(type, "index");
    H5_OWNED text =
        field ? H5(Tget_member_type)(type, (unsigned)H5(Tget_member_index)(type, "index")) : -1;
    return a.axes == 1 && a.shape[0] == count
               ? read_strings(reader, array, field ? text : type, field, count)
               : NULL;
}
