#include "base/lines.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { PIECE = 1 << 16 };

static juml_status read_all(const char *path, FILE *file, char **text)
{
    int64_t size = 0, capacity = 0;
    do {
        JUML_TRY(juml_reserve(text, &capacity, size + PIECE + 1, 1));
        const size_t got = fread(*text + size, 1, PIECE, file);
        if (ferror(file))
            return juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
        if (memchr(*text + size, 0, got))
            return juml_fail(JUML_ERROR_FILE, "%s is not plain text; unpack it, or save it as UTF-8", path);
        size += (int64_t)got;
    } while (!feof(file));
    (*text)[size] = '\0';
    return JUML_OK;
}

static bool has_comment(const char *line, const char *end)
{
    return *line == '%' || memchr(line, '#', (size_t)(end - line));
}

/* Ends the line at `*rest`, and moves on to the next. Returns how many lines of the file it took. */
static int cut_line(char **rest)
{
    char *const line = *rest;
    for (int taken = 1;; taken++) {
        char *end = *rest + strcspn(*rest, "\r\n");
        *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        while (end > line && isspace((unsigned char)end[-1]))
            end--;
        if (end == line || end[-1] != '\\' || has_comment(line, end)) {
            *end = '\0';
            return taken;
        }
        memset(end - 1, ' ', (size_t)(*rest - end + 1));
    }
}

/* Text that was pasted from a web page has no-break spaces. */
static void mend_spaces(char *text)
{
    for (const char *from = text; (*text = *from); text++, from++)
        if (from[0] == '\xc2' && from[1] == '\xa0') {
            *text = ' ';
            from++;
        }
}

static juml_status walk(const char *path, char *rest, juml_line_reader *read, void *user)
{
    rest += strncmp(rest, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    mend_spaces(rest);
    for (int64_t number = 1; *rest;) {
        char *line = rest;
        const int taken = cut_line(&rest);
        line += strspn(line, " \t");
        JUML_TRY(juml_blame_line(path, number, *line ? read(user, line, number) : JUML_OK));
        number += taken;
    }
    return JUML_OK;
}

juml_status juml_read_lines(const char *path, juml_line_reader *read, void *user)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    char *text = NULL;
    juml_status status = read_all(path, file, &text);
    (void)fclose(file);
    if (status == JUML_OK)
        status = walk(path, text, read, user);
    free(text);
    return status;
}

juml_status juml_blame_line(const char *path, int64_t number, juml_status status)
{
    if (status == JUML_OK || status == JUML_ERROR_MEMORY)
        return status;
    return juml_fail(JUML_ERROR_FILE, "%s, line %" PRId64 ": %s", path, number, juml_last_error());
}

bool juml_drop_comment(char *line)
{
    size_t length = strcspn(line, "#");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return length > 0;
}

char *juml_next_word(char **rest)
{
    return strtok_r(*rest, " \t,;", rest);
}
