/* Names come from files, so they may hold any bytes. Text is UTF-8; what is not is shown as \xNN. */
#ifndef JUML_CLI_ESCAPE_H
#define JUML_CLI_ESCAPE_H

#include <stdio.h>

void escape_start(void);

/* Writes valid UTF-8. */
void escape_invalid(FILE *stream, const char *text);

/* Writes nothing that a terminal would obey, and returns its width. A NULL stream only measures. */
int escape_unprintable(FILE *stream, const char *text);

#endif
