/* From the names that a user gives to one source. */
#include "formats/hdf5/entry.h"

#include "formats/hdf5/catalogue.h"
#include "formats/hdf5/column.h"
#include "formats/paths.h"

#include <string.h>

static hid_t open_file(const char *path)
{
    if (juml_hdf5_has_signature(path))
        return juml_hdf5_open(path, H5F_ACC_RDONLY, path);
    if (juml_has_ending(path, ".mat"))
        juml_fail(JUML_ERROR_FILE,
                  "%s is in one of MATLAB's older formats, or damaged; save it with the option -v7.3", path);
    else
        juml_fail(JUML_ERROR_FILE, "%s is not an HDF5 file, or its start is damaged", path);
    return H5I_INVALID_HID;
}

static size_t shared_group_length(const juml_names *names)
{
    const char *first = names->items[0];
    size_t length = strlen(first);
    for (int64_t i = 0; i < names->count; i++)
        while (length > 0 && (first[length - 1] != '/' || strncmp(first, names->items[i], length) != 0))
            length--;
    return length;
}

static juml_status open_items(juml_hdf5_opening *job, const juml_names *names, juml_names *items,
                              juml_source **source)
{
    for (int64_t i = 0; i < names->count; i++)
        JUML_TRY(juml_hdf5_expand(job->file, job->path, names->items[i], job->options, items));
    job->group_length = shared_group_length(items);
    JUML_TRY(juml_open_columns(items, juml_hdf5_open_column, job, source));
    return items->count > 1 ? juml_name_source(*source, job->path, names) : JUML_OK;
}

juml_status juml_hdf5_open_source(juml_context *context, const char *path, const juml_names *names,
                                  const juml_open_options *options, juml_source **source)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = open_file(path);
    if (file < 0)
        return JUML_ERROR_FILE;
    juml_hdf5_opening job = {.context = context, .file = file, .path = path, .options = options};
    juml_names chosen = {0}, items = {0};
    juml_status status = names->count ? JUML_OK : juml_hdf5_choose(file, path, options->exclude, &chosen);
    if (status == JUML_OK)
        status = open_items(&job, names->count ? names : &chosen, &items, source);
    juml_names_clear(&chosen);
    juml_names_clear(&items);
    return status;
}

juml_status juml_hdf5_list_file(juml_context *context, const char *path, const juml_open_options *options,
                                juml_contents *contents)
{
    (void)context, (void)options;
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = open_file(path);
    JUML_TRY(file < 0 ? JUML_ERROR_FILE : juml_hdf5_list(file, path, contents));
    juml_names chosen = {0};
    const juml_status status = juml_hdf5_choose(file, path, NULL, &chosen);
    juml_names_clear(&chosen);
    contents->needs_names = status == JUML_ERROR_FILE;
    return contents->needs_names ? JUML_OK : status;
}
