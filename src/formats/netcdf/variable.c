/* One netCDF variable as a source. */
#include "formats/netcdf/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/hdf5/array.h"
#include "formats/hdf5/conventions.h"
#include "formats/netcdf/packing.h"

#include <string.h>

enum { TEXT_STEP_BYTES = 1 << 20, LONGEST_TEXT = 1 << 16 };

typedef struct reader {
    const juml_source *source;
    juml_stamp stamp;
    char *name;
    juml_netcdf_variable variable; /* its identifiers hold while the file is open */
    juml_layout layout;
    juml_packing packing;
    juml_stage stage;
    int64_t plain_offset; /* where its cells lie just as they will in memory; or -1 */

    int64_t text_rows; /* the last step of a column of text */
    char *cells;
    char **texts;
} reader;

/* --- Numbers --- */

/* A cell of characters takes the whole of the last dimension, which the layout lacks. */
static juml_status read_box(void *user, const juml_box *box, void *cells)
{
    const reader *self = user;
    size_t start[JUML_MAX_AXES] = {0}, count[JUML_MAX_AXES] = {0};
    for (int axis = 0; axis < self->variable.axes; axis++) {
        start[axis] = axis < self->layout.axes ? (size_t)box->start[axis] : 0;
        count[axis] = axis < self->layout.axes ? (size_t)box->count[axis] : self->variable.shape[axis];
    }
    JUML_NC_READ(get_vara(self->variable.group, self->variable.id, start, count, cells), self->source->name);
    return JUML_OK;
}

static juml_status read_through_library(reader *self, int64_t first, int64_t rows, void *out)
{
    const char *title = self->source->name;
    JUML_HDF5_QUIETLY;
    JUML_NETCDF_FILE(file);
    JUML_TRY(juml_stamp_check(&self->stamp, title));
    JUML_TRY(juml_netcdf_open(self->stamp.path, title, &file));
    if (!juml_netcdf_find(file, self->name, &self->variable))
        return juml_stamp_broken(title);
    return juml_stage_read(&self->stage, self->source, &self->layout, first, rows, read_box, self, out);
}

static juml_status read_numbers(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    reader *self = source->state;
    const int64_t row_size = source->schema.columns * self->layout.cell_size;
    if (rows == 0)
        return JUML_OK;
    JUML_TRY(self->plain_offset < 0
                 ? read_through_library(self, first, rows, out)
                 : juml_stamp_read(&self->stamp, source->name, source->context->threads,
                                   self->plain_offset + first * row_size, rows * row_size, out));
    juml_unpack(&self->packing, &source->schema, out, rows * source->schema.columns);
    return JUML_OK;
}

/* A netCDF-4 file is an HDF5 file, which can say which filters it needs, and where values lie to be read by
 * all threads. A variable that shares a dimension's name without being its coordinate goes by another name
 * there. */
static juml_status consult_hdf5(reader *self, const char *path)
{
    const juml_schema *schema = &self->source->schema;
    JUML_SCOPED_ID file =
        juml_hdf5_has_signature(path) ? juml_hdf5_open(path, H5F_ACC_RDONLY, path) : H5I_INVALID_HID;
    JUML_SCOPED_ID dataset = file >= 0 ? H5Dopen2(file, self->name, H5P_DEFAULT) : H5I_INVALID_HID;
    juml_type declared = JUML_FLOAT64;
    if (dataset < 0)
        return JUML_OK;
    if (juml_layout_is_in_order(&self->layout) && juml_netcdf_type(self->variable.type, &declared))
        self->plain_offset =
            juml_hdf5_locate(dataset, juml_hdf5_native(declared), schema->rows * schema->columns);
    return juml_hdf5_check_filters(dataset, self->source->name);
}

/* --- Text, which is read at once --- */

