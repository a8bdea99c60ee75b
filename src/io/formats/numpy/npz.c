#include "io/formats/numpy/npz.h"

#include <iconv.h>
#include <math.h>
#include <string.h>
#include <zip.h>

#include "base/matrix.h"
#include "io/cells/cell.h"
#include "os/command/output.h"

enum {
    MOST_DEFLATION = 1032, // Deflate cannot pack more bytes than this into one.
    MOST_ENTRIES = 4096,
    MOST_OVERHEAD = 512, // Of a member's headers without its name, or of the archive's end.
    CHUNK = 1 << 20,
    PEEKED = 1 << 14, // NumPy itself reads no longer header by default.
    FIXED_DATE =
        20 << 9 | 1 << 5 | 2, // 2 January 2000 in any time zone: equal models, equal files.
};

static const char SUFFIX[] = ".npy";
// UCS-4 is built into glibc, where UTF-32 is a module that small systems lack.
static const char *const NATIVE_UTF32 =
    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "UCS-4LE" : "UCS-4BE";

zip_t *weyl_npz_open(const char *path, const weyl_source *bytes) {
    zip_source_t *source = path ? zip_source_file_create(path, 0, -1, NULL)
                                : zip_source_buffer_create(bytes->data, bytes->size, 0, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!archive)
        zip_source_free(source);
    return archive;
}

void weyl_npz_close(zip_t **archive) {
    if (*archive)
        zip_discard(*archive);
}

static void drop_member(zip_file_t **member) {
    if (*member)
        (void)zip_fclose(*member);
}

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

static void drop_converter(iconv_t *converter) {
    if (is_open(*converter))
        (void)iconv_close(*converter);
}

#define DROPPED_BY(function) __attribute__((cleanup(function)))

void weyl_npz_free(weyl_npz *file) {
    weyl_release(&file->memory);
    *file = (weyl_npz){0};
}

static weyl_status append(weyl_npz *file, const char *name, const char *suffix, weyl_npy array,
                          weyl_error *error) {
    weyl_npz_entry *entry = NULL;
    char *copy = NULL;
    WEYL_ALLOC(entry, &file->memory, 1, 1, error);
    WEYL_ALLOC(copy, &file->memory, (int64_t)(strlen(name) + sizeof SUFFIX), 1, error);
    (void)stpcpy(stpcpy(copy, name), suffix);
    *entry = (weyl_npz_entry){.name = copy, .array = array, .count = 1};
    for (int axis = 0; axis < array.axes; axis++)
        if (__builtin_mul_overflow(entry->count, array.shape[axis], &entry->count))
            return weyl_fail(error, WEYL_ERR_DATA, "%.80s has an impossible shape", name);
    *(file->last ? &file->last->next : &file->first) = entry;
    file->last = entry;
    return WEYL_OK;
}

weyl_status weyl_npz_add(weyl_npz *file, const char *name, weyl_npy like, void **data,
                         weyl_error *error) {
    WEYL_TRY(append(file, name, SUFFIX, like, error));
    char *bytes = NULL; // The header lies in front of the data.
    WEYL_ALLOC_ZEROS(bytes, &file->memory, WEYL_NPY_HEADER_SIZE + file->last->count * like.size, 1,
                     error);
    weyl_npy_header(&like, bytes);
    file->last->array.data = *data = bytes + WEYL_NPY_HEADER_SIZE;
    return WEYL_OK;
}

/// Converts up to the first invalid character, and is false if there is one.
static bool convert(iconv_t converter, const char *from, size_t size, char *to, size_t room) {
    return iconv(converter, (char **)&from, &size, &to, &room) != (size_t)-1;
}

weyl_status weyl_npz_add_texts(weyl_npz *file, const char *name, const char *const *texts, int axes,
                               int64_t count, weyl_error *error) {
    DROPPED_BY(drop_converter) iconv_t converter = iconv_open(NATIVE_UTF32, "UTF-8");
    if (!is_open(converter))
        return weyl_no_memory(error);
    weyl_npy like = {.kind = 'U', .size = 4, .axes = axes, .shape = {count}};
    for (int64_t i = 0; i < count; i++)
        like.size = weyl_max(like.size, 4 * (int64_t)strlen(texts[i]));
    void *data = NULL;
    WEYL_TRY(weyl_npz_add(file, name, like, &data, error));
    for (int64_t i = 0; i < count; i++) // A note may have been cut within a character.
        (void)convert(converter, texts[i], strlen(texts[i]), (char *)data + i * like.size,
                      (size_t)like.size);
    return WEYL_OK;
}

