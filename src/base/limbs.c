#include "base/limbs.h"

#include "base/integers.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_EXP >= 16384,
               "reading sums needs a long double wider than double");

/* Scales and scaled terms stay within 2^±REACH, clear of both overflow and the subnormal numbers. */
enum { REACH = 1000 };

/* The rounding of the squares adds up over as many as 2^ROW_BITS rows. */
enum { ROW_BITS = 44 };

static const int64_t LIMB = INT64_C(1) << JUML_LIMB_BITS;

static juml_status allocate(juml_limbs *limbs)
{
    limbs->stride = juml_round_up(limbs->columns + 1, 8);
    JUML_TRY(JUML_NEW(limbs->scale, limbs->stride));
    return JUML_NEW(limbs->words, juml_limbs_length(limbs));
}

static int reachable_high(juml_bits bits)
{
    return (int)juml_max(bits.high, -REACH);
}

double juml_weight_scale(juml_bits bits)
{
    return ldexp(1, -reachable_high(bits));
}

/* The bits that the terms of a column cover, sign included. */
static int span(juml_bits bits, bool squares)
{
    const int width = reachable_high(bits) - bits.low + 1;
    return squares ? 2 * (width + 2) + DBL_MANT_DIG + ROW_BITS : width;
}

juml_status juml_limbs_create(int64_t groups, int64_t columns, const juml_bits *bits,
                              const juml_bits *weights, bool squares, juml_limbs *limbs)
{
    int64_t widest = 1;
    for (int64_t c = 0; c < columns; c++)
        widest = juml_max(widest, span(bits[c], squares));
    if (weights)
        widest += span(*weights, false);
    const int depth = (int)juml_min(juml_divide_up(widest, JUML_LIMB_BITS), JUML_MAX_DEPTH);
    const int unit = (int)juml_max((int64_t)-depth * JUML_LIMB_BITS, -REACH);
    *limbs = (juml_limbs){.groups = groups,
                          .columns = columns,
                          .depth = depth,
                          .unit = unit,
                          .squares = squares,
                          .weighted = weights != NULL,
                          .weight_scale = weights ? juml_weight_scale(*weights) : 1};
    JUML_TRY(allocate(limbs));

    /* No term may pass 2^top. A difference can be twice a value, and is then squared. */
    const int top = unit + depth * JUML_LIMB_BITS - 1;
    const int value_top = squares ? (top - 1) / 2 - 1 : top;
    for (int64_t c = 0; c < columns; c++)
        limbs->scale[c] = ldexp(1, (int)juml_min(value_top - reachable_high(bits[c]), REACH));
    limbs->scale[columns] = ldexp(1, top);
    return JUML_OK;
}

void juml_limbs_coarsen(juml_limbs *limbs, int depth)
{
    limbs->unit += (limbs->depth - depth) * JUML_LIMB_BITS;
    limbs->depth = depth;
}

juml_status juml_limbs_create_unbounded(int64_t columns, juml_limbs *limbs)
{
    const int unit = DBL_MIN_EXP - DBL_MANT_DIG;
    const int depth = (int)juml_divide_up(DBL_MAX_EXP - unit + 1, JUML_LIMB_BITS);
    *limbs = (juml_limbs){.groups = 1, .columns = columns, .depth = depth, .unit = unit, .weight_scale = 1};
    JUML_TRY(allocate(limbs));
    for (int64_t c = 0; c < columns; c++)
        limbs->scale[c] = 1;
    return JUML_OK;
}

juml_status juml_limbs_copy(const juml_limbs *limbs, juml_limbs *copy)
{
    *copy = *limbs;
    copy->words = NULL;
    JUML_TRY(JUML_COPY(copy->scale, limbs->scale, limbs->stride));
    return JUML_COPY(copy->words, limbs->words, juml_limbs_length(limbs));
}

void juml_limbs_destroy(juml_limbs *limbs)
{
    free(limbs->scale);
    free(limbs->words);
    *limbs = (juml_limbs){0};
}

