/* What a file says about its values besides storing them: which are missing, and whether they can be taken as
 * they are at all. */
#ifndef JUML_FORMATS_HDF5_CONVENTIONS_H
#define JUML_FORMATS_HDF5_CONVENTIONS_H

#include "data/source.h"
#include "formats/hdf5/values.h"

enum { JUML_HDF5_MAX_FILLS = 64 };

/* In the source's type, without repeats. */
typedef struct juml_hdf5_fills {
    int count;
    juml_cell cells[JUML_HDF5_MAX_FILLS];
} juml_hdf5_fills;

/* Refuses the datasets that HDF5 alone would read wrongly, or not at all. */
juml_status juml_hdf5_check_dataset(hid_t dataset, const char *name);

/* The part of that which names a compression filter that is not installed. */
juml_status juml_hdf5_check_filters(hid_t dataset, const char *name);
bool juml_hdf5_is_filtered(hid_t dataset);

/* Refuses a virtual dataset that lacks a part, for which HDF5 would make up values. It opens every part. */
juml_status juml_hdf5_check_parts(hid_t dataset, const char *name);

/* Finds the numbers that stand for a missing value, and makes the first the source's fill. `member` may be
 * NULL, and `in_memory` is the type in which a cell is read. */
juml_status juml_hdf5_find_fills(hid_t dataset, const char *member, hid_t in_memory, juml_source *source,
                                 juml_hdf5_fills *fills);

/* Turns the others into the first. */
void juml_hdf5_unify_fills(const juml_hdf5_fills *fills, juml_type type, void *values, int64_t count);

/* The words that stand for a missing value in a dataset of text. */
juml_status juml_hdf5_find_fill_words(hid_t dataset, const char *name, juml_names *words);

#endif
