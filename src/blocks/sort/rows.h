/* A dataset's rows as sorting and selection see them: plain values, of which some are kept. */
#ifndef JUML_BLOCKS_SORT_ROWS_H
#define JUML_BLOCKS_SORT_ROWS_H

#include "blocks/sort/keyed.h"
#include "data/dataset.h"

typedef struct juml_rows {
    juml_source *source; /* retained, and rescaled if the dataset is */
    const uint8_t *kept; /* the dataset's; NULL if all are */
    int64_t count;       /* of this rank's kept rows */
} juml_rows;

/* COLLECTIVE. Refuses sample weights. The caller releases the source, also after a failure. */
juml_status juml_rows_of(juml_dataset *screened, juml_rows *rows);

/* One column of the kept rows: its values, or its keys with the rows' places in the share. */
void juml_rows_copy_column(const juml_rows *rows, int64_t column, void *values);
void juml_rows_list_keys(const juml_rows *rows, int64_t column, juml_keyed *keys);

/* Copies the rows of `size` bytes that `order` stands for. */
void juml_gather(const void *from, int64_t size, const juml_keyed *order, int64_t count, int threads,
                 void *to);

#endif
