// .npz archives. Checksums are mended first, so that a changed byte reaches the arrays' reader.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "check_table.h"

// Places in an entry of a zip archive's directory, and in the header before a member.
enum { CHECKSUM = 16, PACKED_SIZE = 20, HEADER_PLACE = 42, ENTRY_SIZE = 46 };
enum { NAME_SIZE = 26, EXTRA_SIZE = 28, HEADER_SIZE = 30 };

static size_t number_at(const uint8_t *bytes, int size) {
    size_t number = 0;
    while (size-- > 0)
        number = number << 8 | bytes[size];
    return number;
}

static void mend(uint8_t *bytes, size_t size, uint8_t *entry) {
    const size_t header = number_at(entry + HEADER_PLACE, 4);
    if (header + HEADER_SIZE > size)
        return;
    const size_t start = header + HEADER_SIZE + number_at(bytes + header + NAME_SIZE, 2) +
                         number_at(bytes + header + EXTRA_SIZE, 2);
    const size_t length = number_at(entry + PACKED_SIZE, 4);
    const uLong sum = start + length <= size ? crc32_z(0, bytes + start, length) : 0;
    for (int i = 0; i < 4; i++)
        entry[CHECKSUM + i] = (uint8_t)(sum >> 8 * i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || memcmp(data, "PK\3\4", 4) != 0)
        return 0;
    uint8_t *bytes = malloc(size);
    require(bytes);
    memcpy(bytes, data, size);
    for (size_t at = 0; at + ENTRY_SIZE <= size; at++)
        if (memcmp(bytes + at, "PK\1\2", 4) == 0)
            mend(bytes, size, bytes + at);
    check_table(bytes, size, (weyl_read_options){0});
    check_table(bytes, size, (weyl_read_options){.columns = "2-", .name = size % 2 ? "y" : NULL});
    free(bytes);
    return 0;
}
