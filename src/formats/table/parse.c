#include "formats/table/parse.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <omp.h>
#include <strings.h>

/* What the threads share. They take turns to read the next span, and parse their spans side by side. */
typedef struct job {
    juml_table *table;
    juml_choice *choice;
    juml_parsed *parsed;
    int64_t first, end; /* rows */
    int64_t next_span, failed_span;
    juml_error error; /* of the earliest span that failed */
} job;

typedef struct worker {
    int64_t span;
    char *text;
    int64_t capacity;
    juml_cells cells;
    juml_tally *tallies;
    juml_names *dictionary;
} worker;

void juml_parsed_clear(juml_context *context, juml_parsed *parsed)
{
    for (int thread = 0; parsed->dictionaries && thread < parsed->threads; thread++)
        juml_names_clear(&parsed->dictionaries[thread]);
    free(parsed->dictionaries);
    juml_array_destroy(context, &parsed->values);
    *parsed = (juml_parsed){0};
}

static juml_status refuse_shape(const juml_table *table, const juml_cells *cells, int64_t line)
{
    if (cells->bad_quote)
        return juml_fail(JUML_ERROR_FILE,
                         "%s, line %" PRId64
                         ": a cell goes on after its closing quote; put the whole cell in "
                         "quotes and double those inside it, or check --separator",
                         table->path, line);
    const char *fix = "mend the row, or check --separator";
    if (cells->items[0][0] == '#')
        fix = "if this is a comment, put a space after the #";
    else if (cells->count > table->columns)
        fix = "put quotes around a cell that holds the separator, or check --separator and --decimal";
    return juml_fail(JUML_ERROR_FILE,
                     "%s, line %" PRId64 ": the row that starts with '%.40s' has %" PRId64
                     " cell%s, but the table has %" PRId64 " column%s; %s",
                     table->path, line, cells->items[0], cells->count, cells->count == 1 ? "" : "s",
                     table->columns, table->columns == 1 ? "" : "s", fix);
}

/* Past the limit the data layer refuses the column, so further words need not be kept. */
static juml_status intern(juml_names *dictionary, const char *word, const char **kept)
{
    if (*word && dictionary->count <= JUML_MAX_WORDS)
        JUML_TRY(juml_names_insert(dictionary, word));
    *kept = juml_names_at(dictionary, juml_names_search(dictionary, word));
    return JUML_OK;
}

