/* Opens a text table as a resident source. One that does not fit in memory is parsed into a scratch file. */
#include "formats/table/parse.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/scan.h"

#include <inttypes.h>

enum { BLOCK_BYTES = 256 << 10, GUESS_ROWS = 200, NAMES_SHOWN = 12 };

typedef struct reader {
    juml_table table;
    juml_choice choice;
    juml_parsed parsed;
    int64_t *offsets;
    char *name;
} reader;

static juml_status check_options(const juml_open_options *options)
{
    if ((unsigned)options->header > JUML_HEADER_NO)
        return juml_fail(JUML_ERROR_ARGUMENT, "the option for the header has an unknown value");
    if (options->decimal && options->decimal != '.' && options->decimal != ',')
        return juml_fail(JUML_ERROR_ARGUMENT, "the decimal mark must be '.' or ','");
    if (options->separator &&
        ((options->separator & 0x80) || strchr("\"\r\n.+-0123456789", options->separator)))
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "the separator must be an ASCII character, and no quote, line end or part of a number");
    return JUML_OK;
}

static juml_status find_rows(juml_table *table, const juml_names *names, int64_t block_bytes)
{
    JUML_TRY(check_options(table->options));
    JUML_TRY(juml_input_open(&table->input, table->path));
    JUML_TRY(juml_table_find_layout(table, names));
    const int64_t facts[] = {table->input.size, table->body.offset, table->columns, table->dialect.separator,
                             table->options->decimal};
    JUML_TRY(juml_comm_require_same(&table->context->comm,
                                    juml_hash_words(JUML_HASH_START, facts, JUML_LENGTH(facts)),
                                    "the table's size or layout"));
    JUML_TRY(juml_table_survey(table, block_bytes));
    if (table->rows == 0)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has no rows below its header; if that line is data, use --header no",
                         table->path);
    return JUML_OK;
}

static juml_status make_name(reader *self, const juml_names *names)
{
    JUML_TRY(juml_format(&self->name, "%s", self->table.path));
    for (int64_t i = 0; i < juml_min(names->count, NAMES_SHOWN + 1); i++)
        JUML_TRY(juml_format(&self->name, "%s%c%s", self->name, i ? ',' : ':',
                             i < NAMES_SHOWN ? names->items[i] : "..."));
    return JUML_OK;
}

static int64_t rows_held(const reader *self)
{
    const int rank = self->table.context->comm.rank;
    return self->offsets[rank + 1] - self->offsets[rank];
}

/* Leaves the tallies of the whole table in the choice. */
static juml_status parse_share(reader *self)
{
    juml_context *context = self->table.context;
    juml_choice *choice = &self->choice;
    JUML_TRY(juml_table_parse(&self->table, choice, self->offsets[context->comm.rank], rows_held(self),
                              &self->parsed));
    return juml_comm_allreduce(&context->comm, choice->tallies, choice->columns.count * JUML_FORM_COUNT,
                               MPI_INT64_T, MPI_SUM);
}

/* The first rows nearly always give the right choice. If the whole table says otherwise, or has cells that
 * the choice does not allow, a second pass reads it anew or finds the first of them. */
static juml_status parse(reader *self)
{
    juml_table *table = &self->table;
    juml_choice *choice = &self->choice;
    const juml_comm *comm = &table->context->comm;
    JUML_TRY(juml_comm_require_same(
        comm, juml_hash_words(JUML_HASH_START, choice->columns.items, choice->columns.count),
        "the columns to read"));
    JUML_TRY(JUML_NEW(self->offsets, comm->size + 1));
    juml_context_partition(table->context, table->rows, self->offsets);

    JUML_TRY(juml_table_parse(table, choice, 0, juml_min(table->rows, GUESS_ROWS), &self->parsed));
    juml_choice_revise(table, choice);
    JUML_TRY(parse_share(self));
    if (!juml_choice_revise(table, choice) && !juml_choice_has_strays(choice))
        return JUML_OK;
    choice->accepted = juml_choice_forms(choice);
    return parse_share(self);
}

static juml_status warn_of_total(const reader *self)
{
    int found = self->parsed.ends_in_total;
    JUML_TRY(juml_comm_allreduce(&self->table.context->comm, &found, 1, MPI_INT, MPI_MAX));
    if (found)
        juml_warn(
            self->table.context,
            "%s: the last row looks like totals but is read as data; start it with '# ' to leave it out",
            self->table.path);
    return JUML_OK;
}

static bool has_rounded(const juml_choice *choice, const double *column, int64_t rows)
{
    bool rounded = false;
    for (int64_t i = 0; i < choice->columns.count; i++) {
        if (choice->kept[i] && juml_tally_count(&choice->tallies[i], JUML_NUMBERS & ~JUML_INTEGERS) == 0)
            rounded |= juml_may_be_rounded(column, rows, choice->width);
        column += choice->kept[i];
    }
    return rounded;
}

