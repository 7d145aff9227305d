/* Reading the files that juml wrote for itself, models and checkpoints, in which all has a known type and
 * shape. */
#ifndef JUML_FORMATS_HDF5_STRICT_H
#define JUML_FORMATS_HDF5_STRICT_H

#include "estimator/settings.h"
#include "formats/hdf5/values.h"

typedef struct juml_word {
    char text[128];
} juml_word;

/* The failure for an attribute or a dataset that is not as it must be. */
juml_status juml_strict_unfit(const char *name);

bool juml_strict_holds(hid_t object, juml_type type);

/* Attributes of one number, and of one short word. */
juml_status juml_strict_number(hid_t object, const char *name, juml_type type, void *number);
juml_status juml_strict_word(hid_t object, const char *name, juml_word *value);

/* Whether it has this shape, and the file has all its bytes. */
bool juml_strict_is_stored_as(hid_t dataset, int axes, const int64_t *shape);

/* Negative unless its values are in one piece of this very file: neither external nor virtual. */
hid_t juml_strict_open(hid_t group, const char *name);

juml_status juml_strict_texts(hid_t group, const char *name, int axes, int64_t count, juml_names *texts);

/* A parameter that the file lacks is younger than the file, and keeps its default. */
juml_status juml_strict_parameters(hid_t parent, juml_settings *settings);

#endif
