// An uncompressed PNG with a palette, in base 64. The core links no library that could do this.
#include <stdbool.h>

#include "report/chart/markup.h"

typedef struct {
    FILE *out;
    uint32_t waiting; ///< Its lowest `bits` are not yet written.
    int bits;
    uint32_t crc;
} encoder;

static void put_digits(encoder *e) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; e->bits >= 6; e->bits -= 6)
        fputc(digits[e->waiting >> (e->bits - 6) & 63], e->out);
}

static void put(encoder *e, const void *bytes, size_t size) {
    for (const uint8_t *byte = bytes; size > 0; size--, byte++) {
        e->crc ^= *byte;
        for (int bit = 0; bit < 8; bit++)
            e->crc = e->crc >> 1 ^ (e->crc & 1 ? 0xEDB88320U : 0);
        e->waiting = e->waiting << 8 | *byte;
        e->bits += 8;
        put_digits(e);
    }
}

static void finish(encoder *e) {
    const int padding = e->bits == 0 ? 0 : (6 - e->bits) / 2;
    e->waiting <<= 2 * padding;
    e->bits += 2 * padding;
    put_digits(e);
    fwrite("==", 1, (size_t)padding, e->out);
}

static void put_number(encoder *e, uint32_t n) {
    put(e, (uint8_t[]){(uint8_t)(n >> 24), (uint8_t)(n >> 16), (uint8_t)(n >> 8), (uint8_t)n}, 4);
}

static void begin_chunk(encoder *e, const char *type, size_t size) {
    put_number(e, (uint32_t)size);
    e->crc = UINT32_MAX;
    put(e, type, 4);
}

static void end_chunk(encoder *e) {
    put_number(e, ~e->crc);
}

static void put_chunk(encoder *e, const char *type, const void *bytes, size_t size) {
    begin_chunk(e, type, size);
    put(e, bytes, size);
    end_chunk(e);
}

/// A zlib stream with one stored block for each row, which starts with filter type 0.
static void put_pixels(encoder *e, const weyl_image *image) {
    enum { ADLER_MODULUS = 65521 };
    const unsigned length = (unsigned)image->cols + 1;
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    begin_chunk(e, "IDAT", 6 + (size_t)image->rows * (5 + length));
    put(e, "\x78\x01", 2);
    const uint8_t *pixel = image->pixels;
    for (int i = 0; i < image->rows; i++) {
        const uint8_t low = (uint8_t)length;
        const uint8_t high = (uint8_t)(length >> 8);
        put(e, (uint8_t[]){i == image->rows - 1, low, high, (uint8_t)~low, (uint8_t)~high, 0}, 6);
        put(e, pixel, length - 1);
        for (unsigned j = 0; j < length; j++) {
            sum = (sum + (j > 0 ? *pixel++ : 0)) % ADLER_MODULUS;
            sum_of_sums = (sum_of_sums + sum) % ADLER_MODULUS;
        }
    }
    put_number(e, sum_of_sums << 16 | sum);
    end_chunk(e);
}

void weyl_embed_image(FILE *out, const weyl_image *image) {
    encoder e = {.out = out};
    fputs("data:image/png;base64,", out);
    put(&e, "\x89PNG\r\n\x1a\n", 8);
    begin_chunk(&e, "IHDR", 13);
    put_number(&e, (uint32_t)image->cols);
    put_number(&e, (uint32_t)image->rows);
    put(&e, (uint8_t[]){8, 3, 0, 0, 0}, 5); // Eight bits of a palette index, not interlaced.
    end_chunk(&e);
    put_chunk(&e, "PLTE", image->colors, sizeof image->colors);
    put_chunk(&e, "tRNS", image->opacities, sizeof image->opacities);
    put_pixels(&e, image);
    put_chunk(&e, "IEND", "", 0);
    finish(&e);
}
