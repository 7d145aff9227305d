#include "problem.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"

#include <juml/random.h>

#include <float.h>

double problem_real(problem *self)
{
    return juml_random_real((uint64_t)self->recipe.rows, 0, self->draws++);
}

int64_t problem_below(problem *self, int64_t count)
{
    return (int64_t)(problem_real(self) * (double)count);
}

juml_status problem_array(const problem *self, int64_t size, juml_array *array)
{
    array->bytes = self->recipe.rows * size;
    array->host = juml_allocate(array->bytes, 1);
    return array->host ? JUML_OK : JUML_ERROR_MEMORY;
}

/* Between 2^-least and 2^greatest, of either sign. */
static double draw_magnitude(problem *self, int least, int greatest)
{
    const double fraction = 2 * problem_real(self) - 1;
    return ldexp(fraction, (int)problem_below(self, least + greatest + 1) - least);
}

static double draw_value(problem *self, int64_t blob, int64_t column)
{
    const bool single = self->recipe.type == JUML_FLOAT32;
    const double centre = 100 * juml_random_real(1, (uint64_t)blob, (uint64_t)column);
    switch (self->recipe.pattern) {
    case LATTICE:
        return (double)problem_below(self, 3);
    case OFFSET:
        return (single ? 1e6 : 2e9) + centre + 20 * problem_real(self);
    case FULL:
        return single ? draw_magnitude(self, 149, 127) : draw_magnitude(self, 1074, 1023);
    case DEEP:
        return draw_magnitude(self, 100, 100);
    case TINY:
        return ldexp(centre - 50 * problem_real(self), single ? -140 : -1060);
    default:
        return centre + 27 * problem_real(self) - (juml_type_is_unsigned(self->recipe.type) ? 0 : 60);
    }
}

static void draw_row(problem *self, char *row)
{
    const recipe *plan = &self->recipe;
    const size_t size = juml_type_size(plan->type);
    const int64_t blob = problem_below(self, plan->points);
    for (int64_t c = 0; c < plan->columns; c++) {
        const double value = draw_value(self, blob, c);
        const uint64_t bits = juml_random_bits(2, 0, self->draws);
        if (plan->pattern == FULL && !juml_type_is_float(plan->type))
            memcpy(row + c * size, &bits, size);
        else
            juml_convert(&value, JUML_FLOAT64, row + c * size, plan->type, 1);
    }
}

/* Leaves out scattered rows, and a run that covers a whole block. */
static bool draw_kept(problem *self, int64_t row)
{
    return row == 0 || (problem_below(self, 5) > 0 && (row < 500 || row > 800));
}

static juml_status draw_rows(problem *self)
{
    const recipe *plan = &self->recipe;
    const int64_t size = plan->columns * (int64_t)juml_type_size(plan->type);
    JUML_TRY(problem_array(self, size, &self->values));
    JUML_TRY(problem_array(self, 1, &self->kept));
    JUML_TRY(problem_array(self, sizeof(double), &self->weights));
    memset(self->values.host, 0xff, (size_t)self->values.bytes);
    uint8_t *kept = self->kept.host;
    double *weights = self->weights.host;
    for (int64_t row = 0; row < plan->rows; row++) {
        kept[row] = !(plan->options & MASKED) || draw_kept(self, row);
        weights[row] = !kept[row] ? NAN : row % 7 == 3 ? 0 : 0x1p-10 + fabs(draw_magnitude(self, 10, 4));
        if (kept[row])
            draw_row(self, (char *)self->values.host + row * size);
    }
    self->weight_bits = (juml_bits){-10 - DBL_MANT_DIG, 5};
    return JUML_OK;
}

static juml_status draw_rescaling(problem *self)
{
    JUML_TRY(JUML_NEW(self->shift, self->recipe.columns));
    JUML_TRY(JUML_NEW(self->factor, self->recipe.columns));
    for (int64_t c = 0; c < self->recipe.columns; c++) {
        self->shift[c] = 50 * problem_real(self);
        self->factor[c] = 0.01 + problem_real(self);
    }
    return JUML_OK;
}

/* As tight as can be, so that the sums have no room to spare. */
static juml_bits bits_of(double value)
{
    int high = 0;
    const uint64_t mantissa = (uint64_t)ldexp(fabs(frexp(value, &high)), DBL_MANT_DIG);
    return (juml_bits){high - DBL_MANT_DIG + __builtin_ctzll(mantissa), high};
}

