#include "io/table/source.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/matrix.h"
#include "base/paging.h"
#include "os/command/files.h"
#include "os/command/output.h"
#include "os/machine.h"
#include "os/temporary.h"

enum { STEP = 1 << 20, BEST_DEFLATE_RATIO = 1032 };

void weyl_source_close(weyl_source *source) {
    if (source->region)
        weyl_remove_region(source->region);
    if (source->buffer)
        (void)weyl_resize_buffer(source->buffer, source->capacity, 0);
    *source = (weyl_source){0};
}

weyl_status weyl_check_memory(const char *what, double bytes, int64_t room, weyl_error *error) {
    const double most = (double)(room > 0 ? room : weyl_machine_memory(""));
    if (bytes <= most)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_MEMORY,
                     "%s would take more than the %.0f MiB of memory that there is; save the "
                     "matrix as .npy, which is read in blocks",
                     what, ceil(most / 0x1p20));
}

weyl_status weyl_check_room(const char *what, double bytes, int64_t room, weyl_error *error) {
    if (room > 0 || weyl_memory_limit() == INT64_MAX)
        return weyl_check_memory(what, bytes, room, error);
    if (bytes <= fmax((double)weyl_memory_limit(), STEP) || bytes <= (double)weyl_temporary_room())
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_MEMORY,
                     "%s would take %.6g MiB, more than --memory allows or the temporary directory "
                     "%.200s has free (%.0f MiB); set TMPDIR to a folder with room",
                     what, ceil(bytes / 0x1p20), weyl_temporary_directory(),
                     floor((double)weyl_temporary_room() / 0x1p20));
}

weyl_status weyl_true_cause(weyl_status status, weyl_error *error) {
    const bool doubtful =
        status == WEYL_ERR_DATA || status == WEYL_ERR_FILE || status == WEYL_ERR_ARGUMENT;
    if (doubtful && errno == ENOMEM)
        return weyl_no_memory(error);
    return status;
}

/// Bytes whose number is not known beforehand. Once they are many they pass on to a temporary file.
typedef struct {
    weyl_source recent;
    int file;
    int64_t filed, room;
} collector;

static void drop_collector(collector *c) {
    weyl_source_close(&c->recent);
    weyl_close_file(c->file);
}

#define COLLECTOR(name, most)                                                                      \
    __attribute__((cleanup(drop_collector))) collector name = {.file = -1, .room = (most)}

static char *free_space(const collector *c) {
    return (char *)c->recent.buffer + c->recent.size;
}

static weyl_status cannot_file(const collector *c, weyl_error *error) {
    weyl_blame_temporary(error, c->filed + (int64_t)c->recent.size, errno);
    return WEYL_ERR_MEMORY;
}

static weyl_status pass_on(collector *c, weyl_error *error) {
    c->file = c->file < 0 ? weyl_open_temporary() : c->file;
    if (c->file < 0 || !weyl_write_all(c->file, c->recent.data, c->recent.size))
        return cannot_file(c, error);
    c->filed += (int64_t)c->recent.size;
    c->recent.size = 0;
    return WEYL_OK;
}

static bool is_full(const collector *c) {
    return (int64_t)c->recent.size >=
           weyl_max(STEP, c->file < 0 ? weyl_memory_limit() / 4 : WEYL_LARGEST_PAGE);
}

// Leaves STEP free bytes.
static weyl_status make_room(collector *c, weyl_error *error) {
    weyl_source *recent = &c->recent;
    if (c->room > 0 || weyl_memory_limit() == INT64_MAX)
        WEYL_TRY(weyl_check_memory("its contents", (double)recent->size, c->room, error));
    if (is_full(c))
        WEYL_TRY(pass_on(c, error));
    if (recent->capacity - recent->size >= STEP)
        return WEYL_OK;
    const size_t larger = 2 * recent->capacity + STEP;
    void *moved = weyl_resize_buffer(recent->buffer, recent->capacity, larger);
    if (!moved)
        return weyl_no_memory(error);
    *recent = (weyl_source){moved, recent->size, NULL, moved, larger};
    return WEYL_OK;
}

static bool map(weyl_source *source, int file, size_t size) {
    const weyl_region *region = weyl_map_input(file, size);
    if (region)
        *source = (weyl_source){.data = region->start, .size = size, .region = region};
    return region;
}

/// Replaces `source` by all that was collected.
static weyl_status hand_over(collector *c, weyl_source *source, weyl_error *error) {
    weyl_source_close(source);
    if (c->file >= 0 || is_full(c)) {
        WEYL_TRY(pass_on(c, error));
        return map(source, c->file, (size_t)c->filed) ? WEYL_OK : weyl_no_memory(error);
    }
    *source = c->recent;
    c->recent = (weyl_source){0};
    return weyl_check_room("its contents", (double)source->size, c->room, error);
}

static weyl_status unreadable(weyl_error *error) {
    if (errno == EISDIR)
        return weyl_fail(error, WEYL_ERR_FILE, "it is a folder; name a file in it");
    return weyl_fail(error, WEYL_ERR_FILE, "cannot be read: %s; check the path and its permissions",
                     strerror(errno));
}

