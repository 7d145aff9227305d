#include "formats/las/attributes.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

/* Where a descriptor's fields are, and the bits of its options. */
enum { TYPE = 2, OPTIONS = 3, NAME = 4, NO_DATA = 40, SCALE = 112, OFFSET = 136 };
enum { HAS_NO_DATA = 1, HAS_SCALE = 8, HAS_OFFSET = 16 };

/* A descriptor's type counts through these from 1: once for single numbers, then for pairs and triples. */
static const juml_type extra_types[] = {JUML_UINT8, JUML_INT8,   JUML_UINT16, JUML_INT16,   JUML_UINT32,
                                        JUML_INT32, JUML_UINT64, JUML_INT64,  JUML_FLOAT32, JUML_FLOAT64};

typedef enum point_part { CORE, LEGACY, MODERN, TIME, COLOUR, INFRARED, WAVE } point_part;

static const struct standard {
    const char *name;
    point_part part;
    juml_type type;
    int place, shift, bits; /* the place counts from the start of the part */
    uint32_t layer;
} standards[] = {
    {"x", CORE, JUML_INT32, 0, 0, 0, 0},
    {"y", CORE, JUML_INT32, 4, 0, 0, 0},
    {"z", CORE, JUML_INT32, 8, 0, 0, LAZ_Z},
    {"intensity", CORE, JUML_UINT16, 12, 0, 0, LAZ_INTENSITY},
    {"return_number", LEGACY, JUML_UINT8, 14, 0, 3, 0},
    {"number_of_returns", LEGACY, JUML_UINT8, 14, 3, 3, 0},
    {"scan_direction_flag", LEGACY, JUML_UINT8, 14, 6, 1, 0},
    {"edge_of_flight_line", LEGACY, JUML_UINT8, 14, 7, 1, 0},
    {"classification", LEGACY, JUML_UINT8, 15, 0, 5, 0},
    {"synthetic", LEGACY, JUML_UINT8, 15, 5, 1, 0},
    {"key_point", LEGACY, JUML_UINT8, 15, 6, 1, 0},
    {"withheld", LEGACY, JUML_UINT8, 15, 7, 1, 0},
    {"scan_angle_rank", LEGACY, JUML_INT8, 16, 0, 0, 0},
    {"user_data", LEGACY, JUML_UINT8, 17, 0, 0, 0},
    {"point_source_id", LEGACY, JUML_UINT16, 18, 0, 0, 0},
    {"return_number", MODERN, JUML_UINT8, 14, 0, 4, 0},
    {"number_of_returns", MODERN, JUML_UINT8, 14, 4, 4, 0},
    {"synthetic", MODERN, JUML_UINT8, 15, 0, 1, LAZ_FLAGS},
    {"key_point", MODERN, JUML_UINT8, 15, 1, 1, LAZ_FLAGS},
    {"withheld", MODERN, JUML_UINT8, 15, 2, 1, LAZ_FLAGS},
    {"overlap", MODERN, JUML_UINT8, 15, 3, 1, LAZ_FLAGS},
    {"scanner_channel", MODERN, JUML_UINT8, 15, 4, 2, 0},
    {"scan_direction_flag", MODERN, JUML_UINT8, 15, 6, 1, LAZ_FLAGS},
    {"edge_of_flight_line", MODERN, JUML_UINT8, 15, 7, 1, LAZ_FLAGS},
    {"classification", MODERN, JUML_UINT8, 16, 0, 0, LAZ_CLASS},
    {"user_data", MODERN, JUML_UINT8, 17, 0, 0, LAZ_USER_DATA},
    {"scan_angle", MODERN, JUML_INT16, 18, 0, 0, LAZ_ANGLE},
    {"point_source_id", MODERN, JUML_UINT16, 20, 0, 0, LAZ_SOURCE},
    {"gps_time", TIME, JUML_FLOAT64, 0, 0, 0, LAZ_TIME},
    {"red", COLOUR, JUML_UINT16, 0, 0, 0, LAZ_COLOUR},
    {"green", COLOUR, JUML_UINT16, 2, 0, 0, LAZ_COLOUR},
    {"blue", COLOUR, JUML_UINT16, 4, 0, 0, LAZ_COLOUR},
    {"nir", INFRARED, JUML_UINT16, 0, 0, 0, LAZ_INFRARED},
    {"wavepacket_index", WAVE, JUML_UINT8, 0, 0, 0, LAZ_WAVE},
    {"wavepacket_offset", WAVE, JUML_UINT64, 1, 0, 0, LAZ_WAVE},
    {"wavepacket_size", WAVE, JUML_UINT32, 9, 0, 0, LAZ_WAVE},
    {"return_point_wave_location", WAVE, JUML_FLOAT32, 13, 0, 0, LAZ_WAVE},
    {"x_t", WAVE, JUML_FLOAT32, 17, 0, 0, LAZ_WAVE},
    {"y_t", WAVE, JUML_FLOAT32, 21, 0, 0, LAZ_WAVE},
    {"z_t", WAVE, JUML_FLOAT32, 25, 0, 0, LAZ_WAVE},
};

