/* Gives a new netCDF file the coordinates of the input: copies of a netCDF variable's own, or else those that
 * a raster's transform implies. */
#include "formats/netcdf/entry.h"

#include "base/integers.h"
#include "base/memory.h"

#include <string.h>

enum { STEP_BYTES = 4 << 20 };

typedef struct copier {
    const juml_frame *frame;
    int file;
    const char *path;
    juml_netcdf_placing *placing;
    bool is_joined; /* the first axis runs through the frame's parts */
} copier;

static const juml_frame *first_part(const juml_frame *frame)
{
    while (frame->part_count > 0)
        frame = frame->parts[0];
    return frame;
}

static int axis_named(const juml_frame *frame, const char *name)
{
    for (int axis = 0; axis < frame->axes; axis++)
        if (strcmp(frame->axis[axis].name, name) == 0)
            return axis;
    return -1;
}

/* --- Copies --- */

/* `at` is where they go along the first axis. */
static juml_status copy_values(const copier *self, const juml_netcdf_variable *from, int to, size_t at)
{
    size_t start[JUML_MAX_AXES] = {0}, count[JUML_MAX_AXES], cells = 1, size = 0;
    JUML_NC_READ(inq_type(from->group, from->type, NULL, &size), from->name);
    memcpy(count, from->shape, sizeof count);
    for (int axis = 1; axis < from->axes; axis++)
        cells *= count[axis];
    const size_t length = from->axes > 0 ? count[0] : 1, step = STEP_BYTES / (cells * size + 1) + 1;
    char *values = NULL;
    JUML_TRY(JUML_NEW(values, (int64_t)((step < length ? step : length) * cells * size)));
    juml_status status = JUML_OK;
    for (size_t done = 0; done < length && status == JUML_OK; done += step) {
        count[0] = step < length - done ? step : length - done;
        start[0] = done;
        status = juml_netcdf_check(juml_nc.get_vara(from->group, from->id, start, count, values), "read",
                                   from->name);
        if (status != JUML_OK)
            break;
        start[0] += at;
        status =
            juml_netcdf_check(juml_nc.put_vara(self->file, to, start, count, values), "write", self->path);
        if (from->type == NC_STRING)
            juml_nc.free_string(count[0] * cells, (char **)(void *)values);
    }
    free(values);
    return status;
}

/* An attribute that the library cannot copy, being of a type of the file's own, is left behind. */
static juml_status define_copy(const copier *self, const juml_netcdf_variable *from, int *to)
{
    int dimensions[JUML_MAX_AXES], attributes = 0;
    for (int axis = 0; axis < from->axes; axis++) {
        const juml_netcdf_name name = juml_netcdf_dimension(from, axis);
        if (juml_nc.inq_dimid(self->file, name.text, &dimensions[axis]) != NC_NOERR)
            JUML_NC_WRITE(def_dim(self->file, name.text, from->shape[axis], &dimensions[axis]), self->path);
    }
    JUML_NC_WRITE(def_var(self->file, from->name, from->type, from->axes, dimensions, to), self->path);
    JUML_NC_READ(inq_varnatts(from->group, from->id, &attributes), from->name);
    for (int i = 0; i < attributes; i++) {
        juml_netcdf_name name;
        JUML_NC_READ(inq_attname(from->group, from->id, i, name.text), from->name);
        juml_nc.copy_att(from->group, from->id, name.text, self->file, *to);
    }
    return JUML_OK;
}

static bool means_the_same(const juml_netcdf_variable *a, const juml_netcdf_variable *b)
{
    return a->type == b->type && a->axes == b->axes &&
           memcmp(a->shape + 1, b->shape + 1, sizeof a->shape - sizeof *a->shape) == 0 &&
           juml_nc.inq_att(b->group, b->id, "scale_factor", NULL, NULL) != NC_NOERR &&
           strcmp(juml_netcdf_attribute(a, "units").text, juml_netcdf_attribute(b, "units").text) == 0 &&
           strcmp(juml_netcdf_attribute(a, "calendar").text, juml_netcdf_attribute(b, "calendar").text) == 0;
}

