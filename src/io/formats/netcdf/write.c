// Writing NetCDF. A variable that was read from NetCDF keeps its dimensions, its attributes and the
// variables that describe it.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/matrix.h"
#include "io/access/writer.h"
#include "io/cells/cell.h"
#include "io/formats/netcdf/file.h"
#include "os/command/signals.h"

#define NC_TRY(call)                                                                               \
    do {                                                                                           \
        const int code_ = (call);                                                                  \
        if (code_ != NC_NOERR)                                                                     \
            return code_;                                                                          \
    } while (0)

// The attributes that describe how the input was stored, or the range that it had.
static const char STORAGE[] = "_FillValue|missing_value|scale_factor|add_offset|_Unsigned|"
                              "valid_range|valid_min|valid_max|actual_range|";

/// A variable that is defined in the output, and whose values are yet to be copied.
typedef struct copy {
    struct copy *next;
    weyl_netcdf_variable from;
    int id;
} copy;

typedef struct {
    weyl_writer *writer;
    weyl_scratch *scratch;
    const weyl_netcdf_variable *origin; ///< Or NULL.
    int group, id;                      ///< Of the result.
    int dimensions[WEYL_MOST_AXES];
    int cut; ///< The input's dimension that --columns shortened, or -1.
    copy *copies;
    double fill; ///< Stands for NaN.
} writing;

static int copy_attributes(int group, int id, const char *except, int to_group, int to_id) {
    int count = 0;
    NC_TRY(NC(inq_varnatts)(group, id, &count));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        nc_type type = NC_NAT;
        NC_TRY(NC(inq_attname)(group, id, i, name));
        NC_TRY(NC(inq_atttype)(group, id, name, &type));
        if (type <= NC_STRING && !weyl_is_among(name, (int64_t)strlen(name), except))
            NC_TRY(NC(copy_att)(group, id, name, to_group, to_id));
    }
    return NC_NOERR;
}

/// Moves `*to` from the output's root to a copy of `group`.
static int copy_group(int group, int *to) {
    int parent = 0;
    char name[NC_MAX_NAME + 1];
    if (NC(inq_grp_parent)(group, &parent) == NC_NOERR) {
        NC_TRY(copy_group(parent, to));
        NC_TRY(NC(inq_grpname)(group, name));
        NC_TRY(NC(def_grp)(*to, name, to));
    }
    return copy_attributes(group, NC_GLOBAL, "", *to, NC_GLOBAL);
}

static int copy_variable(void *context, const weyl_netcdf_variable *from);

/// Defines an axis of `from` with its coordinate, unless that is done.
static int copy_dimension(writing *w, const weyl_netcdf_variable *from, int axis, int *id) {
    const int dimension = from->dimensions[axis];
    char name[NC_MAX_NAME + 1];
    size_t length = 0;
    int unlimited = -1;
    NC_TRY(NC(inq_dim)(from->group, dimension, name, &length));
    if (NC(inq_dimid)(w->group, name, id) == NC_NOERR)
        return NC_NOERR;
    const weyl_axes *read = &w->writer->rows->like->array;
    (void)NC(inq_unlimdim)(from->group, &unlimited);
    length = dimension == w->cut      ? (size_t)read->shape[read->axes - 1]
             : dimension == unlimited ? NC_UNLIMITED
                                      : length;
    NC_TRY(NC(def_dim)(w->group, name, length, id));
    weyl_netcdf_variable coordinate;
    const bool found = weyl_netcdf_find(from->group, name, &coordinate);
    return found && strcmp(name, from->name) != 0 ? copy_variable(w, &coordinate) : NC_NOERR;
}

static int copy_variable(void *context, const weyl_netcdf_variable *from) {
    writing *w = context;
    int dimensions[WEYL_MOST_AXES];
    int id = 0;
    if (from->array.size == 0 || strcmp(from->name, w->origin->name) == 0)
        return NC_NOERR;
    for (int axis = 0; axis < from->array.axes; axis++)
        NC_TRY(copy_dimension(w, from, axis, &dimensions[axis]));
    if (NC(inq_varid)(w->group, from->name, &id) == NC_NOERR)
        return NC_NOERR;
    copy *added = weyl_alloc(w->scratch, 1, 1, sizeof *added);
    if (!added)
        return NC_ENOMEM;
    NC_TRY(NC(def_var)(w->group, from->name, from->type, from->array.axes, dimensions, &id));
    *added = (copy){w->copies, *from, id};
    w->copies = added;
    NC_TRY(copy_attributes(from->group, from->id, "", w->group, id));
    return weyl_netcdf_visit_companions(from, copy_variable, w);
}