static void widen_bits(problem *self, const double *row)
{
    for (int64_t c = 0; c < self->recipe.columns; c++) {
        if (row[c] == 0)
            continue;
        const juml_bits old = self->bits[c], new = bits_of(row[c]);
        const bool first = old.low == old.high;
        self->bits[c] =
            first ? new : (juml_bits){(int)juml_min(old.low, new.low), (int)juml_max(old.high, new.high)};
    }
}

static juml_status find_bits(problem *self)
{
    JUML_TRY(JUML_NEW(self->bits, self->recipe.columns));
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, self->recipe.columns));
    for (int64_t row = 0; row < self->recipe.rows; row++) {
        juml_tile_read(&self->tile, row, 1, values);
        if (juml_tile_keeps(&self->tile, row))
            widen_bits(self, values);
    }
    free(values);
    return JUML_OK;
}

static void draw_centre(problem *self, int64_t point)
{
    const int64_t columns = self->recipe.columns;
    double *centre = self->centres + point * columns;
    int64_t row = problem_below(self, self->recipe.rows);
    while (!juml_tile_keeps(&self->tile, row))
        row--;
    juml_tile_read(&self->tile, row, 1, centre);
    if (self->recipe.pattern != NEAR_TIES || point % 2 == 0)
        return;
    const int closeness = 18 + (int)problem_below(self, 36);
    for (int64_t c = 0; c < columns; c++)
        centre[c] = centre[c - columns] * (1 - ldexp(problem_real(self), -closeness));
}

static juml_status draw_points(problem *self)
{
    const recipe *plan = &self->recipe;
    JUML_TRY(JUML_NEW(self->centres, plan->points * plan->columns));
    JUML_TRY(JUML_NEW(self->scaled_centres, plan->points * plan->columns));
    int64_t high = self->bits[0].high;
    for (int64_t c = 0; c < plan->columns; c++)
        high = juml_max(high, self->bits[c].high);
    self->points = (juml_points){.count = plan->points,
                                 .values = self->scaled_centres,
                                 .scale = ldexp(1, (int)juml_min(JUML_SCALED_BITS - high, 1000)),
                                 .metric = plan->options & MANHATTAN ? JUML_MANHATTAN : JUML_EUCLIDEAN};
    for (int64_t point = 0; point < plan->points; point++)
        draw_centre(self, point);
    for (int64_t i = 0; i < plan->points * plan->columns; i++)
        self->scaled_centres[i] = self->centres[i] * self->points.scale;
    return JUML_OK;
}

juml_status problem_create(const recipe *plan, problem *self)
{
    *self = (problem){.recipe = *plan};
    JUML_TRY(draw_rows(self));
    if (plan->options & RESCALED)
        JUML_TRY(draw_rescaling(self));
    self->tile = (juml_tile){.values = &self->values,
                             .kept = plan->options & MASKED ? &self->kept : NULL,
                             .weights = plan->options & WEIGHTED ? &self->weights : NULL,
                             .type = plan->type,
                             .rows = plan->rows,
                             .columns = plan->columns,
                             .shift = self->shift,
                             .factor = self->factor};
    JUML_TRY(find_bits(self));
    return draw_points(self);
}

void problem_destroy(problem *self, juml_device *device)
{
    juml_array *arrays[] = {&self->values, &self->kept, &self->weights};
    for (int i = 0; i < JUML_LENGTH(arrays); i++) {
        device->kernels->release(device, arrays[i]);
        free(arrays[i]->host);
    }
    free(self->shift);
    free(self->factor);
    free(self->bits);
    free(self->centres);
    free(self->scaled_centres);
}

juml_status problem_sums(const problem *self, bool squares, juml_limbs *sums)
{
    return juml_limbs_create(self->recipe.points, self->recipe.columns, self->bits,
                             self->tile.weights ? &self->weight_bits : NULL, squares, sums);
}

juml_seeding problem_seeding(const problem *self, juml_array *words)
{
    const int cells = ilogb((double)self->recipe.rows * (double)self->recipe.columns) + 1;
    juml_seeding job = {.points = self->points,
                        .words = words,
                        .weight_scale = self->tile.weights ? juml_weight_scale(self->weight_bits) : 1,
                        .quantum = ldexp(1, 52 - cells - 2 * (JUML_SCALED_BITS + 1))};
    job.points.metric = JUML_EUCLIDEAN;
    job.points.count = juml_min(self->points.count, JUML_SEED_CANDIDATES);
    return job;
}

uint32_t problem_mask(const problem *self)
{
    uint32_t mask = 0;
    while (mask + 1 < self->recipe.points)
        mask = 2 * mask + 1;
    return mask;
}
