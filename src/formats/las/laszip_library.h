/* The part of LASzip 3's binary interface that juml uses. Its functions return 0 for success. */
#ifndef JUML_FORMATS_LAS_LASZIP_LIBRARY_H
#define JUML_FORMATS_LAS_LASZIP_LIBRARY_H

#include <stdint.h>

typedef struct laszip_point {
    uint8_t legacy[20]; /* as in point format 0 */
    uint8_t scan_angle[2];
    uint8_t kind; /* from the lowest bit: 2 that are 1 for a modern point, 2 of the channel, 4 of flags */
    uint8_t classification;
    uint8_t returns;
    uint8_t unused[7];
    uint8_t time[8];
    uint8_t colour[6], infrared[2];
    uint8_t wave[29];
    int32_t extra_size;
    uint8_t *extra;
} laszip_point;

typedef struct laszip_library {
    int32_t (*create)(void **handle);
    int32_t (*destroy)(void *handle);
    int32_t (*get_error)(void *handle, char **message);
    int32_t (*get_point_pointer)(void *handle, laszip_point **point);
    int32_t (*decompress_selective)(void *handle, uint32_t layers);
    int32_t (*open_reader)(void *handle, const char *path, int *is_compressed);
    int32_t (*read_point)(void *handle);
    int32_t (*close_reader)(void *handle);
    int32_t (*set_point_type_and_size)(void *handle, uint8_t format, uint16_t size);
    int32_t (*request_native_extension)(void *handle, int wanted);
    int32_t (*set_chunk_size)(void *handle, uint32_t points);
    int32_t (*open_writer)(void *handle, const char *path, int compress);
    int32_t (*write_point)(void *handle);
    int32_t (*close_writer)(void *handle);
} laszip_library;

/* Valid once juml_laz_require() has succeeded. */
extern laszip_library juml_laszip;

#endif
