/* What a file has, and what a name in it means: to choose, and to say what else there is when a name is
 * wrong. */
#ifndef JUML_FORMATS_HDF5_CATALOGUE_H
#define JUML_FORMATS_HDF5_CATALOGUE_H

#include "formats/format.h"
#include "formats/hdf5/values.h"

/* Where the values of one column, or of an array of them, lie. */
typedef struct juml_hdf5_item {
    char dataset[PATH_MAX];
    const char *member; /* within the name that was looked up; or NULL */
    bool is_arrow;      /* the name is that of a group, with the dataset "data" and its companions */
} juml_hdf5_item;

/* Fails, with the choices, unless `name` is an item. */
juml_status juml_hdf5_find_item(hid_t file, const char *path, const char *name, juml_hdf5_item *item);

/* For the caller to close: the type of the dataset, or of its member unless that is NULL. */
hid_t juml_hdf5_item_type(hid_t dataset, const char *member);

/* Adds `name` if it is an item. For a table, which is a compound dataset or a group of equally long lists, it
 * adds the columns that the options prefer, or else those of numbers that they do not exclude. */
juml_status juml_hdf5_expand(hid_t file, const char *path, const char *name, const juml_open_options *options,
                             juml_names *items);

/* Adds the only array of numbers or table, or else the only array of text, that `exclude` does not name. */
juml_status juml_hdf5_choose(hid_t file, const char *path, const char *exclude, juml_names *names);

/* Adds every item. */
juml_status juml_hdf5_list(hid_t file, const char *path, juml_contents *contents);

/* "/a" and "a" are the same object. */
const char *juml_hdf5_relative(const char *name);

#endif
