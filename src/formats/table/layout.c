/* Tells titles, header and data apart. Where a line of data could be lost by that, it warns or asks. */
#include "formats/table/traits.h"

#include <inttypes.h>

enum { NONE = -1 };

typedef struct study {
    juml_table *table;
    const juml_names *wanted;
    juml_header asked;
    juml_sample sample;
} study;

static const juml_cells *cells_of(const study *self, int64_t row)
{
    return &self->sample.rows[row].cells;
}

static int64_t line_of(const study *self, int64_t row)
{
    return self->sample.rows[row].start.line;
}

static bool is_plainly_data(const study *self, juml_traits row)
{
    return row.fits && 2 * row.numerals_above_numbers > self->sample.numeric_columns;
}

static bool is_made_of_names(juml_traits row)
{
    return row.fits ? row.words_above_numbers > 0 && row.numerals_above_numbers == 0 : row.numerals == 0;
}

/* Of several, the fullest is the header. Of equals it is the first, unless a gap sets that off as a title. */
static int64_t find_header_of_words(const study *self)
{
    const juml_sample *sample = &self->sample;
    int64_t header = NONE;
    int64_t fullest = 0;
    for (int64_t row = 0; sample->numeric_columns > 0 && row < sample->count; row++) {
        const juml_traits traits = juml_traits_of(sample, row);
        if (is_plainly_data(self, traits))
            break;
        const bool after_gap = row > 0 && line_of(self, row) > sample->rows[row - 1].end.line;
        if (is_made_of_names(traits) && traits.may_name && traits.filled + after_gap > fullest) {
            header = row;
            fullest = traits.filled;
        }
    }
    return header;
}

/* Such as "site,height,2020", or "150,4,setosa,versicolor,virginica". */
static bool is_mostly_names(juml_traits row)
{
    return row.fits && row.words_above_numbers > row.numerals;
}

/* A row of data with a cell too few is no title, and neither is one with a stray word. */
static bool is_title(const study *self, int64_t row)
{
    const juml_traits traits = juml_traits_of(&self->sample, row);
    const bool starts_with_number = juml_form_in(juml_sample_form(&self->sample, row, 0, NULL), JUML_NUMBERS);
    if (cells_of(self, row)->bad_quote || (traits.may_name && self->asked == JUML_HEADER_YES))
        return false;
    if (traits.fits)
        return is_mostly_names(traits) && (!traits.may_name || starts_with_number);
    if (traits.numerals == 0)
        return !traits.may_name || self->asked == JUML_HEADER_NO;
    return traits.words >= traits.numerals &&
           (traits.words_above_numbers > 0 || self->sample.numeric_columns == 0);
}

static bool has_wanted_name(const study *self, const juml_cells *cells)
{
    juml_number number;
    for (int64_t column = 0; column < cells->count; column++)
        if (juml_number_read(cells->items[column], &number) == JUML_FORM_WORD &&
            juml_names_find(self->wanted, cells->items[column]) >= 0)
            return true;
    return false;
}

static bool assume_header(const study *self, int64_t row)
{
    if (!has_wanted_name(self, cells_of(self, row)))
        juml_warn(self->table->context,
                  "%s, line %" PRId64
                  ": '%.60s' is taken as a column's name; say --header yes or --header no",
                  self->table->path, line_of(self, row), cells_of(self, row)->items[0]);
    return true;
}

/* For the first row below the titles, when it is not simply words above numbers. Among text, labels come
 * again and names do not. */
static bool seems_header(const study *self, int64_t row)
{
    const juml_sample *sample = &self->sample;
    const juml_traits traits = juml_traits_of(sample, row);
    if (!traits.may_name)
        return false;
    if (juml_row_is_quoted_apart(sample, row) || juml_row_is_default_of_pandas(sample, row))
        return true;
    if (sample->numeric_columns > 0)
        return is_mostly_names(traits) && assume_header(self, row);
    return has_wanted_name(self, cells_of(self, row)) ||
           (traits.words > 0 && !juml_row_recurs(sample, row) &&
            (row + 1 == sample->count || assume_header(self, row)));
}

static juml_status check_series(const study *self, int64_t row)
{
    if (!juml_traits_of(&self->sample, row).fits || !juml_row_is_lone_series(&self->sample, row))
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "%s, line %" PRId64 ": the numbers here could be the columns' names or a row of data; "
                     "say which with --header yes or --header no",
                     self->table->path, line_of(self, row));
}

/* Whether the rows from `first` on are all like 12,5. */
static bool may_be_decimal_commas(const study *self, int64_t first)
{
    const juml_open_options *options = self->table->options;
    const juml_sample *sample = &self->sample;
    bool possible =
        sample->separator == ',' && sample->columns <= 2 && !options->separator && !options->decimal;
    for (int64_t row = first; possible && row < sample->count; row++)
        possible =
            juml_form_in(juml_sample_form(sample, row, 0, NULL), JUML_INTEGERS) &&
            (cells_of(self, row)->count == 1 || juml_sample_form(sample, row, 1, NULL) == JUML_FORM_NATURAL);
    return possible;
}

