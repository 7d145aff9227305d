/* Tells titles, header and data apart, by comparing the first rows with those further down. */
#include "formats/table/sample.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

enum { NONE = -1, MANY = 8 };

typedef struct study {
    juml_table *table;
    const juml_names *wanted;
    juml_sample sample;
    bool *numeric; /* for each column */
    int64_t numeric_columns;
} study;

static const juml_cells *cells_of(const study *self, int64_t row)
{
    return &self->sample.rows[row].cells;
}

static int64_t line_of(const study *self, int64_t row)
{
    return self->sample.rows[row].start.line;
}

static bool fits(const study *self, int64_t row)
{
    return juml_cells_fit(cells_of(self, row), self->sample.columns);
}

static int64_t filled(const study *self, int64_t row)
{
    return juml_sample_count(cells_of(self, row), JUML_ANY_FORM & ~(1 << JUML_FORM_EMPTY));
}

/* How many of a row's cells have one of the forms where the rows further down have numbers. */
static int64_t in_numeric(const study *self, int64_t row, int forms)
{
    int64_t count = 0;
    for (int64_t column = 0; column < self->sample.columns; column++)
        count +=
            self->numeric[column] && juml_form_in(juml_sample_form(cells_of(self, row), column, NULL), forms);
    return count;
}

static juml_status find_numeric_columns(study *self)
{
    const juml_sample *sample = &self->sample;
    JUML_TRY(JUML_NEW(self->numeric, sample->columns));
    for (int64_t column = 0; column < sample->columns; column++) {
        juml_tally tally = {0};
        for (int64_t row = juml_sample_middle(sample); row < sample->count; row++)
            tally.cells[juml_sample_form(cells_of(self, row), column, NULL)] += fits(self, row);
        self->numeric[column] = juml_tally_is_numeric(&tally);
        self->numeric_columns += self->numeric[column];
    }
    return JUML_OK;
}

/* R gives no name to the row names, which are text or rising integers. It quotes the others by default. */
static bool is_header_of_r(const study *self, int64_t row)
{
    const juml_sample *sample = &self->sample;
    if (cells_of(self, row)->count != sample->columns - 1 ||
        (sample->columns == 2 && !sample->rows[row].quoted))
        return false;
    double previous = -1;
    for (int64_t below = row + 1; self->numeric[0] && below < sample->count; below++) {
        double name = 0;
        if (juml_sample_form(cells_of(self, below), 0, &name) != JUML_FORM_NATURAL ||
            (name <= previous && !sample->rows[below].quoted))
            return false;
        previous = name;
    }
    return true;
}

static bool is_wide_enough(const study *self, int64_t row)
{
    return (fits(self, row) && 2 * filled(self, row) >= self->sample.columns) || is_header_of_r(self, row);
}

static bool is_plainly_data(const study *self, int64_t row)
{
    return fits(self, row) && 2 * in_numeric(self, row, JUML_NUMERALS) > self->numeric_columns;
}

static bool has_words_above_numbers(const study *self, int64_t row)
{
    if (!fits(self, row))
        return juml_sample_count(cells_of(self, row), JUML_NUMERALS) == 0;
    return in_numeric(self, row, JUML_WORDS) > 0 && in_numeric(self, row, JUML_NUMERALS) == 0;
}

/* Of several, the fullest is the header. Of equals it is the first, unless a gap sets that off as a title. */
static int64_t find_header_of_words(const study *self)
{
    const juml_sample *sample = &self->sample;
    int64_t header = NONE;
    for (int64_t row = 0; self->numeric_columns > 0 && row < sample->count && !is_plainly_data(self, row);
         row++) {
        if (!has_words_above_numbers(self, row) || !is_wide_enough(self, row))
            continue;
        const bool after_gap = row > 0 && line_of(self, row) > sample->rows[row - 1].end.line;
        if (header == NONE || filled(self, row) + after_gap > filled(self, header))
            header = row;
    }
    return header;
}

/* A row of data with a cell too few is no title, and neither is one with a stray word. */
static bool is_title(const study *self, int64_t row)
{
    const int64_t words = in_numeric(self, row, JUML_WORDS);
    const int64_t numerals = juml_sample_count(cells_of(self, row), JUML_NUMERALS);
    if (cells_of(self, row)->bad_quote || is_plainly_data(self, row))
        return false;
    if (fits(self, row))
        return words > numerals && (numerals > 0 || !is_wide_enough(self, row));
    if (numerals == 0)
        return !is_header_of_r(self, row) || self->table->options->header == JUML_HEADER_NO;
    return words > 0 && juml_sample_count(cells_of(self, row), JUML_WORDS) > numerals;
}