/// Copies the `count` entries from `start` on to `to`.
static int copy_slab(const writing *w, const copy *c, const size_t *start, const size_t *count,
                     const size_t *to) {
    WEYL_SCRATCH(scratch);
    double entries = 1;
    for (int axis = 0; axis < c->from.array.axes; axis++)
        entries *= (double)count[axis];
    const double bytes = entries * (double)c->from.array.size;
    void *values = weyl_check_room("", bytes, 0, NULL) == WEYL_OK
                       ? weyl_alloc(&scratch, (int64_t)bytes + 1, 1, 1)
                       : NULL;
    if (!values)
        return NC_ENOMEM;
    NC_TRY(NC(get_vara)(c->from.group, c->from.id, start, count, values));
    const int code = NC(put_vara)(w->group, c->id, to, count, values);
    if (c->from.type == NC_STRING)
        (void)NC(free_string)((size_t)entries, values);
    return code;
}

static int copy_values(const writing *w, const copy *c) {
    const weyl_table *like = w->writer->rows->like;
    size_t start[WEYL_MOST_AXES] = {0};
    size_t count[WEYL_MOST_AXES] = {0};
    size_t to[WEYL_MOST_AXES] = {0};
    int cut = -1;
    for (int axis = 0; axis < c->from.array.axes; axis++) {
        count[axis] = (size_t)c->from.array.shape[axis];
        cut = c->from.dimensions[axis] == w->cut ? axis : cut;
    }
    if (cut < 0)
        return copy_slab(w, c, start, count, to);
    count[cut] = 1;
    for (; to[cut] < (size_t)like->array.shape[like->array.axes - 1]; to[cut]++) {
        start[cut] = (size_t)like->places[to[cut]];
        NC_TRY(copy_slab(w, c, start, count, to));
    }
    return NC_NOERR;
}

