/* An HDF5 dataset, or one member of it, seen as a matrix of which each rank reads its own rows. */
#ifndef JUML_FORMATS_HDF5_ARRAY_H
#define JUML_FORMATS_HDF5_ARRAY_H

#include "formats/hdf5/library.h"
#include "formats/layout.h"
#include "formats/stamp.h"

/* The attributes with which a save tells a later read how to see a dataset. */
#define JUML_HDF5_COLUMN_NAMES "column_names"
#define JUML_HDF5_FEATURE_AXIS "juml_feature_axis"

typedef struct juml_hdf5_array {
    juml_context *context;
    const char *title; /* for messages */
    juml_stamp stamp;
    char *name;          /* within the file */
    hid_t file, dataset; /* negative while it is closed */
    hid_t memory_type;   /* of a cell */
    juml_layout layout;

    juml_stamp plain; /* the file in which its cells lie just as they will in memory; or zeros */
    int64_t plain_offset;
    int64_t read_to;           /* the row after those last read, or 0 */
    int64_t cache_bytes;       /* while it is open with a cache */
    const juml_source *source; /* of which it has the numbers; or NULL */
    juml_stage stage;
} juml_hdf5_array;

/* Opens a dataset of an open file, and finds its shape. juml_hdf5_array_clear() must follow, whatever this
 * returns. The caller then sets the memory type, the cell size and the feature axes. */
juml_status juml_hdf5_array_open(juml_context *context, hid_t file, const char *path, const char *name,
                                 const char *title, juml_hdf5_array *array);
void juml_hdf5_array_clear(juml_hdf5_array *array);

/* Closes the file until the next read, once it has noted how best to read it. */
juml_status juml_hdf5_array_rest(juml_hdf5_array *array);

/* Local. */
juml_status juml_hdf5_read_rows(juml_hdf5_array *array, int64_t first, int64_t rows, void *out);

/* Where in its file a dataset has `cells` values of `memory_type` in one piece; -1 if it has not. */
int64_t juml_hdf5_locate(hid_t dataset, hid_t memory_type, int64_t cells);

/* --- save.c --- */

/* COLLECTIVE. Adds an unwritten dataset to a draft that is an HDF5 file, and says where its values go. */
juml_status juml_hdf5_make_room(const juml_source *source, const char *name, juml_draft *draft,
                                int64_t *offset);

/* Local. Writes this rank's rows there, once all room is made. */
juml_status juml_hdf5_write_share(juml_source *source, juml_draft *draft, int64_t offset);

#endif
