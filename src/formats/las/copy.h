/* The copy of one tile, with a dimension added: all that surrounds its points. */
#ifndef JUML_FORMATS_LAS_COPY_H
#define JUML_FORMATS_LAS_COPY_H

#include "formats/las/attributes.h"
#include "formats/replace.h"

typedef struct juml_las_dimension {
    const char *name; /* NULL to add none */
    juml_type type;
    const juml_cell *no_data; /* or NULL */
} juml_las_dimension;

typedef struct juml_las_copy {
    juml_las_file file; /* the original */
    bool is_compressed;
    juml_las_shape shape;
    uint8_t *descriptors; /* of all the extra bytes */
    int64_t descriptor_count;
    juml_laz_scheme scheme;
    int64_t points_start, chunks_start; /* in LAZ, the place of the table of chunks lies between them */
} juml_las_copy;

/* Lays out the copy of `copy->file`, which is open, or says why there can be none. */
juml_status juml_las_plan_copy(juml_las_copy *copy, const juml_las_dimension *added, bool compress);

/* Writes everything but the points. `totals` are running totals of the bytes of its `chunks`, from any start.
 */
juml_status juml_las_write_frame(const juml_las_copy *copy, const int64_t *totals, int64_t chunks,
                                 juml_draft *draft);

/* Closes the original too. It does nothing to a zeroed copy. */
void juml_las_close_copy(juml_las_copy *copy);

#endif
