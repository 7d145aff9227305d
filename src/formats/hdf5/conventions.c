#include "formats/hdf5/conventions.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/format.h"
#include "formats/hdf5/catalogue.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const fill_attributes[] = {"_FillValue", "missing_value"};

/* --- What is refused --- */

static bool has(hid_t object, const char *attribute)
{
    return H5Aexists(object, attribute) > 0;
}

static juml_status check_origin(hid_t dataset, const char *name)
{
    if (has(dataset, "_Netcdf4Dimid") || has(dataset, "_Netcdf4Coordinates"))
        return juml_fail(JUML_ERROR_FILE,
                         "%s is netCDF-4 data; give the file the ending .nc, so that its dimensions, masks "
                         "and packing apply",
                         name);
    if (juml_hdf5_is_foreign_class(dataset))
        return juml_fail(
            JUML_ERROR_FILE,
            "%s is a MATLAB array that is empty or holds no plain numbers; save text, cells, tables and "
            "categories as numeric arrays",
            name);
    return JUML_OK;
}

/* Whether the attribute is absent, or is the one number that changes nothing. */
static bool is_neutral(hid_t dataset, const char *name, double neutral)
{
    if (!has(dataset, name))
        return true;
    JUML_SCOPED_ID attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    double value = NAN;
    return juml_hdf5_count(attribute) == 1 && H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) >= 0 &&
           value == neutral;
}

static juml_status check_packing(hid_t dataset, const char *name)
{
    const char *cause = has(dataset, "_Unsigned") ? "_Unsigned" : NULL;
    if (!is_neutral(dataset, "add_offset", 0))
        cause = "add_offset";
    if (!is_neutral(dataset, "scale_factor", 1))
        cause = "scale_factor";
    if (cause)
        return juml_fail(
            JUML_ERROR_FILE,
            "%s is packed (it has the attribute %s), which programs undo in different ways; if it follows "
            "netCDF's "
            "conventions, give the file the ending .nc, and else write the unpacked values to a new dataset",
            name, cause);
    return JUML_OK;
}

juml_status juml_hdf5_check_filters(hid_t dataset, const char *name)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char title[64] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof title - 1, title, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return juml_fail(
                JUML_ERROR_FILE,
                "%s is compressed with the filter '%s' (number %d), which this HDF5 library lacks; "
                "set HDF5_PLUGIN_PATH to a folder with its plugin",
                name, title, filter);
    }
    return JUML_OK;
}

juml_status juml_hdf5_check_dataset(hid_t dataset, const char *name)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    if (creation < 0 || H5Aexists(dataset, fill_attributes[0]) < 0)
        return juml_hdf5_fail("read", name);
    JUML_TRY(check_origin(dataset, name));
    JUML_TRY(check_packing(dataset, name));
    return juml_hdf5_check_filters(dataset, name);
}

bool juml_hdf5_is_filtered(hid_t dataset)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    return H5Pget_nfilters(creation) > 0;
}

/* --- Virtual datasets --- */

static bool file_has(const char *folder, const char *path, const char *name)
{
    char whole[2 * PATH_MAX];
    (void)snprintf(whole, sizeof whole, "%s%s", folder, path);
    JUML_SCOPED_ID file = juml_hdf5_open(whole, H5F_ACC_RDONLY, whole);
    JUML_SCOPED_ID dataset = H5Dopen2(file, name, H5P_DEFAULT);
    return dataset >= 0;
}

/* Looks where HDF5 will. A name with a % is a pattern, whose matches end at the first that is missing. */
static bool has_part(hid_t dataset, const char *path, const char *name)
{
    char own[PATH_MAX] = "";
    H5Fget_name(dataset, own, sizeof own);
    if (strchr(path, '%') || strchr(name, '%') || file_has("", strcmp(path, ".") == 0 ? own : path, name))
        return true;
    own[strlen(own) - strlen(basename(own))] = '\0';
    const char *tail = *path == '/' ? basename(path) : path;
    return file_has(own, tail, name) || file_has("", tail, name);
}