static void forget_step(reader *self)
{
    if (self->texts && self->variable.type == NC_STRING)
        juml_nc.free_string((size_t)self->text_rows, self->texts);
    free((void *)self->texts);
    free(self->cells);
    self->texts = NULL;
    self->cells = NULL;
}

static juml_status read_texts(void *user, int64_t row, int64_t rows, const char *const **texts)
{
    reader *self = user;
    const int64_t first = juml_source_first(self->source) + row, size = self->layout.cell_size;
    forget_step(self);
    self->text_rows = rows;
    JUML_TRY(JUML_NEW(self->texts, rows));
    *texts = (const char *const *)self->texts;
    if (self->variable.type == NC_STRING)
        return juml_layout_read(&self->layout, first, rows, read_box, self, (void *)self->texts);
    JUML_TRY(JUML_NEW(self->cells, rows * (size + 1)));
    JUML_TRY(juml_layout_read(&self->layout, first, rows, read_box, self, self->cells));
    for (int64_t i = rows - 1; i >= 0; i--) { /* Fortran pads with spaces */
        char *text = self->texts[i] =
            memmove(self->cells + i * (size + 1), self->cells + i * size, (size_t)size);
        size_t length = strnlen(text, (size_t)size);
        while (length > 0 && text[length - 1] == ' ')
            length--;
        text[length] = '\0';
    }
    return JUML_OK;
}

static juml_status load_text(juml_source *source)
{
    reader *self = source->state;
    if (source->schema.columns != 1)
        return juml_fail(JUML_ERROR_DATA, "%s holds text, which can only be read as one column",
                         source->name);
    JUML_TRY(juml_source_deal(source));
    JUML_TRY(juml_source_take_text(source, juml_source_held(source),
                                   juml_divide_up(TEXT_STEP_BYTES, self->layout.cell_size + 64), read_texts,
                                   self));
    juml_source_close_reader(source);
    return JUML_OK;
}

/* --- Opening --- */

static void close_reader(void *state)
{
    reader *self = state;
    forget_step(self);
    juml_stage_clear(&self->stage);
    free(self->stamp.path);
    free(self->name);
    free(self);
}

static juml_status find_type(reader *self, juml_source *source)
{
    const juml_netcdf_variable *variable = &self->variable;
    self->layout.axes = variable->axes;
    if (variable->type == NC_STRING) {
        self->layout.cell_size = sizeof(char *);
        return JUML_OK;
    }
    if (variable->type == NC_CHAR) {
        self->layout.cell_size = variable->axes > 1 ? (int64_t)variable->shape[--self->layout.axes] : 1;
        return self->layout.cell_size >= 1 && self->layout.cell_size <= LONGEST_TEXT
                   ? JUML_OK
                   : juml_fail(JUML_ERROR_FILE, "the texts of %s must have 1 to %d bytes", source->name,
                               LONGEST_TEXT);
    }
    nc_type base = variable->type;
    juml_type stored = JUML_FLOAT64;
    if (base > NC_MAX_ATOMIC_TYPE &&
        juml_nc.inq_enum(variable->group, variable->type, NULL, &base, NULL, NULL) != NC_NOERR)
        base = NC_NAT;
    if (!juml_netcdf_type(base, &stored))
        return juml_fail(
            JUML_ERROR_FILE,
            "%s holds records or ragged lists, but only numbers, enumerations and text can be read",
            source->name);
    self->layout.cell_size = (int64_t)juml_type_size(stored);
    return juml_packing_find(variable, stored, source, &self->packing);
}

