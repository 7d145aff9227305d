#include "formats/netcdf/library.h"

#include "base/integers.h"
#include "base/loader.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLASSIC_BUFFER = 256 << 10 };

#define SYMBOL(name) "nc_" #name " "

struct juml_netcdf juml_nc;

static juml_loader loader = {.title = "the netCDF library",
                             .package = "libnetcdf",
                             .variable = "JUML_NETCDF",
                             .file = JUML_NETCDF_LIBRARY,
                             .symbols = JUML_NETCDF_FUNCTIONS(SYMBOL),
                             .functions = &juml_nc};

juml_status juml_netcdf_check(int code, const char *verb, const char *name)
{
    if (code == NC_NOERR)
        return JUML_OK;
    const bool is_unreadable =
        strcmp(verb, "write") != 0 && (code == NC_EHDFERR || code == NC_ENOTNC || code == EINVAL);
    return juml_fail(code == NC_ENOMEM ? JUML_ERROR_MEMORY : JUML_ERROR_FILE, "cannot %s %s: %s%s", verb,
                     name, juml_nc.strerror(code), is_unreadable ? "; the file is truncated or damaged" : "");
}

/* --- Files --- */

/* The library takes some paths for URLs, but never one that starts at the root and has no doubled slash. */
static juml_status make_local(const char *path, const char *name, char local[PATH_MAX])
{
    JUML_TRY(juml_loader_require(&loader, name));
    return realpath(path, local) ? JUML_OK
                                 : juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", name, strerror(errno));
}

juml_status juml_netcdf_open(const char *path, const char *name, int *file)
{
    char local[PATH_MAX];
    JUML_TRY(make_local(path, name, local));
    int opened = -1;
    JUML_TRY(juml_netcdf_check(juml_nc._open(local, NC_NOWRITE, &(size_t){CLASSIC_BUFFER}, &opened), "open",
                               name));
    *file = opened;
    return JUML_OK;
}

juml_status juml_netcdf_create(const char *path, const char *name, int *file)
{
    char local[PATH_MAX];
    JUML_TRY(make_local(path, name, local));
    int created = -1;
    JUML_NC_WRITE(create(local, NC_NETCDF4 | NC_CLOBBER, &created), name);
    *file = created;
    return JUML_OK;
}

void juml_netcdf_close(const int *file)
{
    if (*file >= 0)
        juml_nc.abort(*file);
}

/* --- Types --- */

static const nc_type types[] = {
    [JUML_FLOAT64] = NC_DOUBLE, [JUML_FLOAT32] = NC_FLOAT, [JUML_INT8] = NC_BYTE, [JUML_UINT8] = NC_UBYTE,
    [JUML_INT16] = NC_SHORT,    [JUML_UINT16] = NC_USHORT, [JUML_INT32] = NC_INT, [JUML_UINT32] = NC_UINT,
    [JUML_INT64] = NC_INT64,    [JUML_UINT64] = NC_UINT64};

bool juml_netcdf_type(nc_type stored, juml_type *type)
{
    for (int i = 0; i < JUML_LENGTH(types); i++)
        if (types[i] == stored) {
            *type = (juml_type)i;
            return true;
        }
    return false;
}

nc_type juml_netcdf_type_of(juml_type type)
{
    return types[type];
}

/* --- Variables --- */

bool juml_netcdf_describe(int group, int id, juml_netcdf_variable *variable)
{
    *variable = (juml_netcdf_variable){.group = group, .id = id};
    bool found =
        juml_nc.inq_varndims(group, id, &variable->axes) == NC_NOERR && variable->axes <= JUML_MAX_AXES &&
        juml_nc.inq_var(group, id, variable->name, &variable->type, NULL, variable->dimensions, NULL) ==
            NC_NOERR;
    for (int axis = 0; found && axis < variable->axes; axis++)
        found = juml_nc.inq_dim(group, variable->dimensions[axis], NULL, &variable->shape[axis]) == NC_NOERR;
    return found;
}

bool juml_netcdf_find(int group, const char *name, juml_netcdf_variable *variable)
{
    name += strspn(name, "/");
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        juml_netcdf_name child;
        (void)snprintf(child.text, sizeof child.text, "%.*s", (int)(slash - name), name);
        if (juml_nc.inq_grp_ncid(group, child.text, &group) != NC_NOERR)
            return false;
    }
    int id = -1;
    return juml_nc.inq_varid(group, name, &id) == NC_NOERR && juml_netcdf_describe(group, id, variable);
}

bool juml_netcdf_find_above(int group, const char *name, juml_netcdf_variable *variable)
{
    while (!juml_netcdf_find(group, name, variable))
        if (juml_nc.inq_grp_parent(group, &group) != NC_NOERR)
            return false;
    return true;
}

juml_netcdf_name juml_netcdf_dimension(const juml_netcdf_variable *variable, int axis)
{
    juml_netcdf_name name = {""};
    juml_nc.inq_dim(variable->group, variable->dimensions[axis], name.text, NULL);
    return name;
}

