// The header of CDF-1, CDF-2 and CDF-5 files (NetCDF User Guide, "File Format Specifications").
#include "io/formats/netcdf/classic.h"

#include <math.h>
#include <string.h>

#include "io/access/reader.h"

enum { MAGIC_SIZE = 4, LONGEST_NAME = 256, MOST_TYPES = 11 };

/// Sizes are doubles, which cannot overflow.
typedef struct {
    const weyl_source *bytes;
    size_t at;
    int count_size, offset_size;
    bool damaged;
} walk;

bool weyl_is_netcdf(const weyl_source *source) {
    return source->size >= MAGIC_SIZE && memcmp(source->data, "CDF", 3) == 0 &&
           (source->data[3] == 1 || source->data[3] == 2 || source->data[3] == 5);
}

static double padded(double size) {
    return 4 * ceil(size / 4);
}

static bool skip(walk *w, double size) {
    w->damaged |= padded(size) > (double)(w->bytes->size - w->at);
    w->at += w->damaged ? 0 : (size_t)padded(size);
    return !w->damaged;
}

static double take(walk *w, int size) {
    double value = 0;
    for (int i = skip(w, size) ? size : 0; i > 0; i--)
        value = 256 * value + (unsigned char)w->bytes->data[w->at - (size_t)i];
    return value;
}

/// A number of items in the header, each of which takes at least four bytes.
static int64_t take_count(walk *w) {
    const double count = take(w, w->count_size);
    w->damaged |= 4 * count > (double)(w->bytes->size - w->at);
    return w->damaged ? 0 : (int64_t)count;
}

static int64_t take_list(walk *w) {
    (void)skip(w, 4); // Its tag.
    return take_count(w);
}

static void skip_name(walk *w) {
    const double size = take(w, w->count_size);
    w->damaged |= size < 1 || size > LONGEST_NAME;
    (void)skip(w, size);
}

static double take_type_size(walk *w) {
    static const int SIZES[MOST_TYPES + 1] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double type = take(w, 4);
    w->damaged |= type < 1 || type > MOST_TYPES;
    return w->damaged ? 0 : SIZES[(int)type];
}

static void skip_attributes(walk *w) {
    for (int64_t left = take_list(w); left > 0 && !w->damaged; left--) {
        skip_name(w);
        const double size = take_type_size(w);
        (void)skip(w, size * take(w, w->count_size));
    }
}

/// Where the data of the variables end. A dimension of length 0 counts records.
static double walk_variables(walk *w, const double *lengths, int64_t dimensions, double records) {
    double end = 0;
    double first_record_end = 0;
    double record = 0;
    double unpadded = 0;
    for (int64_t left = take_list(w); left > 0 && !w->damaged; left--) {
        double size = 1;
        bool repeats = false;
        skip_name(w);
        for (int64_t axes = take_count(w); axes > 0 && !w->damaged; axes--) {
            const double id = take(w, w->count_size);
            w->damaged |= id >= (double)dimensions;
            const double length = w->damaged ? 1 : lengths[(int64_t)id];
            repeats |= length == 0;
            size *= fmax(length, 1);
        }
        skip_attributes(w);
        size *= take_type_size(w);
        (void)skip(w, w->count_size);
        const double begin = take(w, w->offset_size);
        if (repeats) {
            first_record_end = fmax(first_record_end, begin + size);
            unpadded = record == 0 ? size : 0; // A record of one variable has no padding.
            record += padded(size);
        } else {
            end = fmax(end, begin + size);
        }
    }
    record = unpadded > 0 ? unpadded : record;
    return records > 0 ? fmax(end, first_record_end + (records - 1) * record) : end;
}

weyl_status weyl_check_classic(const weyl_source *bytes, size_t *header, weyl_error *error) {
    WEYL_SCRATCH(scratch);
    const char version = bytes->data[3];
    walk w = {bytes, MAGIC_SIZE, version == 5 ? 8 : 4, version == 1 ? 4 : 8, false};
    const double records = take(&w, w.count_size);
    const int64_t dimensions = take_list(&w);
    double *lengths = NULL;
    WEYL_ALLOC_ZEROS(lengths, &scratch, dimensions + 1, 1, error);
    for (int64_t i = 0; i < dimensions && !w.damaged; i++) {
        skip_name(&w);
        lengths[i] = take(&w, w.count_size);
    }
    skip_attributes(&w);
    const double end = walk_variables(&w, lengths, dimensions, records);
    *header = w.at;
    if (w.damaged)
        return weyl_fail(error, WEYL_ERR_DATA,
                         "its NetCDF header is damaged or cut off; copy or save it again");
    if (end <= (double)bytes->size)
        return WEYL_OK;
    return weyl_fail(error, WEYL_ERR_DATA,
                     "it is a NetCDF file that is damaged or cut off: its header promises %.15g "
                     "bytes and it has %zu; copy or save it again",
                     end, bytes->size);
}
