/* What the formats share whose files hold several things by name. */
#include "formats/format.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

juml_status juml_contents_add(juml_contents *contents, const char *name, const char *format, ...)
{
    char description[320];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
    JUML_TRY(juml_names_add(&contents->descriptions, description));
    return juml_names_add(&contents->names, name);
}

void juml_contents_clear(juml_contents *contents)
{
    juml_names_clear(&contents->names);
    juml_names_clear(&contents->descriptions);
}

juml_listing juml_contents_list(const juml_contents *contents)
{
    juml_names entries = {0};
    for (int64_t i = 0; i < contents->names.count; i++) {
        char entry[256];
        (void)snprintf(entry, sizeof entry, "%.150s (%.100s)", contents->names.items[i],
                       contents->descriptions.items[i]);
        if (juml_names_add(&entries, entry) != JUML_OK)
            break;
    }
    const juml_listing listing =
        juml_names_list(entries.count == contents->names.count ? &entries : &contents->names);
    juml_names_clear(&entries);
    return listing;
}

bool juml_is_listed(const char *list, const char *name)
{
    name += strspn(name, "/");
    for (; list && *list; list += strspn(list, ",")) {
        list += strspn(list, "/");
        const size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

juml_status juml_name_columns(juml_schema *schema, const char *name)
{
    char *each = NULL;
    juml_status status = JUML_OK;
    for (int64_t c = 0; c < schema->columns && status == JUML_OK; c++) {
        status = juml_format(&each, "%s[%" PRId64 "]", name, c);
        if (status == JUML_OK)
            status = juml_names_add(&schema->column_names, schema->columns > 1 ? each : name);
    }
    free(each);
    return status;
}

juml_status juml_name_source(juml_source *source, const char *path, const juml_names *names)
{
    enum { MOST_SHOWN = 64 };
    JUML_TRY(juml_format(&source->name, "%s", path));
    for (int64_t i = 0; i < names->count && i <= MOST_SHOWN; i++)
        JUML_TRY(juml_format(&source->name, "%s%c%s", source->name, i ? ',' : ':',
                             i < MOST_SHOWN ? names->items[i] : "..."));
    return JUML_OK;
}

juml_status juml_open_columns(const juml_names *names, juml_part_opener *open, void *user,
                              juml_source **source)
{
    juml_source **parts = NULL;
    JUML_TRY(JUML_NEW(parts, names->count));
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < names->count && status == JUML_OK; i++)
        status = open(user, names->items[i], &parts[i]);
    if (status == JUML_OK)
        status = juml_source_join(parts, names->count, JUML_JOIN_COLUMNS, source);
    for (int64_t i = 0; i < names->count; i++)
        juml_source_release(parts[i]);
    free(parts);
    return status;
}
