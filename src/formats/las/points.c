/* Reads points, and for LAZ finds and checks the chunks that hold them. */
#include "formats/las/file.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"
#include "formats/las/chunk_table.h"

#include <inttypes.h>

/* Even a run of equal points takes more than a bit for every 512 of them. */
enum { MOST_POINTS_PER_BYTE = 4096, POINT_LAYERS = 9, LEGACY_WAVE_ITEM = 9 };

/* --- The scheme --- */

/* LASzip trusts the list of items over the point format, so the two must agree. */
static bool lists_the_format(const juml_laz_scheme *scheme, const juml_las_shape *shape)
{
    const bool modern = shape->is_modern;
    const int items[LAZ_MOST_ITEMS][2] = {
        /* LASzip's number for each, and its size */
        {modern ? 10 : 6, modern ? 30 : 20},
        {7, shape->time && !modern ? 8 : 0},
        {modern ? 11 + (shape->infrared > 0) : 8, shape->infrared ? 8
                                                  : shape->colour ? 6
                                                                  : 0},
        {modern ? 13 : LEGACY_WAVE_ITEM, shape->wave ? LAS_WAVE_SIZE : 0},
        {modern ? 14 : 0, shape->size - shape->extra},
    };
    int place = LAZ_ITEMS;
    for (int i = 0; i < LAZ_MOST_ITEMS; i++) {
        if (items[i][1] == 0)
            continue;
        if (juml_las_get(scheme->bytes + place, 2) != items[i][0] ||
            juml_las_get(scheme->bytes + place + 2, 2) != items[i][1])
            return false;
        place += LAZ_ITEM_SIZE;
    }
    return place == scheme->size &&
           place == LAZ_ITEMS + LAZ_ITEM_SIZE * juml_las_get(scheme->bytes + LAZ_ITEM_COUNT, 2);
}

/* LASzip crashes on some versions that it does not know. laspy's compressor calls the only coding of legacy
 * wave packets version 2. */
static juml_status check_versions(juml_las_file *file)
{
    juml_laz_scheme *scheme = &file->scheme;
    const int64_t oldest = file->shape.is_modern ? 3 : 1;
    for (uint8_t *item = scheme->bytes + LAZ_ITEMS; item < scheme->bytes + scheme->size;
         item += LAZ_ITEM_SIZE) {
        const int64_t version = juml_las_get(item + 4, 2);
        if (version != oldest && version != oldest + 1)
            return juml_fail(JUML_ERROR_FILE,
                             "%s is damaged, or compressed in a way that juml does not know (version %" PRId64
                             ")",
                             file->path, version);
        if (juml_las_get(item, 2) == LEGACY_WAVE_ITEM)
            juml_las_put(item + 4, 2, oldest);
    }
    return JUML_OK;
}

static juml_status read_scheme(juml_las_file *file)
{
    juml_laz_scheme *scheme = &file->scheme;
    const juml_las_record *record = juml_las_find_record(file, LAS_LASZIP_USER, LAS_LASZIP_ID);
    if (!record)
        return juml_las_damaged(file, "its points are compressed, but no VLR says how");
    scheme->size = (int)juml_min(record->size, sizeof scheme->bytes);
    JUML_TRY(juml_las_read_bytes(file, record->data, scheme->size, scheme->bytes));
    const int64_t kind = juml_las_get(scheme->bytes, 4);
    const bool is_known =
        file->shape.is_modern ? kind == LAZ_LAYERED : kind == LAZ_POINTWISE || kind == LAZ_UNCHUNKED;
    if (!is_known || record->size != scheme->size || !lists_the_format(scheme, &file->shape))
        return juml_las_damaged(file, "its compression is not one for points of format %d and %d bytes",
                                file->shape.format, file->shape.size);
    return check_versions(file);
}

/* --- The table of chunks --- */

static juml_status lacks_table(const juml_las_file *file)
{
    return juml_fail(JUML_ERROR_FILE, "%s is truncated or unfinished: it has no whole table of its chunks",
                     file->path);
}

static juml_status locate_table(const juml_las_file *file, int64_t *place)
{
    const int64_t chunks_start = file->points_start + (int64_t)sizeof *place;
    if (chunks_start > file->points_end)
        return lacks_table(file);
    JUML_TRY(juml_las_read_bytes(file, file->points_start, sizeof *place, place));
    if (*place == -1) /* its writer could not seek back */
        JUML_TRY(juml_las_read_bytes(file, file->size - (int64_t)sizeof *place, sizeof *place, place));
    return *place < chunks_start || *place > file->points_end - LAZ_TABLE_HEAD ? lacks_table(file) : JUML_OK;
}

