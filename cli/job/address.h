/* PATH[:NAMES], where the path and the names may both hold colons, and one file may have many paths. */
#ifndef JUML_CLI_ADDRESS_H
#define JUML_CLI_ADDRESS_H

#include <juml/types.h>

typedef struct address {
    const char *path;
    const char *names; /* with commas between; NULL if there are none */
} address;

/* The path is the longest start of `text` that is a file, or else a folder. If there is none, it is split
 * like an output. */
juml_status address_of_input(const char *text, address *input);

/* The path ends at the last colon that follows a slash or an ending such as ".h5", unless a folder has that
 * colon. */
juml_status address_of_output(const char *text, address *output);

/* Whether there is something at `path` that is not a folder. */
bool is_file(const char *path);
bool is_folder(const char *path);

/* In any letter case. */
bool has_ending(const char *path, const char *ending);

/* The length of all but the last part. */
size_t folder_length(const char *path);

/* Whether the paths lead to one file, or would once it is made. */
bool same_file(const char *a, const char *b);

/* Whether one of the HDF5 `names` is `name`, a group above it or a part of it, however each is spelled. */
bool names_overlap(const char *names, const char *name);

#endif