weyl_status weyl_npz_texts(weyl_npz *file, const weyl_npz_entry *entry, const char ***texts,
                           weyl_error *error) {
    const weyl_npy *a = &entry->array;
    const bool little = a->swapped != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    DROPPED_BY(drop_converter)
    iconv_t converter = iconv_open("UTF-8", little ? "UCS-4LE" : "UCS-4BE");
    if (!is_open(converter))
        return weyl_no_memory(error);
    char *text = NULL;
    WEYL_ALLOC(*texts, &file->memory, entry->count, 1, error);
    WEYL_ALLOC_ZEROS(text, &file->memory, entry->count, a->size + 1, error);
    for (int64_t i = 0; i < entry->count; i++, text += a->size + 1) {
        if (!convert(converter, a->data + i * a->size, (size_t)a->size, text, (size_t)a->size) ||
            !weyl_is_text(text, (int64_t)strlen(text)))
            return weyl_fail(error, WEYL_ERR_DATA, "%.80s holds invalid text", entry->name);
        (*texts)[i] = text;
    }
    return WEYL_OK;
}

const weyl_npz_entry *weyl_npz_find(const weyl_npz *file, const char *name) {
    const size_t size = strlen(name);
    for (const weyl_npz_entry *entry = file->first; entry; entry = entry->next)
        if (strncmp(entry->name, name, size) == 0 && strcmp(entry->name + size, SUFFIX) == 0)
            return entry;
    return NULL;
}

static bool pack_entry(zip_t *archive, const weyl_npz_entry *entry) {
    zip_source_t *source = zip_source_buffer(
        archive, entry->array.data - WEYL_NPY_HEADER_SIZE,
        (zip_uint64_t)(WEYL_NPY_HEADER_SIZE + entry->count * entry->array.size), 0);
    const zip_int64_t index = source ? zip_file_add(archive, entry->name, source, 0) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_dostime(archive, (zip_uint64_t)index, 0, FIXED_DATE, 0) == 0;
}

/// Room that is known to be enough for an archive. Unlike libzip's own, it obeys the memory limit.
typedef struct {
    char *bytes;
    zip_uint64_t capacity, size, at;
    zip_error_t error;
} packing;

static zip_int64_t fail_packing(packing *p, int cause) {
    zip_error_set(&p->error, cause, 0);
    return -1;
}

static zip_int64_t serve_libzip(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    packing *p = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: // An empty file.
        zip_stat_init(data);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&p->error, data, size);
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)p->at;
    case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(p->at, p->size, data, size, &p->error);
        p->at = to < 0 ? p->at : (zip_uint64_t)to;
        return to < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_WRITE:
        if (size > p->capacity - p->at)
            return fail_packing(p, ZIP_ER_MEMORY);
        memcpy(p->bytes + p->at, data, size);
        p->at += size;
        p->size = p->at > p->size ? p->at : p->size;
        return (zip_int64_t)size;
    default:
        return 0;
    }
}

/// Builds the archive, which can fail only for lack of memory.
static bool pack(const weyl_npz *file, packing *p) {
    zip_source_t *source = zip_source_function_create(serve_libzip, p, NULL);
    DROPPED_BY(weyl_npz_close)
    zip_t *archive = source ? zip_open_from_source(source, ZIP_TRUNCATE, NULL) : NULL;
    if (!archive) {
        zip_source_free(source);
        return false;
    }
    for (const weyl_npz_entry *entry = file->first; entry; entry = entry->next)
        if (!pack_entry(archive, entry))
            return false;
    if (zip_close(archive) != 0)
        return false;
    archive = NULL;
    return true;
}

weyl_status weyl_npz_write(const weyl_npz *file, const char *path, const weyl_run *run,
                           weyl_error *error) {
    WEYL_SCRATCH(scratch);
    WEYL_OUTPUT(output);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    job.stage = "saving";
    int64_t capacity = MOST_OVERHEAD;
    for (const weyl_npz_entry *entry = file->first; entry; entry = entry->next)
        capacity += MOST_OVERHEAD + 2 * (int64_t)strlen(entry->name) + WEYL_NPY_HEADER_SIZE +
                    entry->count * entry->array.size;
    packing p = {.capacity = (zip_uint64_t)capacity};
    WEYL_ALLOC(p.bytes, &scratch, capacity, 1, error);
    if (!pack(file, &p))
        return weyl_no_memory(error);
    WEYL_TRY(weyl_output_open(&output, path, error));
    for (int64_t done = 0, size = (int64_t)p.size; done < size; done += CHUNK) {
        WEYL_TRY(weyl_output_write(&output, p.bytes + done, (size_t)weyl_min(CHUNK, size - done),
                                   error));
        WEYL_TRY(weyl_poll(&job, (double)done / (double)size));
    }
    return weyl_output_commit(&output, error);
}

