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

static int axis_named(const juml_frame *frame, const char *name)
{
    for (int axis = 0; axis < frame->axes; axis++)
        if (strcmp(frame->axis[axis].name, name) == 0)
            return axis;
    return -1;
}

static void drop(const copier *self, const char *name)
{
    juml_listing *list = &self->placing->dropped;
    const size_t used = strlen(list->text);
    (void)snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", name);
}

/* --- Copies --- */

typedef enum role { AXIS_OR_AUXILIARY, BOUNDS, MAPPING } role;

/* How a variable of the first file becomes one of the output. */
typedef struct copy {
    juml_netcdf_variable from;
    const juml_netcdf_variable *measure; /* has its units: itself, or what it is the bounds of */
    int to;
    bool in_pieces; /* each part has a piece of the first axis */
    bool adds_axis; /* which the variable lacks, as a date does */
    bool converts;  /* to doubles in the units of the first part */
    bool is_lost;
} copy;

static juml_status get_converted(const juml_netcdf_variable *from, const size_t *start, const size_t *count,
                                 size_t cells, juml_netcdf_conversion how, double *values)
{
    JUML_TRY(juml_netcdf_get_numbers(from, start, count, values));
    for (size_t i = 0; i < cells; i++)
        values[i] = juml_netcdf_convert(how, values[i]);
    return JUML_OK;
}

/* `at` is where they go along the first axis. */
static juml_status copy_values(const copier *self, const copy *plan, const juml_netcdf_variable *from,
                               juml_netcdf_conversion how, size_t at)
{
    size_t starts[JUML_MAX_AXES + 1] = {0}, counts[JUML_MAX_AXES + 1] = {1}, cells = 1, size = sizeof(double);
    size_t *start = starts + plan->adds_axis, *count = counts + plan->adds_axis;
    if (!plan->converts)
        JUML_NC_READ(inq_type(from->group, from->type, NULL, &size), from->name);
    memcpy(count, from->shape, sizeof from->shape);
    for (int axis = 1; axis < from->axes; axis++)
        cells *= count[axis];
    const size_t length = from->axes > 0 ? count[0] : 1, step = STEP_BYTES / (cells * size + 1) + 1;
    char *values = NULL;
    JUML_TRY(JUML_NEW(values, (int64_t)((step < length ? step : length) * cells * size)));
    juml_status status = JUML_OK;
    for (size_t done = 0; done < length && status == JUML_OK; done += step) {
        count[0] = step < length - done ? step : length - done;
        starts[0] = 0;
        start[0] = done;
        status = plan->converts
                     ? get_converted(from, start, count, count[0] * cells, how, (void *)values)
                     : juml_netcdf_check(juml_nc.get_vara(from->group, from->id, start, count, values),
                                         "read", from->name);
        if (status != JUML_OK)
            break;
        starts[0] += at;
        status = juml_netcdf_check(juml_nc.put_vara(self->file, plan->to, starts, counts, values), "write",
                                   self->path);
        if (from->type == NC_STRING)
            juml_nc.free_string(count[0] * cells, (char **)(void *)values);
    }
    free(values);
    return status;
}

/* An attribute that the library cannot copy, being of a type of the file's own, is left behind. So are those
 * that hold only for the first part's stored numbers. */
static juml_status define_copy(const copier *self, copy *plan)
{
    static const char stored[] =
        "_FillValue,missing_value,scale_factor,add_offset,valid_range,valid_min,valid_max,actual_range";
    const juml_netcdf_variable *from = &plan->from;
    int dimensions[JUML_MAX_AXES + 1], attributes = 0;
    JUML_NC_WRITE(inq_dimid(self->file, self->frame->axis[0].name, dimensions), self->path);
    for (int axis = 0; axis < from->axes; axis++) {
        const juml_netcdf_name name = juml_netcdf_dimension(from, axis);
        int *id = &dimensions[axis + plan->adds_axis];
        if (juml_nc.inq_dimid(self->file, name.text, id) != NC_NOERR)
            JUML_NC_WRITE(def_dim(self->file, name.text, from->shape[axis], id), self->path);
    }
    JUML_NC_WRITE(def_var(self->file, from->name, plan->converts ? NC_DOUBLE : from->type,
                          from->axes + plan->adds_axis, dimensions, &plan->to),
                  self->path);
    JUML_NC_READ(inq_varnatts(from->group, from->id, &attributes), from->name);
    for (int i = 0; i < attributes; i++) {
        juml_netcdf_name name;
        JUML_NC_READ(inq_attname(from->group, from->id, i, name.text), from->name);
        if (!plan->converts || !juml_is_listed(stored, name.text))
            juml_nc.copy_att(from->group, from->id, name.text, self->file, plan->to);
    }
    return JUML_OK;
}

