/* The first rows of a file, split at the separator that suits them best. */
#ifndef JUML_FORMATS_TABLE_SAMPLE_H
#define JUML_FORMATS_TABLE_SAMPLE_H

#include "formats/table/table.h"

enum { JUML_SAMPLE_ROWS = 200 };

typedef struct juml_sample_row {
    juml_cells cells;
    juml_mark start, end;
    bool starts_quoted, ends_quoted;
} juml_sample_row;

typedef struct juml_sample {
    char separator;
    int64_t columns; /* of the usual row */
    bool *numeric;   /* for each, going by the lower half of the rows */
    int64_t numeric_columns;
    juml_sample_row rows[JUML_SAMPLE_ROWS];
    int64_t count;
    juml_cells comment; /* the last one above the rows */

    char *top, *copy; /* the text as it is in the file, and as split */
    int64_t size, capacity;
    juml_mark start;
    bool all_hashes; /* every line starts with # */
} juml_sample;

/* Fills a zeroed sample, which juml_sample_clear() frees whatever this returns. */
juml_status juml_sample_take(juml_sample *sample, juml_input *input, const juml_open_options *options);
void juml_sample_clear(juml_sample *sample);

/* Cells past the end of the row are empty. `value` may be NULL. */
juml_form juml_sample_form(const juml_sample *sample, int64_t row, int64_t column, double *value);

#endif
