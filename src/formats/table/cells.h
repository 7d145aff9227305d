/* Splits rows into cells, and keeps text from being taken for a formula. */
#ifndef JUML_FORMATS_TABLE_CELLS_H
#define JUML_FORMATS_TABLE_CELLS_H

#include "formats/table/lines.h"
#include "formats/table/numbers.h"

/* Zeroed, it is empty. The cells lie in the row's own text. */
typedef struct juml_cells {
    char **items;
    int64_t count, capacity; /* the count stops just past JUML_MAX_CELLS */
    bool bad_quote;          /* a quoted cell goes on after its closing quote, or has none */
} juml_cells;

/* Overwrites the row with its cells, less their quotes and the spaces around them. */
juml_status juml_cells_split(juml_cells *cells, const juml_line *row, char separator);

/* The count without the empty cells at the end. */
int64_t juml_cells_width(const juml_cells *cells);

/* How many of the cells have one of the forms. */
int64_t juml_cells_count(const juml_cells *cells, int forms);

/* Whether a row suits a table of so many columns. It may end in spare separators. */
static inline bool juml_cells_fit(const juml_cells *cells, int64_t columns)
{
    return cells->count == columns || (cells->count > columns && juml_cells_width(cells) <= columns);
}

/* Whether text is written behind an apostrophe, which is a spreadsheet's mark for "not a formula". */
bool juml_text_needs_guard(const char *text);

/* The text as it was before that. */
const char *juml_text_unguard(const char *cell);

#endif
