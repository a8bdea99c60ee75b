#include "io/formats/matlab/check.h"

#include <math.h>
#include <matio.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/matrix.h"

enum { WORD = 4, TAG = 8, STEP = 1 << 16, DEEPEST = 128 };

static const int SIZES[] = {
    [MAT_T_INT8] = 1,  [MAT_T_UINT8] = 1,  [MAT_T_INT16] = 2,  [MAT_T_UINT16] = 2,
    [MAT_T_INT32] = 4, [MAT_T_UINT32] = 4, [MAT_T_SINGLE] = 4, [MAT_T_DOUBLE] = 8,
    [MAT_T_INT64] = 8, [MAT_T_UINT64] = 8};

typedef struct {
    z_stream z; ///< Its input is the variable's bytes, whether or not they are packed.
    bool packed, big_endian, failed;
    int result;
    int64_t at; ///< In the unpacked bytes.
    weyl_job *job;
    Bytef last[STEP]; ///< What was read last.
} stream;

typedef struct {
    int64_t type, size;
    int64_t end; ///< After its padding.
} element;

static void advance(stream *s, uInt size) {
    if (s->packed) {
        s->z.next_out = s->last;
        s->z.avail_out = size;
        s->result = inflate(&s->z, Z_NO_FLUSH);
        s->failed |= s->z.avail_out > 0 || !weyl_proceed(s->job, NAN);
    } else if (size <= s->z.avail_in) {
        memcpy(s->last, s->z.next_in, size < WORD ? size : WORD);
        s->z.next_in += size;
        s->z.avail_in -= size;
    } else {
        s->failed = true;
    }
    s->at += size;
}

static void skip_to(stream *s, int64_t place) {
    while (s->at < place && !s->failed)
        advance(s, (uInt)weyl_min(STEP, place - s->at));
}

static int64_t next_word(stream *s) {
    int64_t word = 0;
    advance(s, WORD);
    for (int i = 0; i < WORD && !s->failed; i++)
        word = word << 8 | s->last[s->big_endian ? i : WORD - 1 - i];
    return word;
}

static element next_element(stream *s) {
    const int64_t first = next_word(s);
    if (first >> 16) // Up to four bytes share the tag.
        return (element){first & 0xFFFF, first >> 16, s->at + WORD};
    const int64_t size = next_word(s);
    return (element){first, size, s->at + (size + TAG - 1) / TAG * TAG};
}

/// Reads through an array's real numbers, or through the fields of a struct.
// NOLINTNEXTLINE(misc-no-recursion): the depth has a limit.
static void check_array(stream *s, element array, int depth) {
    if (array.type != MAT_T_MATRIX || array.size == 0 || depth > DEEPEST)
        return;
    const element flags = next_element(s);
    const int64_t class = next_word(s) & 0xFF;
    if (class != MAT_C_STRUCT && (class < MAT_C_DOUBLE || class > MAT_C_UINT64))
        return;
    skip_to(s, flags.end);
    const element shape = next_element(s);
    double count = 1;
    for (int64_t axis = 0; axis < shape.size / WORD && !s->failed; axis++)
        count *= (double)next_word(s);
    skip_to(s, shape.end);
    skip_to(s, next_element(s).end); // The name.
    if (class != MAT_C_STRUCT && count > 0) {
        const element numbers = next_element(s);
        s->failed |=
            numbers.type > MAT_T_UINT64 || count * SIZES[numbers.type] != (double)numbers.size;
        skip_to(s, s->at + numbers.size);
    }
    // The fields' names are elements too, and are passed over.
    while (class == MAT_C_STRUCT && s->at + TAG <= array.end && !s->failed) {
        const element field = next_element(s);
        check_array(s, field, depth + 1);
        if (field.end < array.end)
            skip_to(s, field.end);
        else
            break;
    }
}

bool weyl_matlab_is_sound(const char *bytes, size_t size, bool big_endian, weyl_job *job) {
    stream s = {.z = {.next_in = (const Bytef *)bytes, .avail_in = (uInt)size},
                .big_endian = big_endian,
                .job = job};
    element variable = next_element(&s);
    s.packed = variable.type == MAT_T_COMPRESSED;
    if (s.packed && inflateInit(&s.z) != Z_OK)
        return false;
    if (s.packed)
        variable = next_element(&s);
    check_array(&s, variable, 0);
    const bool consistent = !s.failed;
    if (!s.packed)
        return consistent;
    while (!s.failed && s.result == Z_OK)
        advance(&s, STEP);
    (void)inflateEnd(&s.z);
    return consistent && s.result == Z_STREAM_END;
}
