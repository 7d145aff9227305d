/* Two ways to draw labels. Both are COLLECTIVE, take paired datasets, and leave marks for the caller to free.
 */
#ifndef JUML_FORMATS_PICTURE_CANVAS_H
#define JUML_FORMATS_PICTURE_CANVAS_H

#include "data/scan.h"

enum { JUML_LONGER_SIDE = 1600 };

typedef struct juml_canvas {
    int64_t width, height;
    int64_t zoom;   /* the side of a mark, in pixels */
    int64_t *marks; /* 0 for none; the lowest 24 bits are the colour */
} juml_canvas;

/* The first two columns of a ready dataset, from above. */
juml_status juml_mark_points(juml_dataset *points, juml_dataset *labels, juml_canvas *canvas);

/* The first map of a grid. Labels of several columns are probabilities, and mix their classes' colours. With
 * a `range`, they are amounts. */
juml_status juml_mark_map(const juml_source *grid, juml_dataset *labels, const juml_extremes *range,
                          juml_canvas *canvas);

#endif
