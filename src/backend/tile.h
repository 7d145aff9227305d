/* Reading a tile on the host. Rows are numbered from the start of the share. */
#ifndef JUML_BACKEND_TILE_H
#define JUML_BACKEND_TILE_H

#include "backend/kernels.h"
#include "base/types.h"

#include <math.h>

static inline bool juml_tile_keeps(const juml_tile *tile, int64_t row)
{
    return !tile->kept || ((const uint8_t *)tile->kept->host)[row];
}

static inline double juml_tile_weight(const juml_tile *tile, int64_t row)
{
    return tile->weights ? ((const double *)tile->weights->host)[row] : 1;
}

/* The values that kernels see. */
static inline void juml_tile_read(const juml_tile *tile, int64_t row, int64_t rows, double *values)
{
    const int64_t columns = tile->columns;
    juml_convert((const char *)tile->values->host + row * columns * juml_type_size(tile->type), tile->type,
                 values, JUML_FLOAT64, rows * columns);
    for (int64_t i = 0; i < rows && tile->shift; i++)
        for (int64_t c = 0; c < columns; c++)
            values[i * columns + c] = (values[i * columns + c] - tile->shift[c]) * tile->factor[c];
}

static inline uint32_t juml_group_of(juml_groups groups, int64_t row)
{
    return groups.words ? ((const uint32_t *)groups.words->host)[row] & groups.mask : 0;
}

static inline double juml_seed_mass(const juml_tile *tile, const juml_seeding *job, int64_t row,
                                    double measure)
{
    return ceil(measure * (juml_tile_weight(tile, row) * job->weight_scale) * job->quantum);
}

#endif
