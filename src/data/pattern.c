/* A pattern of traffic from a dataset, which is read a few rows at a time. */
#include <juml/dataset.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/types.h"
#include "mapping/pattern.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { VALUES_AT_ONCE = 1 << 20 };

typedef struct reader {
    juml_dataset *matrix;
    juml_pattern *pattern;
    char *stored;
    double *row;
    int first_column; /* 1 if a column before it numbers the rows */
    int first_number; /* of the rows and the columns, 0 or 1; -1 until one tells */
} reader;

/* --- The numbers of rows and columns, as pandas and R save them --- */

/* A heading that says so decides, since the matrix may lack a column and so look square. */
static bool has_row_numbers(const juml_dataset *matrix)
{
    static const char *const headings[] = {"rank", "index", "from", "src", "source", "sender"};
    const char *name = juml_dataset_column_name(matrix, 0);
    for (int i = 0; name && i < JUML_LENGTH(headings); i++)
        if (strcasecmp(name, headings[i]) == 0)
            return true;
    return name && juml_dataset_columns(matrix) == juml_dataset_rows(matrix) + 1;
}

/* A pivot table leaves out the ranks that are silent, and may sort 10 before 2. */
static juml_status check_number(reader *self, const char *what, int64_t index, double number)
{
    if (self->first_number < 0)
        self->first_number = number == (double)index + 1;
    if (number == (double)(self->first_number + index))
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "a %s is numbered %g where %" PRId64
                     " is due; a square matrix has a row and a column for every rank, in order",
                     what, number, self->first_number + index);
}

static juml_status check_headings(reader *self)
{
    for (int to = 0; to < self->pattern->ranks; to++) {
        const char *name = juml_dataset_column_name(self->matrix, self->first_column + to);
        int64_t number = 0;
        if (name && juml_parse_integer(name, &number))
            JUML_TRY(check_number(self, "column", to, (double)number));
    }
    return JUML_OK;
}

/* --- The matrix --- */

static juml_status add_row(reader *self, int64_t from, const char *stored)
{
    const juml_type type = juml_dataset_type(self->matrix);
    const void *fill = juml_dataset_fill(self->matrix);
    juml_convert(stored, type, self->row, JUML_FLOAT64, self->first_column + self->pattern->ranks);
    JUML_TRY(self->first_column > 0 ? check_number(self, "row", from, self->row[0]) : JUML_OK);
    stored += self->first_column * juml_type_size(type);
    for (int to = 0; to < self->pattern->ranks; to++) {
        const double bytes = self->row[self->first_column + to];
        if (bytes == 0)
            continue;
        if (isnan(bytes) ||
            (fill && memcmp(stored + to * juml_type_size(type), fill, juml_type_size(type)) == 0))
            return juml_fail(JUML_ERROR_DATA,
                             "row %" PRId64 ", column %d (both from 0) has no value; write 0 for no traffic",
                             from, to);
        JUML_TRY(juml_pattern_add(self->pattern, from, to, bytes));
    }
    return JUML_OK;
}

static juml_status blame(const reader *self, juml_status status, const char *advice)
{
    return status == JUML_ERROR_DATA
               ? juml_fail(status, "%s: %s%s", juml_dataset_name(self->matrix), juml_last_error(), advice)
               : status;
}

static const char *why_not_square(const reader *self, int64_t rows, int64_t columns)
{
    if (columns == 3 && (rows > 4 || self->first_column > 0))
        return "; a list of senders, receivers and bytes must be Matrix Market, in an unpacked .mtx file";
    if (self->first_column > 0)
        return "; its first column is taken to number the rows";
    if (rows == columns + 1)
        return "; is the first row a header?";
    if (rows + 1 == columns)
        return "; does the first column number the rows?";
    return "";
}

static juml_status read_matrix(reader *self)
{
    const int64_t ranks = juml_dataset_rows(self->matrix), columns = juml_dataset_columns(self->matrix);
    if (juml_dataset_word(self->matrix, 0))
        return blame(self, juml_fail(JUML_ERROR_DATA, "it holds text, not bytes"), "");
    self->first_column = has_row_numbers(self->matrix);
    JUML_TRY(blame(self, juml_require_square(ranks, columns - self->first_column),
                   why_not_square(self, ranks, columns)));
    JUML_TRY(JUML_NEW(self->pattern, 1));
    JUML_TRY(blame(self, juml_pattern_set_ranks(self->pattern, (double)ranks), ""));
    JUML_TRY(blame(self, check_headings(self), ""));
    const int64_t step = juml_min(VALUES_AT_ONCE / ranks, ranks),
                  row_size = columns * (int64_t)juml_type_size(juml_dataset_type(self->matrix));
    JUML_TRY(JUML_NEW(self->stored, step * row_size));
    JUML_TRY(JUML_NEW(self->row, columns));
    for (int64_t row = 0; row < ranks; row++) {
        if (row % step == 0)
            JUML_TRY(juml_dataset_read(self->matrix, row, juml_min(step, ranks - row), self->stored));
        JUML_TRY(blame(self, add_row(self, row, self->stored + row % step * row_size), ""));
    }
    return JUML_OK;
}

juml_status juml_pattern_from_matrix(juml_dataset *matrix, juml_pattern **pattern)
{
    if (!matrix)
        return juml_pattern_deliver(juml_null_argument(__func__), NULL, pattern);
    reader self = {.matrix = matrix, .first_number = -1};
    const juml_status status = juml_context_agree(
        juml_dataset_context(matrix), pattern ? read_matrix(&self) : juml_null_argument(__func__));
    free(self.stored);
    free(self.row);
    return juml_pattern_deliver(status, self.pattern, pattern);
}
