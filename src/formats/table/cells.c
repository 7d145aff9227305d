#include "formats/table/cells.h"

#include "base/memory.h"

#include <csv.h>
#include <string.h>

static inline juml_status add(juml_cells *cells, char *cell)
{
    if (cells->count > JUML_MAX_CELLS) {
        if (*cell) /* so that the row does not seem to end in spare separators */
            cells->items[JUML_MAX_CELLS] = cell;
        return JUML_OK;
    }
    if (cells->count == cells->capacity)
        JUML_TRY(juml_reserve(&cells->items, &cells->capacity, cells->count + 1, sizeof *cells->items));
    cells->items[cells->count++] = cell;
    return JUML_OK;
}

/* Most rows have no quotes, and need neither a copy nor a state machine. */
static juml_status split_plain(juml_cells *cells, char *text, char *end, char separator)
{
    *end = separator; /* stops the last cell */
    for (char *next = text; next <= end; next++) {
        char *first = next;
        while (*next != separator)
            next++;
        char *last = next;
        while (first < last && juml_is_space(*first))
            first++;
        while (first < last && juml_is_space(last[-1]))
            last--;
        *last = '\0';
        if (first < last || separator != ' ')
            JUML_TRY(add(cells, first));
    }
    *end = '\0';
    return JUML_OK;
}

typedef struct collector {
    juml_cells *cells;
    char *room; /* behind what libcsv has read */
    char separator;
    juml_status status;
} collector;

static void collect(void *cell, size_t length, void *user)
{
    collector *self = user;
    if (self->status != JUML_OK || (!cell && self->separator == ' '))
        return;
    if (cell)
        memcpy(self->room, cell, length);
    self->room[length] = '\0';
    self->status = add(self->cells, self->room);
    self->room += length + 1;
}

static int never(unsigned char c)
{
    (void)c;
    return 0;
}

static juml_status split_quoted(juml_cells *cells, char *text, size_t length, char separator)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_term_func(&parser, never);
    csv_set_blk_size(&parser, length + 1);
    collector self = {cells, text, separator, JUML_OK};
    if (csv_parse(&parser, text, length, collect, NULL, &self) != length)
        self.status = juml_fail(JUML_ERROR_MEMORY, "out of memory: could not split a row into cells");
    csv_set_opts(&parser, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
    cells->bad_quote = csv_fini(&parser, collect, NULL, &self) != 0;
    csv_free(&parser);
    return self.status;
}

juml_status juml_cells_split(juml_cells *cells, const juml_line *row, char separator)
{
    cells->count = 0;
    cells->bad_quote = false;
    for (int64_t i = 0; separator == ' ' && i < row->length; i++)
        if (row->text[i] == '\t')
            row->text[i] = ' ';
    return row->has_quote ? split_quoted(cells, row->text, (size_t)row->length, separator)
                          : split_plain(cells, row->text, row->text + row->length, separator);
}

int64_t juml_cells_width(const juml_cells *cells)
{
    int64_t width = cells->count;
    while (width > 0 && !*cells->items[width - 1])
        width--;
    return width;
}

int64_t juml_cells_count(const juml_cells *cells, int forms)
{
    int64_t count = 0;
    juml_number number;
    for (int64_t i = 0; i < cells->count; i++)
        count += juml_form_in(juml_number_read(cells->items[i], &number), forms);
    return count;
}

/* Apostrophes that the text has already count too, or reading would take one of them off. */
bool juml_text_needs_guard(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *juml_text_unguard(const char *cell)
{
    return cell[0] == '\'' && juml_text_needs_guard(cell + 1) ? cell + 1 : cell;
}