/// False if the member is shorter than `size`, or the job is cancelled.
static bool read_member(zip_file_t *member, char *bytes, int64_t size, weyl_job *job) {
    for (int64_t done = 0; done < size; done += CHUNK) {
        const int64_t step = weyl_min(CHUNK, size - done);
        if (zip_fread(member, bytes + done, (zip_uint64_t)step) != step ||
            !weyl_proceed(job, (double)done / (double)size))
            return false;
    }
    return true;
}

weyl_status weyl_npz_peek(zip_t *archive, uint64_t index, weyl_npy *a) {
    char bytes[PEEKED];
    DROPPED_BY(drop_member) zip_file_t *member = zip_fopen_index(archive, index, 0);
    const zip_int64_t size = member ? zip_fread(member, bytes, sizeof bytes) : 0;
    *a = (weyl_npy){.any = true};
    return weyl_npy_parse(&(weyl_source){.data = bytes, .size = (size_t)weyl_max(size, 0)}, a,
                          NULL);
}

weyl_status weyl_npz_unpack(weyl_npz *file, zip_t *archive, uint64_t index, double *budget,
                            weyl_job *job) {
    weyl_error *error = job->error;
    zip_stat_t about;
    zip_uint32_t comment_size = 0;
    if (zip_stat_index(archive, index, 0, &about) != 0)
        return weyl_fail(error, WEYL_ERR_DATA, "%s", zip_strerror(archive));
    // No checksum covers the length of a comment, and a wrong one swallows the next entries.
    (void)zip_file_get_comment(archive, index, &comment_size, ZIP_FL_ENC_RAW);
    *budget -= (double)about.size;
    if (*budget < 0 || comment_size > 0)
        return weyl_fail(error, WEYL_ERR_DATA, "%.80s claims an impossible size", about.name);
    char *bytes = NULL;
    WEYL_ALLOC(bytes, &file->memory, (int64_t)about.size + 1, 1, error);
    DROPPED_BY(drop_member) zip_file_t *member = zip_fopen_index(archive, index, 0);
    // Only a read past the end compares the checksum.
    const bool whole = member && read_member(member, bytes, (int64_t)about.size, job) &&
                       zip_fread(member, bytes + about.size, 1) == 0;
    WEYL_TRY(weyl_poll(job, NAN));
    if (!whole)
        return weyl_fail(error, WEYL_ERR_DATA, "%.80s is cut off or fails its checksum",
                         about.name);
    weyl_npy a = {.any = true};
    int64_t size = 0;
    const weyl_status status =
        weyl_npy_parse(&(weyl_source){.data = bytes, .size = about.size}, &a, NULL);
    if (status == WEYL_OK)
        WEYL_TRY(append(file, about.name, "", a, error));
    if (status != WEYL_OK || (a.size == 0 && file->last->count > 1) ||
        __builtin_mul_overflow(file->last->count, a.size, &size) ||
        size != bytes + about.size - a.data)
        return weyl_fail(error, WEYL_ERR_DATA, "%.80s is not a whole, plain array", about.name);
    return WEYL_OK;
}

weyl_status weyl_npz_read(weyl_npz *file, const char *path, const weyl_run *run,
                          weyl_error *error) {
    WEYL_SOURCE(bytes);
    weyl_job job;
    WEYL_TRY(weyl_start(&job, run, error));
    job.stage = "reading";
    WEYL_TRY(weyl_source_open(&bytes, path, 0, &job));
    DROPPED_BY(weyl_npz_close) zip_t *archive = weyl_npz_open(NULL, &bytes);
    if (!archive)
        return weyl_fail(error, WEYL_ERR_DATA, "it is not a whole .npz archive");
    const zip_int64_t count = zip_get_num_entries(archive, 0);
    if (count > MOST_ENTRIES)
        return weyl_fail(error, WEYL_ERR_DATA, "it holds more than %d arrays", MOST_ENTRIES);
    double budget = (double)bytes.size * MOST_DEFLATION;
    double claimed = 0;
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t about;
        claimed +=
            zip_stat_index(archive, (zip_uint64_t)i, 0, &about) == 0 ? (double)about.size : 0;
    }
    if (claimed <= budget) // Otherwise it is damaged.
        WEYL_TRY(weyl_check_room("its arrays", claimed, 0, error));
    for (zip_int64_t i = 0; i < count; i++)
        WEYL_TRY(weyl_npz_unpack(file, archive, (zip_uint64_t)i, &budget, &job));
    return WEYL_OK;
}
