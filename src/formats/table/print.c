#include "formats/table/print.h"

#include "base/memory.h"
#include "formats/table/table.h"

#include <juml/estimator.h>

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* `after` is the separator or the line end. */
static juml_status print_plain(juml_bytes *out, const char *text, int64_t length, char after)
{
    JUML_TRY(juml_reserve(&out->items, &out->capacity, out->count + length + 1, 1));
    memcpy(out->items + out->count, text, (size_t)length);
    out->count += length;
    out->items[out->count++] = after;
    return JUML_OK;
}

static juml_status print_quoted(juml_bytes *out, const char *text, char after)
{
    const size_t length = strlen(text);
    const size_t room = 2 * length + 2;
    JUML_TRY(juml_reserve(&out->items, &out->capacity, out->count + (int64_t)room + 1, 1));
    out->count += (int64_t)csv_write(out->items + out->count, room, text, length);
    out->items[out->count++] = after;
    return JUML_OK;
}

/* Quotes also go around what a reader could take for another separator, a comment or an empty line. */
static juml_status print_text(juml_bytes *out, const char *text, bool quoted, char after)
{
    if (!juml_text_needs_guard(text)) {
        quoted = quoted || !*text || *text == '#' || strpbrk(text, " \t,;|\"\r\n");
        return quoted ? print_quoted(out, text, after) : print_plain(out, text, (int64_t)strlen(text), after);
    }
    char *guarded = NULL;
    JUML_TRY(juml_format(&guarded, "'%s", text));
    const juml_status status = print_quoted(out, guarded, after);
    free(guarded);
    return status;
}

static juml_status print_integer(juml_bytes *out, int64_t value, char after)
{
    char digits[24];
    char *first = digits + sizeof digits;
    int64_t rest = llabs(value);
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        *--first = '-';
    return print_plain(out, first, digits + sizeof digits - first, after);
}

/* Missing cells are never left empty, since a row of them would read as an empty line. */
static juml_status print_cell(const juml_source *source, const void *values, int64_t index, char after,
                              juml_bytes *out)
{
    const juml_schema *schema = &source->schema;
    const double value = juml_value_at(values, schema->type, index);
    if (schema->is_text) {
        const char *word = juml_names_at(&schema->words, (int64_t)value);
        return print_text(out, word ? word : "", false, after);
    }
    const bool is_label_left_out = value == JUML_LEFT_OUT && juml_holds_clusters(schema);
    if (isnan(value) || (juml_source_is_fill(source, values, index) && !is_label_left_out))
        return print_plain(out, "NaN", 3, after);
    if (fabs(value) < 1e15 && value == (double)(int64_t)value && (value != 0 || !signbit(value)))
        return print_integer(out, (int64_t)value, after);
    const juml_spelling spelling = juml_spell_value(values, schema->type, index);
    return print_plain(out, spelling.text, (int64_t)strlen(spelling.text), after);
}

juml_status juml_print_rows(const juml_source *source, const void *values, int64_t rows, char separator,
                            juml_bytes *out)
{
    const int64_t columns = source->schema.columns;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t c = 0; c < columns; c++)
            JUML_TRY(print_cell(source, values, row * columns + c, (char)(c + 1 < columns ? separator : '\n'),
                                out));
    return JUML_OK;
}

static juml_status add_numbered(juml_names *names, const char *stem, int64_t count)
{
    char *name = NULL;
    juml_status status = JUML_OK;
    for (int64_t i = 0; status == JUML_OK && i < count; i++) {
        status = juml_format(&name, "%s%" PRId64, stem, i);
        if (status == JUML_OK)
            status = juml_names_add(names, name);
    }
    free(name);
    return status;
}

static juml_status choose_names(const juml_source *source, const char *list, juml_names *names)
{
    const juml_schema *schema = &source->schema;
    if (!list && schema->column_names.count > 0)
        return juml_names_add_all(names, &schema->column_names);
    if (!list && schema->columns == 1)
        return juml_names_add(names, "value");
    if (!list || (schema->columns > 1 && !strchr(list, ',')))
        return add_numbered(names, list ? list : "x", schema->columns);
    JUML_TRY(juml_names_split(names, list, ','));
    if (names->count != schema->columns)
        return juml_fail(JUML_ERROR_ARGUMENT, "there are %" PRId64 " names for the %" PRId64 " columns of %s",
                         names->count, schema->columns, source->name);
    return JUML_OK;
}

/* Names that could pass for data are quoted, which marks the line as a header. */
static juml_status print_names(const juml_names *names, bool above_text, char separator, juml_bytes *out)
{
    bool quoted = above_text;
    juml_number number;
    for (int64_t i = 0; i < names->count; i++)
        quoted |= juml_number_read(names->items[i], &number) != JUML_FORM_WORD;
    for (int64_t i = 0; i < names->count; i++)
        JUML_TRY(print_text(out, names->items[i], quoted, (char)(i + 1 < names->count ? separator : '\n')));
    return JUML_OK;
}

juml_status juml_print_header(const juml_source *source, const char *list, char separator, juml_bytes *out)
{
    juml_names names = {0};
    juml_status status = choose_names(source, list, &names);
    if (status == JUML_OK)
        status = print_names(&names, source->schema.is_text, separator, out);
    juml_names_clear(&names);
    return status;
}