static bool is_variable(const juml_las_file *file)
{
    return juml_las_get(file->scheme.bytes + LAZ_CHUNK_POINTS, 4) == UINT32_MAX;
}

static juml_status decode_table(juml_las_file *file, int64_t place, uint32_t **numbers)
{
    uint8_t head[LAZ_TABLE_HEAD];
    JUML_TRY(juml_las_read_bytes(file, place, sizeof head, head));
    file->chunk_count = juml_las_get(head + LAZ_TABLE_COUNT, 4);
    if (juml_las_get(head, 4) != 0 || file->chunk_count > (place - file->points_start) / file->shape.size + 1)
        return juml_las_damaged(file, "its table of chunks is not where the file says");
    const int64_t count = file->chunk_count * (1 + is_variable(file));
    const int64_t size = juml_min(juml_laz_table_bound(count), file->points_end - place);
    uint8_t *table = NULL;
    bool is_whole = false;
    JUML_TRY(JUML_NEW(*numbers, count));
    JUML_TRY(JUML_NEW(table, size));
    juml_status status = juml_las_read_bytes(file, place, size, table);
    if (status == JUML_OK)
        status = juml_laz_table_decode(table, size, is_variable(file), *numbers, count, &is_whole);
    free(table);
    return status == JUML_OK && !is_whole ? lacks_table(file) : status;
}

static juml_status miscounted(const juml_las_file *file)
{
    return juml_las_damaged(file, "its header counts %" PRId64 " points, which is not what its chunks hold",
                            file->points);
}

/* A chunk starts with one point that is not compressed. Some writers end with an empty chunk. */
static juml_status add_chunk(juml_las_file *file, int64_t index, int64_t points, int64_t size, int64_t end)
{
    const juml_las_chunk *chunk = &file->chunks[index];
    if (size > end - chunk->start)
        return juml_las_damaged(file, "chunk %" PRId64 " runs past the end of the points", index);
    const bool is_empty = size < file->shape.size || (file->shape.is_modern && points == 0 && size < 64);
    if (is_empty != (points == 0) || points > size * MOST_POINTS_PER_BYTE || points >= UINT32_MAX)
        return miscounted(file);
    file->chunks[index + 1] = (juml_las_chunk){chunk->first + points, chunk->start + size};
    return JUML_OK;
}

static juml_status list_chunks(juml_las_file *file, const uint32_t *numbers, int64_t end)
{
    const int64_t usual = juml_las_get(file->scheme.bytes + LAZ_CHUNK_POINTS, 4);
    JUML_TRY(JUML_NEW(file->chunks, file->chunk_count + 1));
    file->chunks[0].start = file->points_start + (int64_t)sizeof end;
    for (int64_t i = 0; i < file->chunk_count; i++) {
        const int64_t points =
            is_variable(file) ? *numbers++ : juml_min(usual, file->points - file->chunks[i].first);
        JUML_TRY(add_chunk(file, i, points, *numbers++, end));
    }
    return file->chunks[file->chunk_count].first == file->points ? JUML_OK : miscounted(file);
}

juml_status juml_las_find_chunks(juml_las_file *file)
{
    JUML_TRY(read_scheme(file));
    if (file->scheme.bytes[0] == LAZ_UNCHUNKED) {
        file->chunk_count = 1;
        JUML_TRY(JUML_NEW(file->chunks, 2));
        file->chunks[0].start = file->points_start;
        return add_chunk(file, 0, file->points, file->points_end - file->points_start, file->points_end);
    }
    if (file->points == 0 && file->points_end - file->points_start < file->shape.size)
        return JUML_OK;
    int64_t place = 0;
    uint32_t *numbers = NULL;
    JUML_TRY(locate_table(file, &place));
    juml_status status = decode_table(file, place, &numbers);
    if (status == JUML_OK)
        status = list_chunks(file, numbers, place);
    free(numbers);
    return status;
}

/* --- Reading --- */

