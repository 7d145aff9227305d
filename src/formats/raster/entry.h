/* The functions of juml_raster_format; formats/format.h says what they do. */
#ifndef JUML_FORMATS_RASTER_ENTRY_H
#define JUML_FORMATS_RASTER_ENTRY_H

#include "formats/format.h"

/* Whether GDAL is there and has a driver for the file. */
bool juml_raster_identifies(const char *path);

/* A frame's same_crs(). Without GDAL, descriptions that differ are taken for different systems. */
bool juml_raster_same_crs(const juml_frame *a, const juml_frame *b);

juml_status juml_raster_open(juml_context *context, const char *path, const juml_names *names,
                             const juml_open_options *options, juml_source **source);
juml_status juml_raster_list(juml_context *context, const char *path, const juml_open_options *options,
                             juml_contents *contents);
juml_status juml_raster_admit(const juml_source *source, const char *path, const char *name);
juml_status juml_raster_save(juml_source *source, const char *path, const char *name);

#endif
