/* Turns a range of rows into values, on all of a rank's threads. */
#ifndef JUML_FORMATS_TABLE_PARSE_H
#define JUML_FORMATS_TABLE_PARSE_H

#include "formats/table/choice.h"

/* Zeroed, it is empty. */
typedef struct juml_parsed {
    juml_array values;        /* doubles, 64-bit integers or pointers to text, as the choice says */
    juml_names *dictionaries; /* own the text */
    int threads;
    bool ends_in_total; /* the last row of the table is among these, and looks like a spreadsheet's sums */
} juml_parsed;

/* Local. Replaces `parsed` with the kept cells of the rows, and the choice's tallies with those of the rows.
 * It fails for the first row that is ragged or has a form that is not accepted. */
juml_status juml_table_parse(juml_table *table, juml_choice *choice, int64_t first, int64_t rows,
                             juml_parsed *parsed);

void juml_parsed_clear(juml_context *context, juml_parsed *parsed);

#endif
