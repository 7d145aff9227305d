#include "base/names.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/spelling.h"

#include <inttypes.h>
#include <stdio.h>

void juml_names_clear(juml_names *names)
{
    for (int64_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (juml_names){0};
}

static juml_status insert_at(juml_names *names, int64_t index, const char *name, size_t length)
{
    JUML_TRY(juml_reserve(&names->items, &names->capacity, names->count + 1, sizeof *names->items));
    char *copy = NULL;
    JUML_TRY(JUML_NEW(copy, (int64_t)length + 1));
    memcpy(copy, name, length);
    memmove(names->items + index + 1, names->items + index, (size_t)(names->count - index) * sizeof(char *));
    names->items[index] = copy;
    names->count++;
    return JUML_OK;
}

juml_status juml_names_add(juml_names *names, const char *name)
{
    return insert_at(names, names->count, name, strlen(name));
}

juml_status juml_names_add_all(juml_names *names, const juml_names *more)
{
    for (int64_t i = 0; i < more->count; i++)
        JUML_TRY(juml_names_add(names, more->items[i]));
    return JUML_OK;
}

juml_status juml_names_split(juml_names *names, const char *text, char separator)
{
    for (;;) {
        const char *end = strchrnul(text, separator);
        JUML_TRY(insert_at(names, names->count, text, (size_t)(end - text)));
        if (*end == '\0')
            return JUML_OK;
        text = end + 1;
    }
}

const char *juml_names_at(const juml_names *names, int64_t index)
{
    return index >= 0 && index < names->count ? names->items[index] : NULL;
}

int64_t juml_names_find(const juml_names *names, const char *name)
{
    for (int64_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return i;
    return -1;
}

/* Whether the name is there; `*index` is its place either way. */
static bool locate(const juml_names *sorted, const char *name, int64_t *index)
{
    int64_t low = 0;
    for (int64_t high = sorted->count; low < high;) {
        *index = low + (high - low) / 2;
        const int order = strcmp(sorted->items[*index], name);
        if (order == 0)
            return true;
        if (order < 0)
            low = *index + 1;
        else
            high = *index;
    }
    *index = low;
    return false;
}

int64_t juml_names_search(const juml_names *sorted, const char *name)
{
    int64_t index = 0;
    return locate(sorted, name, &index) ? index : -1;
}

juml_status juml_names_insert(juml_names *sorted, const char *name)
{
    int64_t index = 0;
    return locate(sorted, name, &index) ? JUML_OK : insert_at(sorted, index, name, strlen(name));
}

uint64_t juml_names_hash(uint64_t hash, const juml_names *names)
{
    hash = juml_hash_integer(hash, (uint64_t)names->count);
    for (int64_t i = 0; i < names->count; i++)
        hash = juml_hash_text(hash, names->items[i]);
    return hash;
}

static void append_list(juml_listing *listing, const juml_names *names)
{
    enum { ROOM_FOR_LAST = 160 };
    for (int64_t i = 0; i < names->count; i++) {
        const size_t used = strlen(listing->text);
        const size_t room = sizeof listing->text - used;
        if (room < ROOM_FOR_LAST) {
            (void)snprintf(listing->text + used, room, " and %" PRId64 " more", names->count - i);
            return;
        }
        (void)snprintf(listing->text + used, room, "%s%.120s", i ? ", " : "", names->items[i]);
    }
}

juml_listing juml_names_list(const juml_names *names)
{
    juml_listing listing = {""};
    append_list(&listing, names);
    return listing;
}

juml_listing juml_names_suggest(const juml_names *names, const char *typed)
{
    if (names->count == 0)
        return (juml_listing){"it has none at all"};
    juml_listing listing = {"choose from: "};
    const char *closest = juml_closest_name(typed, (const char *const *)names->items, names->count);
    if (closest)
        (void)snprintf(listing.text, sizeof listing.text, "did you mean '%.120s'? Choose from: ", closest);
    append_list(&listing, names);
    return listing;
}
