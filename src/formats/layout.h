/* An array of any number of axes seen as a matrix, for the formats that hold such arrays. */
#ifndef JUML_FORMATS_LAYOUT_H
#define JUML_FORMATS_LAYOUT_H

#include "data/source.h"

/* Axes are in the order in which the user knows them. */
typedef struct juml_layout {
    int axes;
    int64_t shape[JUML_MAX_AXES];
    int64_t chunk[JUML_MAX_AXES]; /* the pieces in which it is stored; zeros if it has none */
    bool is_reversed;             /* the file has the first axis running fastest, as Fortran and MATLAB do */
    int64_t cell_size;
    uint64_t features; /* a bit for each axis that counts columns; the others count rows */
} juml_layout;

typedef struct juml_box {
    int64_t start[JUML_MAX_AXES], count[JUML_MAX_AXES];
} juml_box;

static inline bool juml_is_feature_axis(const juml_layout *layout, int axis)
{
    return layout->features >> axis & 1;
}

typedef struct juml_shape_text {
    char text[160];
} juml_shape_text;

/* Such as "150 x 4", or with names "12 (time) x 40 (station)". `names` may be NULL. */
juml_shape_text juml_layout_spell(const juml_layout *layout, const juml_names *names);

/* Refuses a scalar. What it accepts has a size in bytes that fits 64 bits, and so has any part of it. */
juml_status juml_layout_check(const juml_layout *layout, const char *name);

/* Takes `choice` for the feature axis: a number or one of `names`, several with commas between, or "none".
 * For NULL the samples lie on the first axis, and all others are features. */
juml_status juml_layout_choose(juml_layout *layout, const char *name, const char *choice,
                               const juml_names *names);

/* Counts a chunk with cells of this size against the memory limit, or refuses it with the memory needed. */
juml_status juml_layout_afford(const juml_layout *layout, int64_t cell_size, juml_source *source);

/* The cells of one row, or of the whole array. */
int64_t juml_layout_cells(const juml_layout *layout, bool of_a_row);

/* Sets the rows, the columns and the grid. */
void juml_layout_count(const juml_layout *layout, juml_schema *schema);

/* Whether the array has the cells in the order of the matrix. */
bool juml_layout_is_in_order(const juml_layout *layout);

/* The place in the file's order of an axis, and the axis in a place. */
static inline int juml_stored_axis(const juml_layout *layout, int axis)
{
    return layout->is_reversed ? layout->axes - 1 - axis : axis;
}

/* --- boxes.c --- */

/* Stores the cells of a box, in the file's order. The box has the file's order of axes too. */
typedef juml_status juml_box_reader(void *user, const juml_box *box, void *cells);

/* Reads rows of the matrix as a few boxes, each in tiles of whole chunks. */
juml_status juml_layout_read(const juml_layout *layout, int64_t first, int64_t rows, juml_box_reader *read,
                             void *user, void *out);

/* Shows `read` a box in such tiles, with room for the cells of each. `part` has the user's order of axes. */
juml_status juml_layout_visit(const juml_layout *layout, const juml_box *part, juml_box_reader *read,
                              void *user);

/* --- plain.c: an array that lies in one piece of a file --- */

typedef struct juml_plain_array {
    const juml_layout *layout;
    juml_box extent; /* the part of the array that it holds, in the file's order of axes */
    int descriptor;
    int64_t offset;
    const char *name;
} juml_plain_array;

/* A juml_box_reader, whose user is a juml_plain_array. */
juml_status juml_read_plain_box(void *array, const juml_box *box, void *cells);

/* For a scratch file. */
juml_status juml_write_plain_box(const juml_plain_array *array, const juml_box *box, void *cells);

/* --- stage.c --- */

/* A chunk may reach over many steps of a long reading: one that holds a whole map, say, where the features
 * are time steps. So that each is decoded only once, such a band of chunks is first copied to a scratch file.
 * Zeroed, a stage is empty. */
typedef struct juml_stage {
    juml_plain_array copy;
    int64_t first, end; /* the rows that it holds */
} juml_stage;

/* juml_layout_read() by way of a stage, where the source's read_end makes that pay. */
juml_status juml_stage_read(juml_stage *stage, const juml_source *source, const juml_layout *layout,
                            int64_t first, int64_t rows, juml_box_reader *read, void *user, void *out);
void juml_stage_clear(juml_stage *stage);

#endif
