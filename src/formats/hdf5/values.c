#include "formats/hdf5/values.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/format.h"

#include <string.h>

/* --- Types --- */

bool juml_hdf5_nearest_type(hid_t stored, juml_type *type)
{
    static const juml_type integers[2][4] = {{JUML_UINT8, JUML_UINT16, JUML_UINT32, JUML_UINT64},
                                             {JUML_INT8, JUML_INT16, JUML_INT32, JUML_INT64}};
    const H5T_class_t class = H5Tget_class(stored);
    const size_t size = H5Tget_size(stored);
    if (class == H5T_FLOAT && size <= 16)
        *type = size <= 4 ? JUML_FLOAT32 : JUML_FLOAT64;
    else if ((class == H5T_INTEGER || class == H5T_ENUM) && size <= 8)
        *type = integers[H5Tget_sign(stored) == H5T_SGN_2][(size > 1) + (size > 2) + (size > 4)];
    else
        return false;
    return true;
}

bool juml_hdf5_is_complex(hid_t stored)
{
    return H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2 &&
           ((H5Tget_member_index(stored, "r") == 0 && H5Tget_member_index(stored, "i") == 1) ||
            (H5Tget_member_index(stored, "real") == 0 && H5Tget_member_index(stored, "imag") == 1));
}

bool juml_hdf5_is_foreign_class(hid_t dataset)
{
    juml_names class = {0};
    if (juml_hdf5_get_text_attribute(dataset, "MATLAB_class", "it", &class) != JUML_OK || class.count == 0) {
        juml_names_clear(&class);
        return false;
    }
    const bool has_numbers = juml_is_listed(
        "double,single,logical,int8,int16,int32,int64,uint8,uint16,uint32,uint64", class.items[0]);
    juml_names_clear(&class);
    return !has_numbers || H5Aexists(dataset, "MATLAB_empty") > 0;
}

const char *juml_hdf5_type_name(hid_t stored)
{
    static const char *const names[] = {[H5T_INTEGER] = "oversized integer",
                                        [H5T_FLOAT] = "oversized float",
                                        [H5T_TIME] = "time",
                                        [H5T_STRING] = "text",
                                        [H5T_BITFIELD] = "bit field",
                                        [H5T_OPAQUE] = "opaque",
                                        [H5T_COMPOUND] = "compound",
                                        [H5T_REFERENCE] = "reference",
                                        [H5T_ENUM] = "oversized enum",
                                        [H5T_VLEN] = "variable-length",
                                        [H5T_ARRAY] = "array"};
    juml_type type = JUML_FLOAT64;
    if (juml_hdf5_nearest_type(stored, &type))
        return juml_type_name(type);
    if (juml_hdf5_is_complex(stored))
        return "complex";
    const int class = H5Tget_class(stored);
    return class >= 0 && class < JUML_LENGTH(names) ? names[class] : "unknown";
}

/* --- Text --- */

static hid_t text_type(size_t size, H5T_cset_t encoding, H5T_str_t padding)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, size) >= 0 && H5Tset_cset(type, encoding) >= 0 && H5Tset_strpad(type, padding) >= 0)
        return type;
    juml_hdf5_close(&type);
    return H5I_INVALID_HID;
}

hid_t juml_hdf5_text_in_memory(hid_t stored)
{
    return text_type(H5Tis_variable_str(stored) > 0 ? H5T_VARIABLE : H5Tget_size(stored) + 1,
                     H5Tget_cset(stored), H5T_STR_NULLTERM);
}

hid_t juml_hdf5_text_in_file(int64_t width)
{
    return text_type((size_t)width, H5T_CSET_UTF8, H5T_STR_NULLPAD);
}

int64_t juml_hdf5_text_width(const juml_names *texts)
{
    int64_t width = 1;
    for (int64_t i = 0; i < texts->count; i++)
        width = juml_max(width, (int64_t)strlen(texts->items[i]));
    return width;
}

void juml_hdf5_point_at_texts(hid_t memory_type, const char *items, int64_t count, const char **texts)
{
    const bool pointers = H5Tis_variable_str(memory_type) > 0;
    const size_t size = H5Tget_size(memory_type);
    for (int64_t i = 0; i < count; i++) {
        const char *text = pointers ? ((const char *const *)items)[i] : items + i * size;
        texts[i] = text ? text : "";
    }
}

void juml_hdf5_free_texts(hid_t memory_type, const char *items, int64_t count)
{
    if (items && H5Tis_variable_str(memory_type) > 0)
        for (int64_t i = 0; i < count; i++)
            H5free_memory(((char *const *)items)[i]);
}

/* --- Reading --- */

