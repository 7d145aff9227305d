/* The text of a table's header and rows, such that reading gives them back. */
#ifndef JUML_FORMATS_TABLE_PRINT_H
#define JUML_FORMATS_TABLE_PRINT_H

#include "data/source.h"

/* Zeroed, it is empty. */
typedef struct juml_bytes {
    char *items;
    int64_t count, capacity;
} juml_bytes;

/* Both append. `list` is NULL, or a name for each column with commas between, or a stem for all. */
juml_status juml_print_header(const juml_source *source, const char *list, char separator, juml_bytes *out);
juml_status juml_print_rows(const juml_source *source, const void *values, int64_t rows, char separator,
                            juml_bytes *out);

#endif