/* Two columns of integers would have two names, and no cell such as 05. */
static juml_status check_commas(const study *self, int64_t first)
{
    if (!may_be_decimal_commas(self, first))
        return JUML_OK;
    const bool one_name = first > 0 && cells_of(self, first - 1)->count == 1;
    for (int64_t row = first; row < self->sample.count; row++) {
        char *const *cells = cells_of(self, row)->items;
        if (cells_of(self, row)->count == 2 && (one_name || (cells[1][0] == '0' && cells[1][1])))
            return juml_fail(JUML_ERROR_DATA,
                             "%s, line %" PRId64 ": '%.30s,%.30s' could be one number or two; say which with "
                             "--decimal , or --separator ,",
                             self->table->path, line_of(self, row), cells[0], cells[1]);
    }
    return JUML_OK;
}

static juml_status refuse_names(const study *self, int64_t row)
{
    return juml_fail(
        JUML_ERROR_DATA,
        "%s, line %" PRId64 ": there are %" PRId64 " names, but the rows below have %" PRId64
        " cells; mend the header or check --separator, or start the line with '# ' if it is a title",
        self->table->path, line_of(self, row), cells_of(self, row)->count, self->table->columns);
}

/* A title just above the data might be a header that does not match it, or a damaged row. */
static juml_status check_last_title(const study *self, int64_t row)
{
    const juml_traits traits = juml_traits_of(&self->sample, row);
    if (traits.filled < 2 || (self->asked == JUML_HEADER_NO && !traits.fits))
        return JUML_OK;
    if (!traits.fits && is_made_of_names(traits) && self->sample.separator != ' ')
        return refuse_names(self, row);
    juml_warn(self->table->context, "%s, line %" PRId64 " is skipped as a title", self->table->path,
              line_of(self, row));
    return JUML_OK;
}

static void warn_of_full_titles(const study *self, int64_t header)
{
    for (int64_t row = 0; row < header; row++) {
        const juml_traits traits = juml_traits_of(&self->sample, row);
        if (traits.fits && traits.may_name && traits.filled > 1) {
            juml_warn(self->table->context,
                      "%s, line %" PRId64 " is taken as the header; the lines above are skipped",
                      self->table->path, line_of(self, header));
            return;
        }
    }
}

/* Reading any column of numbers would stop at such a row, but a column of text would not. */
static void warn_of_units(const study *self, int64_t row)
{
    if (self->wanted->count == 0 || row == self->sample.count)
        return;
    const juml_traits traits = juml_traits_of(&self->sample, row);
    if (traits.fits && is_made_of_names(traits))
        juml_warn(self->table->context,
                  "%s, line %" PRId64 " has no numbers; if it holds units, start it with '# '",
                  self->table->path, line_of(self, row));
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
    const juml_traits traits = juml_traits_of(&self->sample, row);
    if (cells_of(self, row)->bad_quote)
        return juml_fail(JUML_ERROR_FILE,
                         "%s, line %" PRId64 ": a quote is never closed; close it or take it out",
                         self->table->path, line_of(self, row));
    if (!traits.fits && !traits.may_name)
        return refuse_names(self, row);
    self->table->body = self->sample.rows[row].end;
    return take_names(self->table, cells_of(self, row));
}

/* NumPy writes its header as a comment. Any comment would fit a single column. */
static bool comment_has_names(const study *self)
{
    const juml_cells *comment = &self->sample.comment;
    return self->sample.numeric_columns > 0 && juml_cells_fit(comment, self->sample.columns) &&
           juml_cells_count(comment, JUML_WORDS) > 0 &&
           (comment->count > 1 || has_wanted_name(self, comment));
}

static juml_status read_without_plain_header(const study *self)
{
    int64_t first = 0;
    while (first + 1 < self->sample.count && is_title(self, first))
        first++;
    self->table->body = self->sample.rows[first].start;
    JUML_TRY(check_commas(self, first));
    if (first > 0)
        JUML_TRY(check_last_title(self, first - 1));
    if (self->asked == JUML_HEADER_NO)
        return JUML_OK;
    if (self->asked == JUML_HEADER_YES || seems_header(self, first))
        return take_header(self, first);
    JUML_TRY(check_series(self, first));
    return first == 0 && comment_has_names(self) ? take_names(self->table, &self->sample.comment) : JUML_OK;
}

static juml_status find_layout(study *self)
{
    juml_table *table = self->table;
    JUML_TRY(juml_sample_take(&self->sample, &table->input, table->options));
    table->columns = self->sample.columns;
    table->dialect = (juml_dialect){self->sample.separator, self->sample.numeric[0]};
    const int64_t header = self->asked == JUML_HEADER_NO ? NONE : find_header_of_words(self);
    if (header == NONE)
        return read_without_plain_header(self);
    warn_of_full_titles(self, header);
    warn_of_units(self, header + 1);
    return take_header(self, header);
}

juml_status juml_table_find_layout(juml_table *table, const juml_names *names)
{
    study self = {.table = table, .wanted = names, .asked = table->options->header};
    const juml_status status = find_layout(&self);
    juml_sample_clear(&self.sample);
    return status;
}
