/* One LAS or LAZ file, read by one thread. Nothing here needs MPI.
 *
 * A file is a header, variable-length records (VLRs), the points, and extended records (EVLRs). In LAZ the
 * points are in chunks that decompress independently, followed by a table of their sizes. Opening checks that
 * all of these fit together, so no later step has to doubt a count or an offset. */
#ifndef JUML_FORMATS_LAS_FILE_H
#define JUML_FORMATS_LAS_FILE_H

#include "formats/las/laszip.h"

/* Where the header's fields are. */
enum {
    LAS_ENCODING = 6,
    LAS_MAJOR = 24,
    LAS_MINOR = 25,
    LAS_HEADER_SIZE = 94,
    LAS_POINTS_START = 96,
    LAS_VLR_COUNT = 100,
    LAS_FORMAT = 104,
    LAS_POINT_SIZE = 105,
    LAS_LEGACY_COUNT = 107,
    LAS_SCALES = 131,
    LAS_OFFSETS = 155,
    LAS_WAVEFORMS = 227,
    LAS_EVLR_START = 235,
    LAS_EVLR_COUNT = 243,
    LAS_COUNT = 247,
    LAS_SHORTEST_HEADER = 227,
    LAS_LONGEST_HEADER = 375
};

/* The bytes of the header's fields in LAS 1.`minor`. */
static inline int juml_las_header_size(int minor)
{
    return minor == 4 ? LAS_LONGEST_HEADER : minor == 3 ? LAS_EVLR_START : LAS_SHORTEST_HEADER;
}

/* Where the fields are in the head of a VLR or an EVLR. */
enum { VLR_USER = 2, VLR_ID = 18, VLR_SIZE = 20, VLR_DESCRIPTION = 22, VLR_HEAD = 54, EVLR_HEAD = 60 };

enum { LAS_COMPRESSED = 0x80, LAS_DESCRIPTOR_SIZE = 192, LAS_EXTRA_BYTES_ID = 4, LAS_LASZIP_ID = 22204 };

#define LAS_EXTRA_BYTES_USER "LASF_Spec"
#define LAS_LASZIP_USER "laszip encoded"

typedef struct juml_las_record {
    char user[17];
    int id;
    bool is_extended;
    bool is_counted;           /* by the header; the waveforms of LAS 1.3 are not */
    int64_t start, data, size; /* where its head and its data begin, and the size of the data */
} juml_las_record;

typedef struct juml_las_chunk {
    int64_t first, start; /* its first point, and its place in the file */
} juml_las_chunk;

typedef struct juml_las_file {
    const char *path; /* borrowed; NULL unless it is open */
    int descriptor;
    int64_t size;

    uint8_t header[LAS_LONGEST_HEADER]; /* zero past the fields of its version */
    juml_las_shape shape;
    int64_t points;
    int64_t vlrs_end, points_start, points_end;
    juml_las_record *records; /* the VLRs, then the EVLRs */
    int64_t record_count, record_capacity;
    uint8_t *descriptors; /* of the extra bytes, from all the records that have some */
    int64_t descriptor_count;

    bool is_compressed;
    juml_laz_scheme scheme;
    juml_las_chunk *chunks; /* and one more, for the end */
    int64_t chunk_count;

    uint32_t layers; /* what LAZ must decompress; all, unless the caller lowers it before reading */
    juml_laz_decoder decoder;
    int64_t next, chunk; /* where the decoder stands */
} juml_las_file;

/* The caller closes the file, also after a failure. Closing does nothing to a zeroed one. */
juml_status juml_las_open(const char *path, juml_las_file *file);
void juml_las_close(juml_las_file *file);

juml_status juml_las_read_bytes(const juml_las_file *file, int64_t start, int64_t size, void *bytes);

/* Fails with "<path> is damaged: " and the rest. */
juml_status juml_las_damaged(const juml_las_file *file, const char *format, ...) JUML_PRINTF(2);

static inline bool juml_las_record_is(const juml_las_record *record, const char *user, int id)
{
    return record->id == id && strcmp(record->user, user) == 0;
}

/* The first such record, or NULL. */
const juml_las_record *juml_las_find_record(const juml_las_file *file, const char *user, int id);

/* --- points.c --- */

/* The part of opening that is particular to LAZ. */
juml_status juml_las_find_chunks(juml_las_file *file);

/* The point nearest to `point` at which reading can start without decompressing others; or the end. */
int64_t juml_las_nearest_start(const juml_las_file *file, int64_t point);

/* Copies points as an uncompressed file holds them. It is fastest if each call goes on where the last ended.
 */
juml_status juml_las_read_points(juml_las_file *file, int64_t first, int64_t count, uint8_t *points);

#endif
