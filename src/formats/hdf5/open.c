/* Turns HDF5 datasets into sources. Each rank keeps the file open, so a source goes on reading the values
 * that it was opened on when a save replaces the file. */
#include "formats/hdf5/entry.h"

#include "base/memory.h"
#include "formats/hdf5/array.h"
#include "formats/hdf5/catalogue.h"
#include "formats/hdf5/conventions.h"

#include <string.h>

typedef struct reader {
    juml_hdf5_array array;
    juml_hdf5_fills fills;
} reader;

typedef struct opening {
    juml_context *context;
    hid_t file;
    const char *path;
    const char *feature_axis;
    size_t group_length; /* of the part that all the names share, which their columns' names leave out */
} opening;

static juml_status read_numbers(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    JUML_HDF5_QUIETLY;
    reader *self = source->state;
    JUML_TRY(juml_hdf5_read_rows(&self->array, source, first, rows, out));
    juml_hdf5_unify_fills(&self->fills, source->schema.type, out, rows * source->schema.columns);
    return JUML_OK;
}

static void close_reader(void *state)
{
    JUML_HDF5_QUIETLY;
    reader *self = state;
    juml_hdf5_close(&self->array.memory_type);
    juml_hdf5_close(&self->array.dataset);
    juml_hdf5_close(&self->array.file);
    free(self->array.name);
    free(self);
}

/* --- The schema --- */

static juml_status find_type(juml_hdf5_array *array, juml_source *source)
{
    JUML_SCOPED_ID stored = H5Dget_type(array->dataset);
    if (juml_hdf5_nearest_type(stored, &source->schema.type))
        array->memory_type = H5Tcopy(juml_hdf5_native(source->schema.type));
    else if (juml_hdf5_is_text(array->dataset))
        array->memory_type = juml_hdf5_text_in_memory(stored);
    else
        return juml_fail(JUML_ERROR_FILE,
                         "%s holds %s values, but only integers, floats, enumerations and text can be read; "
                         "write its numbers to a plain array first",
                         source->name, juml_hdf5_type_name(stored));
    array->cell_size = (int64_t)H5Tget_size(array->memory_type);
    return array->cell_size > 0 ? JUML_OK : juml_hdf5_fail("read", source->name);
}

/* Whatever is accepted here has a size in bytes that fits 64 bits, and so has any part of it. */
static juml_status find_shape(juml_hdf5_array *array, const char *name)
{
    JUML_SCOPED_ID space = H5Dget_space(array->dataset);
    hsize_t shape[H5S_MAX_RANK];
    array->axes = H5Sget_simple_extent_dims(space, shape, NULL);
    if (array->axes < 0)
        return juml_hdf5_fail("read", name);
    if (array->axes == 0)
        return juml_fail(JUML_ERROR_FILE, "%s is a scalar, not an array of samples", name);
    double bytes = (double)array->cell_size;
    for (int axis = 0; axis < array->axes; axis++) {
        array->shape[axis] = (int64_t)shape[axis];
        bytes *= shape[axis] ? (double)shape[axis] : 1;
    }
    if (bytes > 0x1p60)
        return juml_fail(JUML_ERROR_DATA, "%s is too large to read: it claims to be %s", name,
                         juml_hdf5_spell_shape(array->dataset).text);
    return JUML_OK;
}

static juml_status choose_feature_axes(juml_hdf5_array *array, const char *name, const char *choice)
{
    array->features_from = 1;
    array->features_to = array->axes;
    if (!choice)
        return JUML_OK;
    int64_t axis = 0;
    const bool is_none = strcmp(choice, "none") == 0;
    if (!is_none && !juml_parse_integer(choice, &axis))
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "the axes of %s have no names; give the feature axis as a number or 'none', not '%s'", name,
            choice);
    if (is_none || array->axes == 1) { /* a list is one column, so that labels can be opened like samples */
        array->features_from = array->axes;
        return JUML_OK;
    }
    if (axis < -array->axes || axis >= array->axes)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s (%s) has no axis %s; the feature axis must be 0 to %d",
                         name, juml_hdf5_spell_shape(array->dataset).text, choice, array->axes - 1);
    array->features_from = (int)(axis < 0 ? axis + array->axes : axis);
    array->features_to = array->features_from + 1;
    return JUML_OK;
}

