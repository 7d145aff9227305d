/* What can be told of a path before its format is known. All are local. */
#ifndef JUML_FORMATS_PATHS_H
#define JUML_FORMATS_PATHS_H

#include <juml/types.h>

bool juml_is_folder(const char *path);

/* Fails unless `path` is a readable regular file with something in it. */
juml_status juml_check_readable(const char *path);

/* Whether `path` has one of the endings, in any letter case. */
bool juml_has_ending(const char *path, const char *endings);

/* Stores up to `size` of a file's first bytes, and returns how many it has; 0 if it cannot be read. */
int64_t juml_read_start(const char *path, void *bytes, int64_t size);

#endif