/* --- Listing --- */

static juml_status add(juml_las_attributes *list, const juml_las_attribute *attribute)
{
    JUML_TRY(juml_reserve(&list->items, &list->capacity, list->count + 1, sizeof *attribute));
    list->items[list->count++] = *attribute;
    return JUML_OK;
}

static juml_status add_standards(const juml_las_file *file, juml_las_attributes *all)
{
    const juml_las_shape *shape = &file->shape;
    const int starts[] = {0, 0, 0, shape->time, shape->colour, shape->infrared, shape->wave};
    for (int64_t i = 0; i < JUML_LENGTH(standards); i++) {
        const struct standard *field = &standards[i];
        if (field->part != CORE && field->part != (shape->is_modern ? MODERN : LEGACY) &&
            !starts[field->part])
            continue;
        juml_las_attribute attribute = {.type = field->type,
                                        .place = starts[field->part] + field->place,
                                        .shift = field->shift,
                                        .bits = field->bits,
                                        .layer = field->layer,
                                        .descriptor = -1,
                                        .is_scaled = i < 3};
        attribute.stem = snprintf(attribute.name, sizeof attribute.name, "%s", field->name);
        if (attribute.is_scaled) {
            attribute.scale = juml_las_get_real(file->header + LAS_SCALES + 8 * i);
            attribute.offset = juml_las_get_real(file->header + LAS_OFFSETS + 8 * i);
        }
        JUML_TRY(add(all, &attribute));
    }
    return JUML_OK;
}

/* The type in which a descriptor holds a value of `type`. */
static juml_type widest_like(juml_type type)
{
    return juml_type_is_float(type) ? JUML_FLOAT64 : juml_type_is_unsigned(type) ? JUML_UINT64 : JUML_INT64;
}

/* A value that the type cannot hold marks nothing. */
static void read_no_data(const uint8_t *bytes, juml_las_attribute *attribute)
{
    juml_cell wide;
    juml_cell again = {0};
    memcpy(&wide, bytes, sizeof wide);
    if (attribute->type == JUML_FLOAT32 && isfinite(wide.real) && fabs(wide.real) > FLT_MAX)
        return;
    juml_convert(&wide, widest_like(attribute->type), &attribute->no_data, attribute->type, 1);
    juml_convert(&attribute->no_data, attribute->type, &again, widest_like(attribute->type), 1);
    attribute->has_no_data =
        juml_type_is_float(attribute->type) || memcmp(wide.bytes, again.bytes, sizeof wide) == 0;
}

/* Adds `count` numbers from `*place` on, and moves past them. */
static juml_status add_extra(const uint8_t *descriptor, int64_t index, int count, int *place,
                             juml_las_attributes *all)
{
    const int code = descriptor[TYPE];
    const int options = code ? descriptor[OPTIONS] : 0;
    for (int i = 0; i < count; i++) {
        juml_las_attribute attribute = {.type = code ? extra_types[(code - 1) % 10] : JUML_UINT8,
                                        .place = *place,
                                        .layer = LAZ_EXTRA,
                                        .descriptor = index,
                                        .is_scaled = options & (HAS_SCALE | HAS_OFFSET)};
        const char *name = (const char *)descriptor + NAME;
        attribute.stem = (int)strnlen(name, LAS_NAME_SIZE);
        (void)snprintf(attribute.name, sizeof attribute.name, count > 1 ? "%.*s[%d]" : "%.*s", attribute.stem,
                       name, i);
        const int64_t element = 8 * (int64_t)i;
        attribute.scale = options & HAS_SCALE ? juml_las_get_real(descriptor + SCALE + element) : 1;
        attribute.offset = options & HAS_OFFSET ? juml_las_get_real(descriptor + OFFSET + element) : 0;
        if (options & HAS_NO_DATA)
            read_no_data(descriptor + NO_DATA + element, &attribute);
        JUML_TRY(add(all, &attribute));
        *place += (int)juml_type_size(attribute.type);
    }
    return JUML_OK;
}

juml_status juml_las_list_attributes(const juml_las_file *file, juml_las_attributes *all)
{
    JUML_TRY(add_standards(file, all));
    int place = file->shape.extra;
    for (int64_t i = 0; i < file->descriptor_count; i++) {
        const uint8_t *descriptor = file->descriptors + i * LAS_DESCRIPTOR_SIZE;
        const int code = descriptor[TYPE];
        if (code > 3 * JUML_LENGTH(extra_types))
            return juml_las_damaged(file, "an extra dimension has the unknown type %d", code);
        JUML_TRY(add_extra(descriptor, i, code ? (code + 9) / 10 : descriptor[OPTIONS], &place, all));
        if (place > file->shape.size)
            return juml_las_damaged(file, "its extra dimensions need more than the %d extra bytes of a point",
                                    file->shape.size - file->shape.extra);
    }
    all->described_end = place;
    uint8_t rest[LAS_DESCRIPTOR_SIZE];
    juml_las_describe_bytes(LAS_UNDESCRIBED, 0, rest);
    return add_extra(rest, -1, file->shape.size - place, &place, all);
}