static juml_status find_feature_axes(juml_hdf5_array *array, const char *name, const char *choice)
{
    juml_names saved = {0};
    juml_status status = juml_hdf5_get_text_attribute(array->dataset, JUML_HDF5_FEATURE_AXIS, name, &saved);
    if (status == JUML_OK)
        status = choose_feature_axes(array, name, choice && *choice ? choice : juml_names_at(&saved, 0));
    juml_names_clear(&saved);
    return status;
}

static void count_rows_and_columns(const juml_hdf5_array *array, juml_schema *schema)
{
    schema->rows = schema->columns = 1;
    for (int axis = 0; axis < array->axes; axis++) {
        if (juml_hdf5_is_feature_axis(array, axis)) {
            schema->columns *= array->shape[axis];
        } else {
            schema->rows *= array->shape[axis];
            schema->shape[schema->axes++] = array->shape[axis];
        }
    }
    if (schema->axes == 1)
        schema->axes = 0;
}

/* Saved names belong to the last axis. A single column without one is named after its dataset. */
static juml_status name_columns(const juml_hdf5_array *array, const char *own_name, juml_source *source)
{
    juml_names *names = &source->schema.column_names;
    JUML_TRY(juml_hdf5_get_text_attribute(array->dataset, JUML_HDF5_COLUMN_NAMES, source->name, names));
    if (names->count != source->schema.columns || array->features_to != array->axes)
        juml_names_clear(names);
    if (names->count == 0 && array->features_from == array->axes)
        return juml_names_add(names, own_name);
    return JUML_OK;
}

/* --- Text, which is read at once --- */

static juml_status adopt_texts(juml_hdf5_array *array, juml_source *source, const char **texts, int64_t rows)
{
    juml_names fills = {0};
    const juml_status status = juml_hdf5_find_fill_words(array->dataset, source->name, &fills);
    for (int64_t row = 0; row < rows && fills.count > 0; row++)
        if (juml_names_find(&fills, texts[row]) >= 0)
            texts[row] = NULL;
    juml_names_clear(&fills);
    JUML_TRY(status);
    return juml_source_adopt_text(source, texts, rows);
}

static juml_status read_text(juml_hdf5_array *array, juml_source *source, int64_t first, int64_t rows)
{
    const double bytes = (double)rows * (double)(array->cell_size + (int64_t)sizeof(char *));
    JUML_TRY(juml_context_afford(source->context, bytes, source->name));
    const char **texts = NULL;
    JUML_TRY(JUML_NEW(texts, rows));
    char *items = juml_allocate(rows, (size_t)array->cell_size);
    juml_status status = items ? juml_hdf5_read_rows(array, source, first, rows, items) : JUML_ERROR_MEMORY;
    if (status == JUML_OK) {
        juml_hdf5_point_at_texts(array->memory_type, items, rows, texts);
        status = adopt_texts(array, source, texts, rows);
    }
    juml_hdf5_free_texts(array->memory_type, items, rows);
    free(items);
    free(texts);
    return status;
}

static juml_status load_text(juml_hdf5_array *array, juml_source *source)
{
    const juml_comm *comm = &source->context->comm;
    if (source->schema.columns != 1)
        return juml_fail(JUML_ERROR_DATA, "%s is %s, but text can only be read as one column", source->name,
                         juml_hdf5_spell_shape(array->dataset).text);
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    juml_context_partition(source->context, source->schema.rows, offsets);
    const juml_status status =
        read_text(array, source, offsets[comm->rank], offsets[comm->rank + 1] - offsets[comm->rank]);
    free(offsets);
    source->reader = NULL;
    close_reader(source->state);
    source->state = NULL;
    return status;
}

