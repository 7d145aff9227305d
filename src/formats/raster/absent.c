/* Stands in for the rest of this folder where juml is built without GDAL's headers. */
#include "formats/raster/entry.h"

static juml_status refuse(const char *path)
{
    return juml_fail(
        JUML_ERROR_FILE,
        "%s needs GDAL, and this juml was built without it; install GDAL 3.5 or later and build again", path);
}

bool juml_raster_identifies(const char *path)
{
    (void)path;
    return false;
}

bool juml_raster_same_crs(const juml_frame *a, const juml_frame *b)
{
    (void)a, (void)b;
    return false;
}

juml_status juml_raster_open(juml_context *context, const char *path, const juml_names *names,
                             const juml_open_options *options, juml_source **source)
{
    (void)context, (void)names, (void)options, (void)source;
    return refuse(path);
}

juml_status juml_raster_list(juml_context *context, const char *path, const juml_open_options *options,
                             juml_contents *contents)
{
    (void)context, (void)options, (void)contents;
    return refuse(path);
}

juml_status juml_raster_admit(const juml_source *source, const char *path, const char *name)
{
    (void)source, (void)name;
    return refuse(path);
}

juml_status juml_raster_save(juml_source *source, const char *path, const char *name)
{
    return juml_raster_admit(source, path, name);
}
