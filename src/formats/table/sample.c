#include "formats/table/sample.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/paths.h"

#include <strings.h>

enum { USUAL_BYTES = 256 << 10, FEWEST_LINES = 8 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

juml_form juml_sample_form(const juml_sample *sample, int64_t row, int64_t column, double *value)
{
    const juml_cells *cells = &sample->rows[row].cells;
    char none[] = "";
    juml_number number;
    const juml_form form = juml_number_read(column < cells->count ? cells->items[column] : none, &number);
    if (value)
        *value = number.real;
    return form;
}

/* The rows from this one on lie below any titles and header, and show what the data is like. */
static int64_t middle_of(const juml_sample *sample)
{
    return sample->count / 2;
}

static bool has_enough(const juml_sample *sample, int64_t lines)
{
    return lines == JUML_SAMPLE_ROWS || (lines >= FEWEST_LINES && sample->size >= USUAL_BYTES) ||
           sample->size > JUML_MAX_ROW_BYTES;
}

static juml_status read_top(juml_sample *sample, juml_input *input)
{
    int64_t telling = 0; /* lines that are neither empty nor possibly comments */
    for (int64_t number = 1; !has_enough(sample, telling); number++) {
        juml_line line;
        JUML_TRY(juml_input_line(input, &line));
        JUML_TRY(juml_input_report(input, input->flaw, number));
        JUML_TRY(juml_reserve(&sample->top, &sample->capacity, sample->size + line.size + 1, 1));
        memcpy(sample->top + sample->size, line.text, (size_t)line.size);
        sample->size += line.size;
        sample->top[sample->size] = '\0';
        if (line.size == 0)
            break;
        telling += line.length > 0 && line.text[0] != '#';
    }
    sample->all_hashes = telling == 0;
    return JUML_NEW(sample->copy, sample->size + 1);
}

/* Passes a byte-order mark and Excel's line "sep=;", and returns the separator that this declares, or 0. */
static char skip_declarations(juml_sample *sample)
{
    const size_t mark = sizeof byte_order_mark - 1;
    const int64_t offset = strncmp(sample->top, byte_order_mark, mark) == 0 ? (int64_t)mark : 0;
    const juml_line line = juml_line_at(sample->top + offset);
    const int64_t quoted = line.text[0] == '"';
    const bool declares = line.length == 5 + 2 * quoted && strncasecmp(line.text + quoted, "sep=", 4) == 0;
    sample->start = declares ? (juml_mark){offset + line.size, 2, 0} : (juml_mark){offset, 1, 0};
    return (char)(declares ? line.text[quoted + 4] : 0);
}

static juml_status keep_comment(juml_sample *sample, juml_line line)
{
    const int64_t prefix = (int64_t)strspn(line.text, " #");
    line.text += prefix;
    line.length -= prefix;
    return juml_cells_split(&sample->comment, &line, sample->separator);
}

/* The commonest number of cells that occurs below the middle, less the columns that only spare separators
 * make. */
static int64_t usual_columns(const juml_sample *sample)
{
    const juml_sample_row *rows = sample->rows;
    int64_t usual = 0;
    for (int64_t i = middle_of(sample), most = 0; i < sample->count; i++) {
        int64_t alike = 0;
        for (int64_t j = 0; j < sample->count; j++)
            alike += rows[j].cells.count == rows[i].cells.count;
        if (alike > most || (alike == most && rows[i].cells.count > usual)) {
            most = alike;
            usual = rows[i].cells.count;
        }
    }
    int64_t columns = 1;
    for (int64_t i = 0; i < sample->count; i++)
        if (rows[i].cells.count == usual)
            columns = juml_max(columns, juml_cells_width(&rows[i].cells));
    return columns;
}

static juml_status split(juml_sample *sample, char separator)
{
    memcpy(sample->copy, sample->top, (size_t)sample->size + 1);
    sample->separator = separator;
    sample->count = sample->comment.count = 0;
    juml_cursor cursor = {sample->copy + sample->start.offset, sample->start.line};
    while (*cursor.text && sample->count < JUML_SAMPLE_ROWS) {
        const juml_dialect dialect = {separator, sample->count == 0 && !sample->all_hashes};
        juml_sample_row *row = &sample->rows[sample->count];
        row->start = (juml_mark){cursor.text - sample->copy, cursor.line, 0};
        juml_line lines;
        const juml_line_kind kind = juml_cursor_next(&cursor, dialect, &lines);
        row->end = (juml_mark){cursor.text - sample->copy, cursor.line, 0};
        if (kind == JUML_LINE_COMMENT && sample->count == 0)
            JUML_TRY(keep_comment(sample, lines));
        if (kind == JUML_LINE_ROW) {
            row->starts_quoted = lines.text[0] == '"';
            row->ends_quoted = lines.text[lines.length - 1] == '"';
            JUML_TRY(juml_cells_split(&row->cells, &lines, separator));
            const bool cut_off = row->cells.bad_quote && !*cursor.text && sample->count > 0;
            sample->count += !cut_off;
        }
    }
    sample->columns = usual_columns(sample);
    return JUML_OK;
}

/* What a separator makes of most rows. */
typedef enum merit { NO_TABLE, ONLY_WORDS, SOME_NUMBERS, ONLY_NUMBERS } merit;

static merit merit_of_row(const juml_cells *cells, int64_t columns)
{
    if (cells->count < 2 || !juml_cells_fit(cells, columns))
        return NO_TABLE;
    if (juml_cells_count(cells, JUML_NUMERALS) == 0)
        return ONLY_WORDS;
    return juml_cells_count(cells, JUML_NUMBERS | JUML_ABSENT) < cells->count ? SOME_NUMBERS : ONLY_NUMBERS;
}

static merit merit_of_split(const juml_sample *sample)
{
    int64_t rows[ONLY_NUMBERS + 1] = {0};
    const int64_t middle = middle_of(sample);
    for (int64_t i = middle; i < sample->count; i++)
        rows[merit_of_row(&sample->rows[i].cells, sample->columns)]++;
    int median = ONLY_NUMBERS;
    for (int64_t better = rows[median]; median > NO_TABLE && 2 * better < sample->count - middle;)
        better += rows[--median];
    return sample->count > 0 ? (merit)median : NO_TABLE;
}

/* Spaces also stand within text, where a lone integer is common: "class 1" in a CSV file is one cell. */
static bool spaces_separate(const juml_sample *sample, merit own, merit best, const char *path)
{
    if (own != SOME_NUMBERS)
        return own == ONLY_NUMBERS;
    const juml_sample_row *row = &sample->rows[middle_of(sample)];
    const bool has_quotes = row->starts_quoted || row->ends_quoted;
    if (juml_cells_count(&row->cells, JUML_NUMBERS) > 1 || juml_cells_count(&row->cells, JUML_POINTS) > 0 ||
        (has_quotes && best == NO_TABLE))
        return true;
    return best == NO_TABLE && !juml_has_ending(path, ".csv .tsv .csv.gz .tsv.gz");
}

/* Whether the split leaves no room for spaces to separate, though they would turn 1 200 into two numbers.
 * Commas need a header for that, since they may be the decimal marks of 1,5 2,5. */
static bool is_consistent(const juml_sample *sample, merit own)
{
    return own >= SOME_NUMBERS &&
           (sample->separator != ',' || merit_of_row(&sample->rows[0].cells, sample->columns) == ONLY_WORDS);
}

/* Among equals the one that is rarer within cells wins. Only quotes let a comma play both parts. */
static juml_status find_separator(juml_sample *sample, const char *path, char decimal, char *separator)
{
    *separator = decimal == ',' ? ';' : ',';
    merit best = NO_TABLE;
    bool consistent = false;
    for (const char *next = "\t;|, "; *next; next++) {
        if (!strchr(sample->top, *next) || (*next == ' ' && consistent))
            continue;
        JUML_TRY(split(sample, *next));
        const merit own = merit_of_split(sample);
        const bool is_decimal = *next == decimal && !strchr(sample->top, '"');
        if (own > best && !is_decimal && (*next != ' ' || spaces_separate(sample, own, best, path))) {
            best = own;
            *separator = *next;
            consistent = is_consistent(sample, own);
        }
    }
    return JUML_OK;
}

static juml_status find_numeric_columns(juml_sample *sample)
{
    JUML_TRY(JUML_NEW(sample->numeric, sample->columns));
    bool fits[JUML_SAMPLE_ROWS] = {0};
    for (int64_t row = 0; row < sample->count; row++)
        fits[row] = juml_cells_fit(&sample->rows[row].cells, sample->columns);
    for (int64_t column = 0; column < sample->columns; column++) {
        juml_tally tally = {0};
        for (int64_t row = middle_of(sample); row < sample->count; row++)
            tally.cells[juml_sample_form(sample, row, column, NULL)] += fits[row];
        sample->numeric[column] = juml_tally_is_numeric(&tally);
        sample->numeric_columns += sample->numeric[column];
    }
    return JUML_OK;
}

juml_status juml_sample_take(juml_sample *sample, juml_input *input, const juml_open_options *options)
{
    JUML_TRY(read_top(sample, input));
    char separator = skip_declarations(sample);
    if (options->separator)
        separator = options->separator;
    if (!separator)
        JUML_TRY(find_separator(sample, input->path, options->decimal, &separator));
    JUML_TRY(split(sample, separator));
    if (sample->count == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows, only empty lines or comments", input->path);
    if (sample->columns > JUML_MAX_CELLS)
        return juml_fail(JUML_ERROR_DATA, "%s has more than %d columns, which is the limit for a table",
                         input->path, JUML_MAX_CELLS);
    return find_numeric_columns(sample);
}

void juml_sample_clear(juml_sample *sample)
{
    for (int i = 0; i < JUML_SAMPLE_ROWS; i++)
        free(sample->rows[i].cells.items);
    free(sample->comment.items);
    free(sample->numeric);
    free(sample->top);
    free(sample->copy);
}