static weyl_status read_stream(weyl_source *source, int file, int64_t room, weyl_job *job) {
    COLLECTOR(bytes, room);
    for (;;) {
        WEYL_TRY(weyl_poll(job, NAN));
        WEYL_TRY(make_room(&bytes, job->error));
        const int64_t got = weyl_read_some(file, free_space(&bytes), STEP);
        if (got == 0)
            return hand_over(&bytes, source, job->error);
        if (got > 0)
            bytes.recent.size += (size_t)got;
        else if (errno != EINTR && errno != EAGAIN)
            return unreadable(job->error);
    }
}

weyl_status weyl_source_open(weyl_source *source, const char *path, int64_t room, weyl_job *job) {
    size_t size = 0;
    const int file = weyl_open_input(path, &size);
    if (file < 0)
        return unreadable(job->error);
    const weyl_status status =
        size > 0 && map(source, file, size) ? WEYL_OK : read_stream(source, file, room, job);
    weyl_close_file(file);
    return status;
}

// A gzip file ends with its last member's size modulo 2^32, unless it was cut off.
static double stated_size(const weyl_source *packed) {
    double size = 0;
    for (size_t i = 1; i <= 4 && i <= packed->size; i++)
        size = 256 * size + (unsigned char)packed->data[packed->size - i];
    return size <= BEST_DEFLATE_RATIO * (double)packed->size ? size : 0;
}

// Tapes and some devices pad a file with zeros, which gzip ignores.
static bool is_padding(const Bytef *at, const Bytef *end) {
    while (at < end && *at == 0)
        at++;
    return at == end;
}

static void end_inflating(z_stream *stream) {
    (void)inflateEnd(stream);
}

weyl_status weyl_source_gunzip(weyl_source *source, int64_t room, weyl_job *job) {
    WEYL_TRY(weyl_check_room("unless it is cut off, its unpacked contents", stated_size(source),
                             room, job->error));
    COLLECTOR(plain, room);
    __attribute__((cleanup(end_inflating))) z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return weyl_no_memory(job->error);
    const Bytef *const end = (const Bytef *)source->data + source->size;
    stream.next_in = (const Bytef *)source->data;
    for (int result = Z_OK; result != Z_STREAM_END || !is_padding(stream.next_in, end);) {
        if (result == Z_STREAM_END) // Another member follows.
            (void)inflateReset(&stream);
        WEYL_TRY(weyl_poll(job, 1 - (double)(end - stream.next_in) / (double)source->size));
        WEYL_TRY(make_room(&plain, job->error));
        stream.avail_in = (uInt)weyl_min(end - stream.next_in, STEP);
        stream.next_out = (Bytef *)free_space(&plain);
        stream.avail_out = STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        plain.recent.size += STEP - stream.avail_out;
        if (result == Z_MEM_ERROR)
            return weyl_no_memory(job->error);
        if (result != Z_OK && result != Z_STREAM_END)
            return weyl_fail(job->error, WEYL_ERR_DATA,
                             "the gzip data is %s; copy or compress the file again",
                             result == Z_BUF_ERROR ? "cut off" : "damaged");
    }
    return hand_over(&plain, source, job->error);
}

static weyl_status recode(weyl_source *source, iconv_t converter, const char *encoding,
                          int64_t room, weyl_job *job) {
    COLLECTOR(text, room);
    char *in = (char *)source->data;
    size_t left = source->size;
    for (bool flushed = false; !flushed;) {
        flushed = left == 0; // Some encodings hold a letter back, in case an accent follows.
        WEYL_TRY(weyl_poll(job, 1 - (double)left / (double)source->size));
        WEYL_TRY(make_room(&text, job->error));
        char *out = free_space(&text);
        size_t spare = STEP;
        if (iconv(converter, flushed ? NULL : &in, &left, &out, &spare) == (size_t)-1 &&
            errno != E2BIG)
            return weyl_fail(job->error, WEYL_ERR_DATA,
                             "byte %zu is not %.40s text; name the right encoding with --encoding",
                             source->size - left + 1, encoding);
        text.recent.size += STEP - spare;
    }
    return hand_over(&text, source, job->error);
}

weyl_status weyl_source_to_utf8(weyl_source *source, const char *encoding, int64_t room,
                                weyl_job *job) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1 && strncmp(encoding, "UTF-", 4) == 0 &&
        strstr("16 32", encoding + 4))
        return weyl_fail(
            job->error, WEYL_ERR_DATA,
            "it is %s text, and this system's iconv lacks that module; save it as UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return weyl_fail(job->error, WEYL_ERR_ARGUMENT,
                         "--encoding %.40s is unknown; use a name that `iconv -l` lists, such as "
                         "windows-1252",
                         encoding);
    const weyl_status status = recode(source, converter, encoding, room, job);
    (void)iconv_close(converter);
    return status;
}
