/* Counts how often each pair of keys occurs among the rows of all ranks. */
#ifndef JUML_SELECTION_TALLY_H
#define JUML_SELECTION_TALLY_H

#include "data/scan.h"

typedef struct juml_tally_entry {
    uint64_t keys[2];
    int64_t count;
} juml_tally_entry;

/* Zeroed, it is empty. The caller frees the entries. */
typedef struct juml_tally {
    juml_tally_entry *entries;
    int64_t count, room;
} juml_tally;

juml_status juml_tally_add(juml_tally *tally, const uint64_t keys[2], int64_t count);

/* COLLECTIVE. Leaves `count` entries in the order of their keys. Nothing may be added after it. */
juml_status juml_tally_allreduce(juml_tally *tally, const juml_context *context);

/* The entry for keys that were added. */
juml_tally_entry *juml_tally_find(const juml_tally *tally, const uint64_t keys[2]);

/* A key for the one column of a row, which may be text. It refuses a value that is not finite. */
juml_status juml_key_of_row(const juml_dataset *dataset, const juml_tile *tile, int64_t row, uint64_t *key);

#endif
