/* Writes a source as a .npy file: rank 0 the header, and each rank its own rows. */
#include "formats/npy/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/npy/header.h"
#include "formats/share.h"

#include <iconv.h>
#include <math.h>
#include <strings.h>

typedef struct writer {
    juml_source *source;
    juml_npy_header header;
    juml_draft draft;
    char *words; /* each a cell, after an empty one for what is missing */
    int64_t *offsets;
} writer;

juml_status juml_npy_admit(const juml_source *source, const char *path, const char *name)
{
    (void)source;
    if (name && strcasecmp(name, "C") != 0 && strcasecmp(name, "F") != 0)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "the array in %s cannot be called '%s'; only F, for Fortran order, may follow the path", path,
            name);
    return JUML_OK;
}

/* --- Cells --- */

static void spell_codes(const void *user, const void *codes, int64_t count, char *cells)
{
    const writer *self = user;
    const int64_t size = self->header.layout.cell_size;
    for (int64_t i = 0; i < count; i++)
        memcpy(cells + i * size, self->words + (((const int32_t *)codes)[i] + 1) * size, (size_t)size);
}

static juml_status encode_words(writer *self)
{
    const juml_names *words = &self->source->schema.words;
    int64_t *size = &self->header.layout.cell_size;
    *size = 4;
    for (int64_t i = 0; i < words->count; i++)
        *size = juml_max(*size, 4 * (int64_t)strlen(words->items[i]));
    JUML_TRY(JUML_NEW(self->words, (words->count + 1) * *size));
    iconv_t encoder = iconv_open(JUML_NPY_TEXT, "UTF-8");
    int64_t done = 0;
    for (; done < words->count; done++) {
        char *from = words->items[done], *to = self->words + (done + 1) * *size;
        size_t left = strlen(from), room = (size_t)*size;
        if (iconv(encoder, &from, &left, &to, &room) == (size_t)-1)
            break;
    }
    iconv_close(encoder);
    if (done < words->count)
        return juml_fail(JUML_ERROR_DATA, "cannot write %s: '%s' is not UTF-8", self->draft.name,
                         words->items[done]);
    return JUML_OK;
}

/* The file cannot declare a fill, and NaN is what NumPy's users take for one. */
static void turn_fills_to_nan(const void *user, const void *values, int64_t count, char *cells)
{
    const juml_source *source = ((const writer *)user)->source;
    const size_t size = juml_type_size(source->schema.type);
    juml_cell nan;
    juml_convert(&(double){NAN}, JUML_FLOAT64, &nan, source->schema.type, 1);
    memcpy(cells, values, (size_t)count * size);
    for (int64_t i = 0; i < count; i++)
        if (memcmp(cells + i * size, &source->schema.fill, size) == 0)
            memcpy(cells + i * size, &nan, size);
}

/* --- The file --- */

/* In Fortran order a grid becomes a list, so that each rank's share of a column is one run. */
static void shape_array(const juml_schema *schema, bool by_column, juml_layout *layout)
{
    layout->is_reversed = by_column;
    layout->shape[0] = schema->rows;
    layout->axes = by_column || schema->axes == 0 || schema->axes == JUML_MAX_AXES ? 1 : schema->axes;
    if (layout->axes > 1)
        memcpy(layout->shape, schema->shape, sizeof layout->shape);
    if (schema->columns > 1)
        layout->shape[layout->axes++] = schema->columns;
}

static juml_status write_header(writer *self)
{
    char *bytes = NULL;
    JUML_TRY(JUML_NEW(bytes, JUML_NPY_LONGEST_HEADER));
    juml_npy_spell(&self->header, bytes);
    const juml_status status = self->source->context->comm.rank == 0
                                   ? juml_draft_write(&self->draft, 0, bytes, self->header.size)
                                   : JUML_OK;
    free(bytes);
    return status;
}

static juml_status write_array(writer *self, const char *path, bool by_column)
{
    const juml_schema *schema = &self->source->schema;
    juml_npy_header *header = &self->header;
    JUML_TRY(juml_draft_begin(&self->source->context->comm, path, &self->draft));
    header->kind = *(schema->is_text ? "U" : juml_type_name(schema->type));
    header->layout.cell_size = (int64_t)juml_type_size(schema->type);
    if (schema->is_text)
        JUML_TRY(encode_words(self));
    shape_array(schema, by_column, &header->layout);
    JUML_TRY(write_header(self));
    if (by_column)
        JUML_TRY(JUML_NEW(self->offsets, schema->columns));
    for (int64_t c = 0; by_column && c < schema->columns; c++)
        self->offsets[c] = header->size + c * schema->rows * header->layout.cell_size;
    juml_encoder *encode = schema->is_text                           ? spell_codes
                           : schema->has_fill && header->kind == 'f' ? turn_fills_to_nan
                                                                     : NULL;
    return juml_write_share(
        self->source, &self->draft,
        (juml_placement){header->size, self->offsets, header->layout.cell_size, encode, self});
}

static juml_status warn_of_fill(juml_source *source, const char *path)
{
    const juml_schema *schema = &source->schema;
    if (!schema->has_fill || schema->is_text || juml_type_is_float(schema->type))
        return JUML_OK;
    juml_dataset *all = NULL;
    int64_t complete = 0;
    juml_status status = juml_dataset_from_source(source, &all);
    if (status == JUML_OK)
        status = juml_dataset_count(all, &complete);
    if (status == JUML_OK && complete < schema->rows)
        juml_warn(source->context,
                  "%s holds %s where a value is missing or left out, which a .npy file cannot declare", path,
                  juml_spell_value(&schema->fill, schema->type, 0).text);
    juml_dataset_destroy(all);
    return status;
}

juml_status juml_npy_save(juml_source *source, const char *path, const char *name)
{
    JUML_TRY(warn_of_fill(source, path));
    writer self = {.source = source};
    const juml_status status = write_array(&self, path, name && strcasecmp(name, "F") == 0);
    free(self.words);
    free(self.offsets);
    return juml_draft_end(&source->context->comm, &self.draft, status);
}