static juml_status warn_of_rounding(const reader *self, juml_source *source)
{
    bool rounded = false;
    JUML_SCAN_SOURCE(scan, source);
    scan.end = self->choice.storage == JUML_AS_REAL ? scan.end : 0;
    JUML_EACH_TILE (scan)
        rounded |= has_rounded(&self->choice,
                               juml_row_in(scan.tile.values, scan.tile.first, juml_source_row_size(source)),
                               scan.tile.rows);
    return juml_warn_of_rounding(self->table.context, self->name, rounded);
}

static juml_status point_at_texts(void *values, int64_t row, int64_t rows, const char *const **texts)
{
    const int64_t size = sizeof **texts;
    juml_array_page_out(values, 0, row * size);
    *texts = juml_row_in(values, row, size);
    return juml_array_page_in(values, row * size, rows * size, false);
}

static juml_status make_source(reader *self, juml_source **source)
{
    const juml_table *table = &self->table;
    const juml_choice *choice = &self->choice;
    JUML_TRY(juml_source_create(table->context, self->name, source));
    juml_schema *schema = &(*source)->schema;
    schema->columns = choice->width;
    for (int64_t i = 0; i < choice->columns.count; i++) {
        if (choice->kept[i] && table->header.count > 0)
            JUML_TRY(juml_columns_add_name(table, choice->columns.items[i], &schema->column_names));
        if (choice->kept[i] && choice->storage == JUML_AS_INTEGER)
            schema->type = choice->tallies[i].cells[JUML_FORM_UNSIGNED] > 0 ? JUML_UINT64 : JUML_INT64;
    }
    if (choice->storage == JUML_AS_TEXT)
        return juml_source_take_text(*source, rows_held(self), juml_store_step(table->context) / 16,
                                     point_at_texts, &self->parsed.values);
    if (schema->type == JUML_INT64 && juml_holds_clusters(schema))
        juml_source_declare_fill(*source, JUML_LEFT_OUT);
    schema->rows = table->rows;
    (*source)->is_resident = true;
    (*source)->values = self->parsed.values;
    (*source)->offsets = self->offsets;
    self->parsed.values = (juml_array){0};
    self->offsets = NULL;
    return warn_of_rounding(self, *source);
}

static juml_status read_table(reader *self, const juml_names *names, int64_t block_bytes,
                              juml_source **source)
{
    JUML_TRY(make_name(self, names));
    JUML_TRY(find_rows(&self->table, names, block_bytes));
    JUML_TRY(juml_choice_begin(&self->table, names, &self->choice));
    JUML_TRY(parse(self));
    JUML_TRY(juml_choice_review(&self->table, &self->choice));
    JUML_TRY(warn_of_total(self));
    return make_source(self, source);
}

juml_status juml_table_open(juml_context *context, const char *path, const juml_names *names,
                            const juml_open_options *options, int64_t block_bytes, juml_source **source)
{
    reader self = {.table = {.context = context, .path = path, .options = options}};
    const juml_status status = read_table(&self, names, block_bytes, source);
    juml_input_close(&self.table.input);
    juml_names_clear(&self.table.header);
    free(self.table.marks);
    juml_choice_clear(&self.choice);
    juml_parsed_clear(context, &self.parsed);
    free(self.offsets);
    free(self.name);
    return status;
}

static juml_status open_table(juml_context *context, const char *path, const juml_names *names,
                              const juml_open_options *options, juml_source **source)
{
    return juml_table_open(context, path, names, options, BLOCK_BYTES, source);
}

static juml_status list_header(juml_table *table, juml_contents *contents)
{
    JUML_TRY(check_options(table->options));
    JUML_TRY(juml_input_open(&table->input, table->path));
    JUML_TRY(juml_table_find_layout(table, &(juml_names){0}));
    for (int64_t column = 0; column < table->header.count; column++)
        if (*table->header.items[column])
            JUML_TRY(juml_contents_add(contents, table->header.items[column], "column %" PRId64, column));
    return JUML_OK;
}

static juml_status list_table(juml_context *context, const char *path, const juml_open_options *options,
                              juml_contents *contents)
{
    juml_table table = {.context = context, .path = path, .options = options};
    const juml_status status = list_header(&table, contents);
    juml_input_close(&table.input);
    juml_names_clear(&table.header);
    return status;
}

const juml_format_entry juml_table_format = {
    .endings = ".csv .tsv .csv.gz .tsv.gz",
    .open = open_table,
    .list = list_table,
    .save = juml_table_save,
};
