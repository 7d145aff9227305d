#include "formats/table/lines.h"

#include "base/integers.h"

#include <string.h>

juml_line juml_line_at(char *text)
{
    size_t length = strcspn(text, "\r\n\"");
    const bool has_quote = text[length] == '"';
    if (has_quote)
        length += strcspn(text + length, "\r\n");
    const int ending = text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != '\0';
    return (juml_line){text, (int64_t)length, (int64_t)length + ending, has_quote};
}

static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    for (int i = 0; i < JUML_LENGTH(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static bool is_comment(const char *text, juml_dialect dialect)
{
    return text[0] == '#' && (dialect.any_hash ? !is_spreadsheet_error(text) : !!strchr(" #\r\n", text[1]));
}

/* A lone "" is a row: it is how a table of one column shows a missing cell. */
static bool is_blank(const char *text, const char *end, char separator)
{
    int64_t quoted_cells = 0;
    for (; text < end; text++) {
        if (text[0] == '"' && text[1] == '"' && text[2] != '"') {
            quoted_cells++;
            text++;
        } else if (*text != separator && !juml_is_space(*text)) {
            return false;
        }
    }
    return quoted_cells != 1;
}

juml_line_kind juml_line_classify(const juml_line *line, juml_dialect dialect)
{
    const char *text = line->text;
    while (*text == ' ')
        text++;
    if (is_comment(text, dialect))
        return JUML_LINE_COMMENT;
    return is_blank(text, line->text + line->length, dialect.separator) ? JUML_LINE_BLANK : JUML_LINE_ROW;
}

/* A quote elsewhere, as in 5" disk, is an ordinary character. */
static bool starts_cell(const char *line, const char *quote, char separator)
{
    const char *at = quote;
    while (at > line && at[-1] != separator && juml_is_space(at[-1]))
        at--;
    return at == line || at[-1] == separator || (separator == ' ' && at < quote);
}

bool juml_line_ends_quoted(const juml_line *line, char separator, bool quoted)
{
    const char *end = line->text + line->length;
    for (const char *at = line->text; line->has_quote && at < end; at++) {
        if (*at != '"')
            continue;
        if (quoted && at[1] == '"')
            at++;
        else
            quoted = !quoted && starts_cell(line->text, at, separator);
    }
    return quoted;
}

juml_line_kind juml_cursor_next(juml_cursor *cursor, juml_dialect dialect, juml_line *lines)
{
    juml_line line = juml_line_at(cursor->text);
    const juml_line_kind kind = juml_line_classify(&line, dialect);
    *lines = line;
    cursor->line++;
    bool quoted = kind == JUML_LINE_ROW && juml_line_ends_quoted(&line, dialect.separator, false);
    while (quoted && line.size > 0) {
        line = juml_line_at(lines->text + lines->size);
        quoted = juml_line_ends_quoted(&line, dialect.separator, true);
        lines->length = lines->size + line.length;
        lines->size += line.size;
        cursor->line++;
    }
    cursor->text += lines->size;
    return kind;
}
