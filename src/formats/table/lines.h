/* Where the lines and rows of a table's text begin and end. The text ends in a NUL. */
#ifndef JUML_FORMATS_TABLE_LINES_H
#define JUML_FORMATS_TABLE_LINES_H

#include <juml/types.h>

enum { JUML_MAX_ROW_BYTES = 32 << 20, JUML_MAX_CELLS = 1 << 20 };

typedef struct juml_dialect {
    char separator; /* ' ' stands for any run of spaces and tabs */
    bool any_hash;  /* "#1" starts a comment as "# 1" does, since no first cell looks like that */
} juml_dialect;

typedef struct juml_line {
    char *text;
    int64_t length, size; /* without and with the LF, CRLF or CR; the size is 0 at the end of the text */
    bool has_quote;
} juml_line;

typedef enum juml_line_kind { JUML_LINE_BLANK, JUML_LINE_COMMENT, JUML_LINE_ROW } juml_line_kind;

typedef struct juml_cursor {
    char *text;
    int64_t line; /* the number of the line at `text` */
} juml_cursor;

static inline bool juml_is_space(char c)
{
    return c == ' ' || c == '\t';
}

juml_line juml_line_at(char *text);

/* For a line that does not begin inside quotes. */
juml_line_kind juml_line_classify(const juml_line *line, juml_dialect dialect);

/* Whether a line of a row ends inside quotes, given whether it begins inside them. */
bool juml_line_ends_quoted(const juml_line *line, char separator, bool quoted);

/* Moves past one line, or past all the lines of a row whose quoted cells hold line ends. */
juml_line_kind juml_cursor_next(juml_cursor *cursor, juml_dialect dialect, juml_line *lines);

#endif