static bool is_attribute(hid_t object)
{
    return H5Iget_type(object) == H5I_ATTR;
}

hid_t juml_hdf5_type_of(hid_t object)
{
    return is_attribute(object) ? H5Aget_type(object) : H5Dget_type(object);
}

static hid_t space_of(hid_t object)
{
    return is_attribute(object) ? H5Aget_space(object) : H5Dget_space(object);
}

int64_t juml_hdf5_count(hid_t object)
{
    JUML_SCOPED_ID space = space_of(object);
    return juml_max(H5Sget_simple_extent_npoints(space), 0);
}

bool juml_hdf5_is_text(hid_t object)
{
    JUML_SCOPED_ID type = juml_hdf5_type_of(object);
    return H5Tget_class(type) == H5T_STRING;
}

juml_status juml_hdf5_get(hid_t object, const char *owner, hid_t memory_type, void *values)
{
    const herr_t result = is_attribute(object)
                              ? H5Aread(object, memory_type, values)
                              : H5Dread(object, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    return result < 0 ? juml_hdf5_fail("read", owner) : JUML_OK;
}

static juml_status add_texts(hid_t memory_type, const char *items, int64_t count, juml_names *texts)
{
    const char **pointers = NULL;
    JUML_TRY(JUML_NEW(pointers, count));
    juml_hdf5_point_at_texts(memory_type, items, count, pointers);
    const juml_status status = juml_names_add_all(texts, &(juml_names){(char **)pointers, count, count});
    free(pointers);
    return status;
}

juml_status juml_hdf5_get_texts(hid_t object, const char *owner, juml_names *texts)
{
    JUML_SCOPED_ID stored = juml_hdf5_type_of(object);
    JUML_SCOPED_ID type = juml_hdf5_text_in_memory(stored);
    const int64_t count = juml_hdf5_count(object);
    char *items = juml_allocate(count, H5Tget_size(type));
    juml_status status = items ? juml_hdf5_get(object, owner, type, items) : JUML_ERROR_MEMORY;
    if (status == JUML_OK)
        status = add_texts(type, items, count, texts);
    juml_hdf5_free_texts(type, items, count);
    free(items);
    return status;
}

juml_status juml_hdf5_get_text_attribute(hid_t object, const char *name, const char *owner, juml_names *texts)
{
    if (H5Aexists(object, name) == 0)
        return JUML_OK;
    JUML_SCOPED_ID attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (attribute < 0)
        return juml_hdf5_fail("read", owner);
    return juml_hdf5_is_text(attribute) ? juml_hdf5_get_texts(attribute, owner, texts) : JUML_OK;
}

/* --- Writing --- */

hid_t juml_hdf5_create_space(int axes, const int64_t *shape)
{
    hsize_t lengths[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < axes && axis < H5S_MAX_RANK; axis++)
        lengths[axis] = (hsize_t)shape[axis];
    return axes > 0 ? H5Screate_simple(axes, lengths, NULL) : H5Screate(H5S_SCALAR);
}

juml_status juml_hdf5_put(juml_hdf5_place place, const char *name, hid_t type, int axes, const int64_t *shape,
                          const void *values)
{
    JUML_SCOPED_ID space = juml_hdf5_create_space(axes, shape);
    JUML_SCOPED_ID object = place.as_attribute
                                ? H5Acreate2(place.parent, name, type, space, H5P_DEFAULT, H5P_DEFAULT)
                                : juml_hdf5_create_dataset(place.parent, name, type, space);
    if (object < 0 ||
        (place.as_attribute ? H5Awrite(object, type, values)
                            : H5Dwrite(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) < 0)
        return juml_hdf5_fail("write", place.owner);
    return JUML_OK;
}

juml_status juml_hdf5_put_text(juml_hdf5_place place, const char *name, const char *text)
{
    JUML_SCOPED_ID type = juml_hdf5_text_in_file(juml_max((int64_t)strlen(text), 1));
    return juml_hdf5_put(place, name, type, 0, NULL, text);
}

juml_status juml_hdf5_put_texts(juml_hdf5_place place, const char *name, const juml_names *texts)
{
    const int64_t width = juml_hdf5_text_width(texts);
    char *items = juml_allocate(texts->count, (size_t)width);
    if (!items)
        return JUML_ERROR_MEMORY;
    for (int64_t i = 0; i < texts->count; i++)
        memcpy(items + i * width, texts->items[i], strlen(texts->items[i]));
    JUML_SCOPED_ID type = juml_hdf5_text_in_file(width);
    const juml_status status = juml_hdf5_put(place, name, type, 1, &texts->count, items);
    free(items);
    return status;
}
