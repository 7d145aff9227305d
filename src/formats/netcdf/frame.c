/* Learns from a variable's coordinates where its cells lie. */
#include "formats/netcdf/entry.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* Longer axes are lists of stations or of times, not sides of a map. */
enum { LONGEST_SIDE = 1 << 20 };

typedef enum direction { UNKNOWN, EAST, NORTH, LONGITUDE, LATITUDE } direction;

static const char wgs84[] = "GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS "
                            "84\",6378137,298.257223563]],PRIMEM[\"Greenwich\",0],"
                            "UNIT[\"degree\",0.0174532925199433],AXIS[\"Latitude\",NORTH],AXIS[\"Longitude\","
                            "EAST],AUTHORITY[\"EPSG\",\"4326\"]]";

static direction direction_of(const juml_netcdf_variable *coordinate)
{
    const juml_netcdf_text units = juml_netcdf_attribute(coordinate, "units");
    if (juml_is_listed("degrees_east,degree_east,degrees_E,degree_E,degreesE,degreeE", units.text) ||
        juml_is_listed("lon,longitude", coordinate->name))
        return LONGITUDE;
    if (juml_is_listed("degrees_north,degree_north,degrees_N,degree_N,degreesN,degreeN", units.text) ||
        juml_is_listed("lat,latitude", coordinate->name))
        return LATITUDE;
    const juml_netcdf_text axis = juml_netcdf_attribute(coordinate, "axis");
    const juml_netcdf_text standard = juml_netcdf_attribute(coordinate, "standard_name");
    if (*axis.text == 'X' || strstr(standard.text, "_x_coordinate") ||
        juml_is_listed("x,X,rlon,easting", coordinate->name))
        return EAST;
    if (*axis.text == 'Y' || strstr(standard.text, "_y_coordinate") ||
        juml_is_listed("y,Y,rlat,northing", coordinate->name))
        return NORTH;
    return UNKNOWN;
}

/* Times do not count, since each file may have its own origin for them; nor do numbers that are packed. */
static bool gives_places(const juml_netcdf_variable *coordinate)
{
    return juml_netcdf_type(coordinate->type, &(juml_type){0}) && coordinate->shape[0] > 0 &&
           coordinate->shape[0] <= LONGEST_SIDE &&
           !strstr(juml_netcdf_attribute(coordinate, "units").text, " since ") &&
           juml_nc.inq_att(coordinate->group, coordinate->id, "scale_factor", NULL, NULL) != NC_NOERR;
}

static juml_status place_axis(const juml_netcdf_variable *coordinate, const char *name, juml_axis *axis)
{
    const int64_t length = (int64_t)coordinate->shape[0];
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, length));
    const juml_status status = juml_netcdf_check(
        juml_nc.get_vara_double(coordinate->group, coordinate->id, &(size_t){0}, coordinate->shape, values),
        "read", name);
    axis->first = values[0];
    axis->last = values[length - 1];
    axis->is_placed = isfinite(axis->first) && isfinite(axis->last);
    axis->step = length > 1 ? (axis->last - axis->first) / (double)(length - 1) : 0;
    axis->is_even = axis->is_placed && axis->step != 0;
    for (int64_t i = 0; i < length; i++)
        axis->is_even &= fabs(values[i] - (axis->first + (double)i * axis->step)) <= fabs(axis->step) / 10;
    free(values);
    return status;
}

/* Without a mapping, longitudes and latitudes are taken for those of WGS 84. */
static juml_status find_crs(const juml_netcdf_variable *variable, bool is_geographic, juml_frame *frame)
{
    juml_netcdf_text name = juml_netcdf_attribute(variable, "grid_mapping");
    name.text[strcspn(name.text, ": ")] = '\0';
    juml_netcdf_variable mapping;
    if (!juml_netcdf_find_above(variable->group, name.text, &mapping))
        return is_geographic ? juml_format(&frame->crs, "%s", wgs84) : JUML_OK;
    juml_netcdf_text text = juml_netcdf_attribute(&mapping, "crs_wkt");
    if (!*text.text)
        text = juml_netcdf_attribute(&mapping, "spatial_ref");
    frame->has_mapping = true;
    return *text.text ? juml_format(&frame->crs, "%s", text.text) : JUML_OK;
}

static bool runs_east(direction way)
{
    return way == EAST || way == LONGITUDE;
}

static bool runs_north(direction way)
{
    return way == NORTH || way == LATITUDE;
}

static void find_transform(juml_frame *frame, direction down, direction across)
{
    const juml_axis *rows = &frame->axis[frame->axes - 2], *columns = &frame->axis[frame->axes - 1];
    const double top = rows->first - rows->step / 2, left = columns->first - columns->step / 2;
    frame->is_map = (runs_north(down) && runs_east(across)) || (runs_east(down) && runs_north(across));
    frame->has_transform = frame->is_map && rows->is_even && columns->is_even;
    memcpy(frame->transform,
           runs_east(across) ? (const double[]){left, columns->step, 0, top, 0, rows->step}
                             : (const double[]){top, 0, rows->step, left, columns->step, 0},
           sizeof frame->transform);
}

juml_status juml_netcdf_find_frame(const juml_netcdf_variable *variable, const juml_layout *layout,
                                   const char *path, const char *name, juml_source *source)
{
    juml_schema *schema = &source->schema;
    if (__builtin_popcountll(layout->features) == layout->axes)
        return JUML_OK;
    JUML_TRY(juml_frame_create(source->name, schema->axes ? schema->axes : 1, schema->shape, &schema->frame));
    juml_frame *frame = schema->frame;
    JUML_TRY(juml_format(&frame->path, "%s", path));
    JUML_TRY(juml_format(&frame->variable, "%s", name));
    direction down = UNKNOWN, across = UNKNOWN;
    juml_axis *next = frame->axis;
    for (int axis = 0; axis < layout->axes; axis++) {
        if (juml_is_feature_axis(layout, axis))
            continue;
        juml_netcdf_variable coordinate;
        const bool is_placed =
            juml_netcdf_find_coordinate(variable, axis, &coordinate) && gives_places(&coordinate);
        JUML_TRY(juml_format(&next->name, "%s", juml_netcdf_dimension(variable, axis).text));
        JUML_TRY(is_placed ? place_axis(&coordinate, source->name, next) : JUML_OK);
        down = across;
        across = is_placed ? direction_of(&coordinate) : UNKNOWN;
        next++;
    }
    if (frame->axes >= 2)
        find_transform(frame, down, across);
    return find_crs(variable, frame->is_map && down >= LONGITUDE && across >= LONGITUDE, frame);
}
