#include "usage/options.h"

#include "base/units.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool says(const arguments *parsed, flag_id id, const char *word)
{
    return argument(parsed, id) && strcmp(argument(parsed, id), word) == 0;
}

static juml_status read_memory(const char *text, int64_t *memory)
{
    char *unit = NULL;
    const double number = strtod(text, &unit);
    *memory = juml_bytes_in(number, unit);
    if (*memory == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "--memory takes a size such as 500M or 2G, not '%s'", text);
    return JUML_OK;
}

static juml_status read_separator(const char *text, char *separator)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strcmp(text, "space") == 0)
        text = " ";
    if (strlen(text) != 1)
        return juml_fail(JUML_ERROR_ARGUMENT, "--separator takes one character, tab or space, not '%s'",
                         text);
    *separator = *text;
    return JUML_OK;
}

static juml_status read_table_options(const arguments *parsed, juml_open_options *tables)
{
    *tables = (juml_open_options)JUML_OPEN_DEFAULTS;
    if (argument(parsed, FLAG_HEADER))
        tables->header = says(parsed, FLAG_HEADER, "yes") ? JUML_HEADER_YES : JUML_HEADER_NO;
    if (argument(parsed, FLAG_DECIMAL))
        tables->decimal = *argument(parsed, FLAG_DECIMAL);
    if (argument(parsed, FLAG_SEPARATOR))
        JUML_TRY(read_separator(argument(parsed, FLAG_SEPARATOR), &tables->separator));
    return JUML_OK;
}

juml_status options_read_count(const arguments *parsed, flag_id id, int64_t least, int64_t *count)
{
    const char *text = argument(parsed, id);
    char *end = NULL;
    if (!text)
        return JUML_OK;
    errno = 0;
    *count = strtoll(text, &end, 10);
    if (end == text || *end || errno || *count < least)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s takes a whole number from %d up, not '%s'", flags[id].name,
                         (int)least, text);
    return JUML_OK;
}

juml_status options_read(const arguments *parsed, options *chosen)
{
    int64_t threads = 0;
    JUML_TRY(options_read_count(parsed, FLAG_THREADS, 1, &threads));
    chosen->threads = threads < INT_MAX ? (int)threads : INT_MAX;
    if (argument(parsed, FLAG_MEMORY))
        JUML_TRY(read_memory(argument(parsed, FLAG_MEMORY), &chosen->memory));
    chosen->skips_missing = says(parsed, FLAG_MISSING, "skip");
    return read_table_options(parsed, &chosen->tables);
}
