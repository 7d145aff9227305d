/* One of the things that a name in an HDF5 file can mean, made a source: a dataset, one member of a compound
 * dataset ("table/height"), or a group that holds a column in Arrow's way, as vaex writes them. */
#ifndef JUML_FORMATS_HDF5_COLUMN_H
#define JUML_FORMATS_HDF5_COLUMN_H

#include "formats/format.h"
#include "formats/hdf5/array.h"
#include "formats/hdf5/conventions.h"

typedef struct juml_hdf5_column {
    juml_hdf5_array values;
    juml_hdf5_array offsets; /* Arrow: where each row's text starts among the values; or zeros */
    juml_hdf5_array mask; /* Arrow: a byte that is set for a missing row, or a bit that is clear; or zeros */
    bool mask_has_bits;
    juml_type stored_type;
    juml_hdf5_fills fills;
} juml_hdf5_column;

typedef struct juml_hdf5_opening {
    juml_context *context;
    hid_t file;
    const char *path;
    const juml_open_options *options;
    size_t group_length; /* of the part that all the names share, which their columns' names leave out */
} juml_hdf5_opening;

/* A juml_part_opener, whose user is a juml_hdf5_opening. */
juml_status juml_hdf5_open_column(void *opening, const char *name, juml_source **source);

/* Stores 1 for each of the rows that the mask says is missing, and else 0. */
juml_status juml_hdf5_read_mask(juml_hdf5_column *column, int64_t first, int64_t rows, uint8_t *missing);

/* COLLECTIVE. Reads a source of text at once, or one of numbers as the names that `enumeration` has for them
 * if that is not negative. */
juml_status juml_hdf5_load_text(juml_source *source, hid_t text_type, hid_t enumeration);

#endif