bool juml_las_is_standard(const char *name)
{
    for (int i = 0; i < JUML_LENGTH(standards); i++)
        if (strcasecmp(name, standards[i].name) == 0)
            return true;
    return false;
}

/* --- Choosing --- */

static juml_status refuse_name(const juml_las_file *file, const juml_las_attributes *all, const char *name)
{
    juml_names known = {0};
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < all->count && status == JUML_OK; i++)
        status = juml_names_add(&known, all->items[i].name);
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_DATA, "%s has no attribute '%s'; %s", file->path, name,
                           juml_names_suggest(&known, name).text);
    juml_names_clear(&known);
    return status;
}

static juml_status choose(const juml_las_file *file, const juml_las_attributes *all, const char *name,
                          juml_las_attributes *chosen)
{
    int (*const comparisons[])(const char *, const char *, size_t) = {strncmp, strncasecmp};
    const size_t length = strlen(name);
    for (int pass = 0; pass < JUML_LENGTH(comparisons); pass++) {
        const juml_las_attribute *first = NULL;
        for (const juml_las_attribute *each = all->items; each < all->items + all->count; each++) {
            const bool is_index = each->name[each->stem] != '\0';
            if ((first && (!is_index || each->descriptor != first->descriptor)) ||
                (length != (size_t)each->stem && length != strlen(each->name)) ||
                comparisons[pass](each->name, name, length) != 0)
                continue;
            first = first ? first : each;
            JUML_TRY(add(chosen, each));
        }
        if (first)
            return JUML_OK;
    }
    return refuse_name(file, all, name);
}

juml_status juml_las_choose_attributes(const juml_las_file *file, const juml_names *names,
                                       juml_las_attributes *chosen)
{
    juml_las_attributes all = {0};
    juml_status status = juml_las_list_attributes(file, &all);
    for (int64_t i = 0; i < names->count && status == JUML_OK; i++)
        status = choose(file, &all, names->items[i], chosen);
    free(all.items);
    return status;
}

/* --- Values --- */

/* A constant size makes each copy one instruction. */
static void copy_cells(const void *from, int64_t from_stride, void *to, int64_t to_stride, size_t size,
                       int64_t count)
{
#define COPY_CELLS(SIZE)                                  \
    for (int64_t i = 0; size == (SIZE) && i < count; i++) \
    memcpy((char *)to + i * to_stride, (const char *)from + i * from_stride, SIZE)
    COPY_CELLS(1);
    COPY_CELLS(2);
    COPY_CELLS(4);
    COPY_CELLS(8);
}

static bool is_no_data(const juml_las_attribute *attribute, const void *stored, int64_t index)
{
    const size_t size = juml_type_size(attribute->type);
    if (!juml_type_is_float(attribute->type))
        return memcmp((const char *)stored + index * size, attribute->no_data.bytes, size) == 0;
    const double value = juml_value_at(stored, attribute->type, index);
    const double no_data = juml_value_at(&attribute->no_data, attribute->type, 0);
    return value == no_data || (isnan(value) && isnan(no_data));
}

void juml_las_extract(const juml_las_attribute *attribute, const uint8_t *points, int64_t size, int64_t count,
                      juml_las_column column)
{
    _Alignas(double) uint8_t stored[LAS_BATCH * sizeof(double)];
    const size_t stored_size = juml_type_size(attribute->type);
    copy_cells(points + attribute->place, size, stored, (int64_t)stored_size, stored_size, count);
    for (int64_t i = 0; attribute->bits && i < count; i++)
        stored[i] = points[i * size + attribute->place] >> attribute->shift & ((1 << attribute->bits) - 1);

    double values[LAS_BATCH]; /* a column with a scaled attribute is float64 */
    const size_t value_size = juml_type_size(column.type);
    juml_convert(stored, attribute->type, values, column.type, count);
    for (int64_t i = 0; attribute->is_scaled && i < count; i++)
        values[i] = values[i] * attribute->scale + attribute->offset;
    for (int64_t i = 0; attribute->has_no_data && i < count; i++)
        if (is_no_data(attribute, stored, i))
            memcpy((char *)values + i * value_size, &column.fill, value_size);
    copy_cells(values, (int64_t)value_size, column.first, column.stride, value_size, count);
}

/* --- Descriptors --- */

void juml_las_describe_bytes(const char *name, int size, uint8_t *descriptor)
{
    memset(descriptor, 0, LAS_DESCRIPTOR_SIZE);
    descriptor[OPTIONS] = (uint8_t)size;
    juml_las_put_text(descriptor + NAME, LAS_NAME_SIZE, name);
}

void juml_las_describe(const char *name, juml_type type, const juml_cell *no_data, uint8_t *descriptor)
{
    juml_las_describe_bytes(name, 0, descriptor);
    while (extra_types[descriptor[TYPE]++] != type)
        continue;
    if (no_data) {
        juml_cell wide = {0};
        juml_convert(no_data, type, &wide, widest_like(type), 1);
        memcpy(descriptor + NO_DATA, &wide, sizeof wide);
        descriptor[OPTIONS] = HAS_NO_DATA;
    }
}
