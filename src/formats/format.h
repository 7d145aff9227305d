/* The table of file formats. */
#ifndef JUML_FORMATS_FORMAT_H
#define JUML_FORMATS_FORMAT_H

#include "data/dataset.h"

#include <juml/files.h>

/* What a file holds: names that can be opened, and a few words on each. */
typedef struct juml_contents {
    juml_names names, descriptions;
    bool needs_names; /* none of them is the only choice that makes sense */
} juml_contents;

juml_status juml_contents_add(juml_contents *contents, const char *name, const char *format, ...)
    JUML_PRINTF(3);
void juml_contents_clear(juml_contents *contents);

/* "name (description), ..." for a message. */
juml_listing juml_contents_list(const juml_contents *contents);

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

    /* COLLECTIVE. The caller clears the contents, also after a failure. NULL for a format whose files hold
     * one thing. */
    juml_status (*list)(juml_context *context, const char *path, const juml_open_options *options,
                        juml_contents *contents);

    /* Local: refuses what save() would, whatever the values. NULL if it takes any source and any name. The
     * source is NULL while only the name is known. */
    juml_status (*admit)(const juml_source *source, const char *path, const char *name);

    /* Local: whether saving as `name`, which may be NULL, would replace something in the existing file
     * `path`. NULL if it always does. */
    juml_status (*replaces)(const char *path, const char *name, bool *replaces);

    /* Writes a source that is fit to scan through formats/replace.h. NULL for clouds, which juml_cloud_save()
     * writes. */
    juml_status (*save)(juml_source *source, const char *path, const char *name);
} juml_format_entry;

extern const juml_format_entry juml_netcdf_format, juml_hdf5_format, juml_npy_format, juml_las_format,
    juml_raster_format, juml_table_format;

/* Fills in what the caller's options, which may be NULL or from an older header, leave unsaid. */
juml_status juml_complete_options(const juml_open_options *options, juml_open_options *complete);

/* Whether `name` is among those in `list`, which has commas between and may be NULL. Leading slashes do not
 * count. */
bool juml_is_listed(const char *list, const char *name);

/* Names one column `name`, and several "name[0]" and so on. */
juml_status juml_name_columns(juml_schema *schema, const char *name);

/* Calls a source "PATH:NAMES". */
juml_status juml_name_source(juml_source *source, const char *path, const juml_names *names);

/* COLLECTIVE. Opens each of the names, which are at least one, and puts them side by side. */
typedef juml_status juml_part_opener(void *user, const char *name, juml_source **part);
juml_status juml_open_columns(const juml_names *names, juml_part_opener *open, void *user,
                              juml_source **source);

/* COLLECTIVE. Replaces one column of whole numbers with the words that they count, from 0. Without words, and
 * for any other source, it does nothing. The caller releases the source, also after a failure. */
juml_status juml_spell_classes(const juml_names *words, juml_source **source);

#endif
