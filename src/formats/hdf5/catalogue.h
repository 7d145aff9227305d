/* What datasets a file has: to choose one, and to say what else there is when a name is wrong. */
#ifndef JUML_FORMATS_HDF5_CATALOGUE_H
#define JUML_FORMATS_HDF5_CATALOGUE_H

#include "formats/hdf5/values.h"

typedef struct juml_hdf5_shape_text {
    char text[100];
} juml_hdf5_shape_text;

/* Such as "150 x 4 float32". */
juml_hdf5_shape_text juml_hdf5_spell_shape(hid_t dataset);

/* Adds the only array of numbers, or else the only one of text, that `exclude` does not name. */
juml_status juml_hdf5_choose(hid_t file, const char *path, const char *exclude, juml_names *names);

/* Fails, with the choices, unless `name` is a dataset. */
juml_status juml_hdf5_require_dataset(hid_t file, const char *path, const char *name);

/* "/a" and "a" are the same object. */
const char *juml_hdf5_relative(const char *name);

#endif
