/* Writes a source as an HDF5 dataset. Rank 0 has HDF5 set aside one piece of the draft for the values, and
 * then each rank writes its own rows into that piece without HDF5. */
#include "formats/hdf5/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/hdf5/array.h"
#include "formats/hdf5/model_file.h"
#include "formats/hdf5/values.h"
#include "formats/share.h"

#include <string.h>
#include <sys/stat.h>

static const char default_name[] = "data";

static int64_t size_of_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size : 0;
}

static int64_t row_size_in_file(const juml_source *source)
{
    return source->schema.is_text ? juml_hdf5_text_width(&source->schema.words)
                                  : juml_source_row_size(source);
}

/* --- The name --- */

/* Cuts `name` at each slash in turn, and finds every object on the way as it should be, or absent. With
 * `make`, the groups that are absent are made. */
static juml_status walk_name(hid_t file, const char *path, char *name, bool make, bool *exists)
{
    for (char *end = name + strspn(name, "/");; *end = '/', end += strspn(end, "/")) {
        end = strchrnul(end, '/');
        const bool is_last = *end == '\0';
        *end = '\0';
        *exists = H5Lexists(file, name, H5P_DEFAULT) != 0;
        if (!*exists && (is_last || !make))
            return JUML_OK;
        JUML_SCOPED_ID object =
            *exists ? juml_hdf5_open_inside(file, name) : juml_hdf5_create_group(file, name);
        if (object < 0)
            return juml_fail(
                JUML_ERROR_FILE,
                "cannot write to %s: '%s' is damaged, or is a link that leads out of the file or "
                "nowhere; choose another name",
                path, name);
        if (H5Iget_type(object) != (is_last ? H5I_DATASET : H5I_GROUP))
            return juml_fail(JUML_ERROR_FILE, "cannot write to %s: '%s' is %s; choose another name", path,
                             name,
                             H5Iget_type(object) == H5I_GROUP ? "a group, not a dataset" : "not a group");
        if (is_last)
            return JUML_OK;
    }
}

static juml_status find_place(hid_t file, const char *path, const char *name, bool make, bool *exists)
{
    char *copy = NULL;
    JUML_TRY(juml_format(&copy, "%s", name));
    const juml_status status = walk_name(file, path, copy, make, exists);
    free(copy);
    return status;
}

juml_status juml_hdf5_replaces(const char *path, const char *name, bool *replaces)
{
    name = name ? name : default_name;
    *replaces = false;
    if (strchr(name, ',') || name[strlen(name) - 1] == '/')
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "cannot write %s:%s: a dataset's name has no comma and does not end in a slash",
                         path, name);
    if (size_of_file(path) == 0)
        return JUML_OK;
    if (!juml_hdf5_has_signature(path))
        return juml_fail(
            JUML_ERROR_FILE,
            "cannot write to %s: it exists and is not an HDF5 file; remove it or choose another name", path);
    if (juml_kind_of_file(path) == JUML_FILE_MODEL)
        return juml_fail(JUML_ERROR_FILE, "cannot write to %s: it is a model's file; choose another file",
                         path);
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, path);
    return file < 0 ? JUML_ERROR_FILE : find_place(file, path, name, false, replaces);
}

/* --- What rank 0 does --- */

/* HDF5 does not recover from a write that fails, so a full disk must show before it starts. It trims the
 * excess. A group's index may double when it gains a name, which is why the allowance grows with the file. */
static juml_status reserve(const juml_source *source, const char *name, juml_draft *draft)
{
    const juml_names *names = &source->schema.column_names;
    const int64_t old = size_of_file(draft->path);
    const int64_t metadata = (64 << 10) + 256 * (int64_t)strlen(name) + juml_min(2 * old, 64 << 20) +
                             names->count * juml_hdf5_text_width(names);
    return juml_draft_reserve(draft, old + metadata + source->schema.rows * row_size_in_file(source));
}

static hid_t create_dataset(hid_t file, const char *name, const juml_schema *schema)
{
    int64_t shape[JUML_MAX_AXES + 1] = {schema->rows};
    memcpy(shape, schema->shape, (size_t)schema->axes * sizeof *shape);
    const int row_axes = schema->axes ? schema->axes : 1;
    shape[row_axes] = schema->columns;
    JUML_SCOPED_ID space = juml_hdf5_create_space(row_axes + (schema->columns > 1), shape);
    JUML_SCOPED_ID type = schema->is_text ? juml_hdf5_text_in_file(juml_hdf5_text_width(&schema->words))
                                          : H5Tcopy(juml_hdf5_native(schema->type));
    return juml_hdf5_create_dataset(file, name, type, space);
}

