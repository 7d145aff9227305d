/* Writes a source as a netCDF-4 file. Rank 0 has the library write all but the values and set aside one piece
 * of the draft for each variable, and then each rank writes its own rows there. */
#include "formats/netcdf/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/hdf5/array.h"
#include "formats/share.h"

#include <ctype.h>
#include <string.h>

enum { MOST_VARIABLES = 256, METADATA_BYTES = 1 << 20 };

typedef struct writer {
    juml_source *source;
    juml_draft draft;
    juml_names variables; /* one for each column, or one with a dimension for them */
    int64_t *offsets;

    int file;
    int axes;
    int dimensions[JUML_MAX_AXES + 1];
    size_t shape[JUML_MAX_AXES + 1];
    juml_netcdf_name column_dimension; /* or empty */
    juml_netcdf_placing placing;
} writer;

juml_status juml_netcdf_put_text(int file, int variable, const char *attribute, const char *text,
                                 const char *path)
{
    if (text && *text)
        JUML_NC_WRITE(put_att(file, variable, attribute, NC_CHAR, strlen(text), text), path);
    return JUML_OK;
}

/* --- Names --- */

static bool is_name(const char *name)
{
    const size_t length = strlen(name);
    bool valid = length <= NC_MAX_NAME && (isalnum((unsigned char)*name) || *name == '_' || *name & 0x80) &&
                 name[length - 1] != ' ';
    for (; valid && *name; name++)
        valid = !iscntrl((unsigned char)*name) && !strchr("/,[", *name);
    return valid;
}

juml_status juml_netcdf_admit(const juml_source *source, const char *path, const char *name)
{
    (void)source;
    if (name && !is_name(name))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "cannot write %s:%s: a variable's name starts with a letter or a digit, and has no "
                         "slash, comma or bracket",
                         path, name);
    return JUML_OK;
}

static bool is_dimension(const juml_frame *frame, const char *name)
{
    for (int axis = 0; frame && axis < frame->axes; axis++)
        if (strcmp(frame->axis[axis].name, name) == 0)
            return true;
    return false;
}

static juml_status name_variables(writer *self, const char *name)
{
    const juml_schema *schema = &self->source->schema;
    const juml_names *columns = &schema->column_names;
    bool by_column = !name && columns->count > 0 && columns->count <= MOST_VARIABLES;
    for (int64_t c = 0; by_column && c < columns->count; c++)
        by_column = is_name(columns->items[c]) && juml_names_find(columns, columns->items[c]) == c &&
                    !is_dimension(schema->frame, columns->items[c]);
    if (!by_column && schema->columns > 1)
        stpcpy(self->column_dimension.text, schema->has_labels ? "class" : "feature");
    JUML_TRY(by_column ? juml_names_add_all(&self->variables, columns)
                       : juml_names_add(&self->variables, name ? name : "data"));
    return JUML_NEW(self->offsets, self->variables.count);
}

/* --- What rank 0 does --- */

static juml_status add_dimension(writer *self, const char *name, int64_t length)
{
    self->shape[self->axes] = (size_t)length;
    int *id = &self->dimensions[self->axes++];
    if (juml_nc.inq_dimid(self->file, name, id) != NC_NOERR) /* a variable may have one twice */
        JUML_NC_WRITE(def_dim(self->file, name, (size_t)length, id), self->draft.name);
    return JUML_OK;
}

static juml_status add_row_dimensions(writer *self)
{
    const juml_schema *schema = &self->source->schema;
    const juml_frame *frame = schema->frame && schema->frame->axes > 0 ? schema->frame : NULL;
    if (schema->axes == 0)
        JUML_TRY(add_dimension(self, frame ? frame->axis[0].name : "row", schema->rows));
    for (int axis = 0; axis < schema->axes; axis++) {
        juml_netcdf_name plain;
        (void)snprintf(plain.text, sizeof plain.text, "dim_%d", axis);
        JUML_TRY(add_dimension(self, frame ? frame->axis[axis].name : plain.text, schema->shape[axis]));
    }
    return frame ? juml_netcdf_write_coordinates(frame, self->file, self->draft.name, &self->placing)
                 : JUML_OK;
}

static bool is_taken(const writer *self, const char *name)
{
    return juml_nc.inq_dimid(self->file, name, &(int){0}) == NC_NOERR ||
           juml_nc.inq_varid(self->file, name, &(int){0}) == NC_NOERR ||
           juml_names_find(&self->variables, name) >= 0;
}