/* Copies each part's piece of a variable or, for a negative `to`, only finds whether all have one alike. */
static juml_status copy_pieces(const copier *self, const juml_netcdf_variable *first, int to, bool *are_alike)
{
    size_t at = 0;
    for (int64_t i = 0; i < self->frame->part_count && *are_alike; i++) {
        const juml_frame *part = self->frame->parts[i];
        JUML_NETCDF_FILE(file);
        juml_netcdf_variable owner, piece;
        JUML_TRY(part->path ? juml_netcdf_open(part->path, part->name, &file) : JUML_OK);
        *are_alike = part->path && juml_netcdf_find(file, part->variable, &owner) &&
                     juml_netcdf_find_above(owner.group, first->name, &piece) &&
                     means_the_same(first, &piece) && (int64_t)piece.shape[0] == part->shape[0];
        JUML_TRY(*are_alike && to >= 0 ? copy_values(self, &piece, to, at) : JUML_OK);
        at += (size_t)part->shape[0];
    }
    return JUML_OK;
}

typedef enum role { AXIS_OR_AUXILIARY, BOUNDS, MAPPING } role;

/* Bounds and characters have a last dimension of their own. A scalar, such as the date, is true of one file
 * only. */
static bool suits_frame(const copier *self, const juml_netcdf_variable *variable, role use)
{
    const int shared = variable->axes - (use == BOUNDS || variable->type == NC_CHAR);
    for (int axis = 0; axis < shared; axis++) {
        const int place = axis_named(self->frame, juml_netcdf_dimension(variable, axis).text);
        if (place < 0 || (self->is_joined && place == 0 && axis > 0))
            return false;
    }
    return variable->type <= NC_MAX_ATOMIC_TYPE &&
           (use == MAPPING || shared > 0 || self->frame->part_count == 0);
}

static juml_status copy_variable(const copier *self, int group, const char *name, role use, bool *is_there)
{
    juml_netcdf_variable from;
    int to = -1;
    *is_there = juml_netcdf_find_above(group, name, &from) && suits_frame(self, &from, use);
    if (!*is_there || juml_nc.inq_varid(self->file, from.name, &to) == NC_NOERR)
        return JUML_OK;
    const bool in_pieces = self->is_joined && from.axes > 0 &&
                           axis_named(self->frame, juml_netcdf_dimension(&from, 0).text) == 0;
    JUML_TRY(in_pieces ? copy_pieces(self, &from, -1, is_there) : JUML_OK);
    if (!*is_there) {
        memcpy(self->placing->dropped.text, from.name, sizeof from.name);
        return JUML_OK;
    }
    JUML_TRY(define_copy(self, &from, &to));
    JUML_TRY(in_pieces ? copy_pieces(self, &from, to, is_there) : copy_values(self, &from, to, 0));
    if (use != AXIS_OR_AUXILIARY)
        return JUML_OK;
    return copy_variable(self, from.group, juml_netcdf_attribute(&from, "bounds").text, BOUNDS,
                         &(bool){false});
}

static juml_status copy_all(const copier *self, const juml_frame *origin, juml_names *wanted)
{
    JUML_NETCDF_FILE(file);
    juml_netcdf_variable owner;
    bool is_there = false;
    JUML_TRY(juml_netcdf_open(origin->path, origin->name, &file));
    if (!juml_netcdf_find(file, origin->variable, &owner))
        return juml_fail(JUML_ERROR_FILE, "cannot copy the coordinates of %s: the file has changed",
                         origin->name);
    for (int axis = 0; axis < origin->axes; axis++)
        JUML_TRY(juml_names_add(wanted, origin->axis[axis].name));
    JUML_TRY(juml_netcdf_references(&owner, "coordinates", wanted));
    for (int64_t i = 0; i < wanted->count; i++) {
        JUML_TRY(copy_variable(self, owner.group, wanted->items[i], AXIS_OR_AUXILIARY, &is_there));
        if (is_there && i >= origin->axes)
            JUML_TRY(juml_names_add(&self->placing->coordinates, basename(wanted->items[i])));
    }
    juml_netcdf_text mapping = juml_netcdf_attribute(&owner, "grid_mapping");
    mapping.text[strcspn(mapping.text, ": ")] = '\0';
    JUML_TRY(copy_variable(self, owner.group, mapping.text, MAPPING, &is_there));
    if (is_there)
        (void)snprintf(self->placing->mapping.text, sizeof self->placing->mapping, "%.256s",
                       basename(mapping.text));
    return JUML_OK;
}

