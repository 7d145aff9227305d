/* Finds where the rows are without parsing them.
 *
 * A rank that starts in the middle of the file cannot know whether it is inside a quoted cell. So it
 * describes each block both ways, and once the descriptions are pooled every rank follows the true one from
 * the top. */
#include "formats/table/table.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>

/* Lines count from the start of the block. */
typedef struct reading {
    int64_t rows;
    int64_t gaps, last_gaps; /* empty lines that could be rows: all, and those after the last row */
    int64_t first_offset, first_line, last_line; /* of the lines that start outside quotes; -1 for none */
    bool quoted;                                 /* at the end */
} reading;

/* The lines that start within one stretch of the bytes. */
typedef struct block {
    int64_t lines, end;
    reading if_quoted[2];
    juml_flaw flaw; /* in the line after these */
} block;

typedef struct blocks {
    block *items;
    int64_t count, capacity;
} blocks;

static bool could_be_row(const juml_table *table, const juml_line *blank)
{
    const char separator = table->dialect.separator;
    return table->columns == 1 || (separator != ' ' && memchr(blank->text, separator, (size_t)blank->length));
}

static void follow(reading *way, const juml_line *line, const juml_table *table, int64_t offset,
                   int64_t number)
{
    if (!way->quoted) {
        if (way->first_line < 0) {
            way->first_offset = offset;
            way->first_line = number;
        }
        way->last_line = number;
        const juml_line_kind kind = juml_line_classify(line, table->dialect);
        if (kind == JUML_LINE_BLANK && could_be_row(table, line)) {
            way->gaps++;
            way->last_gaps++;
        }
        if (kind != JUML_LINE_ROW)
            return;
        way->rows++;
        way->last_gaps = 0;
    }
    if (line->has_quote)
        way->quoted = juml_line_ends_quoted(line, table->dialect.separator, way->quoted);
}

static juml_status describe(juml_table *table, int64_t end, block *made)
{
    juml_input *input = &table->input;
    const reading none = {.first_offset = -1, .first_line = -1, .last_line = -1};
    *made = (block){.end = input->offset, .if_quoted = {none, none}};
    made->if_quoted[true].quoted = true;
    for (juml_line line; input->offset < end; made->lines++, made->end = input->offset) {
        JUML_TRY(juml_input_line(input, &line));
        if (line.size == 0)
            break;
        follow(&made->if_quoted[false], &line, table, made->end, made->lines);
        follow(&made->if_quoted[true], &line, table, made->end, made->lines);
    }
    made->flaw = input->flaw;
    return JUML_OK;
}

/* Moves to the first line that starts at `offset` or later. */
static juml_status move_to(juml_table *table, int64_t offset)
{
    if (offset == table->body.offset)
        return juml_input_seek(&table->input, offset);
    juml_line skipped;
    JUML_TRY(juml_input_seek(&table->input, offset - 1));
    return juml_input_line(&table->input, &skipped);
}

/* A gzipped file cannot be entered in the middle, so rank 0 streams through all of it. */
static juml_status describe_share(juml_table *table, int64_t block_bytes, blocks *mine)
{
    const juml_comm *comm = &table->context->comm;
    juml_input *input = &table->input;
    const int64_t top = table->body.offset;
    const int64_t count = juml_divide_up(input->size - top, block_bytes);
    int64_t start = top + juml_cut(count, comm->size, comm->rank) * block_bytes;
    int64_t end = top + juml_cut(count, comm->size, comm->rank + 1) * block_bytes;
    if (input->compressed) {
        start = top;
        end = comm->rank == 0 ? INT64_MAX : top;
    }
    if (start >= end)
        return JUML_OK;

    JUML_TRY(move_to(table, start));
    for (bool more = true; more && input->offset < end;) {
        JUML_TRY(juml_reserve(&mine->items, &mine->capacity, mine->count + 1, sizeof *mine->items));
        block *made = &mine->items[mine->count++];
        JUML_TRY(describe(table, top + juml_round_up(input->offset - top + 1, block_bytes), made));
        more = made->lines > 0 && made->flaw == JUML_FLAW_NONE;
    }
    return JUML_OK;
}

static juml_status place_marks(juml_table *table, const block *all, int64_t count, int64_t block_bytes)
{
    JUML_TRY(JUML_NEW(table->marks, count + 1));
    juml_mark at = table->body;
    int64_t row_line = at.line; /* where the latest row began */
    bool quoted = false;
    for (const block *next = all; next < all + count; next++) {
        const reading *way = &next->if_quoted[quoted];
        JUML_TRY(juml_input_report(&table->input, next->flaw, at.line + next->lines));
        if (way->first_line >= 0) {
            table->marks[table->spans++] = (juml_mark){way->first_offset, at.line + way->first_line, at.row};
            row_line = at.line + way->last_line;
        }
        at = (juml_mark){next->end, at.line + next->lines, at.row + way->rows};
        quoted = way->quoted;
        if (quoted && at.offset - table->marks[table->spans - 1].offset > JUML_MAX_ROW_BYTES + block_bytes)
            return juml_fail(JUML_ERROR_FILE,
                             "%s, line %" PRId64 ": a quote is not closed within %d MiB, the limit for a row",
                             table->path, row_line, JUML_MAX_ROW_BYTES >> 20);
    }
    if (quoted)
        return juml_fail(JUML_ERROR_FILE,
                         "%s, line %" PRId64 ": a quote is never closed; close it or take it out",
                         table->path, row_line);
    table->marks[table->spans] = at;
    table->rows = at.row;
    return JUML_OK;
}

/* Spreadsheets often leave empty rows below the table, and those shift nothing. */
static void warn_of_gaps(const juml_table *table, const block *all, int64_t count)
{
    int64_t gaps = 0;
    int64_t last_gaps = 0;
    bool quoted = false;
    for (const block *next = all; next < all + count; next++) {
        const reading *way = &next->if_quoted[quoted];
        gaps += way->gaps;
        last_gaps = way->last_gaps + (way->rows > 0 ? 0 : last_gaps);
        quoted = way->quoted;
    }
    gaps -= last_gaps;
    if (gaps > 0)
        juml_warn(table->context,
                  "%s: %" PRId64 " empty row%s skipped; write NA in a row of missing values to keep it",
                  table->path, gaps, gaps == 1 ? " is" : "s are");
}

juml_status juml_table_survey(juml_table *table, int64_t block_bytes)
{
    blocks mine = {0};
    void *all = NULL;
    int64_t bytes = 0;
    juml_status status = describe_share(table, block_bytes, &mine);
    if (status == JUML_OK)
        status = juml_comm_concatenate(&table->context->comm, mine.items, mine.count * (int64_t)sizeof(block),
                                       &all, &bytes);
    if (status == JUML_OK)
        status = place_marks(table, all, bytes / (int64_t)sizeof(block), block_bytes);
    if (status == JUML_OK)
        warn_of_gaps(table, all, bytes / (int64_t)sizeof(block));
    free(mine.items);
    free(all);
    return status;
}
