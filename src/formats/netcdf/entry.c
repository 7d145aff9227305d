/* netCDF in the table of formats, and which variables a user means. */
#include "formats/netcdf/entry.h"

#include "formats/paths.h"

#include <string.h>

static bool is_marked_hdf5(const char *path)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file =
        juml_hdf5_has_signature(path) ? juml_hdf5_open(path, H5F_ACC_RDONLY, path) : H5I_INVALID_HID;
    return file >= 0 && (H5Aexists(file, "_NCProperties") > 0 || H5Aexists(file, "_nc3_strict") > 0);
}

static bool recognises(const char *path)
{
    char start[5] = "";
    juml_read_start(path, start, 4);
    return juml_has_ending(path, juml_netcdf_format.endings) ||
           (strncmp(start, "CDF", 3) == 0 && start[3] && strchr("\1\2\5", start[3])) || is_marked_hdf5(path);
}

static juml_status open_file(const char *path, int *file)
{
    JUML_TRY(juml_netcdf_check_header(path));
    return juml_netcdf_open(path, path, file);
}

static juml_status take_preferred(int file, const char *prefer, juml_names *chosen)
{
    JUML_TRY(prefer ? juml_names_split(chosen, prefer, ',') : JUML_OK);
    juml_names variables = {0};
    juml_status status = JUML_OK;
    bool has_all = true;
    for (int64_t i = 0; i < chosen->count && status == JUML_OK && has_all; i++) {
        char *name = chosen->items[i];
        name[strcspn(name, "[")] = '\0'; /* the columns of one variable are "tas[0]" and so on */
        has_all = juml_netcdf_find(file, name, &(juml_netcdf_variable){0});
        if (juml_names_find(&variables, name) < 0)
            status = juml_names_add(&variables, name);
    }
    juml_names_clear(chosen);
    if (has_all)
        *chosen = variables;
    else
        juml_names_clear(&variables);
    return status;
}

static juml_status take_only(const char *path, const juml_contents *contents, const juml_names *data,
                             const char *exclude, juml_names *chosen)
{
    for (int64_t i = 0; i < data->count; i++)
        if (!juml_is_listed(exclude, data->items[i]))
            JUML_TRY(juml_names_add(chosen, data->items[i]));
    if (chosen->count == 1)
        return JUML_OK;
    if (chosen->count == 0)
        return juml_fail(JUML_ERROR_FILE, "%s has no %svariable of data; it has: %s", path,
                         exclude ? "other " : "", juml_contents_list(contents).text);
    return juml_fail(JUML_ERROR_FILE,
                     "%s has several variables; name one or more, as in %s:%s,%s. Choose from: %s", path,
                     path, chosen->items[0], chosen->items[1], juml_contents_list(contents).text);
}

static juml_status choose(int file, const char *path, const juml_open_options *options, juml_names *chosen)
{
    JUML_TRY(take_preferred(file, options->prefer, chosen));
    if (chosen->count > 0)
        return JUML_OK;
    juml_contents contents = {0};
    juml_names data = {0};
    juml_status status = juml_netcdf_list(file, path, &contents, &data);
    if (status == JUML_OK)
        status = take_only(path, &contents, &data, options->exclude, chosen);
    juml_contents_clear(&contents);
    juml_names_clear(&data);
    return status;
}

static bool has_dimensions(int file, const char *name, const char *list)
{
    juml_netcdf_variable variable;
    int lacking = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        lacking++;
    for (int axis = juml_netcdf_find(file, name, &variable) ? variable.axes : 0; axis-- > 0;)
        lacking -= juml_is_listed(list, juml_netcdf_dimension(&variable, axis).text);
    return lacking <= 0;
}

static juml_status open_chosen(juml_netcdf_opening *job, const juml_names *names, juml_source **source)
{
    for (int64_t i = 0; job->feature_axis && i < names->count; i++)
        job->has_feature_axes |= has_dimensions(job->file, names->items[i], job->feature_axis);
    JUML_TRY(juml_open_columns(names, juml_netcdf_open_variable, job, source));
    return juml_name_source(*source, job->path, names);
}

static juml_status open_variables(juml_context *context, const char *path, const juml_names *names,
                                  const juml_open_options *options, juml_source **source)
{
    JUML_HDF5_QUIETLY;
    JUML_NETCDF_FILE(file);
    JUML_TRY(open_file(path, &file));
    juml_netcdf_opening job = {context, file, path, options->feature_axis, options->as_labels, false};
    juml_names chosen = {0};
    juml_status status = names->count ? JUML_OK : choose(file, path, options, &chosen);
    if (status == JUML_OK)
        status = open_chosen(&job, names->count ? names : &chosen, source);
    juml_names_clear(&chosen);
    return status;
}

static juml_status list_variables(juml_context *context, const char *path, const juml_open_options *options,
                                  juml_contents *contents)
{
    (void)context, (void)options;
    JUML_HDF5_QUIETLY;
    JUML_NETCDF_FILE(file);
    JUML_TRY(open_file(path, &file));
    juml_names data = {0};
    const juml_status status = juml_netcdf_list(file, path, contents, &data);
    contents->needs_names = data.count != 1;
    juml_names_clear(&data);
    return status;
}

const juml_format_entry juml_netcdf_format = {.endings = ".nc .nc4",
                                              .recognises = recognises,
                                              .open = open_variables,
                                              .list = list_variables,
                                              .admit = juml_netcdf_admit,
                                              .save = juml_netcdf_save};
