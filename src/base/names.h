/* A list that owns its strings. Zeroed, it is empty. After a failure it is still fit to clear. */
#ifndef JUML_BASE_NAMES_H
#define JUML_BASE_NAMES_H

#include <juml/types.h>

typedef struct juml_names {
    char **items;
    int64_t count, capacity;
} juml_names;

void juml_names_clear(juml_names *names);
juml_status juml_names_add(juml_names *names, const char *name);
juml_status juml_names_add_all(juml_names *names, const juml_names *more);

/* Adds the pieces of `text` between separators. */
juml_status juml_names_split(juml_names *names, const char *text, char separator);

/* NULL out of range. */
const char *juml_names_at(const juml_names *names, int64_t index);

/* -1 if absent. */
int64_t juml_names_find(const juml_names *names, const char *name);

/* For lists in byte order without repeats: finding in O(log n), and adding a name unless it is there. */
int64_t juml_names_search(const juml_names *sorted, const char *name);
juml_status juml_names_insert(juml_names *sorted, const char *name);

uint64_t juml_names_hash(uint64_t hash, const juml_names *names);

typedef struct juml_listing {
    char text[640];
} juml_listing;

/* "a, b, c", ending in "and 12 more" if the list is too long for a message. */
juml_listing juml_names_list(const juml_names *names);

/* "choose from: " and the list, after a guess if one name is close to `typed`; or that there are none. */
juml_listing juml_names_suggest(const juml_names *names, const char *typed);

#endif
