#include "backend/filter.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/order.h"

#include <math.h>

/* The error grows with a row's distance from the origin, so the origin goes among the points: to the median
 * of a few, which a stray one cannot drag away. */
static double typical_value(const juml_points *points, int64_t columns, int64_t column)
{
    enum { FEW = 9 };
    double values[FEW];
    const int64_t count = juml_min(points->count, FEW);
    for (int64_t i = 0; i < count; i++)
        values[i] = points->values[juml_cut(points->count, count, i) * columns + column];
    qsort(values, (size_t)count, sizeof *values, juml_compare_doubles);
    return values[count / 2];
}

/* Let y be a row and z a point, both from the origin, and u = 2^-24. Rounding them to float changes |y - z|^2
 * by at most 2u (|y| + |z|)^2, and adding its three parts in float by at most (columns + 3) u (|y| + |z|)^2.
 * Since |z| <= |y| + |y - z|, that square is at most 2 (4 |y|^2 + |y - z|^2). The rest allows for terms of
 * higher order and for the rounding of the bounds that kernels derive. */
static double relative_error(int64_t columns)
{
    return 2.25 * (double)(columns + 12) * 0x1p-24;
}

/* Rounding moves a vector by at most sqrt(columns) / 2 steps, and a dot product by that times the other's
 * length. */
static juml_status add_coarse(int64_t count, int64_t columns, juml_filter *filter)
{
    enum { FEWEST_POINTS = 24, FEWEST_COLUMNS = 12, MOST_COLUMNS = 1 << 14 };
    if (count < FEWEST_POINTS || columns < FEWEST_COLUMNS || columns > MOST_COLUMNS)
        return JUML_OK;
    float greatest_norm = JUML_FILTER_FLOOR;
    for (int64_t p = 0; p < count; p++)
        greatest_norm = fmaxf(greatest_norm, filter->norms[p]);
    const double longest = 2 * sqrt((double)greatest_norm); /* of the points' vectors of factors */
    filter->coarse_step = (float)(longest / JUML_COARSE_STEPS);
    filter->coarse_error = (float)(1.02 * sqrt((double)columns) * filter->coarse_step);

    const int64_t groups = juml_divide_up(count, JUML_FILTER_GROUP);
    const int64_t pairs = juml_divide_up(columns, 2);
    int16_t *coarse = NULL;
    JUML_TRY(JUML_NEW(coarse, groups * pairs * JUML_FILTER_GROUP * 2));
    filter->coarse = coarse;
    const double steps = 1.0 / filter->coarse_step;
    for (int64_t group = 0; group < groups; group++)
        for (int64_t c = 0; c < columns; c++)
            for (int p = 0; p < JUML_FILTER_GROUP; p++)
                coarse[((group * pairs + c / 2) * JUML_FILTER_GROUP + p) * 2 + c % 2] =
                    (int16_t)lrint(filter->factors[(group * columns + c) * JUML_FILTER_GROUP + p] * steps);
    return JUML_OK;
}

juml_status juml_filter_create(const juml_points *points, int64_t columns, juml_filter *filter)
{
    *filter = (juml_filter){.error = (float)relative_error(columns)};
    if (points->metric != JUML_EUCLIDEAN || filter->error >= 1.0 / 16)
        return JUML_OK;

    const int64_t padded = juml_round_up(points->count, JUML_FILTER_GROUP);
    double *origin = NULL;
    JUML_TRY(JUML_NEW(origin, columns));
    filter->origin = origin;
    float *norms = NULL;
    JUML_TRY(JUML_NEW(norms, padded * (1 + columns)));
    float *factors = norms + padded;
    filter->norms = norms;
    filter->factors = factors;

    for (int64_t c = 0; c < columns; c++)
        origin[c] = typical_value(points, columns, c) * JUML_FILTER_UNIT;
    for (int64_t p = 0; p < points->count; p++) {
        float *lane = factors + (p - p % JUML_FILTER_GROUP) * columns + p % JUML_FILTER_GROUP;
        double norm = 0;
        for (int64_t c = 0; c < columns; c++) {
            const float z = (float)(points->values[p * columns + c] * JUML_FILTER_UNIT - origin[c]);
            lane[c * JUML_FILTER_GROUP] = -2 * z;
            norm += (double)z * z;
        }
        norms[p] = (float)norm;
    }
    for (int64_t p = points->count; p < padded; p++)
        norms[p] = INFINITY;
    return add_coarse(points->count, columns, filter);
}

void juml_filter_destroy(juml_filter *filter)
{
    free((void *)filter->origin);
    free((void *)filter->norms);
    free((void *)filter->coarse);
    *filter = (juml_filter){0};
}
