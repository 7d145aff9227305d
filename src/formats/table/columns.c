#include "formats/table/columns.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* The columns that one name stands for. */
typedef struct range {
    int64_t first, last;
    int64_t matches; /* 1 unless the name is unknown, or that of several columns */
} range;

static const char *name_of(const juml_table *table, int64_t column)
{
    return table->header.count > 0 ? table->header.items[column] : "";
}

static size_t trim(const char **text)
{
    *text += strspn(*text, " \t");
    size_t length = strlen(*text);
    while (length > 0 && juml_is_space((*text)[length - 1]))
        length--;
    return length;
}

static bool is_same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static bool is_alike(const char *a, const char *b)
{
    const size_t length = trim(&a);
    return trim(&b) == length && strncasecmp(a, b, length) == 0;
}

static range find_by_name(const juml_table *table, const char *name,
                          bool (*matches)(const char *, const char *))
{
    range found = {0};
    for (int64_t column = 0; *name && column < table->header.count; column++)
        if (matches(table->header.items[column], name) && found.matches++ == 0)
            found.first = found.last = column;
    return found;
}

static bool read_place(const juml_table *table, const char **text, int64_t *column)
{
    char *end = NULL;
    const int64_t number = strtoll(*text, &end, 10);
    const bool has_digits = end != *text;
    *text = end + strspn(end, " ");
    *column = number < 0 ? number + table->columns : number;
    return has_digits && *column >= 0 && *column < table->columns;
}

static range find_by_number(const juml_table *table, const char *text)
{
    range found = {0};
    bool valid = read_place(table, &text, &found.first);
    found.last = found.first;
    if (valid && *text == '-') {
        text++;
        valid = read_place(table, &text, &found.last);
    }
    found.matches = valid && *text == '\0' && found.first <= found.last;
    return found;
}

static range find_in_header(const juml_table *table, const char *name)
{
    const range found = find_by_name(table, name, is_same);
    return found.matches == 0 ? find_by_name(table, name, is_alike) : found;
}

static range find(const juml_table *table, const char *name)
{
    const range found = find_in_header(table, name);
    return found.matches == 0 ? find_by_number(table, name) : found;
}

static juml_status refuse(const juml_table *table, const char *name, range found)
{
    if (found.matches > 1)
        return juml_fail(JUML_ERROR_FILE,
                         "%s has %" PRId64 " columns named '%.120s'; choose by number, such as %" PRId64,
                         table->path, found.matches, name, found.first);
    if (table->header.count == 0)
        return juml_fail(
            JUML_ERROR_FILE,
            "%s has no column '%.120s'; it has no header, so choose by number from 0 to %" PRId64,
            table->path, name, table->columns - 1);
    return juml_fail(JUML_ERROR_FILE, "%s has no column '%.120s'; %s (or by number from 0 to %" PRId64 ")",
                     table->path, name, juml_names_suggest(&table->header, name).text, table->columns - 1);
}

static juml_status add(juml_columns *columns, int64_t column)
{
    if (columns->count == JUML_MAX_CELLS)
        return juml_fail(JUML_ERROR_ARGUMENT, "more than %d columns are chosen, which is the limit",
                         JUML_MAX_CELLS);
    JUML_TRY(juml_reserve(&columns->items, &columns->capacity, columns->count + 1, sizeof *columns->items));
    columns->items[columns->count++] = column;
    return JUML_OK;
}

static juml_status add_named(const juml_table *table, const juml_names *names, juml_columns *columns)
{
    for (int64_t i = 0; i < names->count; i++) {
        const range found = find(table, names->items[i]);
        if (found.matches != 1)
            return refuse(table, names->items[i], found);
        for (int64_t column = found.first; column <= found.last; column++)
            JUML_TRY(add(columns, column));
    }
    return JUML_OK;
}

/* pandas and R write their row numbers without a name, and pandas calls such a column this when it reads. */
static bool has_index(const juml_table *table)
{
    return table->header.count > 1 && (!*name_of(table, 0) || is_same(name_of(table, 0), "Unnamed: 0"));
}

static juml_status add_all_but(const juml_table *table, const juml_names *excluded, juml_columns *columns)
{
    bool *out = NULL;
    JUML_TRY(JUML_NEW(out, table->columns));
    for (int64_t i = 0; i < excluded->count; i++) {
        const range found = find(table, excluded->items[i]);
        for (int64_t column = found.first; found.matches > 0 && column <= found.last; column++)
            out[column] = true;
    }
    if (has_index(table) && !out[0])
        juml_warn(table->context, "%s: column 0 has no name, so it is taken for an index and left out",
                  table->path);
    columns->by_default = true;
    juml_status status = JUML_OK;
    for (int64_t column = has_index(table); status == JUML_OK && column < table->columns; column++)
        status = out[column] ? JUML_OK : add(columns, column);
    free(out);
    return status;
}

/* Each name must head a column of its own. These are no user's words, so none stands for a column's number.
 */
static juml_status has_all(const juml_table *table, const juml_names *names, bool *all)
{
    bool *taken = NULL;
    JUML_TRY(JUML_NEW(taken, table->columns));
    *all = names->count > 0;
    for (int64_t i = 0; i < names->count && *all; i++) {
        const range found = find_in_header(table, names->items[i]);
        *all = found.matches == 1 && !taken[found.first];
        taken[found.first] = true;
    }
    free(taken);
    return JUML_OK;
}

static juml_status split(const char *list, juml_names *names)
{
    return list && *list ? juml_names_split(names, list, ',') : JUML_OK;
}

juml_status juml_columns_find(const juml_table *table, const juml_names *names, juml_columns *columns)
{
    if (names->count > 0)
        return add_named(table, names, columns);
    juml_names preferred = {0};
    juml_names excluded = {0};
    juml_status status = split(table->options->prefer, &preferred);
    if (status == JUML_OK)
        status = split(table->options->exclude, &excluded);
    bool has_preferred = false;
    if (status == JUML_OK)
        status = has_all(table, &preferred, &has_preferred);
    if (status == JUML_OK)
        status =
            has_preferred ? add_named(table, &preferred, columns) : add_all_but(table, &excluded, columns);
    juml_names_clear(&preferred);
    juml_names_clear(&excluded);
    return status;
}

juml_column_label juml_columns_label(const juml_table *table, int64_t column)
{
    juml_column_label label;
    if (*name_of(table, column))
        (void)snprintf(label.text, sizeof label.text, "'%.60s'", name_of(table, column));
    else
        (void)snprintf(label.text, sizeof label.text, "%" PRId64, column);
    return label;
}

juml_status juml_columns_add_name(const juml_table *table, int64_t column, juml_names *names)
{
    const char *name = name_of(table, column);
    return juml_names_add(names, *name ? name : juml_columns_label(table, column).text);
}