/* The part of `value` in [-2^39, 2^39) that leaves a multiple of 2^40. */
static int64_t low_limb(uint64_t value)
{
    return (int64_t)((value + LIMB / 2) & (LIMB - 1)) - LIMB / 2;
}

void juml_limbs_add(juml_limbs *limbs, int64_t group, int64_t column, double term)
{
    int exponent = 0;
    const double fraction = frexp(term, &exponent);
    int shift = exponent - DBL_MANT_DIG - limbs->unit; /* the term is mantissa * 2^shift units */
    const int64_t mantissa = shift >= 0 ? (int64_t)(fraction * 0x1p53) : llrint(ldexp(term, -limbs->unit));
    shift = (int)juml_max(shift, 0);

    __extension__ __int128 rest = (__int128)mantissa * (INT64_C(1) << shift % JUML_LIMB_BITS);
    int64_t *sum = juml_limbs_group(limbs, group) + column;
    for (int i = shift / JUML_LIMB_BITS; rest != 0; i++) {
        const int64_t digit = low_limb((uint64_t)rest);
        sum[i * limbs->stride] += digit;
        rest = (rest - digit) >> JUML_LIMB_BITS;
    }
}

void juml_limbs_add_row(juml_limbs *limbs, int64_t group, const double *row, const double *scaled_centre,
                        double weight, int sign)
{
    const double v = sign * (limbs->weighted ? weight * limbs->weight_scale : 1);
    for (int64_t c = 0; c < limbs->columns; c++) {
        const double y = row[c] * limbs->scale[c];
        if (limbs->squares) {
            const double t = y - scaled_centre[c];
            juml_limbs_add(limbs, group, c, t * t * v);
            continue;
        }
        juml_limbs_add(limbs, group, c, v * y);
        if (limbs->weighted)
            juml_limbs_add(limbs, group, c, fma(v, y, -(v * y)));
    }
    if (limbs->weighted && !limbs->squares)
        juml_limbs_add(limbs, group, limbs->columns, v * limbs->scale[limbs->columns]);
    juml_limbs_counts(limbs)[group] += sign;
}

void juml_limbs_merge(juml_limbs *limbs, const int64_t *words)
{
    for (int64_t i = 0, length = juml_limbs_length(limbs); i < length; i++)
        limbs->words[i] += words[i];
}

void juml_limbs_carry(juml_limbs *limbs)
{
    const int64_t stride = limbs->stride;
    const int64_t carrying = limbs->depth * stride;
    for (int64_t group = 0; group < limbs->groups; group++) {
        int64_t *words = juml_limbs_group(limbs, group);
        for (int64_t i = 0; i < carrying; i++) {
            const int64_t digit = low_limb((uint64_t)words[i]);
            words[i + stride] += (words[i] - digit) >> JUML_LIMB_BITS;
            words[i] = digit;
        }
    }
}

static long double units_in(const juml_limbs *limbs, int64_t group, int64_t column)
{
    const int64_t *words = juml_limbs_group(limbs, group) + column;
    long double sum = 0;
    for (int i = limbs->depth; i >= 0; i--)
        sum = sum * (long double)LIMB + (long double)words[i * limbs->stride];
    return sum;
}

bool juml_limbs_precise(const juml_limbs *limbs)
{
    for (int64_t group = 0; group < limbs->groups; group++)
        for (int64_t c = 0; c < limbs->columns; c++) /* each row's term is off by at most half a unit */
            if (fabsl(units_in(limbs, group, c)) < (long double)juml_limbs_counts(limbs)[group] * 0x1p53)
                return false;
    return true;
}

long double juml_limbs_sum(const juml_limbs *limbs, int64_t group, int64_t column)
{
    const long double scale = limbs->scale[column];
    return units_in(limbs, group, column) * ldexp(1, limbs->unit) /
           ((limbs->squares ? scale * scale : scale) * limbs->weight_scale);
}

long double juml_limbs_weight(const juml_limbs *limbs, int64_t group)
{
    return limbs->weighted ? juml_limbs_sum(limbs, group, limbs->columns) : juml_limbs_counts(limbs)[group];
}
