#include "formats/table/traits.h"

#include "base/integers.h"

#include <math.h>

enum { MANY = 8 };

static int64_t count_above_numbers(const juml_sample *sample, int64_t row, int forms)
{
    int64_t count = 0;
    for (int64_t column = 0; column < sample->columns; column++)
        count += sample->numeric[column] && juml_form_in(juml_sample_form(sample, row, column, NULL), forms);
    return count;
}

/* Row names are text, or integers that rise unless they are quoted. */
static bool has_row_names(const juml_sample *sample, int64_t first)
{
    double previous = -1;
    for (int64_t row = first; sample->numeric[0] && row < sample->count; row++) {
        double name = 0;
        if (juml_sample_form(sample, row, 0, &name) != JUML_FORM_NATURAL ||
            (name <= previous && !sample->rows[row].starts_quoted))
            return false;
        previous = name;
    }
    return true;
}

/* R gives its row names no name. Without R's quotes, one name is more likely a title, and the extra cell
 * may come from a decimal comma. */
static bool is_header_of_r(const juml_sample *sample, int64_t row)
{
    const juml_sample_row *header = &sample->rows[row];
    if (header->cells.count != sample->columns - 1 || !has_row_names(sample, row + 1))
        return false;
    bool points = false;
    for (int64_t below = row + 1; !points && below < sample->count; below++)
        points = juml_cells_count(&sample->rows[below].cells, JUML_POINTS) > 0;
    return header->starts_quoted || (header->cells.count > 1 && (sample->separator != ',' || points));
}

juml_traits juml_traits_of(const juml_sample *sample, int64_t row)
{
    const juml_cells *cells = &sample->rows[row].cells;
    juml_traits traits = {
        .fits = juml_cells_fit(cells, sample->columns),
        .filled = cells->count - juml_cells_count(cells, 1 << JUML_FORM_EMPTY),
        .words = juml_cells_count(cells, JUML_WORDS),
        .numerals = juml_cells_count(cells, JUML_NUMERALS),
        .words_above_numbers = count_above_numbers(sample, row, JUML_WORDS),
        .numerals_above_numbers = count_above_numbers(sample, row, JUML_NUMERALS),
    };
    traits.may_name = traits.fits ? 2 * traits.filled >= sample->columns : is_header_of_r(sample, row);
    return traits;
}

/* How the numbers in a row follow one another. */
typedef struct series {
    double start, step; /* the first of each */
    int64_t steps, rises, even;
} series;

static series series_of(const juml_sample *sample, int64_t row)
{
    series found = {.start = NAN, .step = 1};
    double previous = NAN;
    for (int64_t column = 0; column < sample->columns; column++) {
        double value = 0;
        if (!juml_form_in(juml_sample_form(sample, row, column, &value), JUML_NUMBERS))
            continue;
        if (isnan(previous))
            found.start = value;
        else if (found.steps++ == 0)
            found.step = value - previous;
        found.rises += value > previous;
        found.even += value > previous && value - previous == found.step;
        previous = value;
    }
    return found;
}

static bool counts_up(series numbers)
{
    return numbers.step == 1 && numbers.even == numbers.steps &&
           (numbers.start == 0 || (numbers.steps > 0 && (numbers.start == 1 || numbers.start > 1000)));
}

/* A long one may have a gap or a slip of the pen. */
static bool is_regular(series numbers)
{
    return (numbers.steps >= 2 && counts_up(numbers)) ||
           (numbers.steps >= 3 && 4 * numbers.even >= 3 * numbers.steps) ||
           (numbers.steps >= MANY && numbers.rises == numbers.steps);
}

/* Such as "id,450,550,660". */
static bool names_bands(const juml_sample *sample, int64_t row, series numbers)
{
    return juml_sample_form(sample, row, 0, NULL) == JUML_FORM_WORD && numbers.steps >= 2 &&
           numbers.rises == numbers.steps;
}

/* One or two numbers make a pattern only as the sole integers above many rows. */
bool juml_row_is_lone_series(const juml_sample *sample, int64_t row)
{
    const int64_t rows_below = sample->count - row - 1;
    int64_t rising_below = 0;
    int64_t integers_below = 0;
    for (int64_t below = row + 1; below < sample->count; below++) {
        const series others = series_of(sample, below);
        rising_below += is_regular(others) || others.even == others.steps;
        integers_below += count_above_numbers(sample, below, JUML_INTEGERS);
    }
    const series numbers = series_of(sample, row);
    if (is_regular(numbers) && 2 * rising_below < rows_below)
        return true;
    if (count_above_numbers(sample, row, JUML_INTEGERS) != numbers.steps + 1)
        return false;
    return (counts_up(numbers) && rows_below >= MANY && integers_below == 0) ||
           (names_bands(sample, row, numbers) && integers_below < rows_below);
}

bool juml_row_is_default_of_pandas(const juml_sample *sample, int64_t row)
{
    const series numbers = series_of(sample, row);
    return juml_sample_form(sample, row, 0, NULL) == JUML_FORM_EMPTY && numbers.start == 0 &&
           counts_up(numbers) &&
           juml_cells_count(&sample->rows[row].cells, JUML_INTEGERS) == sample->columns - 1 &&
           has_row_names(sample, row + 1);
}

bool juml_row_is_quoted_apart(const juml_sample *sample, int64_t row)
{
    const juml_sample_row *top = &sample->rows[row];
    if (!top->starts_quoted || !top->ends_quoted || top->cells.count == 0)
        return false;
    bool apart = false;
    for (int64_t below = row + 1; below < sample->count; below++)
        apart |= !sample->rows[below].starts_quoted;
    if (sample->numeric[0])
        return apart && !juml_form_in(juml_sample_form(sample, row, 0, NULL),
                                      JUML_COMMAS | 1 << JUML_FORM_DECORATED | 1 << JUML_FORM_EMPTY);
    return apart && *top->cells.items[0] && !strpbrk(top->cells.items[0], " \t,;|#'\"\r\n");
}

bool juml_row_recurs(const juml_sample *sample, int64_t row)
{
    const juml_cells *cells = &sample->rows[row].cells;
    for (int64_t below = row + 1; below < sample->count; below++) {
        const juml_cells *others = &sample->rows[below].cells;
        for (int64_t column = 0; column < juml_min(cells->count, others->count); column++)
            if (*cells->items[column] && strcmp(cells->items[column], others->items[column]) == 0)
                return true;
    }
    return false;
}
