#include "formats/hdf5/column.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/hdf5/catalogue.h"

#include <stdio.h>
#include <string.h>

/* --- Reading --- */

juml_status juml_hdf5_read_mask(juml_hdf5_column *column, int64_t first, int64_t rows, uint8_t *missing)
{
    if (!column->mask_has_bits)
        return juml_hdf5_read_rows(&column->mask, first, rows, missing);
    const int64_t start = first / 8, count = juml_divide_up(first + rows, 8) - start;
    uint8_t *bits = NULL;
    JUML_TRY(JUML_NEW(bits, count));
    const juml_status status = juml_hdf5_read_rows(&column->mask, start, count, bits);
    for (int64_t row = first; row < first + rows; row++)
        missing[row - first] = !(bits[row / 8 - start] >> row % 8 & 1);
    free(bits);
    return status;
}

static juml_status apply_mask(const juml_source *source, int64_t first, int64_t rows, char *out)
{
    juml_hdf5_column *self = source->state;
    const size_t size = juml_type_size(source->schema.type);
    uint8_t *missing = NULL;
    JUML_TRY(JUML_NEW(missing, rows));
    const juml_status status = juml_hdf5_read_mask(self, first, rows, missing);
    juml_widen(out, self->stored_type, source->schema.type, rows);
    for (int64_t row = 0; row < rows; row++)
        if (missing[row])
            memcpy(out + row * size, &source->schema.fill, size);
    free(missing);
    return status;
}

static juml_status read_numbers(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    juml_hdf5_column *self = source->state;
    self->values.title = self->mask.title = source->name; /* it may have been renamed */
    JUML_TRY(juml_hdf5_read_rows(&self->values, first, rows, out));
    juml_hdf5_unify_fills(&self->fills, self->stored_type, out, rows * source->schema.columns);
    return self->mask.context && rows > 0 ? apply_mask(source, first, rows, out) : JUML_OK;
}

static void close_column(void *state)
{
    JUML_HDF5_QUIETLY;
    juml_hdf5_column *self = state;
    juml_hdf5_array_clear(&self->values);
    juml_hdf5_array_clear(&self->offsets);
    juml_hdf5_array_clear(&self->mask);
    free(self);
}

/* --- Types --- */

/* A cell may be a small array, which is then `*width` columns. Negative for a type that cannot be read. */
static hid_t type_in_memory(hid_t stored, juml_type *type, int64_t *width)
{
    *width = 1;
    if (juml_hdf5_nearest_type(stored, type))
        return H5Tcopy(juml_hdf5_native(*type));
    if (H5Tget_class(stored) == H5T_STRING)
        return juml_hdf5_text_in_memory(stored);
    JUML_SCOPED_ID base = H5Tget_class(stored) == H5T_ARRAY ? H5Tget_super(stored) : H5I_INVALID_HID;
    hsize_t lengths[H5S_MAX_RANK];
    const int axes =
        base >= 0 && juml_hdf5_nearest_type(base, type) ? H5Tget_array_dims2(stored, lengths) : 0;
    for (int axis = 0; axis < axes; axis++)
        *width *= (int64_t)lengths[axis];
    return axes > 0 ? H5Tarray_create2(juml_hdf5_native(*type), (unsigned)axes, lengths) : H5I_INVALID_HID;
}

/* A member is read as a compound that has nothing else. */
static juml_status choose_memory_type(juml_hdf5_array *array, hid_t cell, const char *member)
{
    array->layout.cell_size = (int64_t)H5Tget_size(cell);
    array->memory_type = member ? H5Tcreate(H5T_COMPOUND, H5Tget_size(cell)) : H5Tcopy(cell);
    if (array->memory_type < 0 || (member && H5Tinsert(array->memory_type, member, 0, cell) < 0))
        return juml_hdf5_fail("read", array->title);
    return juml_layout_check(&array->layout, array->title);
}

/* h5py keeps booleans as an enumeration, whose names nobody wants. */
static bool has_names(hid_t stored)
{
    return H5Tget_class(stored) == H5T_ENUM &&
           !(H5Tget_nmembers(stored) == 2 && H5Tget_member_index(stored, "TRUE") >= 0);
}

/* --- Shapes and names --- */

/* Each record of a compound dataset is a sample. */
static juml_status find_feature_axes(juml_hdf5_array *array, const char *choice, bool is_member)
{
    juml_names saved = {0};
    juml_status status =
        juml_hdf5_get_text_attribute(array->dataset, JUML_HDF5_FEATURE_AXIS, array->title, &saved);
    if (!choice || !*choice)
        choice = is_member ? "none" : juml_names_at(&saved, 0);
    if (status == JUML_OK)
        status = juml_layout_choose(&array->layout, array->title, choice, NULL);
    juml_names_clear(&saved);
    return status;
}

