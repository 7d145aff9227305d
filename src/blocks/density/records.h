/* Points as they travel: each a tag, then its coordinates, then its weight if there are weights. */
#ifndef JUML_BLOCKS_DENSITY_RECORDS_H
#define JUML_BLOCKS_DENSITY_RECORDS_H

#include "context/threads.h"
#include "data/dataset.h"

typedef struct juml_record {
    int64_t tag;
    double x[];
} juml_record;

typedef struct juml_records {
    int64_t count, columns;
    bool weighted;
    char *bytes; /* the owner frees it */
} juml_records;

static inline int64_t juml_record_size(const juml_records *records)
{
    return (1 + records->columns + records->weighted) * (int64_t)sizeof(double);
}

static inline juml_record *juml_record_at(const juml_records *records, int64_t index)
{
    return (juml_record *)(records->bytes + index * juml_record_size(records));
}

/* Replaces the records with `count` zeroed ones, if a cloud of as many fits this rank. */
juml_status juml_records_allocate(const juml_context *context, juml_records *records, int64_t count);

/* COLLECTIVE. Makes a dataset ready and resident, or refuses one that is too large with all that it would
 * need.
 */
juml_status juml_records_admit(juml_dataset *samples, juml_dataset **ready);

/* The kept rows of this rank's share of a ready dataset, tagged with their numbers. */
juml_status juml_records_read(juml_dataset *ready, bool with_weights, juml_records *records);

/* Weights become whole numbers, whose sums have no order. Rounding up lets ten tenths make one. Returns the
 * mass that stands for min_samples. */
int64_t juml_records_weigh(const juml_records *records, int64_t min_samples);

/* COLLECTIVE. Sends consecutive runs of the records to the ranks, and replaces them with those received. */
juml_status juml_records_exchange(juml_context *context, juml_records *records, const int64_t *send_counts,
                                  int64_t *receive_counts);

#endif