static juml_status add_column_dimension(writer *self)
{
    const juml_schema *schema = &self->source->schema;
    char *name = self->column_dimension.text;
    for (size_t length = strlen(name); length < NC_MAX_NAME && is_taken(self, name); length++)
        name[length] = '_';
    JUML_TRY(add_dimension(self, name, schema->columns));
    if (schema->column_names.count == 0)
        return JUML_OK;
    int id = -1;
    JUML_NC_WRITE(def_var(self->file, name, NC_STRING, 1, &self->dimensions[self->axes - 1], &id),
                  self->draft.name);
    JUML_NC_WRITE(put_vara(self->file, id, &(size_t){0}, &self->shape[self->axes - 1],
                           (const void *)schema->column_names.items),
                  self->draft.name);
    return JUML_OK;
}

/* The conventions' lists have spaces between their words, and so none within. */
static juml_status put_words(const writer *self, int id, const char *attribute, const juml_names *words)
{
    int64_t size = 1;
    for (int64_t i = 0; i < words->count; i++)
        size += (int64_t)strlen(words->items[i]) + 1;
    char *text = NULL;
    JUML_TRY(JUML_NEW(text, size));
    char *end = text;
    for (int64_t i = 0; i < words->count; i++) {
        end = stpcpy(end, i ? " " : "");
        for (const char *letter = words->items[i]; *letter; letter++)
            *end++ = isspace((unsigned char)*letter) ? '_' : *letter;
    }
    const juml_status status = juml_netcdf_put_text(self->file, id, attribute, text, self->draft.name);
    free(text);
    return status;
}

static juml_status put_flags(const writer *self, int id, const juml_names *words)
{
    int32_t *codes = NULL;
    JUML_TRY(JUML_NEW(codes, words->count));
    for (int32_t i = 0; i < words->count; i++)
        codes[i] = i;
    const int code = juml_nc.put_att(self->file, id, "flag_values", NC_INT, (size_t)words->count, codes);
    free(codes);
    JUML_TRY(juml_netcdf_check(code, "write", self->draft.name));
    JUML_NC_WRITE(put_att(self->file, id, JUML_NETCDF_WORDS, NC_STRING, (size_t)words->count,
                          (const void *)words->items),
                  self->draft.name);
    return put_words(self, id, "flag_meanings", words);
}

/* Whole numbers without a fill get the type's whole range, so that its default fill is data like any other.
 */
static juml_status put_missing(const writer *self, int id)
{
    const juml_schema *schema = &self->source->schema;
    const nc_type type = juml_netcdf_type_of(schema->type);
    const int bits = 8 * (int)juml_type_size(schema->type);
    const uint64_t least = juml_type_is_unsigned(schema->type) ? 0 : UINT64_C(1) << (bits - 1);
    juml_cell range[2];
    JUML_NC_WRITE(def_var_fill(self->file, id, NC_NOFILL, NULL), self->draft.name);
    if (schema->has_fill) {
        JUML_NC_WRITE(put_att(self->file, id, "_FillValue", type, 1, &schema->fill), self->draft.name);
    } else if (!juml_type_is_float(schema->type)) {
        juml_convert((const uint64_t[]){least, least - 1}, JUML_UINT64, range, schema->type, 2);
        JUML_NC_WRITE(put_att(self->file, id, "valid_range", type, 2, range), self->draft.name);
    }
    return JUML_OK;
}

/* Writing one cell makes the library set the whole aside. */
static juml_status add_variable(const writer *self, const char *name)
{
    const juml_schema *schema = &self->source->schema;
    const char *path = self->draft.name;
    int id = -1;
    if (juml_nc.inq_varid(self->file, name, &id) == NC_NOERR)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "cannot write %s: '%s' is one of its coordinates; give another name, as in %s:result", path, name,
            path);
    JUML_NC_WRITE(
        def_var(self->file, name, juml_netcdf_type_of(schema->type), self->axes, self->dimensions, &id),
        path);
    JUML_TRY(put_missing(self, id));
    JUML_TRY(schema->is_text ? put_flags(self, id, &schema->words) : JUML_OK);
    JUML_TRY(put_words(self, id, "coordinates", &self->placing.coordinates));
    JUML_TRY(juml_netcdf_put_text(self->file, id, "grid_mapping", self->placing.mapping.text, path));
    JUML_TRY(
        juml_netcdf_put_text(self->file, id, JUML_NETCDF_FEATURE_AXIS, self->column_dimension.text, path));
    if (schema->rows == 0)
        return JUML_OK;
    size_t start[JUML_MAX_AXES + 1] = {0}, count[JUML_MAX_AXES + 1];
    for (int axis = 0; axis < self->axes; axis++)
        count[axis] = 1;
    JUML_NC_WRITE(def_var_chunking(self->file, id, NC_CONTIGUOUS, NULL), path);
    JUML_NC_WRITE(put_vara(self->file, id, start, count, &(juml_cell){0}), path);
    return JUML_OK;
}

