/* Sorting as many items as stay in a core's cache. */
#ifndef JUML_BLOCKS_SORT_FINISH_H
#define JUML_BLOCKS_SORT_FINISH_H

#include "blocks/sort/kinds.h"

enum { JUML_FINISH_ITEMS = 1 << 16, JUML_FINISH_NOTES = 5 };

typedef struct juml_finisher {
    const juml_kind_of_item *kind;
    void *copy;      /* room for the items */
    uint16_t *notes; /* and for JUML_FINISH_NOTES about each */
} juml_finisher;

/* Stable. `to` may be `from`. */
void juml_finish(const juml_finisher *self, const void *from, void *to, int64_t count);

#endif
