/* The header and the records are copied byte for byte, but for the few that say where things are, what the
 * extra bytes hold, and how the points are compressed. */
#include "formats/las/copy.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"
#include "formats/las/chunk_table.h"

#include <stdio.h>
#include <strings.h>

enum { POINTER_SIZE = 8, COPY_STEP = 1 << 20 };

/* COPC's records locate the chunks of the original. */
static bool is_kept(const juml_las_record *record)
{
    return !juml_las_record_is(record, LAS_EXTRA_BYTES_USER, LAS_EXTRA_BYTES_ID) &&
           !juml_las_record_is(record, LAS_LASZIP_USER, LAS_LASZIP_ID) && strcmp(record->user, "copc") != 0;
}

static int64_t whole_size(const juml_las_record *record)
{
    return record->data + record->size - record->start;
}

/* --- The plan --- */

static uint8_t *next_descriptor(juml_las_copy *copy)
{
    return copy->descriptors + LAS_DESCRIPTOR_SIZE * copy->descriptor_count++;
}

/* A descriptor counts plain bytes in its field of options, where laspy takes 8 and 16 for a scale and an
 * offset. */
static int describable(int bytes)
{
    int count = (int)juml_min(bytes, UINT8_MAX);
    while (count & (8 | 16))
        count--;
    return count;
}

/* A reader finds a dimension by adding up those before it, so bytes that nothing describes get a descriptor.
 */
static juml_status describe(juml_las_copy *copy, const juml_las_attributes *all,
                            const juml_las_dimension *added)
{
    const juml_las_file *file = &copy->file;
    const int undescribed = added->name ? file->shape.size - all->described_end : 0;
    const int64_t most = file->descriptor_count + undescribed + 1;
    JUML_TRY(JUML_NEW(copy->descriptors, most * LAS_DESCRIPTOR_SIZE));
    for (int64_t i = 0; i < file->descriptor_count; i++)
        memcpy(next_descriptor(copy), file->descriptors + i * LAS_DESCRIPTOR_SIZE, LAS_DESCRIPTOR_SIZE);
    for (int done = 0, now = 0; done < undescribed; done += now) {
        char name[LAS_NAME_SIZE];
        (void)snprintf(name, sizeof name, done ? LAS_UNDESCRIBED "%d" : LAS_UNDESCRIBED, done);
        now = describable(undescribed - done);
        juml_las_describe_bytes(name, now, next_descriptor(copy));
    }
    if (!added->name)
        return JUML_OK;
    for (const juml_las_attribute *each = all->items; each < all->items + all->count; each++)
        if (strlen(added->name) == (size_t)each->stem &&
            strncasecmp(each->name, added->name, each->stem) == 0)
            return juml_fail(JUML_ERROR_DATA,
                             "%s already has an attribute '%s'; give the new one another name, as in "
                             "out.laz:%s2",
                             file->path, added->name, added->name);
    juml_las_describe(added->name, added->type, added->no_data, next_descriptor(copy));
    return JUML_OK;
}

static int64_t size_of_new(int64_t data_size)
{
    return data_size ? VLR_HEAD + data_size : 0;
}

juml_status juml_las_plan_copy(juml_las_copy *copy, const juml_las_dimension *added, bool compress)
{
    const juml_las_file *file = &copy->file;
    juml_las_attributes all = {0};
    juml_status status = juml_las_list_attributes(file, &all);
    if (status == JUML_OK)
        status = describe(copy, &all, added);
    free(all.items);
    JUML_TRY(status);

    copy->is_compressed = compress;
    copy->shape = file->shape;
    copy->shape.size += added->name ? (int)juml_type_size(added->type) : 0;
    if (copy->shape.size > UINT16_MAX || copy->descriptor_count * LAS_DESCRIPTOR_SIZE > UINT16_MAX)
        return juml_fail(JUML_ERROR_DATA, "%s has no room for another dimension", file->path);
    if (compress)
        JUML_TRY(juml_laz_scheme_of(copy->shape, &copy->scheme));

    copy->points_start = file->points_start + size_of_new(copy->descriptor_count * LAS_DESCRIPTOR_SIZE) +
                         size_of_new(copy->scheme.size);
    for (int64_t i = 0; i < file->record_count; i++)
        if (!file->records[i].is_extended && !is_kept(&file->records[i]))
            copy->points_start -= whole_size(&file->records[i]);
    copy->chunks_start = copy->points_start + (compress ? POINTER_SIZE : 0);
    if (copy->points_start > UINT32_MAX)
        return juml_fail(JUML_ERROR_DATA, "%s has no room for another VLR", file->path);
    return JUML_OK;
}

void juml_las_close_copy(juml_las_copy *copy)
{
    juml_las_close(&copy->file);
    free(copy->descriptors);
    *copy = (juml_las_copy){0};
}

/* --- Writing --- */

typedef struct frame {
    const juml_las_copy *copy;
    juml_draft *draft;
    int64_t place;
    uint8_t *buffer; /* of COPY_STEP bytes */
    uint8_t header[LAS_LONGEST_HEADER];
} frame;