/* --- From a transform --- */

static juml_status write_axis(const copier *self, int axis, bool is_x, bool in_degrees)
{
    const juml_axis *along = &self->frame->axis[axis];
    const size_t length = (size_t)self->frame->shape[axis];
    int dimension = -1, id = -1;
    JUML_NC_WRITE(inq_dimid(self->file, along->name, &dimension), self->path);
    JUML_NC_WRITE(def_var(self->file, along->name, NC_DOUBLE, 1, &dimension, &id), self->path);
    static const char *const standard_names[2][2] = {{"projection_y_coordinate", "projection_x_coordinate"},
                                                     {"latitude", "longitude"}};
    JUML_TRY(juml_netcdf_put_text(self->file, id, "axis", is_x ? "X" : "Y", self->path));
    JUML_TRY(
        juml_netcdf_put_text(self->file, id, "standard_name", standard_names[in_degrees][is_x], self->path));
    JUML_TRY(juml_netcdf_put_text(self->file, id, "units",
                                  !in_degrees ? ""
                                  : is_x      ? "degrees_east"
                                              : "degrees_north",
                                  self->path));
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, (int64_t)length));
    for (size_t i = 0; i < length; i++)
        values[i] = along->first + (double)i * along->step;
    const int code = juml_nc.put_vara(self->file, id, &(size_t){0}, &length, values);
    free(values);
    return juml_netcdf_check(code, "write", self->path);
}

/* The names are those that GDAL and rioxarray look for. */
static juml_status write_transform(const copier *self)
{
    const juml_frame *frame = self->frame;
    const bool in_degrees = frame->crs && strncmp(frame->crs, "GEOG", 4) == 0;
    for (int axis = frame->axes - 2; axis < frame->axes; axis++)
        JUML_TRY(frame->axis[axis].is_placed ? write_axis(self, axis, axis == frame->axes - 1, in_degrees)
                                             : JUML_OK);
    char numbers[6 * sizeof(juml_spelling)], *end = numbers;
    for (int i = 0; i < 6; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), juml_spell_real(frame->transform[i]).text);
    int id = -1;
    self->placing->mapping = (juml_netcdf_name){"spatial_ref"};
    JUML_NC_WRITE(def_var(self->file, self->placing->mapping.text, NC_INT, 0, NULL, &id), self->path);
    JUML_TRY(juml_netcdf_put_text(self->file, id, "crs_wkt", frame->crs, self->path));
    JUML_TRY(juml_netcdf_put_text(self->file, id, "spatial_ref", frame->crs, self->path));
    JUML_TRY(juml_netcdf_put_text(self->file, id, "GeoTransform", numbers, self->path));
    JUML_NC_WRITE(put_vara(self->file, id, NULL, NULL, &(int){0}), self->path);
    return juml_names_add(&self->placing->coordinates, self->placing->mapping.text);
}

juml_status juml_netcdf_write_coordinates(const juml_frame *frame, int file, const char *path,
                                          juml_netcdf_placing *placing)
{
    const juml_frame *origin = first_part(frame);
    const copier self = {frame, file, path, placing, frame->part_count > 0 && frame->axes == origin->axes};
    if (!origin->path && origin->has_transform && !frame->has_transform)
        placing->dropped = (juml_netcdf_name){"y"};
    if (!origin->path)
        return frame->has_transform ? write_transform(&self) : JUML_OK;
    juml_names wanted = {0};
    const juml_status status = copy_all(&self, origin, &wanted);
    juml_names_clear(&wanted);
    return status;
}
