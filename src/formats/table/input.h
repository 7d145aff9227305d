/* The bytes and lines of a file that may be gzipped. Offsets count the bytes after inflation, and going back
 * in a gzipped file means starting again. */
#ifndef JUML_FORMATS_TABLE_INPUT_H
#define JUML_FORMATS_TABLE_INPUT_H

#include "formats/table/lines.h"

#include <zlib.h>

/* What ends the reading of lines. It is no failure yet, since the reader may not know the line's number. */
typedef enum juml_flaw { JUML_FLAW_NONE, JUML_FLAW_NUL, JUML_FLAW_LENGTH } juml_flaw;

typedef struct juml_input {
    const char *path;
    gzFile file;
    bool compressed;
    int64_t size; /* on disk */

    int64_t offset; /* of the next line, which lies at buffer + used */
    char *buffer;
    int64_t used, filled, capacity;
    bool drained;
    juml_flaw flaw;
} juml_input;

/* juml_input_close() must follow, whatever this returns. */
juml_status juml_input_open(juml_input *input, const char *path);
void juml_input_close(juml_input *input);

/* Says where the next line starts. */
juml_status juml_input_seek(juml_input *input, int64_t offset);

/* The line is valid until the next call. Its size is 0 at the end of the file and at a flaw. */
juml_status juml_input_line(juml_input *input, juml_line *line);

/* Copies bytes that an earlier reading has shown to be there. */
juml_status juml_input_read(juml_input *input, int64_t offset, int64_t size, char *out);

/* The failure for a flaw, if it is one. */
juml_status juml_input_report(const juml_input *input, juml_flaw flaw, int64_t line);

/* The failure for a file that no longer holds what it did. */
juml_status juml_input_changed(const juml_input *input);

#endif