bool juml_netcdf_find_coordinate(const juml_netcdf_variable *variable, int axis,
                                 juml_netcdf_variable *coordinate)
{
    return juml_netcdf_find_above(variable->group, juml_netcdf_dimension(variable, axis).text, coordinate) &&
           coordinate->axes == 1 && coordinate->dimensions[0] == variable->dimensions[axis];
}

bool juml_netcdf_find_labels(int group, const char *dimension, juml_netcdf_variable *labels)
{
    return juml_netcdf_find_above(group, dimension, labels) && labels->type <= NC_MAX_ATOMIC_TYPE &&
           juml_netcdf_cell_axes(labels) == 1 &&
           strcmp(juml_netcdf_dimension(labels, 0).text, dimension) == 0;
}

/* --- The values of coordinates --- */

static double number_of(const juml_netcdf_variable *variable, const char *attribute, double otherwise)
{
    size_t length = 0;
    if (juml_nc.inq_att(variable->group, variable->id, attribute, NULL, &length) == NC_NOERR && length == 1)
        juml_nc.get_att_double(variable->group, variable->id, attribute, &otherwise);
    return otherwise;
}

juml_status juml_netcdf_get_numbers(const juml_netcdf_variable *variable, const size_t *start,
                                    const size_t *count, double *values)
{
    const double scale = number_of(variable, "scale_factor", 1),
                 offset = number_of(variable, "add_offset", 0);
    JUML_NC_READ(get_vara_double(variable->group, variable->id, start, count, values), variable->name);
    size_t cells = 1;
    for (int axis = 0; axis < variable->axes; axis++)
        cells *= count[axis];
    for (size_t i = 0; i < cells; i++)
        values[i] = values[i] * scale + offset;
    return JUML_OK;
}

static juml_status get_strings(const juml_netcdf_variable *variable, size_t first, size_t count,
                               juml_names *texts)
{
    char **strings = NULL;
    JUML_TRY(JUML_NEW(strings, (int64_t)count));
    juml_status status =
        juml_netcdf_check(juml_nc.get_vara(variable->group, variable->id, &first, &count, (void *)strings),
                          "read", variable->name);
    for (size_t i = 0; i < count && status == JUML_OK; i++)
        status = juml_names_add(texts, strings[i] ? strings[i] : "");
    juml_nc.free_string(count, strings);
    free((void *)strings);
    return status;
}

juml_status juml_netcdf_get_texts(const juml_netcdf_variable *variable, size_t first, size_t count,
                                  juml_names *texts)
{
    if (variable->type == NC_STRING)
        return get_strings(variable, first, count, texts);
    const bool is_list = variable->axes > 1;
    const size_t width =
        (size_t)juml_min(variable->axes ? (int64_t)variable->shape[is_list] : 1, NC_MAX_NAME);
    const size_t start[] = {first, 0}, counts[] = {count, width};
    char *letters = NULL;
    JUML_TRY(JUML_NEW(letters, (int64_t)(count * width)));
    juml_status status = juml_netcdf_check(
        juml_nc.get_vara(variable->group, variable->id, start + !is_list, counts + !is_list, letters), "read",
        variable->name);
    for (size_t i = 0; i < count && status == JUML_OK; i++) {
        juml_netcdf_name text = {""};
        memcpy(text.text, letters + i * width, width);
        for (size_t length = strlen(text.text); length > 0 && text.text[length - 1] == ' ';)
            text.text[--length] = '\0';
        status = juml_names_add(texts, text.text);
    }
    free(letters);
    return status;
}

/* --- Attributes --- */

juml_netcdf_text juml_netcdf_attribute(const juml_netcdf_variable *variable, const char *name)
{
    juml_netcdf_text value = {""};
    nc_type type = NC_NAT;
    size_t length = 0;
    char *string = NULL;
    juml_nc.inq_att(variable->group, variable->id, name, &type, &length);
    if (type == NC_CHAR && length < sizeof value.text)
        juml_nc.get_att(variable->group, variable->id, name, value.text);
    if (type == NC_STRING && length == 1 &&
        juml_nc.get_att(variable->group, variable->id, name, (void *)&string) == NC_NOERR) {
        if (string && strlen(string) < sizeof value.text)
            stpcpy(value.text, string);
        juml_nc.free_string(1, &string);
    }
    return value;
}

/* A long grid_mapping reads "crs: x y". */
juml_status juml_netcdf_references(const juml_netcdf_variable *variable, const char *attribute,
                                   juml_names *names)
{
    juml_netcdf_text list = juml_netcdf_attribute(variable, attribute);
    char *rest = NULL;
    for (const char *name = strtok_r(list.text, " :,\t\n", &rest); name;
         name = strtok_r(NULL, " :,\t\n", &rest))
        if (juml_names_find(names, name) < 0)
            JUML_TRY(juml_names_add(names, name));
    return JUML_OK;
}
