/* Learns from a variable's coordinates where its cells lie. */
#include "formats/netcdf/entry.h"

#include "base/hash.h"
#include "base/memory.h"
#include "formats/raster/entry.h"

#include <math.h>
#include <string.h>

/* Longer axes are lists of stations or of times, not sides of a map. */
enum { LONGEST_SIDE = 1 << 20 };

static const char wgs84[] = "GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS "
                            "84\",6378137,298.257223563]],PRIMEM[\"Greenwich\",0],"
                            "UNIT[\"degree\",0.0174532925199433],AXIS[\"Latitude\",NORTH],AXIS[\"Longitude\","
                            "EAST],AUTHORITY[\"EPSG\",\"4326\"]]";

juml_direction juml_netcdf_direction(const juml_netcdf_variable *coordinate)
{
    const juml_netcdf_text units = juml_netcdf_attribute(coordinate, "units");
    if (juml_is_listed("degrees_east,degree_east,degrees_E,degree_E,degreesE,degreeE", units.text) ||
        juml_is_listed("lon,longitude", coordinate->name))
        return JUML_LONGITUDE;
    if (juml_is_listed("degrees_north,degree_north,degrees_N,degree_N,degreesN,degreeN", units.text) ||
        juml_is_listed("lat,latitude", coordinate->name))
        return JUML_LATITUDE;
    const juml_netcdf_text axis = juml_netcdf_attribute(coordinate, "axis");
    const juml_netcdf_text standard = juml_netcdf_attribute(coordinate, "standard_name");
    if (*axis.text == 'X' || strstr(standard.text, "_x_coordinate") ||
        juml_is_listed("x,X,rlon,easting", coordinate->name))
        return JUML_EAST;
    if (*axis.text == 'Y' || strstr(standard.text, "_y_coordinate") ||
        juml_is_listed("y,Y,rlat,northing", coordinate->name))
        return JUML_NORTH;
    return JUML_NOWHERE;
}

/* Times do not count, since each file may have its own origin for them; nor do numbers that are packed.
 * compare.c sees to those. */
static bool gives_places(const juml_netcdf_variable *coordinate)
{
    return juml_netcdf_type(coordinate->type, &(juml_type){0}) && coordinate->shape[0] > 0 &&
           coordinate->shape[0] <= LONGEST_SIDE && !juml_netcdf_is_time(coordinate) &&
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

/* Of its name and its numbers, in any order. */
static uint64_t hash_mapping(const juml_netcdf_variable *mapping)
{
    const juml_netcdf_text kind = juml_netcdf_attribute(mapping, "grid_mapping_name");
    uint64_t sum = juml_hash_text(JUML_HASH_START, kind.text);
    juml_netcdf_name name;
    for (int i = 0; juml_nc.inq_attname(mapping->group, mapping->id, i, name.text) == NC_NOERR; i++) {
        double numbers[8];
        size_t count = 0;
        juml_nc.inq_att(mapping->group, mapping->id, name.text, NULL, &count);
        if (*name.text != '_' && count <= sizeof numbers / sizeof *numbers &&
            juml_nc.get_att_double(mapping->group, mapping->id, name.text, numbers) == NC_NOERR)
            sum += juml_hash_words(juml_hash_text(JUML_HASH_START, name.text), numbers, (int64_t)count);
    }
    return *kind.text ? sum | 1 : 0;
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
    frame->mapping = hash_mapping(&mapping);
    return *text.text ? juml_format(&frame->crs, "%s", text.text) : JUML_OK;
}

static bool runs_east(juml_direction way)
{
    return way == JUML_EAST || way == JUML_LONGITUDE;
}

static bool runs_north(juml_direction way)
{
    return way == JUML_NORTH || way == JUML_LATITUDE;
}

static void find_transform(juml_frame *frame, juml_direction down, juml_direction across)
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
    frame->same_crs = juml_raster_same_crs;
    frame->compare_coordinates = juml_netcdf_compare_frames;
    JUML_TRY(juml_format(&frame->path, "%s", path));
    JUML_TRY(juml_format(&frame->variable, "%s", name));
    juml_direction down = JUML_NOWHERE, across = JUML_NOWHERE;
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
        across = is_placed ? juml_netcdf_direction(&coordinate) : JUML_NOWHERE;
        next++;
    }
    if (frame->axes >= 2)
        find_transform(frame, down, across);
    return find_crs(variable, frame->is_map && down >= JUML_LONGITUDE && across >= JUML_LONGITUDE, frame);
}