static juml_status find_layout(reader *self, const juml_netcdf_opening *job, juml_names *dimensions)
{
    const juml_netcdf_variable *variable = &self->variable;
    const char *title = self->source->name;
    size_t chunk[JUML_MAX_AXES] = {0};
    int storage = NC_CONTIGUOUS;
    juml_nc.inq_var_chunking(variable->group, variable->id, &storage, chunk);
    for (int axis = 0; axis < self->layout.axes; axis++) {
        self->layout.shape[axis] = (int64_t)variable->shape[axis];
        self->layout.chunk[axis] = storage == NC_CHUNKED ? (int64_t)chunk[axis] : 0;
        JUML_TRY(juml_names_add(dimensions, juml_netcdf_dimension(variable, axis).text));
    }
    JUML_TRY(juml_layout_check(&self->layout, title));
    const juml_netcdf_text saved = juml_netcdf_attribute(variable, JUML_NETCDF_FEATURE_AXIS);
    const char *choice = job->feature_axis && *job->feature_axis ? job->feature_axis : saved.text;
    if (*choice && choice != saved.text && !job->has_feature_axes)
        return juml_layout_choose(&self->layout, title, choice, dimensions);
    for (int axis = 0; axis < self->layout.axes; axis++)
        self->layout.features |= (uint64_t)juml_is_listed(choice, dimensions->items[axis]) << axis;
    return JUML_OK;
}

static juml_status describe(reader *self, const juml_netcdf_opening *job, juml_source *source)
{
    JUML_TRY(find_type(self, source));
    juml_names dimensions = {0};
    const juml_status status = find_layout(self, job, &dimensions);
    juml_names_clear(&dimensions);
    JUML_TRY(status);
    juml_layout_count(&self->layout, &source->schema);
    JUML_TRY(juml_source_check(source));
    JUML_TRY(juml_layout_afford(&self->layout, self->layout.cell_size, source));
    JUML_TRY(juml_netcdf_name_columns(&self->variable, &self->layout, self->name, &source->schema));
    JUML_TRY(juml_netcdf_find_frame(&self->variable, &self->layout, self->stamp.path, self->name, source));
    JUML_TRY(juml_names_add(&source->units, juml_netcdf_attribute(&self->variable, "units").text));
    JUML_TRY(consult_hdf5(self, job->path));
    source->is_costly = self->plain_offset < 0 || self->packing.is_packed;
    return juml_netcdf_is_text(&self->variable) ? load_text(source) : JUML_OK;
}

static juml_status spell_classes(const juml_netcdf_variable *variable, juml_source **source)
{
    nc_type type = NC_NAT;
    size_t count = 0;
    if (juml_nc.inq_att(variable->group, variable->id, JUML_NETCDF_WORDS, &type, &count) != NC_NOERR ||
        type != NC_STRING)
        return JUML_OK;
    char **saved = NULL;
    JUML_TRY(JUML_NEW(saved, (int64_t)count));
    juml_status status =
        juml_netcdf_check(juml_nc.get_att(variable->group, variable->id, JUML_NETCDF_WORDS, (void *)saved),
                          "read", (*source)->name);
    if (status == JUML_OK)
        status = juml_spell_classes(&(juml_names){.items = saved, .count = (int64_t)count}, source);
    juml_nc.free_string(count, saved);
    free((void *)saved);
    return status;
}

juml_status juml_netcdf_open_variable(void *opening, const char *name, juml_source **source)
{
    static const juml_reader functions = {read_numbers, close_reader};
    const juml_netcdf_opening *job = opening;
    juml_netcdf_variable variable;
    name += strspn(name, "/");
    if (!juml_netcdf_find(job->file, name, &variable))
        return juml_netcdf_refuse_name(job->file, job->path, name);
    JUML_TRY(juml_source_create(job->context, job->path, source));
    JUML_TRY(juml_format(&(*source)->name, "%s:%s", job->path, name));
    reader *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    *self = (reader){.source = *source, .variable = variable, .plain_offset = -1};
    (*source)->reader = &functions;
    (*source)->state = self;
    JUML_TRY(juml_format(&self->name, "%s", name));
    JUML_TRY(juml_stamp_take(job->path, &self->stamp));
    JUML_TRY(describe(self, job, *source));
    return job->as_labels ? spell_classes(&variable, source) : JUML_OK;
}
