#include "io/access/reader.h"

#include "os/command/files.h"
#include "os/command/output.h"

weyl_status weyl_require_path(weyl_reader *reader) {
    if (reader->path)
        return WEYL_OK;
    const weyl_region *region = reader->source.region;
    reader->copy = weyl_open_with_path(region, reader->copy_path);
    reader->path = reader->copy_path;
    if (region)
        return WEYL_OK;
    weyl_output copy = {.name = "its copy in memory", .descriptor = reader->copy};
    return weyl_output_write(&copy, reader->source.data, reader->source.size, reader->job.error);
}