/* No code starts with 32 ones, and LASzip would look them up outside its tables. */
static juml_status check_code(const uint8_t *code, int64_t size)
{
    if (size >= 4 && juml_las_get(code, 4) == UINT32_MAX)
        return juml_fail(JUML_ERROR_DATA, "it does not decompress");
    return JUML_OK;
}

/* After its first point, a layered chunk has its count and the size of each layer. LASzip would allocate
 * whatever those say. */
static juml_status check_layers(const juml_las_shape *shape, const uint8_t *chunk, int64_t size,
                                int64_t points)
{
    const int64_t layers = POINT_LAYERS + (shape->colour > 0) + (shape->infrared > 0) + (shape->wave > 0) +
                           shape->size - shape->extra;
    const uint8_t *numbers = chunk + shape->size;
    int64_t total = shape->size + 4 * (1 + layers);
    for (int64_t i = 1; i <= layers && total <= size; i++)
        total += juml_las_get(numbers + 4 * i, 4);
    if (total != size)
        return juml_fail(JUML_ERROR_DATA, "its layers do not add up to its size");
    if (juml_las_get(numbers, 4) != points)
        return juml_fail(JUML_ERROR_DATA, "it holds %" PRId64 " points where the header leaves %" PRId64,
                         juml_las_get(numbers, 4), points);
    const uint8_t *code = numbers + 4 * (1 + layers);
    for (int64_t i = 1; i <= layers; code += juml_las_get(numbers + 4 * i++, 4))
        JUML_TRY(check_code(code, juml_las_get(numbers + 4 * i, 4)));
    return JUML_OK;
}

static int64_t chunk_of(const juml_las_file *file, int64_t point)
{
    int64_t low = 0;
    for (int64_t high = file->chunk_count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(file->chunks[middle].first <= point ? &low : &high) = middle;
    }
    return low;
}

int64_t juml_las_nearest_start(const juml_las_file *file, int64_t point)
{
    if (!file->is_compressed || point == file->points)
        return point;
    const juml_las_chunk *chunk = &file->chunks[chunk_of(file, point)];
    return chunk[point - chunk->first > chunk[1].first - point].first;
}

static juml_status open_chunk(juml_las_file *file, int64_t index)
{
    juml_laz_close(&file->decoder);
    file->chunk = index;
    file->next = file->chunks[index].first;
    const juml_las_chunk *chunk = &file->chunks[file->chunk];
    const int64_t size = chunk[1].start - chunk->start;
    const int64_t points = chunk[1].first - chunk->first;
    uint8_t *bytes = NULL;
    JUML_TRY(JUML_NEW(bytes, size));
    juml_status status = juml_las_read_bytes(file, chunk->start, size, bytes);
    if (status == JUML_OK)
        status = file->shape.is_modern ? check_layers(&file->shape, bytes, size, points)
                                       : check_code(bytes + file->shape.size, size - file->shape.size);
    if (status == JUML_OK)
        status = juml_laz_open(&file->scheme, file->shape, file->layers, bytes, size, points, &file->decoder);
    free(bytes);
    return status;
}

static juml_status seek(juml_las_file *file, int64_t point)
{
    if (point < file->next || point >= file->next + file->decoder.left)
        JUML_TRY(open_chunk(file, chunk_of(file, point)));
    const int64_t skipped = point - file->next;
    file->next = point;
    return juml_laz_decode(&file->decoder, skipped, NULL);
}

static juml_status decompress(juml_las_file *file, int64_t first, int64_t count, uint8_t *points)
{
    for (int64_t done = 0; done < count;) {
        JUML_TRY(seek(file, first + done));
        const int64_t now = juml_min(count - done, file->decoder.left);
        JUML_TRY(juml_laz_decode(&file->decoder, now, points + done * file->shape.size));
        file->next += now;
        done += now;
    }
    return JUML_OK;
}

juml_status juml_las_read_points(juml_las_file *file, int64_t first, int64_t count, uint8_t *points)
{
    const int64_t size = file->shape.size;
    if (!file->is_compressed)
        return juml_las_read_bytes(file, file->points_start + first * size, count * size, points);
    JUML_TRY(juml_laz_require(file->path));
    const juml_status status = decompress(file, first, count, points);
    if (status != JUML_OK)
        juml_laz_close(&file->decoder);
    return status == JUML_ERROR_DATA
               ? juml_las_damaged(file, "chunk %" PRId64 ": %s", file->chunk, juml_last_error())
               : status;
}
