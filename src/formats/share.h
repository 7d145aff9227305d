/* Writing a rank's share into the place that a format has made for an array in a draft. All are local. */
#ifndef JUML_FORMATS_SHARE_H
#define JUML_FORMATS_SHARE_H

#include "data/source.h"
#include "formats/replace.h"

/* Stores `count` cells, which lie in a row, as they are to be in the file. */
typedef void juml_encoder(const void *user, const void *cells, int64_t count, char *encoded);

typedef struct juml_placement {
    int64_t offset;         /* of the first row */
    const int64_t *offsets; /* or, if each column lies by itself, of each column's first cell */
    int64_t cell_size;      /* in the file */
    juml_encoder *encode;   /* NULL to write the cells as they are */
    const void *user;
} juml_placement;

juml_status juml_write_share(juml_source *source, juml_draft *draft, juml_placement place);

#endif
