/* A frame says where the cells of a grid lie, so that a result can be written as a map and two grids told
 * apart. It does not change once its maker has filled it in, so sources share it. */
#ifndef JUML_DATA_FRAME_H
#define JUML_DATA_FRAME_H

#include <juml/types.h>

enum { JUML_MAX_AXES = 32 };

typedef struct juml_axis {
    char *name;
    bool is_placed;     /* it has coordinates */
    bool is_even;       /* they are equally far apart */
    double first, last; /* those of the cells' centres */
    double step;        /* the mean distance from one to the next; 0 if that is not known */
} juml_axis;

typedef struct juml_frame {
    int references;
    int axes; /* as many as the rows have, and 1 for a list */
    int64_t shape[JUML_MAX_AXES];
    juml_axis axis[JUML_MAX_AXES];

    /* Of the last two axes. The corner of cell (row, column) is at x = t[0] + column t[1] + row t[2] and
     * y = t[3] + column t[4] + row t[5]. */
    bool is_map; /* they are known to be places on the ground, even if no transform describes them */
    bool has_transform;
    double transform[6];
    char *crs;        /* as WKT; or NULL */
    uint64_t mapping; /* a hash of its CF grid mapping, which may stand in for `crs`; or 0 */

    /* What only a format can tell, of frames that are not joined; or NULL. The first says whether two
     * descriptions mean one system. The second fails with JUML_ERROR_DATA if the coordinates of the last
     * `axes` differ, and is called only if both have it. */
    bool (*same_crs)(const struct juml_frame *a, const struct juml_frame *b);
    juml_status (*compare_coordinates)(const struct juml_frame *a, const struct juml_frame *b, int axes);

    char *name;            /* for messages */
    char *path, *variable; /* the netCDF variable whose coordinates a copy should have; or NULL */

    /* Grids that were joined end to end. Without axes of its own, this one only remembers them. */
    struct juml_frame **parts;
    int64_t part_count;
} juml_frame;

juml_status juml_frame_create(const char *name, int axes, const int64_t *shape, juml_frame **frame);

/* Both take NULL. */
juml_frame *juml_frame_retain(juml_frame *frame);
void juml_frame_release(juml_frame *frame);

/* The first of the grids that were joined; or the frame itself. */
const juml_frame *juml_frame_origin(const juml_frame *frame);

/* Sets the transform, and the coordinates of the last two axes with it. */
void juml_frame_place(juml_frame *frame, const double transform[6]);

/* Fails, with the cause, if it is known that the same cell of the two is not the same place. Both may be
 * NULL. */
juml_status juml_frame_compare(const juml_frame *a, const juml_frame *b);

/* The frame of sources that continue one another: longer along the first axis if the others agree, or with a
 * new first axis if all agree. The caller releases it, also after a failure. */
juml_status juml_frame_join(juml_frame *const *parts, int64_t count, juml_frame **joined);

#endif
