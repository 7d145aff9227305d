/* Opens a file and checks its structure. */
#include "formats/las/file.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"
#include "formats/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WAVEFORMS_INSIDE = 2, FORMAT_BITS = 0x3f, MOST_DESCRIPTORS = 1 << 16 };

juml_status juml_las_damaged(const juml_las_file *file, const char *format, ...)
{
    char cause[JUML_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return juml_fail(JUML_ERROR_FILE, "%s is damaged: %s", file->path, cause);
}

static juml_status truncated(const juml_las_file *file, const char *inside)
{
    return juml_fail(JUML_ERROR_FILE,
                     "%s is truncated: it ends at byte %" PRId64 ", before the end of its %s", file->path,
                     file->size, inside);
}

juml_status juml_las_read_bytes(const juml_las_file *file, int64_t start, int64_t size, void *bytes)
{
    return juml_read_bytes(file->descriptor, file->path, 1, start, size, bytes);
}

static int64_t field(const juml_las_file *file, int place, size_t size)
{
    return juml_las_get(file->header + place, size);
}

/* --- The header --- */

static juml_status read_header(juml_las_file *file)
{
    uint8_t *header = file->header;
    JUML_TRY(juml_las_read_bytes(file, 0, juml_min(file->size, LAS_LONGEST_HEADER), header));
    if (memcmp(header, "LASF", 4) != 0)
        return juml_fail(JUML_ERROR_FILE, "%s is no LAS or LAZ file: it does not start with LASF",
                         file->path);
    if (file->size < LAS_SHORTEST_HEADER)
        return truncated(file, "header");
    const int minor = header[LAS_MINOR];
    if (header[LAS_MAJOR] != 1 || minor > 4)
        return juml_fail(JUML_ERROR_FILE, "%s is LAS %d.%d; juml reads 1.0 to 1.4", file->path,
                         header[LAS_MAJOR], minor);

    const int needed = juml_las_header_size(minor);
    const int64_t size = field(file, LAS_HEADER_SIZE, 2);
    memset(header + needed, 0, (size_t)(LAS_LONGEST_HEADER - needed));
    file->points_start = field(file, LAS_POINTS_START, 4);
    if (size < needed)
        return juml_las_damaged(file, "its header has %" PRId64 " bytes, where LAS 1.%d needs %d", size,
                                minor, needed);
    if (file->points_start < size)
        return juml_las_damaged(file, "its points start at byte %" PRId64 ", inside its header",
                                file->points_start);
    return file->points_start > file->size ? truncated(file, "header and VLRs") : JUML_OK;
}

static juml_status read_point_fields(juml_las_file *file)
{
    const int format = file->header[LAS_FORMAT] & FORMAT_BITS;
    if (format > LAS_LAST_FORMAT)
        return juml_fail(JUML_ERROR_FILE, "%s has point format %d; juml reads 0 to 10", file->path, format);
    file->is_compressed = format != file->header[LAS_FORMAT];
    file->shape = juml_las_shape_of(format, (int)field(file, LAS_POINT_SIZE, 2));
    if (file->shape.size < file->shape.extra)
        return juml_las_damaged(file, "its points have %d bytes, where format %d needs %d", file->shape.size,
                                format, file->shape.extra);

    const int64_t legacy = field(file, LAS_LEGACY_COUNT, 4);
    const int64_t count = field(file, LAS_COUNT, 8);
    file->points = count ? count : legacy;
    if (count < 0 || (legacy && legacy != file->points))
        return juml_las_damaged(file, "its header counts both %" PRId64 " and %" PRIu64 " points", legacy,
                                (uint64_t)count);

    for (int64_t axis = 0; axis < 3; axis++) {
        const double scale = juml_las_get_real(file->header + LAS_SCALES + 8 * axis);
        const double offset = juml_las_get_real(file->header + LAS_OFFSETS + 8 * axis);
        if (scale == 0 || !isfinite(fabs(scale) * 0x1p31 + fabs(offset)))
            return juml_las_damaged(file, "%c has the scale %g and the offset %g", "xyz"[axis], scale,
                                    offset);
    }
    return JUML_OK;
}

/* --- The records --- */

/* Adds the record at `*place`, and moves past it. */
static juml_status add_record(juml_las_file *file, bool is_extended, int64_t *place)
{
    const int64_t end = is_extended ? file->size : file->points_start;
    const int head_size = is_extended ? EVLR_HEAD : VLR_HEAD;
    juml_las_record record = {.is_extended = is_extended, .is_counted = true, .start = *place, .size = -1};
    uint8_t head[EVLR_HEAD] = {0};
    if (*place <= end - head_size) {
        JUML_TRY(juml_las_read_bytes(file, *place, head_size, head));
        record.data = *place + head_size;
        record.size = juml_las_get(head + VLR_SIZE, is_extended ? 8 : 2);
    }
    if (record.size < 0 || record.size > end - record.data)
        return is_extended
                   ? truncated(file, "extended VLRs")
                   : juml_las_damaged(file, "VLR %" PRId64 " runs into the points", file->record_count);
    memcpy(record.user, head + VLR_USER, sizeof record.user - 1);
    record.id = (int)juml_las_get(head + VLR_ID, 2);
    JUML_TRY(juml_reserve(&file->records, &file->record_capacity, file->record_count + 1, sizeof record));
    file->records[file->record_count++] = record;
    *place = record.data + record.size;
    return JUML_OK;
}

static juml_status add_extended_records(juml_las_file *file, int64_t place, int64_t count)
{
    if (count > 0 && place < file->points_start)
        return juml_las_damaged(file, "its extended VLRs start before its points");
    if (count > 0)
        file->points_end = juml_min(file->points_end, place);
    for (int64_t i = 0; i < count; i++)
        JUML_TRY(add_record(file, true, &place));
    return JUML_OK;
}

static juml_status read_records(juml_las_file *file)
{
    file->vlrs_end = field(file, LAS_HEADER_SIZE, 2);
    for (int64_t i = 0; i < field(file, LAS_VLR_COUNT, 4); i++)
        JUML_TRY(add_record(file, false, &file->vlrs_end));
    file->points_end = file->size;
    JUML_TRY(add_extended_records(file, field(file, LAS_EVLR_START, 8), field(file, LAS_EVLR_COUNT, 4)));

    const int64_t waveforms = field(file, LAS_WAVEFORMS, 8);
    bool is_missing = waveforms != 0 && (file->header[LAS_ENCODING] & WAVEFORMS_INSIDE);
    for (int64_t i = 0; i < file->record_count; i++)
        is_missing = is_missing && file->records[i].start != waveforms;
    if (is_missing) {
        JUML_TRY(add_extended_records(file, waveforms, 1));
        file->records[file->record_count - 1].is_counted = false;
    }
    return JUML_OK;
}

const juml_las_record *juml_las_find_record(const juml_las_file *file, const char *user, int id)
{
    for (int64_t i = 0; i < file->record_count; i++)
        if (juml_las_record_is(&file->records[i], user, id))
            return &file->records[i];
    return NULL;
}

/* Some writers make a record for each dimension, and some leave one behind when they drop the bytes. */
static juml_status read_descriptors(juml_las_file *file)
{
    int64_t capacity = 0;
    for (int64_t i = 0; i < file->record_count && file->shape.size > file->shape.extra; i++) {
        const juml_las_record *record = &file->records[i];
        if (!juml_las_record_is(record, LAS_EXTRA_BYTES_USER, LAS_EXTRA_BYTES_ID) || record->size == 0)
            continue;
        const int64_t count = file->descriptor_count + record->size / LAS_DESCRIPTOR_SIZE;
        if (record->size % LAS_DESCRIPTOR_SIZE != 0 || count > MOST_DESCRIPTORS)
            return juml_las_damaged(file, "its description of the extra bytes is %" PRId64 " bytes long",
                                    record->size);
        JUML_TRY(juml_reserve(&file->descriptors, &capacity, count, LAS_DESCRIPTOR_SIZE));
        JUML_TRY(juml_las_read_bytes(file, record->data, record->size,
                                     file->descriptors + file->descriptor_count * LAS_DESCRIPTOR_SIZE));
        file->descriptor_count = count;
    }
    return JUML_OK;
}

/* --- The whole --- */

static juml_status check_room(const juml_las_file *file)
{
    const int64_t room = (file->points_end - file->points_start) / file->shape.size;
    if (room == file->points)
        return JUML_OK;
    return juml_fail(JUML_ERROR_FILE, "%s is %s: its header counts %" PRId64 " points, but it holds %" PRId64,
                     file->path, room < file->points ? "truncated" : "damaged", file->points, room);
}

juml_status juml_las_open(const char *path, juml_las_file *file)
{
    /* O_NONBLOCK, so that a pipe is refused and not waited for. */
    *file = (juml_las_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .layers = LAZ_ALL};
    if (file->descriptor < 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    file->path = path;
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: it is not a regular file", path);
    file->size = facts.st_size;
    if (file->size == 0)
        return juml_fail(JUML_ERROR_FILE, "%s is empty", path);
    JUML_TRY(read_header(file));
    JUML_TRY(read_point_fields(file));
    JUML_TRY(read_records(file));
    JUML_TRY(read_descriptors(file));
    return file->is_compressed ? juml_las_find_chunks(file) : check_room(file);
}

void juml_las_close(juml_las_file *file)
{
    if (file->path)
        close(file->descriptor);
    juml_laz_close(&file->decoder);
    free(file->records);
    free(file->descriptors);
    free(file->chunks);
    *file = (juml_las_file){0};
}
