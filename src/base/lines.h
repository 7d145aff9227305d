/* Reading a file of text line by line, with the line's number in every complaint. */
#ifndef JUML_BASE_LINES_H
#define JUML_BASE_LINES_H

#include <juml/types.h>

/* `line` may be changed. It is not empty, and has no space at either end. */
typedef juml_status juml_line_reader(void *user, char *line, int64_t number);

/* Lines end in LF, CRLF or CR, and a backslash at the end joins the next, unless it is in a comment. */
juml_status juml_read_lines(const char *path, juml_line_reader *read, void *user);

/* Makes the last failure one of the file, with "PATH, line N: " before its message. */
juml_status juml_blame_line(const char *path, int64_t number, juml_status status);

/* Ends the line before any # and the space before that. Says whether anything is left. */
bool juml_drop_comment(char *line);

/* Cuts the next word off `*rest`; NULL if there is none. Spaces, commas and semicolons part words. */
char *juml_next_word(char **rest);

#endif