static juml_status define_file(writer *self)
{
    JUML_TRY(add_row_dimensions(self));
    JUML_TRY(*self->column_dimension.text ? add_column_dimension(self) : JUML_OK);
    for (int64_t i = 0; i < self->variables.count; i++)
        JUML_TRY(add_variable(self, self->variables.items[i]));
    return juml_netcdf_put_text(self->file, NC_GLOBAL, "Conventions", "CF-1.9", self->draft.name);
}

static juml_status locate_variables(writer *self)
{
    const juml_schema *schema = &self->source->schema;
    JUML_SCOPED_ID file = juml_hdf5_open(self->draft.path, H5F_ACC_RDONLY, self->draft.name);
    for (int64_t i = 0; i < self->variables.count && schema->rows > 0; i++) {
        JUML_SCOPED_ID dataset = H5Dopen2(file, self->variables.items[i], H5P_DEFAULT);
        self->offsets[i] = juml_hdf5_locate(dataset, juml_hdf5_native(schema->type),
                                            schema->rows * schema->columns / self->variables.count);
        if (self->offsets[i] < 0)
            return juml_fail(
                JUML_ERROR_FILE,
                "cannot write %s: no variable can be called '%s' there; give another name, as in %s:result",
                self->draft.name, self->variables.items[i], self->draft.name);
    }
    return JUML_OK;
}

/* HDF5 does not recover from a write that fails, so a full disk must show before it starts. Coordinates take
 * at most a longitude and a latitude for each cell. */
static juml_status make_room(writer *self)
{
    JUML_HDF5_QUIETLY;
    const juml_schema *schema = &self->source->schema;
    const int64_t per_row =
        juml_source_row_size(self->source) + (schema->frame && schema->frame->path ? 16 : 0);
    JUML_TRY(juml_draft_reserve(&self->draft, METADATA_BYTES + schema->rows * per_row));
    JUML_TRY(juml_netcdf_create(self->draft.path, self->draft.name, &self->file));
    const juml_status status = define_file(self);
    const int closing = juml_nc.close(self->file);
    JUML_TRY(status);
    JUML_TRY(juml_netcdf_check(closing, "write", self->draft.name));
    return locate_variables(self);
}

/* --- What every rank does --- */

static void warn_of_losses(const writer *self, const char *path)
{
    const juml_source *source = self->source;
    const juml_frame *frame = source->schema.frame;
    if (frame && frame->axes == 0)
        juml_warn(source->context,
                  "%s is a list of rows without coordinates, since the files that were joined do not lie on "
                  "one grid",
                  path);
    if (*self->placing.dropped.text)
        juml_warn(source->context,
                  "%s lacks the coordinate %s, since the files that were joined do not have it alike", path,
                  self->placing.dropped.text);
}

static juml_status write_file(writer *self, const char *path, const char *name)
{
    const juml_comm *comm = &self->source->context->comm;
    JUML_TRY(juml_draft_begin(comm, path, &self->draft));
    JUML_TRY(name_variables(self, name));
    if (comm->rank == 0)
        JUML_TRY(make_room(self));
    JUML_TRY(
        juml_comm_broadcast(comm, self->offsets, self->variables.count * (int64_t)sizeof *self->offsets, 0));
    JUML_TRY(juml_comm_broadcast(comm, &self->placing.dropped, sizeof self->placing.dropped, 0));
    warn_of_losses(self, path);
    return juml_write_share(
        self->source, &self->draft,
        (juml_placement){.offset = self->offsets[0],
                         .offsets = self->variables.count > 1 ? self->offsets : NULL,
                         .cell_size = (int64_t)juml_type_size(self->source->schema.type)});
}

juml_status juml_netcdf_save(juml_source *source, const char *path, const char *name)
{
    writer self = {.source = source};
    const juml_status status = write_file(&self, path, name);
    juml_names_clear(&self.variables);
    juml_names_clear(&self.placing.coordinates);
    free(self.offsets);
    return juml_draft_end(&source->context->comm, &self.draft, status);
}
