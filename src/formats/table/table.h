/* Reading a text table takes four steps, none of whose outcomes depends on the number of ranks.
 *
 *   layout  Every rank works out the separator and the header from the top of the file.
 *   survey  The ranks count the lines and rows in their shares of the bytes, and pool the counts.
 *   choice  The caller's names, and what the cells look like, settle the columns and their type.
 *   parse   Each rank reads the rows of its partition straight into place. */
#ifndef JUML_FORMATS_TABLE_TABLE_H
#define JUML_FORMATS_TABLE_TABLE_H

#include "formats/format.h"
#include "formats/table/cells.h"
#include "formats/table/input.h"
#include "formats/table/numbers.h"

/* Only under this heading does a table show a row that was left out as JUML_LEFT_OUT. */
static inline bool juml_holds_clusters(const juml_schema *schema)
{
    return schema->columns == 1 && !juml_type_is_float(schema->type) &&
           juml_names_find(&schema->column_names, "cluster") == 0;
}

/* A place where a line starts outside quotes. */
typedef struct juml_mark {
    int64_t offset, line, row;
} juml_mark;

typedef struct juml_table {
    juml_context *context;
    const char *path;
    const juml_open_options *options;
    juml_input input;

    juml_dialect dialect;
    int64_t columns;
    juml_names header; /* empty, or a name for each column, which may be "" */
    juml_mark body;    /* the first line below the titles and the header */

    juml_mark *marks; /* about a block apart; marks[spans] is the end of the file */
    int64_t spans, rows;
} juml_table;

/* Local. Sets the dialect, the columns, the header and the body. */
juml_status juml_table_find_layout(juml_table *table, const juml_names *names);

/* COLLECTIVE. Sets the marks and the rows. */
juml_status juml_table_survey(juml_table *table, int64_t block_bytes);

/* The format's open(), with a block size that tests can lower. */
juml_status juml_table_open(juml_context *context, const char *path, const juml_names *names,
                            const juml_open_options *options, int64_t block_bytes, juml_source **source);

/* The format's save(). */
juml_status juml_table_save(juml_source *source, const char *path, const char *name);

#endif
