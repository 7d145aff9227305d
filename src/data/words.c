/* Turns a column of text into codes and one dictionary that all ranks share. */
#include "data/source.h"

#include "base/integers.h"
#include "base/memory.h"

juml_status juml_source_learn_word(juml_source *source, const char *word)
{
    JUML_TRY(juml_names_insert(&source->schema.words, word));
    if (source->schema.words.count > JUML_MAX_WORDS)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has more than %d different words, which is the limit for a column of text",
                         source->name, JUML_MAX_WORDS);
    return JUML_OK;
}

static juml_status learn_from_all_ranks(juml_source *source)
{
    const juml_names *words = &source->schema.words;
    int64_t size = 0;
    for (int64_t i = 0; i < words->count; i++)
        size += (int64_t)strlen(words->items[i]) + 1;
    char *mine = NULL;
    JUML_TRY(JUML_NEW(mine, size));
    char *end = mine;
    for (int64_t i = 0; i < words->count; i++)
        end = stpcpy(end, words->items[i]) + 1;

    void *all = NULL;
    juml_status status = juml_comm_concatenate(&source->context->comm, mine, size, &all, &size);
    for (int64_t at = 0; status == JUML_OK && at < size; at += (int64_t)strlen((char *)all + at) + 1)
        status = juml_source_learn_word(source, (char *)all + at);
    free(mine);
    free(all);
    return status;
}

typedef struct column {
    juml_source *source;
    int64_t rows, step;
    juml_text_reader *read;
    void *user;
} column;

typedef juml_status step_function(juml_source *source, int64_t row, int64_t rows, const char *const *texts);

static juml_status learn_words(juml_source *source, int64_t row, int64_t rows, const char *const *texts)
{
    (void)row;
    for (int64_t i = 0; i < rows; i++)
        if (texts[i] && *texts[i])
            JUML_TRY(juml_source_learn_word(source, texts[i]));
    return JUML_OK;
}

static juml_status write_codes(juml_source *source, int64_t row, int64_t rows, const char *const *texts)
{
    int32_t *codes = (int32_t *)source->values.host + row;
    const int64_t size = sizeof *codes;
    JUML_TRY(juml_array_page_in(&source->values, row * size, rows * size, true));
    for (int64_t i = 0; i < rows; i++)
        codes[i] = texts[i] ? (int32_t)juml_names_search(&source->schema.words, texts[i]) : -1;
    juml_array_page_out(&source->values, row * size, rows * size);
    return JUML_OK;
}

static juml_status in_steps(const column *self, step_function *function)
{
    for (int64_t row = 0; row < self->rows; row += self->step) {
        const int64_t now = juml_min(self->step, self->rows - row);
        const char *const *texts = NULL;
        JUML_TRY(self->read(self->user, row, now, &texts));
        JUML_TRY(function(self->source, row, now, texts));
    }
    return JUML_OK;
}

juml_status juml_source_take_text(juml_source *source, int64_t rows, int64_t step, juml_text_reader *read,
                                  void *user)
{
    const juml_comm *comm = &source->context->comm;
    const column self = {source, rows, step, read, user};
    juml_schema *schema = &source->schema;
    schema->columns = 1;
    schema->type = JUML_INT32;
    schema->is_text = true;
    juml_source_declare_fill(source, -1);
    if (!source->offsets)
        JUML_TRY(JUML_NEW(source->offsets, comm->size + 1));
    JUML_TRY(juml_comm_offsets(comm, rows, source->offsets));
    schema->rows = source->offsets[comm->size];
    JUML_TRY(juml_source_allocate(source, NULL));
    JUML_TRY(in_steps(&self, learn_words));
    JUML_TRY(learn_from_all_ranks(source));
    return in_steps(&self, write_codes);
}

static juml_status point_into(void *all, int64_t row, int64_t rows, const char *const **texts)
{
    (void)rows;
    *texts = (const char *const *)all + row;
    return JUML_OK;
}

juml_status juml_source_adopt_text(juml_source *source, const char *const *texts, int64_t rows)
{
    return juml_source_take_text(source, rows, juml_store_step(source->context) / 4, point_into,
                                 (void *)texts);
}