/* Like 1, 2, 3, or years, or wavelengths. One slip of the pen in a long series is allowed. */
static bool is_series(const study *self, int64_t row)
{
    int64_t steps = 0;
    int64_t rises = 0;
    int64_t even = 0;
    double previous = NAN;
    double first_step = NAN;
    for (int64_t column = 0; column < self->sample.columns; column++) {
        double value = 0;
        if (!juml_form_in(juml_sample_form(cells_of(self, row), column, &value), JUML_NUMBERS))
            continue;
        if (!isnan(previous) && steps++ == 0)
            first_step = value - previous;
        rises += value > previous;
        even += value > previous && value - previous == first_step;
        previous = value;
    }
    return (steps >= 2 && 4 * even >= 3 * steps) || (steps >= MANY && rises == steps);
}

/* Whether the cells from `first` on are 0, 1, 2, as pandas names columns by default. */
static bool counts_from_zero(const study *self, int64_t row, int64_t first)
{
    for (int64_t column = first; column < self->sample.columns; column++) {
        double value = 0;
        if (juml_sample_form(cells_of(self, row), column, &value) != JUML_FORM_NATURAL ||
            value != (double)(column - first))
            return false;
    }
    return first < self->sample.columns;
}

static bool may_be_header_of_numbers(const study *self, int64_t row)
{
    bool lone_series = is_series(self, row) && row + 1 < self->sample.count;
    bool lone_count = counts_from_zero(self, row, 0) && row + MANY < self->sample.count;
    for (int64_t below = row + 1; (lone_series || lone_count) && below < self->sample.count; below++) {
        lone_series = lone_series && !is_series(self, below);
        lone_count = lone_count && in_numeric(self, below, JUML_INTEGERS) == 0;
    }
    return lone_series || lone_count;
}

/* Quotes that neither the cell nor the rows below have a need for mark it as a name. */
static bool is_quoted_apart(const study *self, int64_t row)
{
    const juml_sample *sample = &self->sample;
    if (!sample->rows[row].quoted || cells_of(self, row)->count == 0)
        return false;
    const char *cell = cells_of(self, row)->items[0];
    bool apart = false;
    for (int64_t below = row + 1; below < sample->count; below++)
        apart |= !sample->rows[below].quoted;
    return apart && *cell && !strpbrk(cell, " \t,;|\"\r\n");
}

static bool has_wanted_name(const study *self, const juml_cells *cells)
{
    for (int64_t column = 0; column < cells->count; column++)
        if (juml_sample_form(cells, column, NULL) == JUML_FORM_WORD &&
            juml_names_find(self->wanted, cells->items[column]) >= 0)
            return true;
    return false;
}

static bool recurs(const study *self, int64_t row)
{
    const juml_cells *cells = cells_of(self, row);
    for (int64_t below = row + 1; below < self->sample.count; below++)
        for (int64_t column = 0; column < juml_min(cells->count, cells_of(self, below)->count); column++)
            if (*cells->items[column] &&
                strcmp(cells->items[column], cells_of(self, below)->items[column]) == 0)
                return true;
    return false;
}

/* Labels come again, and names do not. */
static bool is_header_of_text(const study *self, int64_t row)
{
    if (has_wanted_name(self, cells_of(self, row)))
        return true;
    if (recurs(self, row) || juml_sample_count(cells_of(self, row), JUML_WORDS) == 0)
        return false;
    if (row + 1 < self->sample.count && juml_sample_count(cells_of(self, row + 1), JUML_WORDS) > 0)
        juml_warn(self->table->context,
                  "%s, line %" PRId64 ": '%.60s' is taken as a column's name; if it is data, use --header no",
                  self->table->path, line_of(self, row), cells_of(self, row)->items[0]);
    return true;
}

/* For the first row below the titles, when it has no words above numbers. */
static juml_status judge_first_row(const study *self, int64_t row, bool *is_header)
{
    const bool unnamed_index = juml_sample_form(cells_of(self, row), 0, NULL) == JUML_FORM_EMPTY;
    *is_header = is_wide_enough(self, row) &&
                 (is_quoted_apart(self, row) || (unnamed_index && counts_from_zero(self, row, 1)) ||
                  (self->numeric_columns == 0 && is_header_of_text(self, row)));
    if (*is_header || !fits(self, row) || !may_be_header_of_numbers(self, row))
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "%s, line %" PRId64
                     ": these rising numbers could be the columns' names or a row of data; "
                     "say which with --header yes or --header no",
                     self->table->path, line_of(self, row));
}

/* Whether the rows from `first` on are all like 12,5. */
static bool may_be_decimal_commas(const study *self, int64_t first)
{
    const juml_open_options *options = self->table->options;
    const juml_sample *sample = &self->sample;
    bool possible =
        sample->separator == ',' && sample->columns == 2 && !options->separator && !options->decimal;
    for (int64_t row = first; possible && row < sample->count; row++)
        possible = juml_form_in(juml_sample_form(cells_of(self, row), 0, NULL), JUML_INTEGERS) &&
                   (cells_of(self, row)->count == 1 ||
                    juml_sample_form(cells_of(self, row), 1, NULL) == JUML_FORM_NATURAL);
    return possible;
}