juml_status juml_hdf5_check_parts(hid_t dataset, const char *name)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL && H5Pget_virtual_count(creation, &count) < 0)
        return juml_hdf5_fail("read", name);
    for (size_t i = 0; i < count; i++) {
        char path[PATH_MAX] = "";
        char part[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, path, sizeof path - 1);
        H5Pget_virtual_dsetname(creation, i, part, sizeof part - 1);
        if (!has_part(dataset, path, part))
            return juml_fail(JUML_ERROR_FILE, "%s is a virtual dataset, and its part %s:%s cannot be opened",
                             name, path, part);
    }
    return JUML_OK;
}

/* --- Missing values --- */

typedef struct search {
    hid_t stored;       /* the type of one number; for an enumeration, its integer type */
    const char *member; /* of a compound dataset; or NULL */
    hid_t in_memory;    /* of a cell */
    const juml_source *source;
    juml_hdf5_fills *fills;
} search;

/* A float is rounded as the dataset's cells were. A number that no cell could hold is dropped. */
static juml_status add_fill(const search *self, const void *number, juml_type number_type)
{
    const juml_type type = self->source->schema.type;
    long double room[2] = {0}; /* for a value in any of the three types */
    memcpy(room, number, juml_type_size(number_type));
    if (H5Tconvert(juml_hdf5_native(number_type), self->stored, 1, room, NULL, H5P_DEFAULT) < 0 ||
        H5Tconvert(self->stored, juml_hdf5_native(type), 1, room, NULL, H5P_DEFAULT) < 0)
        return juml_hdf5_fail("read", self->source->name);
    juml_cell cell = {0};
    memcpy(cell.bytes, room, juml_type_size(type));
    const double wanted = juml_value_at(number, number_type, 0);
    const double held = juml_value_at(&cell, type, 0);
    if (juml_type_is_float(type) ? isinf(held) && !isinf(wanted) : held != wanted)
        return JUML_OK;

    juml_hdf5_fills *fills = self->fills;
    for (int i = 0; i < fills->count; i++)
        if (memcmp(fills->cells[i].bytes, cell.bytes, sizeof cell.bytes) == 0)
            return JUML_OK;
    if (fills->count == JUML_HDF5_MAX_FILLS)
        return juml_fail(JUML_ERROR_FILE, "%s declares more than %d missing values", self->source->name,
                         JUML_HDF5_MAX_FILLS);
    fills->cells[fills->count++] = cell;
    return JUML_OK;
}

/* Some programs spell the number. */
static juml_status add_spelt_fills(const search *self, hid_t attribute)
{
    juml_names texts = {0};
    juml_status status = juml_hdf5_get_texts(attribute, self->source->name, &texts);
    for (int64_t i = 0; i < texts.count && status == JUML_OK; i++) {
        int64_t integer = 0;
        double real = 0;
        if (juml_parse_integer(texts.items[i], &integer))
            status = add_fill(self, &integer, JUML_INT64);
        else if (juml_parse_real(texts.items[i], &real))
            status = add_fill(self, &real, JUML_FLOAT64);
    }
    juml_names_clear(&texts);
    return status;
}

/* A whole cell or record, from an attribute or from the dataset's creation properties. Many programs define
 * a fill of zero there and mean nothing by it. */
static juml_status add_cell(const search *self, hid_t holder, bool is_property)
{
    const juml_type type = self->source->schema.type;
    const int64_t size = (int64_t)H5Tget_size(self->in_memory), step = (int64_t)juml_type_size(type);
    char *cell = NULL;
    JUML_TRY(JUML_NEW(cell, size));
    const herr_t outcome = is_property ? H5Pget_fill_value(holder, self->in_memory, cell)
                                       : H5Aread(holder, self->in_memory, cell);
    juml_status status = outcome < 0 ? juml_hdf5_fail("read", self->source->name) : JUML_OK;
    for (int64_t at = 0; at < size && status == JUML_OK; at += step)
        if (!is_property || juml_value_at(cell + at, type, 0) != 0)
            status = add_fill(self, cell + at, type);
    free(cell);
    return status;
}