/* --- Opening --- */

static juml_status attach_reader(const opening *job, const char *name, juml_source *source)
{
    static const juml_reader functions = {read_numbers, close_reader};
    reader *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    H5Iinc_ref(job->file);
    self->array = (juml_hdf5_array){
        .file = job->file, .dataset = H5Dopen2(job->file, name, H5P_DEFAULT), .memory_type = H5I_INVALID_HID};
    source->reader = &functions;
    source->state = self;
    if (self->array.dataset < 0)
        return juml_hdf5_fail("open", source->name);
    return juml_format(&self->array.name, "%s", name);
}

static juml_status open_dataset(const opening *job, const char *name, juml_source **made)
{
    JUML_TRY(juml_hdf5_require_dataset(job->file, job->path, name));
    JUML_TRY(juml_source_create(job->context, job->path, made));
    juml_source *source = *made;
    JUML_TRY(juml_format(&source->name, "%s:%s", job->path, name));
    JUML_TRY(attach_reader(job, name, source));
    reader *self = source->state;
    juml_hdf5_array *array = &self->array;
    JUML_TRY(juml_hdf5_check_dataset(array->dataset, source->name));
    if (job->context->comm.rank == 0)
        JUML_TRY(juml_hdf5_check_parts(array->dataset, source->name));
    JUML_TRY(find_type(array, source));
    JUML_TRY(find_shape(array, source->name));
    JUML_TRY(find_feature_axes(array, source->name, job->feature_axis));
    count_rows_and_columns(array, &source->schema);
    JUML_TRY(name_columns(array, name + job->group_length, source));
    JUML_TRY(juml_source_check(source));
    return juml_hdf5_is_text(array->dataset) ? load_text(array, source)
                                             : juml_hdf5_find_fills(array->dataset, source, &self->fills);
}

static size_t shared_group_length(const juml_names *names)
{
    const char *first = juml_hdf5_relative(names->items[0]);
    size_t length = strlen(first);
    for (int64_t i = 0; i < names->count; i++)
        while (length > 0 &&
               (first[length - 1] != '/' || strncmp(first, juml_hdf5_relative(names->items[i]), length) != 0))
            length--;
    return length;
}

static juml_status open_datasets(opening *job, const juml_names *names, juml_source **source)
{
    juml_source **parts = NULL;
    JUML_TRY(JUML_NEW(parts, names->count));
    job->group_length = shared_group_length(names);
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < names->count && status == JUML_OK; i++)
        status = open_dataset(job, juml_hdf5_relative(names->items[i]), &parts[i]);
    if (status == JUML_OK)
        status = juml_source_join(parts, names->count, JUML_JOIN_COLUMNS, source);
    for (int64_t i = 0; i < names->count; i++)
        juml_source_release(parts[i]);
    free(parts);
    return status;
}

juml_status juml_hdf5_open_source(juml_context *context, const char *path, const juml_names *names,
                                  const juml_open_options *options, juml_source **source)
{
    if (!juml_hdf5_has_signature(path))
        return juml_fail(JUML_ERROR_FILE, "%s is not an HDF5 file, or its start is damaged", path);
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, path);
    if (file < 0)
        return JUML_ERROR_FILE;
    JUML_TRY(juml_hdf5_check_file(file, path));
    opening job = {.context = context, .file = file, .path = path, .feature_axis = options->feature_axis};
    juml_names chosen = {0};
    juml_status status = names->count ? JUML_OK : juml_hdf5_choose(file, path, options->exclude, &chosen);
    if (status == JUML_OK)
        status = open_datasets(&job, names->count ? names : &chosen, source);
    juml_names_clear(&chosen);
    return status;
}
