/* Calling the netCDF library, which is loaded on first use. Each rank opens a file by itself. */
#ifndef JUML_FORMATS_NETCDF_LIBRARY_H
#define JUML_FORMATS_NETCDF_LIBRARY_H

#include "base/names.h"
#include "data/frame.h"
#include "formats/hdf5/library.h"

#include <netcdf.h>

// clang-format off
#define JUML_NETCDF_FUNCTIONS(X)                                                                            \
    X(_open) X(abort) X(close) X(copy_att) X(create) X(def_dim) X(def_var) X(def_var_chunking)              \
    X(def_var_fill) X(free_string) X(get_att) X(get_att_double) X(get_vara) X(get_vara_double) X(inq)       \
    X(inq_att) X(inq_attname) X(inq_dim) X(inq_dimid) X(inq_enum) X(inq_grp_ncid) X(inq_grp_parent)         \
    X(inq_grpname) X(inq_grps) X(inq_type) X(inq_var) X(inq_var_chunking) X(inq_varid) X(inq_varnatts)      \
    X(inq_varndims) X(put_att) X(put_vara) X(strerror)
// clang-format on

#define JUML_NETCDF_POINTER(name) __typeof__(nc_##name) *name; // NOLINT(bugprone-macro-parentheses)

/* nc_close() is juml_nc.close(), and so on. Call them under JUML_HDF5_QUIETLY. */
extern struct juml_netcdf {
    JUML_NETCDF_FUNCTIONS(JUML_NETCDF_POINTER)
} juml_nc;

/* A status for what a call returned: "cannot <verb> <name>" and the reason. */
juml_status juml_netcdf_check(int code, const char *verb, const char *name);

#define JUML_NC_READ(call, name) JUML_TRY(juml_netcdf_check(juml_nc.call, "read", name))
#define JUML_NC_WRITE(call, name) JUML_TRY(juml_netcdf_check(juml_nc.call, "write", name))

/* Declares the identifier of a file that is closed at the end of its block, if it was opened. */
#define JUML_NETCDF_FILE(file) __attribute__((cleanup(juml_netcdf_close))) int file = -1 // NOLINT

void juml_netcdf_close(const int *file);

/* These load the library. The first opens the file to read. */
juml_status juml_netcdf_open(const char *path, const char *name, int *file);
juml_status juml_netcdf_create(const char *path, const char *name, int *file);

/* False for a type that is no number. */
bool juml_netcdf_type(nc_type stored, juml_type *type);
nc_type juml_netcdf_type_of(juml_type type);

typedef struct juml_netcdf_variable {
    int group, id;
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int axes;
    int dimensions[JUML_MAX_AXES];
    size_t shape[JUML_MAX_AXES];
} juml_netcdf_variable;

/* False if there is none, or it has too many axes. A name may be a path from `group` down, as in
 * "ocean/salinity"; the second looks in the groups above too, as the CF conventions do for coordinates. */
bool juml_netcdf_describe(int group, int id, juml_netcdf_variable *variable);
bool juml_netcdf_find(int group, const char *name, juml_netcdf_variable *variable);
bool juml_netcdf_find_above(int group, const char *name, juml_netcdf_variable *variable);

typedef struct juml_netcdf_name {
    char text[NC_MAX_NAME + 1];
} juml_netcdf_name;

juml_netcdf_name juml_netcdf_dimension(const juml_netcdf_variable *variable, int axis);

/* The variable that has a dimension's name and no other dimension. */
bool juml_netcdf_find_coordinate(const juml_netcdf_variable *variable, int axis,
                                 juml_netcdf_variable *coordinate);

/* The same by the dimension's name, and also as an array of characters. */
bool juml_netcdf_find_labels(int group, const char *dimension, juml_netcdf_variable *labels);

static inline bool juml_netcdf_is_text(const juml_netcdf_variable *variable)
{
    return variable->type == NC_CHAR || variable->type == NC_STRING;
}

/* Its axes, less the one along which characters make a text. */
static inline int juml_netcdf_cell_axes(const juml_netcdf_variable *variable)
{
    return variable->axes - (variable->type == NC_CHAR && variable->axes > 0);
}

/* For coordinates. The first unpacks a box; the second adds some of a list, or a scalar. */
juml_status juml_netcdf_get_numbers(const juml_netcdf_variable *variable, const size_t *start,
                                    const size_t *count, double *values);
juml_status juml_netcdf_get_texts(const juml_netcdf_variable *variable, size_t first, size_t count,
                                  juml_names *texts);

/* Returned by value. It is empty unless the attribute is text that fits. */
typedef struct juml_netcdf_text {
    char text[8192];
} juml_netcdf_text;

juml_netcdf_text juml_netcdf_attribute(const juml_netcdf_variable *variable, const char *name);

/* Adds the variables that an attribute names with spaces between, such as "coordinates". */
juml_status juml_netcdf_references(const juml_netcdf_variable *variable, const char *attribute,
                                   juml_names *names);

#endif
