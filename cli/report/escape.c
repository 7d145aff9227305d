#include "report/escape.h"

#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

enum { LAST_CHARACTER = 0x10FFFF, ESCAPE_WIDTH = sizeof "\\xNN" - 1 };

/* Only the character set: numbers keep their decimal point. */
void escape_start(void)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
}

static int escape(FILE *stream, const char *text, bool keeps_controls)
{
    int width = 0;
    while (*text) {
        mbstate_t state = {0};
        wchar_t character = 0;
        const size_t length = mbrtowc(&character, text, MB_CUR_MAX, &state);
        const bool is_valid = length <= MB_CUR_MAX && character <= LAST_CHARACTER;
        const bool keeps = is_valid && (keeps_controls || iswprint((wint_t)character));
        if (stream && keeps)
            (void)fwrite(text, 1, length, stream);
        else if (stream)
            (void)fprintf(stream, "\\x%02x", (unsigned char)*text);
        width += keeps ? wcwidth(character) : ESCAPE_WIDTH;
        text += keeps ? length : 1;
    }
    return width;
}

void escape_invalid(FILE *stream, const char *text)
{
    escape(stream, text, true);
}

int escape_unprintable(FILE *stream, const char *text)
{
    return escape(stream, text, false);
}
