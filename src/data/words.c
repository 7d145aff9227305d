/* Turns a column of text into codes and one dictionary that all ranks share. */
#include "data/source.h"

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

juml_status juml_source_adopt_text(juml_source *source, const char *const *texts, int64_t rows)
{
    juml_schema *schema = &source->schema;
    schema->columns = 1;
    schema->type = JUML_INT32;
    schema->is_text = true;
    juml_source_declare_fill(source, -1);
    for (int64_t row = 0; row < rows; row++)
        if (texts[row] && *texts[row])
            JUML_TRY(juml_source_learn_word(source, texts[row]));
    JUML_TRY(learn_from_all_ranks(source));

    int32_t *codes = NULL;
    JUML_TRY(JUML_NEW(codes, rows));
    for (int64_t row = 0; row < rows; row++)
        codes[row] = texts[row] ? (int32_t)juml_names_search(&schema->words, texts[row]) : -1;
    return juml_source_adopt(source, codes, rows);
}
