/* A lazy source that reads other sources as one. */
#ifndef JUML_DATA_JOIN_H
#define JUML_DATA_JOIN_H

#include "data/dataset.h"

#include <string.h>

static inline bool juml_same_encoding(const juml_schema *a, const juml_schema *b)
{
    return a->type == b->type && a->has_fill == b->has_fill &&
           (!a->has_fill || memcmp(a->fill.bytes, b->fill.bytes, juml_type_size(a->type)) == 0);
}

/* Lets `whole`, whose schema is complete, read from the parts, which it retains. */
juml_status juml_join_attach_reader(juml_source *whole, juml_source *const *parts, int64_t count,
                                    juml_join direction);

#endif
