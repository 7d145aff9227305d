/* The bands of a raster as a source: each cell is a sample, and each band a feature. */
#ifndef JUML_FORMATS_RASTER_BANDS_H
#define JUML_FORMATS_RASTER_BANDS_H

#include "formats/layout.h"
#include "formats/raster/library.h"
#include "formats/stamp.h"

typedef struct juml_bands {
    juml_stamp stamp;
    juml_layout layout; /* of whole pixels, with the blocks as chunks */
    juml_names names;   /* of all that the file has */
    int count;
    int *numbers;     /* from 1 */
    juml_type stored; /* holds the values of all */
    int alpha;        /* the band that was left out for being one; or 0 */
    bool has_masks;   /* what is missing is more than one nodata value can say */
} juml_bands;

extern const juml_reader juml_bands_reader;

#endif
