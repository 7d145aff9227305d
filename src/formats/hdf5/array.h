/* An HDF5 dataset seen as a matrix, of which each rank reads or writes its own rows. */
#ifndef JUML_FORMATS_HDF5_ARRAY_H
#define JUML_FORMATS_HDF5_ARRAY_H

#include "data/source.h"
#include "formats/hdf5/library.h"

/* The attributes with which a save tells a later read how to see a dataset. */
#define JUML_HDF5_COLUMN_NAMES "column_names"
#define JUML_HDF5_FEATURE_AXIS "juml_feature_axis"

typedef struct juml_hdf5_array {
    hid_t file, dataset;
    char *name;        /* within the file */
    hid_t memory_type; /* of a cell */
    int64_t cell_size;

    int axes;
    int64_t shape[H5S_MAX_RANK];
    int features_from, features_to; /* these axes, less the last, count columns; the others count rows */

    int64_t read_to; /* the row after those last read, or 0 */
    bool has_cache;
} juml_hdf5_array;

static inline bool juml_hdf5_is_feature_axis(const juml_hdf5_array *array, int axis)
{
    return axis >= array->features_from && axis < array->features_to;
}

/* Local. `source` gives the columns, the context, and a name for messages. */
juml_status juml_hdf5_read_rows(juml_hdf5_array *array, const juml_source *source, int64_t first,
                                int64_t rows, void *out);

/* COLLECTIVE. Adds an unwritten dataset to a draft that is an HDF5 file, and says where its values go. */
juml_status juml_hdf5_make_room(const juml_source *source, const char *name, juml_draft *draft,
                                int64_t *offset);

/* Local. Writes this rank's rows of a resident source there, once all room is made. */
juml_status juml_hdf5_write_share(const juml_source *source, juml_draft *draft, int64_t offset);

#endif