/// An axis that no NetCDF input describes. Its labels, if any, are its coordinate.
static int define_axis(writing *w, int axis) {
    const weyl_writer *writer = w->writer;
    const weyl_axes *array = &writer->array;
    const char *wanted = array->names[axis] ? array->names[axis]
                         : array->axes != 2 ? "axis"
                         : axis == 0        ? "row"
                                            : "column";
    int *dimension = &w->dimensions[axis];
    int id = 0;
    char name[NC_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s", wanted);
    if (strcmp(wanted, "axis") == 0 || NC(inq_dimid)(w->group, name, &id) == NC_NOERR)
        (void)snprintf(name, sizeof name, "%.200s_%d", wanted, axis + 1);
    NC_TRY(NC(def_dim)(w->group, name, (size_t)array->shape[axis], dimension));
    const char *const *labels = w->origin ? NULL : writer->labels[axis];
    if (!labels || array->shape[axis] == 0)
        return NC_NOERR;
    NC_TRY(NC(def_var)(w->group, name, NC_STRING, 1, dimension, &id));
    return NC(put_var_string)(w->group, id, (const char **)labels);
}

/// A float's own mark for gaps is kept. That of an integer could be among the unpacked values.
static int mark_gaps(writing *w, nc_type type) {
    const weyl_netcdf_variable *from = w->writer->rows->col_names ? NULL : w->origin;
    weyl_attribute fill = {0};
    weyl_attribute missing = {0};
    if (from && from->array.kind == 'f') {
        fill = weyl_netcdf_numbers(from, "_FillValue");
        missing = weyl_netcdf_numbers(from, "missing_value");
    }
    w->fill = fill.count ? fill.values[0] : missing.count ? missing.values[0] : NAN;
    if (w->fill == 0 || (type == NC_FLOAT && isinf((float)w->fill))) // An estimate can be 0.
        w->fill = NAN;
    if (missing.count)
        NC_TRY(NC(put_att_double)(w->group, w->id, "missing_value", type, 1, &w->fill));
    return NC(put_att_double)(w->group, w->id, "_FillValue", type, 1, &w->fill);
}

/// Copies a companion of the input to scores or loadings, if they have all its dimensions.
static int copy_if_along(void *context, const weyl_netcdf_variable *from) {
    writing *w = context;
    for (int axis = 0; axis < from->array.axes; axis++) {
        char name[NC_MAX_NAME + 1];
        int id = 0;
        NC_TRY(NC(inq_dimname)(from->group, from->dimensions[axis], name));
        if (NC(inq_dimid)(w->group, name, &id) != NC_NOERR)
            return NC_NOERR;
    }
    return copy_variable(w, from);
}

static int define(writing *w) {
    const weyl_writer *writer = w->writer;
    const weyl_netcdf_variable *origin = w->origin;
    const bool alike = origin && !writer->rows->col_names;
    const nc_type type = writer->rows->type == WEYL_FLOAT32 ? NC_FLOAT : NC_DOUBLE;
    int old_mode = 0;
    NC_TRY(NC(set_fill)(w->group, NC_NOFILL, &old_mode));
    if (origin)
        NC_TRY(copy_group(origin->group, &w->group));
    for (int axis = 0; axis < writer->array.axes; axis++)
        NC_TRY(origin && writer->input_axes[axis] >= 0
                   ? copy_dimension(w, origin, writer->input_axes[axis], &w->dimensions[axis])
                   : define_axis(w, axis));
    if (origin)
        NC_TRY(weyl_netcdf_visit_companions(origin, alike ? copy_variable : copy_if_along, w));
    NC_TRY(NC(def_var)(w->group, alike ? origin->name : writer->name, type, writer->array.axes,
                       w->dimensions, &w->id));
    if (alike)
        NC_TRY(copy_attributes(origin->group, origin->id, STORAGE, w->group, w->id));
    NC_TRY(mark_gaps(w, type));
    NC_TRY(NC(enddef)(w->group));
    for (const copy *c = w->copies; c; c = c->next)
        NC_TRY(copy_values(w, c));
    return NC_NOERR;
}

static weyl_status checked(const weyl_writer *writer, int code) {
    if (code == NC_NOERR || code == NC_ENOMEM)
        return code == NC_NOERR ? WEYL_OK : weyl_no_memory(writer->job.error);
    if (code > 0 || errno == ENOSPC || errno == EDQUOT || errno == EFBIG) {
        errno = code > 0 ? code : errno; // HDF5 has one code for every failure.
        return weyl_unwritable(writer->output->name, writer->job.error);
    }
    return weyl_fail(writer->job.error, WEYL_ERR_FILE,
                     "%.300s: cannot be written (%s); check that the input is not damaged, or "
                     "write .npy",
                     writer->output->name, NC(strerror)(code));
}

/// Writes a run of entries as the fewest slabs: each takes whole steps along one axis.
static weyl_status put_run(void *context, int64_t first, const weyl_matrix *run) {
    const writing *w = context;
    const weyl_axes *array = &w->writer->array;
    for (int64_t i = 0; !isnan(w->fill) && i < run->rows; i++)
        if (isnan(weyl_get(run, i, 0)))
            weyl_set(run, i, 0, w->fill);
    for (int64_t done = 0; done < run->rows;) {
        size_t start[WEYL_MOST_AXES];
        size_t count[WEYL_MOST_AXES];
        int64_t index = first + done;
        int64_t size = 1;
        bool whole = true; // Whether the slab spans all later axes.
        for (int axis = array->axes - 1; axis >= 0; axis--) {
            const int64_t length = array->shape[axis];
            const int64_t steps =
                whole ? weyl_min(length - index % length, (run->rows - done) / size) : 1;
            start[axis] = (size_t)(index % length);
            count[axis] = (size_t)steps;
            whole = whole && steps == length;
            size *= steps;
            index /= length;
        }
        WEYL_TRY(checked(w->writer,
                         NC(put_vara)(w->group, w->id, start, count, weyl_address(run, done, 0))));
        done += size;
    }
    return WEYL_OK;
}

/// The input's format, unless the result is too large for a classic one.
static int mode_like(int input, const weyl_rows *rows) {
    int format = NC_FORMAT_NETCDF4;
    if ((double)rows->rows * (double)rows->cols * (double)weyl_type_size(rows->type) < 0x1p30 &&
        rows->cols > 0)
        (void)NC(inq_format)(input, &format);
    return format == NC_FORMAT_CLASSIC || format == NC_FORMAT_64BIT_OFFSET ? NC_64BIT_OFFSET
           : format == NC_FORMAT_CDF5                                      ? NC_CDF5
                                                                           : NC_NETCDF4;
}

weyl_status weyl_write_netcdf(weyl_writer *writer) {
    WEYL_SCRATCH(scratch);
    WEYL_NETCDF(input);
    WEYL_NETCDF(output);
    weyl_error *error = writer->job.error;
    const weyl_table *like = writer->rows->like;
    weyl_netcdf_variable origin;
    writing w = {.writer = writer, .scratch = &scratch, .cut = -1};
    char path[PATH_MAX];
    WEYL_TRY(weyl_netcdf_load(error));
    if (like && like->netcdf.data && like->array.axes >= 2) {
        WEYL_TRY(weyl_netcdf_open(&like->netcdf, &input, error));
        WEYL_TRY(checked(writer, weyl_netcdf_find(input.root, like->dataset, &origin) ? 0 : -1));
        w.origin = &origin;
        w.cut = like->places ? origin.dimensions[origin.array.axes - 1] : -1;
    }
    WEYL_TRY(weyl_output_path(writer->output, path, error));
    const int mode = w.origin ? mode_like(input.root, writer->rows) : NC_NETCDF4;
    errno = 0;
    WEYL_TRY(checked(writer, NC(create)(path, NC_CLOBBER | mode, &output.root)));
    output.open = true;
    w.group = output.root;
    weyl_file_at_risk = w.origin ? like->name : NULL;
    const int code = define(&w);
    weyl_file_at_risk = NULL;
    WEYL_TRY(checked(writer, code));
    WEYL_TRY(weyl_write_runs(writer, false, put_run, &w));
    output.open = false;
    return checked(writer, NC(close)(output.root));
}
