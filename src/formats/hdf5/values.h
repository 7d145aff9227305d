/* Types, text, and the attributes and datasets that are small enough to handle whole. Failures name `owner`,
 * the file or dataset as the user knows it. */
#ifndef JUML_FORMATS_HDF5_VALUES_H
#define JUML_FORMATS_HDF5_VALUES_H

#include "base/names.h"
#include "formats/hdf5/library.h"

/* The type that is nearest to an integer, enumeration or float type; false for any other. */
bool juml_hdf5_nearest_type(hid_t stored, juml_type *type);

/* Whether it is a compound of two parts, named as h5py or MATLAB name those of a complex number. */
bool juml_hdf5_is_complex(hid_t stored);

/* Whether it is a MATLAB array whose numbers stand for something else: characters, say. */
bool juml_hdf5_is_foreign_class(hid_t dataset);

/* Such as "float32", "text" or "compound". */
const char *juml_hdf5_type_name(hid_t stored);

/* --- Text in memory: an item is a terminated string or, for variable-length text, a pointer to one --- */

/* For the caller to close: the type to read stored text in, and the type to write it in. */
hid_t juml_hdf5_text_in_memory(hid_t stored);
hid_t juml_hdf5_text_in_file(int64_t width);

/* The longest's length, and at least 1. */
int64_t juml_hdf5_text_width(const juml_names *texts);

/* Points `texts` at `count` items. */
void juml_hdf5_point_at_texts(hid_t memory_type, const char *items, int64_t count, const char **texts);

/* Frees what HDF5 allocated for the items, if anything, but not the items. */
void juml_hdf5_free_texts(hid_t memory_type, const char *items, int64_t count);

/* --- Reading an open attribute or dataset --- */

hid_t juml_hdf5_type_of(hid_t object);
int64_t juml_hdf5_count(hid_t object);
bool juml_hdf5_is_text(hid_t object);
juml_status juml_hdf5_get(hid_t object, const char *owner, hid_t memory_type, void *values);
juml_status juml_hdf5_get_texts(hid_t object, const char *owner, juml_names *texts);

/* Adds nothing unless the object has an attribute of this name that holds text. */
juml_status juml_hdf5_get_text_attribute(hid_t object, const char *name, const char *owner,
                                         juml_names *texts);

/* --- Writing --- */

typedef struct juml_hdf5_place {
    hid_t parent;
    const char *owner;
    bool as_attribute; /* or else as a dataset */
} juml_hdf5_place;

/* A scalar has no axes. */
juml_status juml_hdf5_put(juml_hdf5_place place, const char *name, hid_t type, int axes, const int64_t *shape,
                          const void *values);
juml_status juml_hdf5_put_text(juml_hdf5_place place, const char *name, const char *text);
juml_status juml_hdf5_put_texts(juml_hdf5_place place, const char *name, const juml_names *texts);

/* For the caller to close. */
hid_t juml_hdf5_create_space(int axes, const int64_t *shape);

#endif
