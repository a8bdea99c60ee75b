// Text tables, .npy and Matrix Market, under several options.
#include "check_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const weyl_source source = {.data = (const char *)data, .size = size};
    if (weyl_is_hdf5(&source) || weyl_is_matlab(&source)) // Other projects parse these.
        return 0;
    const char *const delimiters[] = {NULL, ",", " ", "\t"};
    check_table(data, size, (weyl_read_options){0});
    check_table(data, size, (weyl_read_options){.columns = "2-", .transpose = size % 2});
    check_table(data, size,
                (weyl_read_options){.delimiter = delimiters[size % 4],
                                    .header = (weyl_choice)(size % 3),
                                    .labels = (weyl_choice)(size / 3 % 3),
                                    .decimal = size % 5 ? NULL : ",",
                                    .transpose = size % 11 < 4});
    return 0;
}
