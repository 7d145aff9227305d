/* Enough of a file's coordinate reference system to tell whether two files share it. */
#ifndef JUML_FORMATS_LAS_PROJECTION_H
#define JUML_FORMATS_LAS_PROJECTION_H

#include "formats/las/file.h"

typedef struct juml_las_projection {
    int64_t codes[2]; /* EPSG's, horizontal and vertical; 0 where the file gives none */
    uint64_t hash;    /* of the WKT, or else of the GeoTIFF keys; 0 if it has neither */
} juml_las_projection;

juml_status juml_las_read_projection(const juml_las_file *file, juml_las_projection *projection);

#endif
