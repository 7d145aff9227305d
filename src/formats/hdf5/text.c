/* Columns of text: strings, Arrow's runs of bytes, and the names of an enumeration. They are read in steps.
 */
#include "formats/hdf5/column.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { STEP_BYTES = 4 << 20, LONGEST_TEXT = 1 << 16 };

typedef struct reader {
    juml_source *source;
    juml_hdf5_column *column;
    hid_t text_type;
    juml_schema numbers; /* as the source was before it became text */
    juml_names fills;    /* the words that mean a missing value */
    juml_names members;  /* of an enumeration */
    int64_t *member_values;

    int64_t rows; /* of the last step, and what it read */
    char *items, *spelt;
    const char **texts;
} reader;

static void forget_step(reader *self)
{
    if (self->text_type >= 0)
        juml_hdf5_free_texts(self->text_type, self->items, self->rows);
    free(self->items);
    free(self->spelt);
    free(self->texts);
    self->items = self->spelt = NULL;
    self->texts = NULL;
}

static juml_status read_strings(reader *self, int64_t first)
{
    JUML_TRY(JUML_NEW(self->items, self->rows * self->column->values.layout.cell_size));
    JUML_TRY(juml_hdf5_read_rows(&self->column->values, first, self->rows, self->items));
    juml_hdf5_point_at_texts(self->text_type, self->items, self->rows, self->texts);
    return JUML_OK;
}

/* The values are strings of one byte, each of which HDF5 terminates. */
static juml_status read_runs(reader *self, int64_t first)
{
    juml_hdf5_column *column = self->column;
    JUML_TRY(JUML_NEW(self->items, (self->rows + 1) * (int64_t)sizeof(int64_t)));
    int64_t *offsets = (void *)self->items;
    JUML_TRY(juml_hdf5_read_rows(&column->offsets, first, self->rows + 1, offsets));
    bool valid = column->values.layout.cell_size == 2 && offsets[0] >= 0;
    for (int64_t i = 0; i < self->rows && valid; i++)
        valid = offsets[i + 1] >= offsets[i] && offsets[i + 1] - offsets[i] <= LONGEST_TEXT;
    if (!valid)
        return juml_fail(JUML_ERROR_FILE, "%s is damaged, or has a text of more than %d bytes",
                         self->source->name, LONGEST_TEXT);
    const int64_t bytes = offsets[self->rows] - offsets[0];
    JUML_TRY(JUML_NEW(self->spelt, 2 * bytes + self->rows));
    const char *stored = self->spelt + self->rows;
    JUML_TRY(juml_hdf5_read_rows(&column->values, offsets[0], bytes, self->spelt + self->rows));
    char *end = self->spelt;
    for (int64_t i = 0; i < self->rows; i++) {
        self->texts[i] = end;
        for (int64_t at = offsets[i]; at < offsets[i + 1]; at++, stored += 2)
            *end++ = *stored;
        *end++ = '\0';
    }
    return JUML_OK;
}

static juml_status read_names(reader *self, int64_t first)
{
    const juml_source numbers = {.name = self->source->name, .schema = self->numbers, .state = self->column};
    JUML_TRY(JUML_NEW(self->items, self->rows * (int64_t)sizeof(int64_t)));
    JUML_TRY(self->source->reader->read(&numbers, first, self->rows, self->items));
    for (int64_t i = 0; i < self->rows; i++) {
        int64_t value = 0, member = 0;
        juml_convert(self->items + i * juml_type_size(self->numbers.type), self->numbers.type, &value,
                     JUML_INT64, 1);
        while (member < self->members.count && self->member_values[member] != value)
            member++;
        const bool is_fill = juml_source_is_fill(&numbers, self->items, i);
        self->texts[i] = is_fill ? NULL : juml_names_at(&self->members, member);
        if (!self->texts[i] && !is_fill)
            return juml_fail(JUML_ERROR_DATA,
                             "%s has %" PRId64 " in row %" PRId64 ", for which its enumeration has no name",
                             self->source->name, value, first + i);
    }
    return JUML_OK;
}

static juml_status drop_masked(reader *self, int64_t first)
{
    uint8_t *missing = NULL;
    JUML_TRY(JUML_NEW(missing, self->rows));
    const juml_status status = juml_hdf5_read_mask(self->column, first, self->rows, missing);
    for (int64_t i = 0; i < self->rows; i++)
        self->texts[i] = missing[i] ? NULL : self->texts[i];
    free(missing);
    return status;
}

static juml_status read_step(void *user, int64_t row, int64_t rows, const char *const **texts)
{
    reader *self = user;
    const int64_t first = juml_source_first(self->source) + row;
    forget_step(self);
    self->rows = rows;
    JUML_TRY(JUML_NEW(self->texts, rows));
    *texts = self->texts;
    if (self->text_type < 0)
        return read_names(self, first);
    JUML_TRY(self->column->offsets.context ? read_runs(self, first) : read_strings(self, first));
    for (int64_t i = 0; i < rows && self->fills.count > 0; i++)
        self->texts[i] = juml_names_find(&self->fills, self->texts[i]) < 0 ? self->texts[i] : NULL;
    return self->column->mask.context ? drop_masked(self, first) : JUML_OK;
}

static juml_status list_members(reader *self, hid_t enumeration)
{
    JUML_SCOPED_ID base = H5Tget_super(enumeration);
    const int count = H5Tget_nmembers(enumeration);
    JUML_TRY(JUML_NEW(self->member_values, count));
    for (int i = 0; i < count; i++) {
        const hid_t wide = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
        if (H5Tget_member_value(enumeration, (unsigned)i, &self->member_values[i]) < 0 ||
            H5Tconvert(base, wide, 1, &self->member_values[i], NULL, H5P_DEFAULT) < 0)
            return juml_hdf5_fail("read", self->source->name);
        char *name = H5Tget_member_name(enumeration, (unsigned)i);
        const juml_status status = juml_names_add(&self->members, name ? name : "");
        H5free_memory(name);
        JUML_TRY(status);
    }
    return JUML_OK;
}

static juml_status load(reader *self, hid_t enumeration)
{
    juml_source *source = self->source;
    const juml_hdf5_array *array = &self->column->values;
    if (source->schema.columns != 1)
        return juml_fail(JUML_ERROR_DATA, "%s is %s, but text can only be read as one column", source->name,
                         juml_layout_spell(&array->layout, NULL).text);
    JUML_TRY(enumeration >= 0 ? list_members(self, enumeration)
                              : juml_hdf5_find_fill_words(array->dataset, source->name, &self->fills));
    JUML_TRY(juml_source_deal(source));
    const int64_t bytes = juml_min(juml_store_step(source->context), STEP_BYTES);
    return juml_source_take_text(source, juml_source_held(source),
                                 juml_divide_up(bytes, array->layout.cell_size + 64), read_step, self);
}

juml_status juml_hdf5_load_text(juml_source *source, hid_t text_type, hid_t enumeration)
{
    reader self = {
        .source = source, .column = source->state, .text_type = text_type, .numbers = source->schema};
    const juml_status status = load(&self, enumeration);
    forget_step(&self);
    juml_names_clear(&self.fills);
    juml_names_clear(&self.members);
    free(self.member_values);
    juml_source_close_reader(source);
    return status;
}
