/* LASzip, as a codec for single chunks. It is loaded on first use, so building needs nothing of it. */
#ifndef JUML_FORMATS_LAS_LASZIP_H
#define JUML_FORMATS_LAS_LASZIP_H

#include "formats/las/shape.h"

#include <juml/types.h>

#include <string.h>

/* Formats 6 to 10 are compressed in layers, and those that nobody wants can be skipped. x, y, the returns and
 * the channel always come. */
enum {
    LAZ_Z = 1 << 0,
    LAZ_CLASS = 1 << 1,
    LAZ_FLAGS = 1 << 2,
    LAZ_INTENSITY = 1 << 3,
    LAZ_ANGLE = 1 << 4,
    LAZ_USER_DATA = 1 << 5,
    LAZ_SOURCE = 1 << 6,
    LAZ_TIME = 1 << 7,
    LAZ_COLOUR = 1 << 8,
    LAZ_INFRARED = 1 << 9,
    LAZ_WAVE = 1 << 10
};
#define LAZ_EXTRA UINT32_C(0xffff0000)
#define LAZ_ALL UINT32_MAX

/* The data of the VLR that says how a file is compressed, and where its fields are. */
enum { LAZ_CHUNK_POINTS = 12, LAZ_ITEM_COUNT = 32, LAZ_ITEMS = 34, LAZ_ITEM_SIZE = 6, LAZ_MOST_ITEMS = 5 };
typedef struct juml_laz_scheme {
    int size;
    uint8_t bytes[LAZ_ITEMS + LAZ_MOST_ITEMS * LAZ_ITEM_SIZE];
} juml_laz_scheme;

/* The values of a scheme's first field. */
enum { LAZ_UNCHUNKED = 1, LAZ_POINTWISE = 2, LAZ_LAYERED = 3 };

/* The points in each chunk that is written. */
enum { LAZ_CHUNK = 50000 };

typedef struct juml_laz_decoder {
    void *handle; /* NULL unless it is open */
    struct laszip_point *point;
    juml_las_shape shape;
    int64_t left;
    bool checks_end;
} juml_laz_decoder;

/* Loads LASzip, or says how to get it. `path` is the file that needs it. */
juml_status juml_laz_require(const char *path);

/* These need it loaded, and their messages name no file. A failure of the data is JUML_ERROR_DATA. */

/* Starts on a chunk of `points`, and keeps no pointer to its bytes. The caller closes the decoder, also after
 * a failure. */
juml_status juml_laz_open(const juml_laz_scheme *scheme, juml_las_shape shape, uint32_t layers,
                          const uint8_t *chunk, int64_t size, int64_t points, juml_laz_decoder *decoder);

/* Decodes the next points, or skips them if `points` is NULL. */
juml_status juml_laz_decode(juml_laz_decoder *decoder, int64_t count, uint8_t *points);

void juml_laz_close(juml_laz_decoder *decoder);

/* Compresses 1 to LAZ_CHUNK points. The caller frees `*chunk`, also after a failure. */
juml_status juml_laz_encode(juml_las_shape shape, const uint8_t *points, int64_t count, uint8_t **chunk,
                            int64_t *size);

/* The scheme of what juml_laz_encode() makes. */
juml_status juml_laz_scheme_of(juml_las_shape shape, juml_laz_scheme *scheme);

#endif
