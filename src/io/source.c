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

enum { STEP = 1 << 20, POLL_MILLISECONDS = 50, BEST_DEFLATE_RATIO = 1032 };

void weyl_source_close(weyl_source *source) {
    if (source->mapping)
        (void)munmap(source->mapping, source->mapped);
    *source = (weyl_source){0};
}

int64_t weyl_memory_limit(int64_t memory) {
    return memory > 0 ? memory : (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

weyl_status weyl_check_memory(const char *what, double bytes, int64_t memory, weyl_error *error) {
    if (bytes <= (double)memory)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_MEMORY,
                     "%s would take more than the %.0f MiB of memory allowed; raise --memory, or "
                     "save the matrix as an uncompressed .npy of floats, which is read in place",
                     what, ceil((double)memory / 0x1p20));
}

static char *free_space(const weyl_source *buffer) {
    return (char *)buffer->mapping + buffer->size;
}

// Leaves STEP free bytes. Remapping moves no data, so the peak is the final size.
static weyl_status make_room(weyl_source *buffer, int64_t memory, weyl_job *job) {
    WEYL_TRY(weyl_check_memory("its contents", (double)buffer->size, memory, job->error));
    if (buffer->mapped - buffer->size >= STEP)
        return WEYL_OK;
    const size_t larger = 2 * buffer->mapped + STEP;
    void *moved = buffer->mapping ? mremap(buffer->mapping, buffer->mapped, larger, MREMAP_MAYMOVE)
                                  : mmap(NULL, larger, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (moved == MAP_FAILED)
        return weyl_no_memory(job->error);
    *buffer = (weyl_source){moved, buffer->size, moved, larger};
    return WEYL_OK;
}

static void replace(weyl_source *source, weyl_source *replacement) {
    weyl_source_close(source);
    *source = *replacement;
    *replacement = (weyl_source){0};
}

static weyl_status unreadable(weyl_error *error) {
    return weyl_fail(error, WEYL_ERR_FILE, "cannot be read: %s; check the path and its permissions",
                     strerror(errno));
}

static weyl_status read_stream(weyl_source *source, int file, int64_t memory, weyl_job *job) {
    for (;;) {
        WEYL_TRY(weyl_poll(job, NAN));
        WEYL_TRY(make_room(source, memory, job));
        struct pollfd waiting = {.fd = file, .events = POLLIN};
        if (poll(&waiting, 1, POLL_MILLISECONDS) == 0) // A silent pipe must not block cancelling.
            continue;
        const ssize_t got = read(file, free_space(source), STEP);
        if (got == 0)
            return WEYL_OK;
        if (got > 0)
            source->size += (size_t)got;
        else if (errno != EINTR && errno != EAGAIN)
            return unreadable(job->error);
    }
}

static weyl_status load(weyl_source *source, int file, int64_t memory, weyl_job *job) {
    struct stat about;
    if (fstat(file, &about) != 0)
        return unreadable(job->error);
    if (S_ISDIR(about.st_mode))
        return weyl_fail(job->error, WEYL_ERR_FILE, "it is a folder; name a file in it");
    if (S_ISREG(about.st_mode) && about.st_size > 0 && lseek(file, 0, SEEK_CUR) == 0) {
        const size_t size = (size_t)about.st_size;
        void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
        if (mapping != MAP_FAILED) {
            *source = (weyl_source){mapping, size, mapping, size};
            return WEYL_OK;
        }
    }
    return read_stream(source, file, memory, job);
}

weyl_status weyl_source_open(weyl_source *source, const char *path, int64_t memory, weyl_job *job) {
    if (strcmp(path, "-") == 0)
        return load(source, STDIN_FILENO, memory, job);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return unreadable(job->error);
    const weyl_status status = load(source, file, memory, job);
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

static void end_inflating(z_stream *stream) {
    (void)inflateEnd(stream);
}

weyl_status weyl_source_gunzip(weyl_source *source, int64_t memory, weyl_job *job) {
    WEYL_TRY(weyl_check_memory("unless it is cut off, its unpacked contents", stated_size(source),
                               memory, job->error));
    WEYL_SOURCE(plain);
    __attribute__((cleanup(end_inflating))) z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return weyl_no_memory(job->error);
    const Bytef *const end = (const Bytef *)source->data + source->size;
    stream.next_in = (const Bytef *)source->data;
    for (int result = Z_OK; result != Z_STREAM_END || stream.next_in < end;) {
        if (result == Z_STREAM_END) // Another member follows.
            (void)inflateReset(&stream);
        WEYL_TRY(weyl_poll(job, 1 - (double)(end - stream.next_in) / (double)source->size));
        WEYL_TRY(make_room(&plain, memory, job));
        stream.avail_in = (uInt)weyl_min(end - stream.next_in, STEP);
        stream.next_out = (Bytef *)free_space(&plain);
        stream.avail_out = STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        plain.size += STEP - stream.avail_out;
        if (result == Z_MEM_ERROR)
            return weyl_no_memory(job->error);
        if (result != Z_OK && result != Z_STREAM_END)
            return weyl_fail(job->error, WEYL_ERR_DATA,
                             "the gzip data is %s; copy or compress the file again",
                             result == Z_BUF_ERROR ? "cut off" : "damaged");
    }
    replace(source, &plain);
    return weyl_check_memory("its contents", (double)source->size, memory, job->error);
}

static weyl_status recode(weyl_source *source, iconv_t converter, const char *encoding,
                          int64_t memory, weyl_job *job) {
    WEYL_SOURCE(text);
    char *in = (char *)source->data;
    for (size_t left = source->size; left > 0;) {
        WEYL_TRY(weyl_poll(job, 1 - (double)left / (double)source->size));
        WEYL_TRY(make_room(&text, memory, job));
        char *out = free_space(&text);
        size_t room = STEP;
        if (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG)
            return weyl_fail(job->error, WEYL_ERR_DATA,
                             "byte %zu is not %.40s text; name the right encoding with --encoding",
                             source->size - left + 1, encoding);
        text.size += STEP - room;
    }
    replace(source, &text);
    return WEYL_OK;
}

weyl_status weyl_source_to_utf8(weyl_source *source, const char *encoding, int64_t memory,
                                weyl_job *job) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return weyl_fail(job->error, WEYL_ERR_ARGUMENT,
                         "--encoding %.40s is unknown; use a name that `iconv -l` lists, such as "
                         "windows-1252",
                         encoding);
    const weyl_status status = recode(source, converter, encoding, memory, job);
    (void)iconv_close(converter);
    return status;
}
