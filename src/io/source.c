#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/matrix.h"
#include "base/paging.h"
#include "io/output.h"
#include "os/machine.h"
#include "os/temporary.h"

enum { STEP = 1 << 20, POLL_MILLISECONDS = 50, BEST_DEFLATE_RATIO = 1032 };

void weyl_source_close(weyl_source *source) {
    if (source->region)
        weyl_remove_region(source->region);
    if (source->buffer)
        (void)munmap(source->buffer, source->capacity);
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

weyl_status weyl_check_inputs(weyl_error *error) {
    if (!weyl_regions_changed())
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_FILE,
                     "the input was changed or cut short while in use; run again once nothing is "
                     "writing to it");
}

/// Bytes whose number is not known beforehand. Once they are many they pass on to a temporary file.
typedef struct {
    weyl_source recent;
    int file;
    int64_t filed, room;
} collector;

static void drop_collector(collector *c) {
    weyl_source_close(&c->recent);
    if (c->file >= 0)
        (void)close(c->file);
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

// Leaves STEP free bytes. Remapping moves no data, so the peak is the final size.
static weyl_status make_room(collector *c, weyl_error *error) {
    weyl_source *recent = &c->recent;
    if (c->room > 0 || weyl_memory_limit() == INT64_MAX)
        WEYL_TRY(weyl_check_memory("its contents", (double)recent->size, c->room, error));
    if (is_full(c))
        WEYL_TRY(pass_on(c, error));
    if (recent->capacity - recent->size >= STEP)
        return WEYL_OK;
    const size_t larger = 2 * recent->capacity + STEP;
    void *moved = recent->buffer ? mremap(recent->buffer, recent->capacity, larger, MREMAP_MAYMOVE)
                                 : mmap(NULL, larger, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (moved == MAP_FAILED)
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
    return weyl_fail(error, WEYL_ERR_FILE, "cannot be read: %s; check the path and its permissions",
                     strerror(errno));
}

static weyl_status read_stream(weyl_source *source, int file, int64_t room, weyl_job *job) {
    COLLECTOR(bytes, room);
    for (;;) {
        WEYL_TRY(weyl_poll(job, NAN));
        WEYL_TRY(make_room(&bytes, job->error));
        struct pollfd waiting = {.fd = file, .events = POLLIN};
        if (poll(&waiting, 1, POLL_MILLISECONDS) == 0) // A silent pipe must not block cancelling.
            continue;
        const ssize_t got = read(file, free_space(&bytes), STEP);
        if (got == 0)
            return hand_over(&bytes, source, job->error);
        if (got > 0)
            bytes.recent.size += (size_t)got;
        else if (errno != EINTR && errno != EAGAIN)
            return unreadable(job->error);
    }
}

static weyl_status load(weyl_source *source, int file, int64_t room, weyl_job *job) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return unreadable(job->error);
    if (S_ISDIR(about.st_mode))
        return weyl_fail(job->error, WEYL_ERR_FILE, "it is a folder; name a file in it");
    if (S_ISREG(about.st_mode) && about.st_size > 0 && lseek(file, 0, SEEK_CUR) == 0 &&
        map(source, file, (size_t)about.st_size))
        return WEYL_OK;
    return read_stream(source, file, room, job);
}

weyl_status weyl_source_open(weyl_source *source, const char *path, int64_t room, weyl_job *job) {
    if (strcmp(path, "-") == 0)
        return load(source, STDIN_FILENO, room, job);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return unreadable(job->error);
    const weyl_status status = load(source, file, room, job);
    (void)close(file);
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
    for (size_t left = source->size; left > 0;) {
        WEYL_TRY(weyl_poll(job, 1 - (double)left / (double)source->size));
        WEYL_TRY(make_room(&text, job->error));
        char *out = free_space(&text);
        size_t spare = STEP;
        if (iconv(converter, &in, &left, &out, &spare) == (size_t)-1 && errno != E2BIG)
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
    if ((intptr_t)converter == -1)
        return weyl_fail(job->error, WEYL_ERR_ARGUMENT,
                         "--encoding %.40s is unknown; use a name that `iconv -l` lists, such as "
                         "windows-1252",
                         encoding);
    const weyl_status status = recode(source, converter, encoding, room, job);
    (void)iconv_close(converter);
    return status;
}