static juml_status put(frame *self, const void *bytes, int64_t size)
{
    self->place += size;
    return juml_draft_write(self->draft, self->place - size, bytes, size);
}

static juml_status put_original(frame *self, int64_t start, int64_t end)
{
    for (; start < end; start += COPY_STEP) {
        const int64_t now = juml_min(end - start, COPY_STEP);
        JUML_TRY(juml_las_read_bytes(&self->copy->file, start, now, self->buffer));
        JUML_TRY(put(self, self->buffer, now));
    }
    return JUML_OK;
}

static void count_one(frame *self, int field)
{
    juml_las_put(self->header + field, 4, juml_las_get(self->header + field, 4) + 1);
}

static juml_status put_kept_records(frame *self, bool is_extended)
{
    const juml_las_file *file = &self->copy->file;
    for (int64_t i = 0; i < file->record_count; i++) {
        const juml_las_record *record = &file->records[i];
        if (record->is_extended != is_extended || !is_kept(record))
            continue;
        if (record->start == juml_las_get(file->header + LAS_WAVEFORMS, 8))
            juml_las_put(self->header + LAS_WAVEFORMS, 8, self->place);
        if (record->is_counted)
            count_one(self, is_extended ? LAS_EVLR_COUNT : LAS_VLR_COUNT);
        JUML_TRY(put_original(self, record->start, record->data + record->size));
    }
    return JUML_OK;
}

static juml_status put_new_record(frame *self, const char *user, int id, const void *data, int64_t size)
{
    if (size == 0)
        return JUML_OK;
    uint8_t head[VLR_HEAD] = {0};
    juml_las_put_text(head + VLR_USER, VLR_ID - VLR_USER, user);
    juml_las_put(head + VLR_ID, 2, id);
    juml_las_put(head + VLR_SIZE, 2, size);
    count_one(self, LAS_VLR_COUNT);
    JUML_TRY(put(self, head, sizeof head));
    return put(self, data, size);
}

static juml_status put_table(frame *self, const int64_t *totals, int64_t chunks)
{
    JUML_TRY(juml_draft_write(self->draft, self->copy->points_start, &self->place, POINTER_SIZE));
    uint32_t *sizes = NULL;
    uint8_t *table = NULL;
    int64_t size = 0;
    JUML_TRY(JUML_NEW(sizes, chunks));
    for (int64_t i = 0; i < chunks; i++)
        sizes[i] = (uint32_t)(totals[i + 1] - totals[i]);
    juml_status status = JUML_NEW(table, juml_laz_table_bound(chunks));
    if (status == JUML_OK)
        status = juml_laz_table_encode(sizes, chunks, table, &size);
    if (status == JUML_OK)
        status = put(self, table, size);
    free(sizes);
    free(table);
    return status;
}

static juml_status put_before_points(frame *self)
{
    const juml_las_copy *copy = self->copy;
    JUML_TRY(put_original(self, 0, juml_las_get(self->header + LAS_HEADER_SIZE, 2)));
    JUML_TRY(put_kept_records(self, false));
    JUML_TRY(put_new_record(self, LAS_EXTRA_BYTES_USER, LAS_EXTRA_BYTES_ID, copy->descriptors,
                            copy->descriptor_count * LAS_DESCRIPTOR_SIZE));
    JUML_TRY(put_new_record(self, LAS_LASZIP_USER, LAS_LASZIP_ID, copy->scheme.bytes, copy->scheme.size));
    return put_original(self, copy->file.vlrs_end, copy->file.points_start);
}

static juml_status put_all(frame *self, const int64_t *totals, int64_t chunks)
{
    const juml_las_copy *copy = self->copy;
    uint8_t *header = self->header;
    memcpy(header, copy->file.header, sizeof self->header);
    header[LAS_FORMAT] = (uint8_t)(copy->shape.format | (copy->is_compressed ? LAS_COMPRESSED : 0));
    juml_las_put(header + LAS_POINT_SIZE, 2, copy->shape.size);
    juml_las_put(header + LAS_POINTS_START, 4, copy->points_start);
    juml_las_put(header + LAS_VLR_COUNT, 4, 0);
    juml_las_put(header + LAS_EVLR_COUNT, 4, 0);
    JUML_TRY(put_before_points(self));

    self->place = copy->chunks_start + totals[chunks] - totals[0];
    if (copy->is_compressed)
        JUML_TRY(put_table(self, totals, chunks));
    const int64_t records_start = self->place;
    JUML_TRY(put_kept_records(self, true));
    juml_las_put(header + LAS_EVLR_START, 8, juml_las_get(header + LAS_EVLR_COUNT, 4) ? records_start : 0);
    return juml_draft_write(self->draft, 0, header, juml_las_header_size(header[LAS_MINOR]));
}

juml_status juml_las_write_frame(const juml_las_copy *copy, const int64_t *totals, int64_t chunks,
                                 juml_draft *draft)
{
    frame self = {.copy = copy, .draft = draft};
    JUML_TRY(JUML_NEW(self.buffer, COPY_STEP));
    const juml_status status = put_all(&self, totals, chunks);
    free(self.buffer);
    return status;
}
