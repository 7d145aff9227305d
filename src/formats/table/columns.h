/* From the names that a user gives to the columns of a table. */
#ifndef JUML_FORMATS_TABLE_COLUMNS_H
#define JUML_FORMATS_TABLE_COLUMNS_H

#include "formats/table/table.h"

/* Zeroed, it is empty. */
typedef struct juml_columns {
    int64_t *items;
    int64_t count, capacity;
    bool by_default; /* nobody named them, so those without numbers may be left out */
} juml_columns;

/* The columns in `names`, else the preferred ones, else all that are neither excluded nor an index. */
juml_status juml_columns_find(const juml_table *table, const juml_names *names, juml_columns *columns);

typedef struct juml_column_label {
    char text[72];
} juml_column_label;

/* For messages: the name in quotes, or the number. */
juml_column_label juml_columns_label(const juml_table *table, int64_t column);

/* Adds the name, or the number for want of one. */
juml_status juml_columns_add_name(const juml_table *table, int64_t column, juml_names *names);

#endif
