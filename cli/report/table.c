#include "report/table.h"

#include "report/escape.h"

#include <math.h>
#include <stdbool.h>

/* Seven digits, but all those before the point, so that neighbouring coordinates or times stay apart. */
static int digits_for(double value)
{
    return fabs(value) >= 1e6 && fabs(value) < 1e15 ? (int)log10(fabs(value)) + 2 : 7;
}

spelled_value spell_value(const json_t *value)
{
    spelled_value number = {"-"};
    if (json_is_integer(value))
        (void)snprintf(number.text, sizeof number.text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits_for(json_real_value(value)),
                       json_real_value(value));
    if (json_is_boolean(value))
        (void)snprintf(number.text, sizeof number.text, "%s", json_is_true(value) ? "true" : "false");
    return number;
}

static int put(FILE *stream, const json_t *value)
{
    return escape_unprintable(stream,
                              json_is_string(value) ? json_string_value(value) : spell_value(value).text);
}

int print_value(const json_t *value)
{
    return put(stdout, value);
}

static void print_row(const json_t *row, const int *widths)
{
    for (size_t column = 0; column < json_array_size(row) && column < MOST_TABLE_COLUMNS; column++) {
        const json_t *cell = json_array_get(row, column);
        const int spare = widths[column] - put(NULL, cell);
        const int before = column == 0 && json_is_string(cell) ? 0 : spare;
        printf("  %*s", before, "");
        print_value(cell);
        printf("%*s", spare - before, "");
    }
    printf("\n");
}

void print_table(const json_t *rows)
{
    int widths[MOST_TABLE_COLUMNS] = {0};
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t column = 0; column < MOST_TABLE_COLUMNS; column++) {
            const json_t *cell = json_array_get(json_array_get(rows, row), column);
            const int width = cell ? put(NULL, cell) : 0;
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (size_t row = 0; row < json_array_size(rows); row++)
        print_row(json_array_get(rows, row), widths);
}