/* --- Copies from files that were joined --- */

/* One part's own copy of a variable. */
typedef struct piece {
    juml_netcdf_variable variable;
    juml_netcdf_conversion how;
    size_t at;
} piece;

typedef juml_status piece_function(const copier *self, copy *plan, const piece *own);

static bool find_piece(const copy *plan, int file, const juml_frame *part, piece *own)
{
    const juml_netcdf_variable *first = &plan->from, *found = &own->variable;
    juml_netcdf_variable owner, measure;
    const int own_axes = plan->in_pieces && !plan->adds_axis;
    return juml_netcdf_find(file, part->variable, &owner) &&
           juml_netcdf_find_above(owner.group, first->name, &own->variable) &&
           juml_netcdf_find_above(owner.group, plan->measure->name, &measure) &&
           (juml_netcdf_relate(&measure, plan->measure, &own->how) ||
            !(plan->in_pieces || juml_netcdf_is_time(&measure))) &&
           found->axes == first->axes && found->type <= NC_MAX_ATOMIC_TYPE &&
           (found->type == first->type || !(juml_netcdf_is_text(found) || juml_netcdf_is_text(first))) &&
           memcmp(found->shape + own_axes, first->shape + own_axes,
                  sizeof first->shape - own_axes * sizeof *first->shape) == 0 &&
           (!own_axes || (strcmp(juml_netcdf_dimension(found, 0).text, part->axis[0].name) == 0 &&
                          (int64_t)found->shape[0] == part->shape[0]));
}

/* The plan is lost if a part lacks the variable. A raster has agreed already on the axes that all share. */
static juml_status visit_pieces(const copier *self, copy *plan, piece_function *function)
{
    piece own = {.at = 0};
    for (int64_t i = 0; i < self->frame->part_count && !plan->is_lost; i++) {
        const juml_frame *part = self->frame->parts[i];
        if (!part->path && part->has_transform && !plan->in_pieces && plan->from.axes > 0)
            continue;
        JUML_NETCDF_FILE(file);
        JUML_TRY(part->path ? juml_netcdf_open(part->path, part->name, &file) : JUML_OK);
        plan->is_lost = !part->path || !find_piece(plan, file, part, &own);
        JUML_TRY(plan->is_lost ? JUML_OK : function(self, plan, &own));
        own.at += plan->adds_axis ? 1 : (size_t)part->shape[0];
    }
    return JUML_OK;
}

static juml_status require_same(const copier *self, copy *plan, const piece *own)
{
    (void)self;
    const juml_status status = juml_netcdf_compare_values(&plan->from, &own->variable);
    plan->is_lost = status == JUML_ERROR_DATA;
    return plan->is_lost ? JUML_OK : status;
}

static juml_status note_form(const copier *self, copy *plan, const piece *own)
{
    (void)self;
    const juml_netcdf_variable *found = &own->variable;
    plan->converts |=
        !juml_netcdf_is_text(found) &&
        (found->type != plan->from.type || own->how.shift != 0 || own->how.factor != own->how.divisor ||
         juml_nc.inq_att(found->group, found->id, "scale_factor", NULL, NULL) == NC_NOERR ||
         juml_nc.inq_att(found->group, found->id, "add_offset", NULL, NULL) == NC_NOERR);
    return JUML_OK;
}

static juml_status copy_piece(const copier *self, copy *plan, const piece *own)
{
    return copy_values(self, plan, &own->variable, own->how, own->at);
}

