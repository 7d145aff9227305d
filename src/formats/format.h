/* The table of file formats. */
#ifndef JUML_FORMATS_FORMAT_H
#define JUML_FORMATS_FORMAT_H

#include "data/dataset.h"

#include <juml/files.h>

/* open() and save() are COLLECTIVE. Their caller agrees on the outcome and charges the time to its phase. */
typedef struct juml_format_entry {
    const char *endings; /* of the files that it writes, such as ".csv .tsv" */

    /* Local: whether an existing file is of this format. NULL for the last in the table, which takes the
     * rest. */
    bool (*recognises)(const char *path);

    /* `path` is a readable regular file, or a folder of tiles. `names` is empty if none were given, and
     * `options` is complete. The source gets a name such as "scene.h5:samples". The caller checks it, and
     * releases it also after a failure. */
    juml_status (*open)(juml_context *context, const char *path, const juml_names *names,
                        const juml_open_options *options, juml_source **source);

    /* Local: whether saving as `name`, which may be NULL, would replace something in the existing file
     * `path`. NULL if it always does. */
    juml_status (*replaces)(const char *path, const char *name, bool *replaces);

    /* Writes a resident source through formats/replace.h. NULL for clouds, which juml_cloud_save() writes. */
    juml_status (*save)(const juml_source *source, const char *path, const char *name);
} juml_format_entry;

extern const juml_format_entry juml_hdf5_format, juml_las_format, juml_table_format;

/* Fills in what the caller's options, which may be NULL or from an older header, leave unsaid. */
juml_status juml_complete_options(const juml_open_options *options, juml_open_options *complete);

bool juml_is_folder(const char *path);

/* Fails unless `path` is a readable regular file with something in it. */
juml_status juml_check_readable(const char *path);

/* Whether `path` has one of the endings, in any letter case. */
bool juml_has_ending(const char *path, const char *endings);

#endif
