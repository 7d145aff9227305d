/* Exact sums in fixed point, by group and column.
 *
 * A sum is depth + 1 signed limbs; limb i counts units of 2^(unit + 40 i). A term touches the lower `depth`
 * limbs and changes none by more than 2^39, so an int64 takes 2^23 terms before it must be carried; the last
 * limb takes the carries. Integer addition is associative: threads, devices and ranks may add in any order
 * and get the same sum.
 *
 * Terms are scaled first, by a power of two for each column, so that all columns fit one layout. With
 * v = weight * weight_scale, a row x adds to each column c:
 *
 *     to a sum of   with                                     unweighted   weighted
 *     values        y = x[c] * scale[c]                      y            v * y, and fma(v, y, -(v * y))
 *     squares       t = x[c] * scale[c] - scaled_centre[c]   t * t        (t * t) * v
 *
 * each rounded to the nearest unit, ties to even. Every row adds 1 to its group's count. A weighted row of
 * values also adds v * scale[columns] to the extra column `columns`. */
#ifndef JUML_BASE_LIMBS_H
#define JUML_BASE_LIMBS_H

#include <juml/types.h>

enum { JUML_LIMB_BITS = 40, JUML_LIMB_TERMS = 1 << 23, JUML_MAX_DEPTH = 50 };

/* Numbers that are multiples of 2^low and no greater in magnitude than 2^high. */
typedef struct juml_bits {
    int low, high;
} juml_bits;

typedef struct juml_limbs {
    int64_t groups, columns;
    int64_t stride; /* columns + 1, rounded up to a multiple of 8 */
    int depth, unit;
    bool squares, weighted;
    double weight_scale;
    double *scale;  /* [stride], zeros after the extra column */
    int64_t *words; /* [groups][depth + 1][stride], and then the counts, [groups] */
} juml_limbs;

/* Lays out zeroed sums of values, or of squared differences, within `bits` for each column. `weights` is NULL
 * for rows without weights. Sums of values are exact over a span of 2000 bits. Sums of squares are precise
 * even where one row differs from all others by the least that it can. */
juml_status juml_limbs_create(int64_t groups, int64_t columns, const juml_bits *bits,
                              const juml_bits *weights, bool squares, juml_limbs *limbs);

/* Gives zeroed sums fewer limbs, by dropping the lowest. The terms are then rounded more coarsely. */
void juml_limbs_coarsen(juml_limbs *limbs, int depth);

/* Whether the rounding of the terms is too small to show in any of the carried sums as a double. */
bool juml_limbs_precise(const juml_limbs *limbs);

/* Lays out one group whose columns take any finite double unscaled. Only juml_limbs_add() can add to it. */
juml_status juml_limbs_create_unbounded(int64_t columns, juml_limbs *limbs);

juml_status juml_limbs_copy(const juml_limbs *limbs, juml_limbs *copy);
void juml_limbs_destroy(juml_limbs *limbs);

/* The length of `words`. */
static inline int64_t juml_limbs_length(const juml_limbs *limbs)
{
    return limbs->groups * ((limbs->depth + 1) * limbs->stride + 1);
}

static inline int64_t *juml_limbs_group(const juml_limbs *limbs, int64_t group)
{
    return limbs->words + group * (limbs->depth + 1) * limbs->stride;
}

static inline int64_t *juml_limbs_counts(const juml_limbs *limbs)
{
    return juml_limbs_group(limbs, limbs->groups);
}

/* Adds one scaled term. */
void juml_limbs_add(juml_limbs *limbs, int64_t group, int64_t column, double term);

/* Adds a row as described above, or with a `sign` of -1 takes it away. `scaled_centre` is for squares. */
void juml_limbs_add_row(juml_limbs *limbs, int64_t group, const double *row, const double *scaled_centre,
                        double weight, int sign);

/* Adds the words of other sums in the same layout. */
void juml_limbs_merge(juml_limbs *limbs, const int64_t *words);

/* Brings every sum to its one form with limbs in [-2^39, 2^39), which makes room for more terms. */
void juml_limbs_carry(juml_limbs *limbs);

/* Carried sums in the data's own units. long double has the range for any of them. */
long double juml_limbs_sum(const juml_limbs *limbs, int64_t group, int64_t column);
long double juml_limbs_weight(const juml_limbs *limbs, int64_t group);

/* 2^-high, the weight_scale of weights within `bits`. */
double juml_weight_scale(juml_bits bits);

#endif
