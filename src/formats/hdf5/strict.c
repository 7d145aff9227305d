#include "formats/hdf5/strict.h"

juml_status juml_strict_unfit(const char *name)
{
    return juml_fail(JUML_ERROR_FILE, "'%s' is missing, or has the wrong type or shape", name);
}

bool juml_strict_holds(hid_t object, juml_type type)
{
    JUML_SCOPED_ID stored = juml_hdf5_type_of(object);
    juml_type nearest = type;
    return juml_hdf5_nearest_type(stored, &nearest) && nearest == type &&
           H5Tget_size(stored) == juml_type_size(type);
}

/* Variable-length text would lie in a heap that has no checksum. */
static bool holds_text(hid_t object)
{
    JUML_SCOPED_ID stored = juml_hdf5_type_of(object);
    return H5Tget_class(stored) == H5T_STRING && H5Tis_variable_str(stored) == 0;
}

juml_status juml_strict_number(hid_t object, const char *name, juml_type type, void *number)
{
    JUML_SCOPED_ID attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (!juml_strict_holds(attribute, type) || juml_hdf5_count(attribute) != 1)
        return juml_strict_unfit(name);
    return juml_hdf5_get(attribute, name, juml_hdf5_native(type), number);
}

juml_status juml_strict_word(hid_t object, const char *name, juml_word *value)
{
    JUML_SCOPED_ID attribute = H5Aopen(object, name, H5P_DEFAULT);
    JUML_SCOPED_ID stored = H5Aget_type(attribute);
    if (!holds_text(attribute) || juml_hdf5_count(attribute) != 1 ||
        H5Tget_size(stored) >= sizeof value->text)
        return juml_strict_unfit(name);
    JUML_SCOPED_ID type = juml_hdf5_text_in_memory(stored);
    return juml_hdf5_get(attribute, name, type, value->text);
}

bool juml_strict_is_stored_as(hid_t dataset, int axes, const int64_t *shape)
{
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID type = H5Dget_type(dataset);
    JUML_SCOPED_ID file = H5Iget_file_id(dataset);
    hsize_t lengths[H5S_MAX_RANK];
    hsize_t file_size = 0;
    if (H5Sget_simple_extent_dims(space, lengths, NULL) != axes || H5Fget_filesize(file, &file_size) < 0)
        return false;
    double bytes = (double)H5Tget_size(type);
    for (int axis = 0; axis < axes; axis++) {
        if (lengths[axis] != (hsize_t)shape[axis])
            return false;
        bytes *= (double)lengths[axis];
    }
    return bytes <= (double)file_size && bytes == (double)H5Dget_storage_size(dataset);
}

hid_t juml_strict_open(hid_t group, const char *name)
{
    const hid_t dataset = juml_hdf5_open_inside(group, name);
    JUML_SCOPED_ID creation = H5Dget_create_plist(dataset);
    if (H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0)
        return dataset;
    juml_hdf5_close(&dataset);
    return H5I_INVALID_HID;
}

juml_status juml_strict_texts(hid_t group, const char *name, int axes, int64_t count, juml_names *texts)
{
    JUML_SCOPED_ID dataset = juml_strict_open(group, name);
    if (!holds_text(dataset) || !juml_strict_is_stored_as(dataset, axes, &count))
        return juml_strict_unfit(name);
    JUML_TRY(juml_hdf5_get_texts(dataset, name, texts));
    return texts->count == count ? JUML_OK : juml_strict_unfit(name);
}

juml_status juml_strict_parameters(hid_t parent, juml_settings *settings)
{
    JUML_SCOPED_ID group = juml_hdf5_open_inside(parent, "parameters");
    juml_status status = H5Iget_type(group) == H5I_GROUP ? JUML_OK : juml_strict_unfit("parameters");
    for (int i = 0; i < settings->count && status == JUML_OK; i++) {
        const char *name = settings->items[i].parameter->name;
        if (H5Lexists(group, name, H5P_DEFAULT) == 0)
            continue;
        juml_names text = {0};
        status = juml_strict_texts(group, name, 0, 1, &text);
        if (status == JUML_OK)
            status = juml_settings_set(settings, name, juml_names_at(&text, 0));
        juml_names_clear(&text);
    }
    return status;
}
