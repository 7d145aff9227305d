/* Matrix Market files: a banner, comments, the size, and the entries, either as coordinates from 1 or as all
 * values column by column. A symmetric matrix lists one triangle. */
#include "base/lines.h"
#include "base/text.h"
#include "mapping/pattern.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef struct market {
    juml_pattern *pattern;
    bool has_banner, is_array, has_values, is_symmetric;
    int64_t line, announced, entries;
    int64_t row, column;  /* of an array's next value */
    bool has_triangle[2]; /* an entry below the diagonal, and one above */
} market;

static bool is(const char *word, const char *other)
{
    return word && strcasecmp(word, other) == 0;
}

static juml_status read_banner(market *self, char *line)
{
    const char *words[5];
    for (int i = 0; i < 5; i++)
        words[i] = juml_next_word(&line);
    self->is_array = is(words[2], "array");
    self->has_values = is(words[3], "integer") || is(words[3], "real") || is(words[3], "double") ||
                       is(words[3], "unsigned-integer");
    self->is_symmetric = is(words[4], "symmetric");
    self->has_banner = is(words[0], "%%MatrixMarket") && is(words[1], "matrix") &&
                       (self->is_array || is(words[2], "coordinate"));
    if (!self->has_banner)
        return juml_fail(JUML_ERROR_FILE,
                         "it should read like '%%%%MatrixMarket matrix coordinate integer general'");
    if (!self->has_values && (self->is_array || !is(words[3], "pattern")))
        return juml_fail(JUML_ERROR_FILE, "bytes are integer, real or a pattern, not '%s'",
                         words[3] ? words[3] : "");
    if (!self->is_symmetric && !is(words[4], "general"))
        return juml_fail(JUML_ERROR_FILE, "traffic is general or symmetric, not '%s'",
                         words[4] ? words[4] : "");
    return JUML_OK;
}

/* The line has so many whole numbers, then a value unless that is NULL, and no more. */
static bool read_numbers(char *line, int count, int64_t *numbers, double *value)
{
    const char *word = NULL;
    for (int i = 0; i < count; i++)
        if (!(word = strtok_r(line, " \t", &line)) || !juml_parse_integer(word, &numbers[i]) ||
            numbers[i] < 0)
            return false;
    return value ? juml_parse_real(line, value) : !strtok_r(line, " \t", &line);
}

static juml_status read_size(market *self, char *line)
{
    int64_t size[3] = {0};
    if (!read_numbers(line, self->is_array ? 2 : 3, size, NULL))
        return juml_fail(JUML_ERROR_FILE, "it should give the numbers of rows%s",
                         self->is_array ? " and columns" : ", columns and entries");
    JUML_TRY(juml_require_square(size[0], size[1]));
    JUML_TRY(juml_pattern_set_ranks(self->pattern, (double)size[0]));
    self->announced = !self->is_array      ? size[2]
                      : self->is_symmetric ? size[0] * (size[0] + 1) / 2
                                           : size[0] * size[0];
    return JUML_OK;
}

static juml_status read_entry(market *self, char *line)
{
    const int ranks = self->pattern->ranks;
    int64_t place[2] = {self->row + 1, self->column + 1};
    double bytes = 1;
    if (self->entries++ == self->announced)
        return juml_fail(JUML_ERROR_FILE, "only %" PRId64 " entries were announced", self->announced);
    if (!read_numbers(line, self->is_array ? 0 : 2, place, self->has_values ? &bytes : NULL))
        return juml_fail(JUML_ERROR_FILE, "an entry should be %s",
                         self->is_array     ? "one number"
                         : self->has_values ? "a row, a column and a number"
                                            : "a row and a column");
    if (place[0] < 1 || place[1] < 1 || place[0] > ranks || place[1] > ranks)
        return juml_fail(JUML_ERROR_FILE,
                         "row %" PRId64 ", column %" PRId64
                         " is outside the matrix, which counts from 1 to %d",
                         place[0], place[1], ranks);
    self->has_triangle[place[0] < place[1]] |= place[0] != place[1];
    if (self->is_symmetric && self->has_triangle[0] && self->has_triangle[1])
        return juml_fail(
            JUML_ERROR_FILE,
            "a symmetric matrix lists one triangle, and this has both; call it general in line 1");
    if (self->is_array && ++self->row == ranks) {
        self->column++;
        self->row = self->is_symmetric ? self->column : 0;
    }
    JUML_TRY(juml_pattern_add(self->pattern, place[0] - 1, place[1] - 1, bytes));
    return self->is_symmetric ? juml_pattern_add(self->pattern, place[1] - 1, place[0] - 1, bytes) : JUML_OK;
}

static juml_status read_line(void *user, char *line, int64_t number)
{
    market *self = user;
    self->line = number;
    if (!self->has_banner)
        return read_banner(self, line);
    if (*line == '%')
        return JUML_OK;
    return self->pattern->ranks == 0 ? read_size(self, line) : read_entry(self, line);
}

juml_status juml_read_market(const char *path, juml_pattern *self)
{
    market file = {.pattern = self, .line = 1};
    JUML_TRY(juml_read_lines(path, read_line, &file));
    if (self->ranks == 0)
        return juml_blame_line(path, file.line,
                               juml_fail(JUML_ERROR_FILE, "it ends before the matrix's size"));
    if (file.entries < file.announced)
        return juml_blame_line(path, file.line,
                               juml_fail(JUML_ERROR_FILE, "it ends after %" PRId64 " of %" PRId64 " entries",
                                         file.entries, file.announced));
    return JUML_OK;
}