static juml_status add_attribute(const search *self, hid_t dataset, const char *name)
{
    JUML_SCOPED_ID attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    if (juml_hdf5_is_text(attribute))
        return add_spelt_fills(self, attribute);
    JUML_SCOPED_ID stored = H5Aget_type(attribute);
    const int64_t count = juml_hdf5_count(attribute);
    juml_type type = JUML_FLOAT64;
    if (self->member && H5Tget_class(stored) == H5T_COMPOUND && count == 1)
        return H5Tget_member_index(stored, self->member) >= 0 ? add_cell(self, attribute, false) : JUML_OK;
    if (!juml_hdf5_nearest_type(stored, &type) || count > JUML_HDF5_MAX_FILLS)
        return juml_fail(JUML_ERROR_FILE, "the attribute %s of %s is not a list of at most %d numbers", name,
                         self->source->name, JUML_HDF5_MAX_FILLS);
    juml_cell numbers[JUML_HDF5_MAX_FILLS];
    JUML_TRY(juml_hdf5_get(attribute, self->source->name, juml_hdf5_native(type), numbers));
    for (int64_t i = 0; i < count; i++)
        JUML_TRY(add_fill(self, (const char *)numbers + i * juml_type_size(type), type));
    return JUML_OK;
}

static juml_status add_hdf5_fill(const search *self, hid_t dataset)
{
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    if (H5Pfill_value_defined(creation, &kind) < 0)
        return juml_hdf5_fail("read", self->source->name);
    return kind == H5D_FILL_VALUE_USER_DEFINED ? add_cell(self, creation, true) : JUML_OK;
}

static hid_t number_type(hid_t cell)
{
    if (H5Tget_class(cell) != H5T_ENUM && H5Tget_class(cell) != H5T_ARRAY)
        return H5Tcopy(cell);
    JUML_SCOPED_ID base = H5Tget_super(cell);
    return base < 0 ? H5I_INVALID_HID : number_type(base);
}

juml_status juml_hdf5_find_fills(hid_t dataset, const char *member, hid_t in_memory, juml_source *source,
                                 juml_hdf5_fills *fills)
{
    JUML_SCOPED_ID cell = juml_hdf5_item_type(dataset, member);
    JUML_SCOPED_ID stored = number_type(cell);
    const search self = {stored, member, in_memory, source, fills};
    for (int i = 0; i < JUML_LENGTH(fill_attributes); i++)
        if (has(dataset, fill_attributes[i]))
            JUML_TRY(add_attribute(&self, dataset, fill_attributes[i]));
    JUML_TRY(add_hdf5_fill(&self, dataset));
    source->schema.has_fill = fills->count > 0;
    source->schema.fill = fills->cells[0];
    return JUML_OK;
}

#define UNIFY(tag, T)                                                                 \
    case tag: {                                                                       \
        T fill, other;                                                                \
        memcpy(&fill, &fills->cells[0], sizeof fill);                                 \
        memcpy(&other, &fills->cells[f], sizeof other);                               \
        const bool is_nan = isnan((double)other);                                     \
        for (int64_t i = 0; i < count; i++)                                           \
            if (is_nan ? isnan((double)((T *)values)[i]) : ((T *)values)[i] == other) \
                ((T *)values)[i] = fill;                                              \
        break;                                                                        \
    }

void juml_hdf5_unify_fills(const juml_hdf5_fills *fills, juml_type type, void *values, int64_t count)
{
    for (int f = 1; f < fills->count; f++) {
        switch (type) {
            JUML_FOR_TYPES(UNIFY)
        }
    }
}

juml_status juml_hdf5_find_fill_words(hid_t dataset, const char *name, juml_names *words)
{
    for (int i = 0; i < JUML_LENGTH(fill_attributes); i++)
        JUML_TRY(juml_hdf5_get_text_attribute(dataset, fill_attributes[i], name, words));
    return JUML_OK;
}