static bool announces_total(const char *cell)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    for (int i = 0; i < JUML_LENGTH(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static juml_status parse_row(const job *shared, worker *self, const juml_line *lines, juml_mark row)
{
    const juml_table *table = shared->table;
    const juml_choice *choice = shared->choice;
    JUML_TRY(juml_cells_split(&self->cells, lines, table->dialect.separator));
    if (self->cells.bad_quote || !juml_cells_fit(&self->cells, table->columns))
        return refuse_shape(table, &self->cells, row.line);
    if (row.row == table->rows - 1)
        shared->parsed->ends_in_total = announces_total(self->cells.items[0]);

    void *values = shared->parsed->values.host;
    int64_t place = (row.row - shared->first) * choice->width;
    for (int64_t i = 0; i < choice->columns.count; i++) {
        char *cell = self->cells.items[choice->columns.items[i]];
        juml_number number;
        const juml_form form = juml_number_read(cell, &number);
        self->tallies[i].cells[form]++;
        if (!choice->kept[i])
            continue;
        if (!juml_form_in(form, choice->accepted))
            return juml_choice_refuse(table, choice, i, row, cell, form);
        if (choice->storage == JUML_AS_REAL)
            ((double *)values)[place++] = number.real;
        else if (choice->storage == JUML_AS_INTEGER)
            ((uint64_t *)values)[place++] = number.integer;
        else
            JUML_TRY(intern(self->dictionary, juml_text_unguard(cell), (const char **)values + place++));
    }
    return JUML_OK;
}

static int64_t row_size(const juml_choice *choice)
{
    return choice->width * (int64_t)sizeof(double);
}

static juml_status parse_span(const job *shared, worker *self)
{
    const juml_table *table = shared->table;
    juml_mark at = table->marks[self->span];
    const int64_t end = juml_min(table->marks[self->span + 1].row, shared->end);
    const int64_t size = row_size(shared->choice);
    const int64_t offset = juml_max(at.row - shared->first, 0) * size,
                  bytes = (end - shared->first) * size - offset;
    JUML_TRY(juml_array_page_in(&shared->parsed->values, offset, bytes, true));
    for (juml_cursor cursor = {self->text, at.line}; at.row < end; at.line = cursor.line) {
        if (*cursor.text == '\0')
            return juml_input_changed(&table->input);
        juml_line lines;
        if (juml_cursor_next(&cursor, table->dialect, &lines) != JUML_LINE_ROW)
            continue;
        if (at.row >= shared->first)
            JUML_TRY(parse_row(shared, self, &lines, at));
        at.row++;
    }
    juml_array_page_out(&shared->parsed->values, offset, bytes);
    return JUML_OK;
}

/* One thread at a time. */
static juml_status take_span(job *shared, worker *self, bool *taken)
{
    juml_table *table = shared->table;
    const juml_mark *marks = table->marks + shared->next_span;
    *taken = shared->error.status == JUML_OK && marks[0].row < shared->end;
    if (!*taken)
        return JUML_OK;
    self->span = shared->next_span++;
    const int64_t size = marks[1].offset - marks[0].offset;
    JUML_TRY(juml_reserve(&self->text, &self->capacity, size + 1, 1));
    self->text[size] = '\0';
    return juml_input_read(&table->input, marks[0].offset, size, self->text);
}

static juml_status parse_spans(job *shared, worker *self)
{
    JUML_TRY(JUML_NEW(self->tallies, shared->choice->columns.count));
    for (;;) {
        bool taken = false;
        juml_status status = JUML_OK;
#pragma omp critical(juml_table_parse)
        status = take_span(shared, self, &taken);
        if (status != JUML_OK || !taken)
            return status;
        JUML_TRY(parse_span(shared, self));
    }
}

/* One thread at a time. Spans are taken in order, so all before one that fails are finished too. */
static void hand_in(job *shared, const worker *self, juml_status status, juml_tally *sums)
{
    if (status != JUML_OK && self->span < shared->failed_span) {
        shared->failed_span = self->span;
        shared->error = *juml_thread_error();
    }
    for (int64_t i = 0; status == JUML_OK && i < shared->choice->columns.count; i++)
        for (int form = 0; form < JUML_FORM_COUNT; form++)
            sums[i].cells[form] += self->tallies[i].cells[form];
}

static void work(job *shared, juml_tally *sums)
{
    worker self = {.dictionary = &shared->parsed->dictionaries[omp_get_thread_num()]};
    const juml_status status = parse_spans(shared, &self);
#pragma omp critical(juml_table_parse)
    hand_in(shared, &self, status, sums);
    free(self.text);
    free(self.cells.items);
    free(self.tallies);
}

/* The span that holds the row. */
static int64_t span_of(const juml_table *table, int64_t row)
{
    int64_t span = 0;
    while (table->marks[span + 1].row <= row)
        span++;
    return span;
}

juml_status juml_table_parse(juml_table *table, juml_choice *choice, int64_t first, int64_t rows,
                             juml_parsed *parsed)
{
    job shared = {.table = table, .choice = choice, .parsed = parsed, .first = first, .end = first + rows};
    shared.next_span = rows > 0 ? span_of(table, first) : table->spans;
    const int64_t spans = rows > 0 ? span_of(table, shared.end - 1) - shared.next_span + 1 : 1;
    shared.failed_span = INT64_MAX;
    juml_parsed_clear(table->context, parsed);
    parsed->threads = (int)juml_min(table->context->threads, spans);
    JUML_TRY(JUML_NEW(parsed->dictionaries, parsed->threads));
    JUML_TRY(juml_array_create(table->context, rows, row_size(choice), table->path, &parsed->values));

    juml_tally *sums = NULL; /* apart from the old ones, which messages consult */
    JUML_TRY(JUML_NEW(sums, choice->columns.count));
#pragma omp parallel num_threads(parsed->threads)
    work(&shared, sums);
    free(choice->tallies);
    choice->tallies = sums;
    return shared.error.status == JUML_OK ? JUML_OK
                                          : juml_fail(shared.error.status, "%s", shared.error.message);
}