/* Two columns of integers would have two names, and no cell such as 05. */
static juml_status check_commas(const study *self, int64_t first)
{
    if (!may_be_decimal_commas(self, first))
        return JUML_OK;
    for (int64_t row = first; row < self->sample.count; row++) {
        char *const *cells = cells_of(self, row)->items;
        if (cells_of(self, row)->count == 2 &&
            ((first > 0 && cells_of(self, first - 1)->count == 1) || (cells[1][0] == '0' && cells[1][1])))
            return juml_fail(JUML_ERROR_DATA,
                             "%s, line %" PRId64 ": '%.30s,%.30s' could be one number or two; say which with "
                             "--decimal , or --separator ,",
                             self->table->path, line_of(self, row), cells[0], cells[1]);
    }
    return JUML_OK;
}

/* A title just above data might be a header that does not match it. */
static juml_status check_last_title(const study *self, int64_t row)
{
    const juml_table *table = self->table;
    const int64_t cells = filled(self, row);
    if (cells < 2 || table->options->header == JUML_HEADER_NO)
        return JUML_OK;
    if (!fits(self, row) && has_words_above_numbers(self, row) && self->sample.separator != ' ')
        return juml_fail(JUML_ERROR_DATA,
                         "%s, line %" PRId64 ": there are %" PRId64 " names, but the rows below have %" PRId64
                         " cells; mend the header, or use --header no if this is a title",
                         table->path, line_of(self, row), cells, table->columns);
    juml_warn(table->context, "%s, line %" PRId64 " is skipped as a title; the columns have no names",
              table->path, line_of(self, row));
    return JUML_OK;
}

static juml_status take_names(juml_table *table, const juml_cells *cells)
{
    if (cells->count < table->columns)
        JUML_TRY(juml_names_add(&table->header, ""));
    for (int64_t i = 0; table->header.count < table->columns; i++)
        JUML_TRY(juml_names_add(&table->header, juml_text_unguard(cells->items[i])));
    return JUML_OK;
}

static juml_status take_header(const study *self, int64_t row)
{
    juml_table *table = self->table;
    table->body = self->sample.rows[row].end;
    if (cells_of(self, row)->bad_quote)
        return juml_fail(JUML_ERROR_FILE, "%s, line %" PRId64 ": a quote in the header is not closed",
                         table->path, line_of(self, row));
    if (!fits(self, row) && !is_header_of_r(self, row))
        return juml_fail(JUML_ERROR_DATA,
                         "%s, line %" PRId64 ": there are %" PRId64 " names, but the rows below have %" PRId64
                         " cells; mend the header",
                         table->path, line_of(self, row), cells_of(self, row)->count, table->columns);
    return take_names(table, cells_of(self, row));
}

/* NumPy writes its header as a comment. */
static bool comment_has_names(const study *self)
{
    const juml_cells *comment = &self->sample.comment;
    const juml_header asked = self->table->options->header;
    return juml_cells_fit(comment, self->sample.columns) && juml_sample_count(comment, JUML_WORDS) > 0 &&
           asked != JUML_HEADER_NO && (comment->count > 1 || has_wanted_name(self, comment));
}

static juml_status find_body(study *self)
{
    juml_table *table = self->table;
    const juml_header asked = table->options->header;
    const int64_t header = asked == JUML_HEADER_NO ? NONE : find_header_of_words(self);
    if (header != NONE)
        return take_header(self, header);

    int64_t first = 0;
    while (first + 1 < self->sample.count && is_title(self, first) &&
           !(asked == JUML_HEADER_YES && is_wide_enough(self, first)))
        first++;
    table->body = self->sample.rows[first].start;
    bool is_header = asked == JUML_HEADER_YES;
    JUML_TRY(check_commas(self, first));
    if (first == 0 && self->numeric_columns > 0 && comment_has_names(self) && !is_header)
        JUML_TRY(take_names(table, &self->sample.comment));
    else if (asked == JUML_HEADER_DETECT)
        JUML_TRY(judge_first_row(self, first, &is_header));
    if (is_header)
        return take_header(self, first);
    return first > 0 ? check_last_title(self, first - 1) : JUML_OK;
}

static juml_status find_layout(study *self)
{
    juml_table *table = self->table;
    JUML_TRY(juml_sample_take(&self->sample, &table->input, table->options));
    table->columns = self->sample.columns;
    if (table->columns == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows, only empty lines or comments", table->path);
    if (table->columns > JUML_MAX_CELLS)
        return juml_fail(JUML_ERROR_DATA, "%s has more than %d columns, which is the limit for a table",
                         table->path, JUML_MAX_CELLS);
    JUML_TRY(find_numeric_columns(self));
    table->dialect = (juml_dialect){self->sample.separator, self->numeric[0]};
    return find_body(self);
}

juml_status juml_table_find_layout(juml_table *table, const juml_names *names)
{
    study self = {.table = table, .wanted = names};
    const juml_status status = find_layout(&self);
    juml_sample_clear(&self.sample);
    free(self.numeric);
    return status;
}
