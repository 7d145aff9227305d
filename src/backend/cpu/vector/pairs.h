/* Sorts the pairs of two packets into neighbours, strangers and doubtful ones, faster than their measures
 * could be taken.
 *
 * A measure is |a|^2 + |b|^2 - 2 a.b in float32, with a point of the packets as the origin and the radius as
 * the unit, so that neither offsets nor scales cost any digits. An overflow leaves the pair in doubt. */
#ifndef JUML_BACKEND_CPU_VECTOR_PAIRS_H
#define JUML_BACKEND_CPU_VECTOR_PAIRS_H

#include "backend/cpu/search.h"
#include "backend/cpu/vector/simd.h"

#include <float.h>

enum {
    PAIR_COLUMNS = 32, /* at a time */
    PAIR_VECTORS = JUML_LEAF_POINTS / FLOATS,
    PAIR_ROWS = FLOATS == 16 ? 4 : 2
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EACH_OF(v, count) UNROLLED for (int v = 0; v < (count); v++)

typedef union pair_line {
    float at[JUML_LEAF_POINTS];
    floats vectors[PAIR_VECTORS];
} __attribute__((aligned(VECTOR_BYTES))) pair_line;

typedef struct pair_side {
    pair_line columns[PAIR_COLUMNS];
    pair_line norms; /* squared, over all columns so far */
} pair_side;

INLINE void narrow_side(const double *values, int64_t stride, const double *origin, int64_t origin_stride,
                        int columns, double unit, pair_side *side)
{
    floats norms[PAIR_VECTORS];
    EACH_OF(v, PAIR_VECTORS) norms[v] = all_floats(0);
    for (int c = 0; c < columns; c++) {
        const doubles *x = (const doubles *)(values + c * stride);
        const doubles zero = all_doubles(origin[c * origin_stride]);
        EACH_OF(v, PAIR_VECTORS)
        {
            const floats narrow = narrow_doubles((x[0] - zero) * unit, (x[1] - zero) * unit);
            x += 2;
            side->columns[c].vectors[v] = narrow;
            norms[v] = fma_floats(narrow, narrow, norms[v]);
        }
    }
    EACH_OF(v, PAIR_VECTORS) side->norms.vectors[v] += norms[v];
}

typedef struct pairing {
    pair_side mine, theirs;
    pair_line products[JUML_LEAF_POINTS];
    float error, least, greatest; /* relative to the norms; and either side of the bound */
} pairing;

/* Adds some columns to the products of the lowest few of `points`. Returns those that may have neighbours. */
INLINE uint32_t sift_pair_rows(pairing *self, uint32_t *points, int columns, bool is_first,
                               uint32_t *possible)
{
    int rows[PAIR_ROWS];
    floats sums[PAIR_ROWS][PAIR_VECTORS];
    const uint32_t all = *points;
    EACH_OF(r, PAIR_ROWS)
    {
        rows[r] = __builtin_ctz(*points ? *points : all);
        *points &= *points - 1;
        EACH_OF(v, PAIR_VECTORS) sums[r][v] = all_floats(0);
    }
    for (int c = 0; c < columns; c++)
        EACH_OF(r, PAIR_ROWS)
        {
            const floats x = all_floats(self->mine.columns[c].at[rows[r]]);
            EACH_OF(v, PAIR_VECTORS)
            sums[r][v] = fma_floats(x, self->theirs.columns[c].vectors[v], sums[r][v]);
        }
    if (!is_first)
        EACH_OF(r, PAIR_ROWS) EACH_OF(v, PAIR_VECTORS) sums[r][v] += self->products[rows[r]].vectors[v];

    uint32_t hopeful = 0;
    EACH_OF(r, PAIR_ROWS)
    {
        uint32_t strangers = 0;
        EACH_OF(v, PAIR_VECTORS)
        {
            const floats norms = self->theirs.norms.vectors[v] + self->mine.norms.at[rows[r]];
            self->products[rows[r]].vectors[v] = sums[r][v];
            strangers |= lanes_below(fma_floats(norms, all_floats(self->error), all_floats(self->greatest)),
                                     fma_floats(sums[r][v], all_floats(-2), norms))
                         << v * FLOATS;
        }
        possible[rows[r]] = ~strangers;
        hopeful |= (uint32_t)(~strangers != 0) << rows[r];
    }
    return hopeful;
}

INLINE uint32_t certain_neighbours(const pairing *self, uint32_t row)
{
    uint32_t certain = 0;
    EACH_OF(v, PAIR_VECTORS)
    {
        const floats norms = self->theirs.norms.vectors[v] + self->mine.norms.at[row];
        certain |= lanes_below(fma_floats(self->products[row].vectors[v], all_floats(-2), norms),
                               fma_floats(norms, all_floats(-self->error), all_floats(self->least)))
                   << v * FLOATS;
    }
    return certain;
}

/* Does what compare() does for the chosen points, but for those that it returns. */
static uint32_t sift_pairs(const juml_packet *packet, uint32_t chosen, const juml_packet *others,
                           double radius, uint32_t *neighbours)
{
    /* A sum has a rounding for each column of a block and for each block. The norms and the product each have
     * so many halves of FLT_EPSILON, and a few more come from narrowing and from the last steps. */
    pairing self;
    self.mine.norms = self.theirs.norms = (pair_line){{0}};
    const int64_t roundings = PAIR_COLUMNS + packet->columns / PAIR_COLUMNS + 16;
    self.error = (float)roundings * FLT_EPSILON;
    self.least = 1 - 4 * FLT_EPSILON;
    self.greatest = 1 + 4 * FLT_EPSILON;

    const double unit = 1 / radius;
    for (int64_t first = 0; first < packet->columns && chosen; first += PAIR_COLUMNS) {
        const int columns =
            (int)(packet->columns - first < PAIR_COLUMNS ? packet->columns - first : PAIR_COLUMNS);
        const double *origin = packet->values + first * packet->stride;
        narrow_side(origin, packet->stride, origin, packet->stride, columns, unit, &self.mine);
        narrow_side(others->values + first * others->stride, others->stride, origin, packet->stride, columns,
                    unit, &self.theirs);
        uint32_t left = chosen;
        for (chosen = 0; left;)
            chosen |= sift_pair_rows(&self, &left, columns, first == 0, neighbours);
    }
    uint32_t doubtful = 0;
    JUML_EACH_BIT (i, chosen)
        doubtful |= (uint32_t)(certain_neighbours(&self, i) != neighbours[i]) << i;
    return doubtful;
}

#endif
