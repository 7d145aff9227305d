/* LASzip's C interface reads and writes whole files. So each chunk passes through a small file in memory,
 * which also means that LASzip never sees a header that juml has not made. */
#include "formats/las/laszip.h"

#include "base/memory.h"
#include "formats/las/bytes.h"
#include "formats/las/chunk_table.h"
#include "formats/las/file.h"
#include "formats/las/laszip_library.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SCHEME_START = LAS_SHORTEST_HEADER + VLR_HEAD, POINTER_SIZE = 8, CODER_START = 4 };

typedef struct scratch {
    int descriptor;
    char path[32];
} scratch;

static juml_status no_scratch(void)
{
    return juml_fail(JUML_ERROR_FILE, "LASzip's file in memory failed: %s", strerror(errno ? errno : EFBIG));
}

static juml_status create_scratch(scratch *file)
{
    file->descriptor = memfd_create("juml-chunk", MFD_CLOEXEC);
    (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return file->descriptor < 0 ? no_scratch() : JUML_OK;
}

static juml_status create_handle(void **handle)
{
    return juml_laszip.create(handle) ? juml_fail(JUML_ERROR_MEMORY, "out of memory for LASzip") : JUML_OK;
}

static juml_status check(void *handle, int32_t failed)
{
    char *message = NULL;
    if (failed)
        juml_laszip.get_error(handle, &message);
    return failed ? juml_fail(JUML_ERROR_DATA, "LASzip says: %s", message ? message : "failed") : JUML_OK;
}

/* --- Points as files hold them, and as LASzip does --- */

static void store_point(const laszip_point *from, const juml_las_shape *shape, uint8_t *to)
{
    memcpy(to, from->legacy, sizeof from->legacy);
    if (shape->is_modern) {
        to[14] = from->returns;
        to[15] = (uint8_t)(from->kind >> 4 | (from->kind & 0x0c) << 2 | (from->legacy[14] & 0xc0));
        to[16] = from->classification;
        memcpy(to + 18, from->scan_angle, 2);
        memcpy(to + 20, from->legacy + 18, 2);
    }
    if (shape->time)
        memcpy(to + shape->time, from->time, sizeof from->time);
    if (shape->colour)
        memcpy(to + shape->colour, from->colour, sizeof from->colour);
    if (shape->infrared)
        memcpy(to + shape->infrared, from->infrared, sizeof from->infrared);
    if (shape->wave)
        memcpy(to + shape->wave, from->wave, sizeof from->wave);
    if (shape->size > shape->extra)
        memcpy(to + shape->extra, from->extra, (size_t)(shape->size - shape->extra));
}

static void load_point(const uint8_t *from, const juml_las_shape *shape, laszip_point *to)
{
    memcpy(to->legacy, from, sizeof to->legacy);
    if (shape->is_modern) { /* LASzip wants the class and the flags in their legacy places too */
        to->returns = from[14];
        to->kind = (uint8_t)(1 | (from[15] & 0x30) >> 2 | from[15] << 4);
        to->classification = from[16];
        to->legacy[14] = from[15] & 0xc0;
        to->legacy[15] = (uint8_t)((from[16] < 32 ? from[16] : 0) | from[15] << 5);
        memcpy(to->scan_angle, from + 18, 2);
        memcpy(to->legacy + 18, from + 20, 2);
    }
    if (shape->time)
        memcpy(to->time, from + shape->time, sizeof to->time);
    if (shape->colour)
        memcpy(to->colour, from + shape->colour, sizeof to->colour);
    if (shape->infrared)
        memcpy(to->infrared, from + shape->infrared, sizeof to->infrared);
    if (shape->wave)
        memcpy(to->wave, from + shape->wave, sizeof to->wave);
    if (shape->size > shape->extra)
        memcpy(to->extra, from + shape->extra, (size_t)(shape->size - shape->extra));
}

/* --- Decoding --- */

static int64_t make_head(const juml_laz_scheme *scheme, juml_las_shape shape, int64_t points, uint8_t *head)
{
    juml_las_put_text(head, 4, "LASF");
    head[LAS_MAJOR] = 1;
    head[LAS_MINOR] = 2;
    juml_las_put(head + LAS_HEADER_SIZE, 2, LAS_SHORTEST_HEADER);
    juml_las_put(head + LAS_POINTS_START, 4, SCHEME_START + scheme->size);
    juml_las_put(head + LAS_VLR_COUNT, 4, 1);
    head[LAS_FORMAT] = (uint8_t)(shape.format | LAS_COMPRESSED);
    juml_las_put(head + LAS_POINT_SIZE, 2, shape.size);
    juml_las_put(head + LAS_LEGACY_COUNT, 4, points + 1);
    uint8_t *vlr = head + LAS_SHORTEST_HEADER;
    juml_las_put_text(vlr + VLR_USER, 16, LAS_LASZIP_USER);
    juml_las_put(vlr + VLR_ID, 2, LAS_LASZIP_ID);
    juml_las_put(vlr + VLR_SIZE, 2, scheme->size);
    memcpy(head + SCHEME_START, scheme->bytes, (size_t)scheme->size);
    juml_las_put(head + SCHEME_START + LAZ_CHUNK_POINTS, 4, points);
    return SCHEME_START + scheme->size;
}

static juml_status append(const scratch *file, const uint8_t *bytes, int64_t size)
{
    for (ssize_t written = 0; size > 0; size -= written, bytes += written) {
        written = write(file->descriptor, bytes, (size_t)size);
        if (written < 0)
            return no_scratch();
    }
    return JUML_OK;
}

/* LASzip checks that a chunk ended where the table says only when it starts on the next. So the first point
 * follows again, as a chunk of its own. */
static juml_status fill_scratch(const scratch *file, const juml_laz_scheme *scheme, juml_las_shape shape,
                                const uint8_t *chunk, int64_t size, int64_t points)
{
    uint8_t head[SCHEME_START + sizeof scheme->bytes + POINTER_SIZE] = {0};
    const int64_t start = make_head(scheme, shape, points, head);
    const bool is_chunked = scheme->bytes[0] != LAZ_UNCHUNKED;
    const uint32_t sizes[] = {(uint32_t)size, (uint32_t)shape.size + CODER_START};
    juml_las_put(head + start, POINTER_SIZE, start + POINTER_SIZE + size + sizes[1]);
    JUML_TRY(append(file, head, start + (is_chunked ? POINTER_SIZE : 0)));
    JUML_TRY(append(file, chunk, size));
    if (!is_chunked)
        return JUML_OK;
    uint8_t tail[64] = {0};
    int64_t table_size = 0;
    JUML_TRY(juml_laz_table_encode(sizes, 2, tail + CODER_START, &table_size));
    JUML_TRY(append(file, chunk, shape.size));
    return append(file, tail, CODER_START + table_size);
}

static juml_status open_reader(const scratch *file, uint32_t layers, juml_laz_decoder *decoder)
{
    JUML_TRY(create_handle(&decoder->handle));
    void *handle = decoder->handle;
    int is_compressed = 0;
    JUML_TRY(check(handle, juml_laszip.decompress_selective(handle, layers)));
    JUML_TRY(check(handle, juml_laszip.open_reader(handle, file->path, &is_compressed)));
    return check(handle, juml_laszip.get_point_pointer(handle, &decoder->point));
}

juml_status juml_laz_open(const juml_laz_scheme *scheme, juml_las_shape shape, uint32_t layers,
                          const uint8_t *chunk, int64_t size, int64_t points, juml_laz_decoder *decoder)
{
    *decoder =
        (juml_laz_decoder){.shape = shape, .left = points, .checks_end = scheme->bytes[0] == LAZ_POINTWISE};
    scratch file;
    JUML_TRY(create_scratch(&file));
    juml_status status = fill_scratch(&file, scheme, shape, chunk, size, points);
    if (status == JUML_OK)
        status = open_reader(&file, layers, decoder);
    close(file.descriptor);
    return status;
}

juml_status juml_laz_decode(juml_laz_decoder *decoder, int64_t count, uint8_t *points)
{
    const juml_las_shape shape = decoder->shape;
    for (int64_t i = 0; i < count; i++) {
        if (juml_laszip.read_point(decoder->handle))
            return juml_fail(JUML_ERROR_DATA, "it does not decompress");
        if (points)
            store_point(decoder->point, &shape, points + i * shape.size);
    }
    decoder->left -= count;
    if (decoder->left == 0 && decoder->checks_end && juml_laszip.read_point(decoder->handle))
        return juml_fail(JUML_ERROR_DATA, "it does not end with its last point");
    return JUML_OK;
}

void juml_laz_close(juml_laz_decoder *decoder)
{
    if (decoder->handle) {
        juml_laszip.close_reader(decoder->handle);
        juml_laszip.destroy(decoder->handle);
    }
    *decoder = (juml_laz_decoder){0};
}

/* --- Encoding --- */

static juml_status write_points(void *handle, const scratch *file, juml_las_shape shape,
                                const uint8_t *points, int64_t count)
{
    laszip_point *point = NULL;
    JUML_TRY(check(handle,
                   juml_laszip.set_point_type_and_size(handle, (uint8_t)shape.format, (uint16_t)shape.size) ||
                       juml_laszip.request_native_extension(handle, true) ||
                       juml_laszip.set_chunk_size(handle, LAZ_CHUNK) ||
                       juml_laszip.open_writer(handle, file->path, true) ||
                       juml_laszip.get_point_pointer(handle, &point)));
    int32_t failed = 0;
    for (int64_t i = 0; i < count && !failed; i++) {
        load_point(points + i * shape.size, &shape, point);
        failed = juml_laszip.write_point(handle);
    }
    failed |= juml_laszip.close_writer(handle);
    return check(handle, failed);
}

/* LASzip does not notice a write that fails, so the file must be seen to reach its table of chunks. */
static juml_status compress(const scratch *file, juml_las_shape shape, const uint8_t *points, int64_t count,
                            juml_laz_scheme *scheme, uint8_t **chunk, int64_t *size)
{
    void *handle = NULL;
    JUML_TRY(create_handle(&handle));
    const juml_status status = write_points(handle, file, shape, points, count);
    juml_laszip.destroy(handle);
    JUML_TRY(status);

    uint8_t head[SCHEME_START + sizeof scheme->bytes + POINTER_SIZE] = {0};
    errno = 0;
    const ssize_t got = pread(file->descriptor, head, sizeof head, 0);
    const int64_t start = juml_las_get(head + LAS_POINTS_START, 4) + POINTER_SIZE;
    scheme->size = (int)(start - POINTER_SIZE - SCHEME_START);
    if (scheme->size < LAZ_ITEMS || scheme->size > (int)sizeof scheme->bytes || got < start)
        return no_scratch();
    memcpy(scheme->bytes, head + SCHEME_START, (size_t)scheme->size);
    if (!chunk)
        return JUML_OK;
    *size = juml_las_get(head + start - POINTER_SIZE, POINTER_SIZE) - start;
    if (*size < shape.size || lseek(file->descriptor, 0, SEEK_END) < start + *size + LAZ_TABLE_HEAD)
        return no_scratch();
    JUML_TRY(JUML_NEW(*chunk, *size));
    return pread(file->descriptor, *chunk, (size_t)*size, start) == *size ? JUML_OK : no_scratch();
}

static juml_status encode(juml_las_shape shape, const uint8_t *points, int64_t count, juml_laz_scheme *scheme,
                          uint8_t **chunk, int64_t *size)
{
    scratch file;
    JUML_TRY(create_scratch(&file));
    const juml_status status = compress(&file, shape, points, count, scheme, chunk, size);
    close(file.descriptor);
    return status;
}

juml_status juml_laz_encode(juml_las_shape shape, const uint8_t *points, int64_t count, uint8_t **chunk,
                            int64_t *size)
{
    juml_laz_scheme scheme;
    return encode(shape, points, count, &scheme, chunk, size);
}

juml_status juml_laz_scheme_of(juml_las_shape shape, juml_laz_scheme *scheme)
{
    return encode(shape, NULL, 0, scheme, NULL, NULL);
}
