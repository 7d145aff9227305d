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

/* --- The header in order, so that a name is found without a search through all --- */

typedef struct heading {
    const char *name;
    int64_t column;
} heading;

typedef struct finder {
    const juml_table *table;
    heading *sorted;
} finder;

typedef int comparison(const char *a, const char *b);

static int compare_loosely(const char *a, const char *b)
{
    const size_t a_length = trim(&a);
    const size_t b_length = trim(&b);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strncasecmp(a, b, a_length);
}

/* It only breaks the ties of the loose order, so one sorted list serves both. */
static int compare_exactly(const char *a, const char *b)
{
    const int order = compare_loosely(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_headings(const void *first, const void *second)
{
    const heading *a = first, *b = second;
    const int order = compare_exactly(a->name, b->name);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

static juml_status sort_header(finder *self)
{
    const juml_names *header = &self->table->header;
    JUML_TRY(JUML_NEW(self->sorted, header->count));
    for (int64_t column = 0; column < header->count; column++)
        self->sorted[column] = (heading){header->items[column], column};
    qsort(self->sorted, (size_t)header->count, sizeof *self->sorted, compare_headings);
    return JUML_OK;
}

static int64_t count_before(const finder *self, const char *name, comparison *compare, bool or_equal)
{
    int64_t low = 0;
    for (int64_t high = self->table->header.count; low < high;) {
        const int64_t middle = (low + high) / 2;
        const int order = compare(self->sorted[middle].name, name);
        if (order < 0 || (order == 0 && or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static range find_by_name(const finder *self, const char *name, comparison *compare)
{
    const int64_t start = count_before(self, name, compare, false);
    const int64_t matches = *name ? count_before(self, name, compare, true) - start : 0;
    const int64_t column = matches > 0 ? self->sorted[start].column : 0;
    return (range){column, column, matches};
}

/* --- Choosing --- */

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

static range find_in_header(const finder *self, const char *name)
{
    const range found = find_by_name(self, name, compare_exactly);
    return found.matches == 0 ? find_by_name(self, name, compare_loosely) : found;
}

static range find(const finder *self, const char *name)
{
    const range found = find_in_header(self, name);
    return found.matches == 0 ? find_by_number(self->table, name) : found;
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

static juml_status add_named(const finder *self, const juml_names *names, juml_columns *columns)
{
    for (int64_t i = 0; i < names->count; i++) {
        const range found = find(self, names->items[i]);
        if (found.matches != 1)
            return refuse(self->table, names->items[i], found);
        for (int64_t column = found.first; column <= found.last; column++)
            JUML_TRY(add(columns, column));
    }
    return JUML_OK;
}

/* pandas and R write their row numbers without a name, and pandas calls such a column this when it reads. */
static bool has_index(const juml_table *table)
{
    return table->header.count > 1 && (!*name_of(table, 0) || strcmp(name_of(table, 0), "Unnamed: 0") == 0);
}

static juml_status add_all_but(const finder *self, const juml_names *excluded, juml_columns *columns)
{
    const juml_table *table = self->table;
    bool *out = NULL;
    JUML_TRY(JUML_NEW(out, table->columns));
    for (int64_t i = 0; i < excluded->count; i++) {
        const range found = find(self, excluded->items[i]);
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
static juml_status has_all(const finder *self, const juml_names *names, bool *all)
{
    bool *taken = NULL;
    JUML_TRY(JUML_NEW(taken, self->table->columns));
    *all = names->count > 0;
    for (int64_t i = 0; i < names->count && *all; i++) {
        const range found = find_in_header(self, names->items[i]);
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

static juml_status add_default(const finder *self, juml_columns *columns)
{
    juml_names preferred = {0};
    juml_names excluded = {0};
    juml_status status = split(self->table->options->prefer, &preferred);
    if (status == JUML_OK)
        status = split(self->table->options->exclude, &excluded);
    bool has_preferred = false;
    if (status == JUML_OK)
        status = has_all(self, &preferred, &has_preferred);
    if (status == JUML_OK)
        status = has_preferred ? add_named(self, &preferred, columns) : add_all_but(self, &excluded, columns);
    juml_names_clear(&preferred);
    juml_names_clear(&excluded);
    return status;
}

juml_status juml_columns_find(const juml_table *table, const juml_names *names, juml_columns *columns)
{
    finder self = {.table = table};
    JUML_TRY(sort_header(&self));
    const juml_status status =
        names->count > 0 ? add_named(&self, names, columns) : add_default(&self, columns);
    free(self.sorted);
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
