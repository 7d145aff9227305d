/* Turns HDF5 datasets into sources. A job may have more files than a process may keep open, so a source
 * opens its file again for each read. */
#include "formats/hdf5/entry.h"

#include "base/memory.h"
#include "formats/hdf5/array.h"
#include "formats/hdf5/catalogue.h"
#include "formats/hdf5/conventions.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_KEPT_OPEN = 64 };

typedef struct reader {
    juml_hdf5_array array;
    juml_hdf5_fills fills;
    char *path;        /* absolute, since the application may change its folder */
    struct stat facts; /* of the file when it was first opened */
    bool is_kept_open;
} reader;

typedef struct opening {
    juml_context *context;
    hid_t file;
    const char *path;
    struct stat facts;
    const char *feature_axis;
    size_t group_length; /* of the part that all the names share, which their columns' names leave out */
} opening;

/* --- Reading --- */

static atomic_int kept_open;

static void close_file(reader *self)
{
    juml_hdf5_close(&self->array.dataset);
    juml_hdf5_close(&self->array.file);
    self->array.dataset = self->array.file = H5I_INVALID_HID;
    self->array.has_cache = false;
    kept_open -= self->is_kept_open;
    self->is_kept_open = false;
}

static bool is_same_file(const reader *self)
{
    const struct stat *then = &self->facts;
    struct stat now;
    return stat(self->path, &now) == 0 && now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* A link may lead to another file, which can change by itself. */
static bool has_same_shape(const juml_hdf5_array *array)
{
    JUML_SCOPED_ID space = H5Dget_space(array->dataset);
    hsize_t shape[H5S_MAX_RANK];
    return H5Sget_simple_extent_dims(space, shape, NULL) == array->axes &&
           memcmp(shape, array->shape, (size_t)array->axes * sizeof *shape) == 0;
}

static juml_status reopen_file(reader *self, const char *name)
{
    juml_hdf5_array *array = &self->array;
    JUML_TRY(juml_check_readable(self->path));
    array->file = juml_hdf5_open(self->path, H5F_ACC_RDONLY, name);
    if (array->file < 0)
        return JUML_ERROR_FILE;
    if (is_same_file(self)) {
        array->dataset = H5Dopen2(array->file, array->name, H5P_DEFAULT);
        if (array->dataset < 0)
            return juml_hdf5_fail("open", name);
        if (has_same_shape(array))
            return JUML_OK;
    }
    return juml_fail(JUML_ERROR_FILE,
                     "cannot read %s: the file has changed since it was opened; open it again", name);
}

/* Closing would drop the chunks that a read in steps is about to come back to. */
static void close_unless_caching(reader *self, bool has_more)
{
    const bool is_caching = has_more && self->array.has_cache;
    if (is_caching && !self->is_kept_open && kept_open < MOST_KEPT_OPEN) {
        self->is_kept_open = true;
        kept_open++;
    }
    if (!is_caching || !self->is_kept_open)
        close_file(self);
}

static juml_status read_numbers(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    if (rows == 0)
        return JUML_OK;
    JUML_HDF5_QUIETLY;
    reader *self = source->state;
    juml_status status = self->is_kept_open ? JUML_OK : reopen_file(self, source->name);
    if (status == JUML_OK)
        status = juml_hdf5_read_rows(&self->array, source, first, rows, out);
    close_unless_caching(self, status == JUML_OK && first + rows < source->schema.rows);
    JUML_TRY(status);
    juml_hdf5_unify_fills(&self->fills, source->schema.type, out, rows * source->schema.columns);
    return JUML_OK;
}

static void close_reader(void *state)
{
    JUML_HDF5_QUIETLY;
    reader *self = state;
    close_file(self);
    juml_hdf5_close(&self->array.memory_type);
    free(self->array.name);
    free(self->path);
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

static juml_status make_absolute(const char *path, char **absolute)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    const juml_status status = juml_format(absolute, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    return status;
}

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
    self->facts = job->facts;
    JUML_TRY(make_absolute(job->path, &self->path));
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
    if (juml_hdf5_is_text(array->dataset))
        return load_text(array, source);
    JUML_TRY(juml_hdf5_find_fills(array->dataset, source, &self->fills));
    close_file(self);
    return JUML_OK;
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
    opening job = {.context = context, .path = path, .feature_axis = options->feature_axis};
    if (stat(path, &job.facts) != 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    if (!juml_hdf5_has_signature(path))
        return juml_fail(JUML_ERROR_FILE, "%s is not an HDF5 file, or its start is damaged", path);
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, path);
    if (file < 0)
        return JUML_ERROR_FILE;
    JUML_TRY(juml_hdf5_check_file(file, path));
    job.file = file;
    juml_names chosen = {0};
    juml_status status = names->count ? JUML_OK : juml_hdf5_choose(file, path, options->exclude, &chosen);
    if (status == JUML_OK)
        status = open_datasets(&job, names->count ? names : &chosen, source);
    juml_names_clear(&chosen);
    return status;
}