/* Saved names belong to the last axis. A single column without one is named after its dataset. */
static juml_status name_columns(const juml_hdf5_array *array, const char *own_name, juml_source *source)
{
    const juml_layout *layout = &array->layout;
    juml_names *names = &source->schema.column_names;
    JUML_TRY(juml_hdf5_get_text_attribute(array->dataset, JUML_HDF5_COLUMN_NAMES, source->name, names));
    if (names->count != source->schema.columns ||
        (layout->features && !juml_is_feature_axis(layout, layout->axes - 1)))
        juml_names_clear(names);
    if (names->count > 0 || layout->features)
        return JUML_OK;
    return juml_name_columns(&source->schema, own_name);
}

/* --- Arrow's columns --- */

static juml_status open_beside(const juml_hdf5_opening *job, const juml_source *source, const char *group,
                               const char *name, juml_type type, juml_hdf5_array *array)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", group, name);
    if (H5Lexists(job->file, path, H5P_DEFAULT) <= 0)
        return JUML_OK;
    JUML_TRY(juml_hdf5_array_open(job->context, job->file, job->path, path, source->name, array));
    JUML_TRY(juml_hdf5_check_dataset(array->dataset, source->name));
    JUML_TRY(choose_memory_type(array, juml_hdf5_native(type), NULL));
    return array->layout.axes == 1
               ? JUML_OK
               : juml_fail(JUML_ERROR_FILE, "%s is damaged: its %s is no list", source->name, name);
}

static juml_status open_companions(const juml_hdf5_opening *job, const char *group, juml_source *source)
{
    juml_hdf5_column *self = source->state;
    JUML_TRY(open_beside(job, source, group, "indices", JUML_INT64, &self->offsets));
    JUML_TRY(open_beside(job, source, group, "null_bitmap", JUML_UINT8, &self->mask));
    self->mask_has_bits = self->mask.context != NULL;
    if (!self->mask_has_bits)
        JUML_TRY(open_beside(job, source, group, "mask", JUML_UINT8, &self->mask));
    if (self->offsets.context)
        source->schema.rows = juml_max(self->offsets.layout.shape[0] - 1, 0);
    return JUML_OK;
}

/* --- The whole --- */

static juml_status describe(const juml_hdf5_opening *job, const char *name, const juml_hdf5_item *item,
                            juml_source *source)
{
    juml_hdf5_column *self = source->state;
    juml_hdf5_array *array = &self->values;
    juml_schema *schema = &source->schema;
    int64_t width = 1;
    JUML_SCOPED_ID stored = juml_hdf5_item_type(array->dataset, item->member);
    JUML_SCOPED_ID cell = type_in_memory(stored, &schema->type, &width);
    if (cell < 0)
        return juml_fail(JUML_ERROR_FILE,
                         "%s holds %s values, but only integers, floats, enumerations and text can be read",
                         source->name, juml_hdf5_type_name(stored));
    self->stored_type = schema->type;
    JUML_TRY(choose_memory_type(array, cell, item->member));
    JUML_TRY(find_feature_axes(array, job->options->feature_axis, item->member != NULL));
    juml_layout_count(&array->layout, schema);
    schema->columns *= width;
    if (item->is_arrow)
        JUML_TRY(open_companions(job, name, source));
    JUML_TRY(juml_source_check(source));
    JUML_SCOPED_ID record = H5Dget_type(array->dataset);
    JUML_TRY(juml_layout_afford(&array->layout, (int64_t)H5Tget_size(record), source));
    JUML_TRY(name_columns(array, name + job->group_length, source));
    if (H5Tget_class(stored) == H5T_STRING)
        return juml_hdf5_load_text(source, cell, H5I_INVALID_HID);

    if (self->mask.context)
        juml_source_invent_fill(source);
    else
        JUML_TRY(
            juml_hdf5_find_fills(array->dataset, item->member, array->memory_type, source, &self->fills));
    if (job->options->as_labels && has_names(stored))
        return juml_hdf5_load_text(source, H5I_INVALID_HID, stored);
    array->source = source;
    source->is_costly =
        item->member || !juml_layout_is_in_order(&array->layout) || juml_hdf5_is_filtered(array->dataset);
    if (self->mask.context)
        JUML_TRY(juml_hdf5_array_rest(&self->mask));
    return juml_hdf5_array_rest(array);
}

juml_status juml_hdf5_open_column(void *opening, const char *name, juml_source **source)
{
    static const juml_reader reader = {read_numbers, close_column};
    const juml_hdf5_opening *job = opening;
    name = juml_hdf5_relative(name);
    juml_hdf5_item item;
    JUML_TRY(juml_hdf5_find_item(job->file, job->path, name, &item));
    JUML_TRY(juml_source_create(job->context, job->path, source));
    JUML_TRY(juml_format(&(*source)->name, "%s:%s", job->path, name));
    juml_hdf5_column *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    (*source)->reader = &reader;
    (*source)->state = self;
    JUML_TRY(juml_hdf5_array_open(job->context, job->file, job->path, item.dataset, (*source)->name,
                                  &self->values));
    JUML_TRY(juml_hdf5_check_dataset(self->values.dataset, (*source)->name));
    if (job->context->comm.rank == 0)
        JUML_TRY(juml_hdf5_check_parts(self->values.dataset, (*source)->name));
    return describe(job, name, &item, *source);
}