/* Bounds and characters have a last dimension of their own. */
static int shared_axes(const juml_netcdf_variable *variable, role use)
{
    return (int)juml_max(variable->axes - (use == BOUNDS || variable->type == NC_CHAR), 0);
}

/* What does not run along the joined axis must be the same in all parts. But where each file is one map, a
 * scalar such as its date runs along the files. Bounds do as their coordinate does. */
static juml_status plan_pieces(const copier *self, copy *plan, role use, const copy *bounded)
{
    const int shared = shared_axes(&plan->from, use);
    for (int axis = 0; self->is_joined && axis < shared; axis++)
        if (axis_named(self->frame, juml_netcdf_dimension(&plan->from, axis).text) == 0)
            *(axis == 0 ? &plan->in_pieces : &plan->is_lost) = true;
    if (!plan->in_pieces && !bounded) {
        JUML_TRY(visit_pieces(self, plan, require_same));
        plan->adds_axis = plan->is_lost && !self->is_joined && shared == 0;
    }
    if (plan->adds_axis || (bounded && bounded->adds_axis)) {
        plan->in_pieces = plan->adds_axis = true;
        plan->is_lost = false;
    }
    return plan->in_pieces ? visit_pieces(self, plan, note_form) : JUML_OK;
}

/* --- Which variables --- */

static bool suits_frame(const copier *self, const juml_netcdf_variable *variable, role use)
{
    for (int axis = 0; axis < shared_axes(variable, use); axis++)
        if (axis_named(self->frame, juml_netcdf_dimension(variable, axis).text) < 0)
            return false;
    return variable->type <= NC_MAX_ATOMIC_TYPE;
}

static juml_status copy_variable(const copier *self, int group, const char *name, role use,
                                 const copy *bounded, bool *is_there)
{
    copy plan = {.measure = bounded ? &bounded->from : &plan.from};
    *is_there = juml_netcdf_find_above(group, name, &plan.from) && suits_frame(self, &plan.from, use);
    if (!*is_there || juml_nc.inq_varid(self->file, plan.from.name, &plan.to) == NC_NOERR)
        return JUML_OK;
    JUML_TRY(use == MAPPING ? JUML_OK : plan_pieces(self, &plan, use, bounded));
    if (plan.is_lost) {
        *is_there = false;
        drop(self, plan.from.name);
        return JUML_OK;
    }
    JUML_TRY(define_copy(self, &plan));
    JUML_TRY(plan.in_pieces ? visit_pieces(self, &plan, copy_piece)
                            : copy_values(self, &plan, &plan.from, (juml_netcdf_conversion){0}, 0));
    if (use != AXIS_OR_AUXILIARY)
        return JUML_OK;
    return copy_variable(self, plan.from.group, juml_netcdf_attribute(&plan.from, "bounds").text, BOUNDS,
                         &plan, &(bool){false});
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
    juml_netcdf_text mapping = juml_netcdf_attribute(&owner, "grid_mapping");
    mapping.text[strcspn(mapping.text, ": ")] = '\0';
    for (int64_t i = 0; i < wanted->count; i++) {
        const role use = strcmp(wanted->items[i], mapping.text) == 0 ? MAPPING : AXIS_OR_AUXILIARY;
        JUML_TRY(copy_variable(self, owner.group, wanted->items[i], use, NULL, &is_there));
        if (is_there && i >= origin->axes)
            JUML_TRY(juml_names_add(&self->placing->coordinates, basename(wanted->items[i])));
    }
    JUML_TRY(copy_variable(self, owner.group, mapping.text, MAPPING, NULL, &is_there));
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
    const juml_frame *origin = juml_frame_origin(frame);
    const copier self = {frame, file, path, placing, frame->part_count > 0 && frame->axes == origin->axes};
    if (!origin->path && origin->has_transform && !frame->has_transform)
        drop(&self, "y");
    if (!origin->path)
        return frame->has_transform ? write_transform(&self) : JUML_OK;
    juml_names wanted = {0};
    const juml_status status = copy_all(&self, origin, &wanted);
    juml_names_clear(&wanted);
    return status;
}
