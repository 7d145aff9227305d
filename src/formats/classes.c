/* Class maps that juml wrote as numbers, read as their words again. */
#include "formats/format.h"

#include "base/memory.h"

#include <inttypes.h>

enum { STEP_ROWS = 1 << 16 };

typedef struct speller {
    const juml_source *codes;
    const juml_names *words;
    juml_cell *cells;
    const char **texts;
} speller;

static juml_status spell_rows(void *user, int64_t row, int64_t rows, const char *const **texts)
{
    const speller *self = user;
    JUML_TRY(juml_source_copy(self->codes, row, rows, self->cells));
    for (int64_t i = 0; i < rows; i++) {
        const double code = juml_value_at(self->cells, self->codes->schema.type, i);
        const bool is_fill = juml_source_is_fill(self->codes, self->cells, i);
        if (!is_fill && !(code >= 0 && code < (double)self->words->count))
            return juml_fail(JUML_ERROR_DATA, "%s has %s in row %" PRId64 ", which is none of its classes",
                             self->codes->name, juml_spell_real(code).text,
                             juml_source_first(self->codes) + row + i);
        self->texts[i] = is_fill ? NULL : self->words->items[(int64_t)code];
    }
    *texts = self->texts;
    return JUML_OK;
}

static juml_status spell_share(speller *self, juml_source **spelt)
{
    const juml_source *codes = self->codes;
    JUML_TRY(JUML_NEW(self->cells, STEP_ROWS));
    JUML_TRY(JUML_NEW(self->texts, STEP_ROWS));
    JUML_TRY(juml_source_create_as(codes->context, codes->name, &codes->schema, spelt));
    JUML_TRY(juml_names_add_all(&(*spelt)->other_files, &codes->other_files));
    return juml_source_take_text(*spelt, juml_source_held(codes), STEP_ROWS, spell_rows, self);
}

juml_status juml_spell_classes(const juml_names *words, juml_source **source)
{
    juml_source *codes = *source;
    if (words->count == 0 || codes->schema.columns != 1 || juml_type_is_float(codes->schema.type) ||
        codes->schema.is_text)
        return JUML_OK;
    JUML_TRY(juml_source_check(codes));
    JUML_TRY(juml_source_prepare(codes));
    speller self = {.codes = codes, .words = words};
    *source = NULL;
    const juml_status status = spell_share(&self, source);
    free(self.cells);
    free((void *)self.texts);
    juml_source_release(codes);
    return status;
}
