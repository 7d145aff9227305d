/* A grid over a box, whose cells are numbered along a Z-shaped curve.
 *
 * Each of the 64 bits of a cell's number, from the highest, halves the axis along which cells are widest. So
 * the cells that share any prefix form a box, and points that are sorted by cell form a tree. */
#ifndef JUML_BLOCKS_DENSITY_GRID_H
#define JUML_BLOCKS_DENSITY_GRID_H

#include "blocks/density/records.h"
#include "blocks/sort/keyed.h"

enum { JUML_GRID_BITS = 64 };

/* Coordinates are halved, so that no width overflows. */
typedef struct juml_grid_axis {
    int64_t column;
    double low, width, cells;
    int bits;
    int table; /* where the bits that its position's lowest byte stands for are; higher bytes follow */
} juml_grid_axis;

typedef struct juml_grid {
    int axis_count;
    juml_grid_axis axes[JUML_GRID_BITS];
    uint64_t tables[JUML_GRID_BITS / 8 * 256];
} juml_grid;

/* `box` is the least values and then the greatest. A point outside it belongs to the nearest cell. */
void juml_grid_lay(juml_grid *grid, const double *box, int64_t columns);

uint64_t juml_grid_cell(const juml_grid *grid, const double *x);

/* Sets the key of each item to the cell of the record that it stands for. */
void juml_grid_locate(const juml_grid *grid, const juml_records *records, juml_keyed *items, int64_t count,
                      int threads);

/* The box around the records that some items stand for. */
void juml_box_around(const juml_records *records, const juml_keyed *items, int64_t count, double *box);

#endif
