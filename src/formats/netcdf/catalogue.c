/* What variables a netCDF file has. */
#include "formats/netcdf/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/spelling.h"

#include <string.h>

typedef struct catalogue {
    const char *path;
    juml_contents *contents;
    juml_names *data;
} catalogue;

/* The coordinates, bounds and mappings that a group's variables name. */
static juml_status list_describers(int group, int count, juml_names *describers)
{
    static const char *const attributes[] = {"coordinates", "bounds", "climatology", "grid_mapping"};
    juml_netcdf_variable variable;
    for (int id = 0; id < count; id++)
        for (int i = 0; i < JUML_LENGTH(attributes) && juml_netcdf_describe(group, id, &variable); i++)
            JUML_TRY(juml_netcdf_references(&variable, attributes[i], describers));
    return JUML_OK;
}

static juml_status add_variable(const catalogue *self, const juml_netcdf_variable *variable,
                                const char *prefix, const juml_names *describers, juml_names *dimensions)
{
    juml_layout layout = {.axes = variable->axes};
    for (int axis = 0; axis < variable->axes; axis++) {
        layout.shape[axis] = (int64_t)variable->shape[axis];
        JUML_TRY(juml_names_add(dimensions, juml_netcdf_dimension(variable, axis).text));
    }
    juml_type type = JUML_FLOAT64;
    juml_netcdf_name own_type = {"text"};
    const bool is_number = juml_netcdf_type(variable->type, &type);
    if (variable->type > NC_MAX_ATOMIC_TYPE)
        juml_nc.inq_type(variable->group, variable->type, own_type.text, NULL);
    const bool describes =
        juml_names_find(describers, variable->name) >= 0 || juml_names_find(dimensions, variable->name) >= 0;
    const juml_netcdf_text units = juml_netcdf_attribute(variable, "units");
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s%s", prefix, variable->name);
    JUML_TRY(juml_contents_add(self->contents, name, "%s %s%s%s%s",
                               juml_layout_spell(&layout, dimensions).text,
                               is_number ? juml_type_name(type) : own_type.text, *units.text ? " in " : "",
                               units.text, describes ? ", a coordinate" : ""));
    return self->data && is_number && variable->axes > 0 && !describes ? juml_names_add(self->data, name)
                                                                       : JUML_OK;
}

static juml_status add_variables(const catalogue *self, int group, const char *prefix)
{
    int count = 0;
    JUML_NC_READ(inq(group, NULL, &count, NULL, NULL), self->path);
    juml_names describers = {0};
    juml_status status = list_describers(group, count, &describers);
    for (int id = 0; id < count && status == JUML_OK; id++) {
        juml_netcdf_variable variable;
        juml_names dimensions = {0};
        if (juml_netcdf_describe(group, id, &variable))
            status = add_variable(self, &variable, prefix, &describers, &dimensions);
        juml_names_clear(&dimensions);
    }
    juml_names_clear(&describers);
    return status;
}

static juml_status add_group(const catalogue *self, int group, const char *prefix)
{
    JUML_TRY(add_variables(self, group, prefix));
    int count = 0, *children = NULL;
    JUML_NC_READ(inq_grps(group, &count, NULL), self->path);
    JUML_TRY(JUML_NEW(children, count));
    char *longer = NULL;
    juml_status status = juml_netcdf_check(juml_nc.inq_grps(group, NULL, children), "read", self->path);
    for (int i = 0; i < count && status == JUML_OK; i++) {
        juml_netcdf_name name = {""};
        juml_nc.inq_grpname(children[i], name.text);
        status = juml_format(&longer, "%s%s/", prefix, name.text);
        if (status == JUML_OK)
            status = add_group(self, children[i], longer);
    }
    free(longer);
    free(children);
    return status;
}

juml_status juml_netcdf_list(int file, const char *path, juml_contents *contents, juml_names *data)
{
    JUML_TRY(add_group(&(catalogue){path, contents, data}, file, ""));
    return contents->names.count > 0 ? JUML_OK : juml_fail(JUML_ERROR_FILE, "%s has no variables", path);
}

juml_status juml_netcdf_refuse_name(int file, const char *path, const char *name)
{
    juml_contents contents = {0};
    juml_status status = juml_netcdf_list(file, path, &contents, NULL);
    const char *guess =
        juml_closest_name(name, (const char *const *)contents.names.items, contents.names.count);
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_FILE, "%s has no variable '%s'; %s%s%shoose from: %s", path, name,
                           guess ? "did you mean '" : "", guess ? guess : "", guess ? "'? C" : "c",
                           juml_contents_list(&contents).text);
    juml_contents_clear(&contents);
    return status;
}