static juml_status put_attributes(juml_hdf5_place place, const juml_schema *schema)
{
    if (schema->has_fill && !schema->is_text)
        JUML_TRY(juml_hdf5_put(place, "_FillValue", juml_hdf5_native(schema->type), 0, NULL, &schema->fill));
    if (schema->column_names.count > 0)
        JUML_TRY(juml_hdf5_put_texts(place, JUML_HDF5_COLUMN_NAMES, &schema->column_names));
    if (schema->axes > 1)
        JUML_TRY(juml_hdf5_put_text(place, JUML_HDF5_FEATURE_AXIS, schema->columns > 1 ? "-1" : "none"));
    return JUML_OK;
}

static juml_status add_dataset(hid_t file, const char *path, const char *name, const juml_schema *schema,
                               int64_t *offset)
{
    bool exists = false;
    JUML_TRY(find_place(file, path, name, true, &exists));
    if (exists && H5Ldelete(file, name, H5P_DEFAULT) < 0)
        return juml_hdf5_fail("write", path);
    JUML_SCOPED_ID dataset = create_dataset(file, name, schema);
    const haddr_t address = dataset >= 0 && schema->rows > 0 ? H5Dget_offset(dataset) : 0;
    if (dataset < 0 || address == HADDR_UNDEF)
        return juml_fail(JUML_ERROR_FILE, "cannot write %s: HDF5 cannot create the dataset '%s'", path, name);
    *offset = (int64_t)address;
    return put_attributes((juml_hdf5_place){dataset, path, true}, schema);
}

static juml_status make_room(const juml_source *source, const char *name, juml_draft *draft, int64_t *offset)
{
    JUML_HDF5_QUIETLY;
    JUML_TRY(reserve(source, name, draft));
    const hid_t file = juml_hdf5_open(draft->path, H5F_ACC_RDWR, draft->name);
    if (file < 0)
        return JUML_ERROR_FILE;
    const juml_status status = add_dataset(file, draft->name, name, &source->schema, offset);
    return H5Fclose(file) < 0 && status == JUML_OK ? juml_hdf5_fail("write", draft->name) : status;
}

/* A new file starts as an image: H5Fcreate() would empty the draft, and so give back the space reserved. */
static juml_status start_file(const char *name, juml_draft *draft)
{
    JUML_HDF5_QUIETLY;
    bool replaces = false;
    JUML_TRY(juml_hdf5_replaces(draft->name, name, &replaces));
    return size_of_file(draft->target) > 0 ? juml_draft_copy_target(draft)
                                           : juml_hdf5_write_image(draft, NULL, NULL);
}

/* --- What every rank does --- */

typedef struct spelling {
    const juml_names *words;
    int64_t width;
} spelling;

/* A missing value is empty text. */
static void spell_codes(const void *user, const void *codes, int64_t count, char *items)
{
    const spelling *self = user;
    for (int64_t i = 0; i < count; i++) {
        const char *word = juml_names_at(self->words, ((const int32_t *)codes)[i]);
        strncpy(items + i * self->width, word ? word : "", (size_t)self->width);
    }
}

juml_status juml_hdf5_make_room(const juml_source *source, const char *name, juml_draft *draft,
                                int64_t *offset)
{
    const juml_comm *comm = &source->context->comm;
    if (comm->rank == 0)
        JUML_TRY(make_room(source, name, draft, offset));
    return juml_comm_broadcast(comm, offset, sizeof *offset, 0);
}

juml_status juml_hdf5_write_share(juml_source *source, juml_draft *draft, int64_t offset)
{
    const juml_schema *schema = &source->schema;
    const spelling text = {&schema->words, row_size_in_file(source)};
    return juml_write_share(source, draft,
                            (juml_placement){.offset = offset,
                                             .cell_size = row_size_in_file(source) / schema->columns,
                                             .encode = schema->is_text ? spell_codes : NULL,
                                             .user = &text});
}

static juml_status write_draft(juml_source *source, const char *path, const char *name, juml_draft *draft)
{
    const juml_comm *comm = &source->context->comm;
    JUML_TRY(juml_draft_begin(comm, path, draft));
    if (comm->rank == 0)
        JUML_TRY(start_file(name, draft));
    int64_t offset = 0;
    JUML_TRY(juml_hdf5_make_room(source, name, draft, &offset));
    return juml_hdf5_write_share(source, draft, offset);
}

juml_status juml_hdf5_save(juml_source *source, const char *path, const char *name)
{
    juml_draft draft;
    const juml_status status = write_draft(source, path, name ? name : default_name, &draft);
    return juml_draft_end(&source->context->comm, &draft, status);
}
