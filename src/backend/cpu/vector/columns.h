/* The kernels that work along rows, with a column in each lane: extremes and sums. */
#ifndef JUML_BACKEND_CPU_VECTOR_COLUMNS_H
#define JUML_BACKEND_CPU_VECTOR_COLUMNS_H

#include "backend/cpu/vector/rows.h"

#include <float.h>

/* --- Extremes --- */

typedef struct bounds {
    doubles least, greatest;
    doubles finest;  /* with its bits less 1, which turns a zero into a NaN that min_doubles() passes over */
    longs nonfinite; /* x - x is +0 for every finite x */
} bounds;

INLINE void widen_bounds_as(juml_type type, const reader from, const selection *chosen, bounds *all)
{
    enum { BATCH = 8 };
    for (int first = 0; first < chosen->count; first += BATCH) {
        const char *at[BATCH];
        UNROLLED for (int i = 0; i < BATCH; i++) at[i] = address_of(&from, chosen->rows[first + i]);
        prefetch_rows(&from, chosen->rows + first + PANEL, BATCH);
        for (int64_t c = 0; c < from.columns; c += DOUBLES) {
            bounds seen = all[c / DOUBLES];
            UNROLLED for (int i = 0; i < BATCH; i++)
            {
                const doubles x = load_vector(&from, type, at[i], c);
                seen.least = min_doubles(x, seen.least);
                seen.greatest = max_doubles(x, seen.greatest);
                seen.finest = min_doubles((doubles)((longs)abs_doubles(x) - 1), seen.finest);
                seen.nonfinite |= (longs)(x - x); // NOLINT(misc-redundant-expression)
            }
            all[c / DOUBLES] = seen;
        }
    }
}

static void extremes(const juml_tile *span, juml_extremes *columns, void *scratch)
{
    const reader from = open_reader(span, scratch);
    selection chosen;
    select_kept(span, &chosen);
    bounds *all = from.panel;
    for (int64_t c = 0; c < from.columns; c += DOUBLES)
        all[c / DOUBLES] = (bounds){all_doubles(INFINITY), all_doubles(-INFINITY), all_doubles(DBL_MAX), {0}};
#define specialise(type) widen_bounds_as(type, from, &chosen, all)
    FOR_TYPE_OF(&from)
#undef specialise
    for (int64_t c = 0; c < from.columns; c++) {
        const bounds *seen = &all[c / DOUBLES];
        const int64_t lane = c % DOUBLES;
        columns[c].least = fmin(columns[c].least, seen->least[lane]);
        columns[c].greatest =
            seen->nonfinite[lane] ? INFINITY : fmax(columns[c].greatest, seen->greatest[lane]);
        columns[c].finest = fmin(columns[c].finest, ((doubles)((longs)seen->finest + 1))[lane]);
    }
}

/* --- Sums --- */

/* Adding 1.5 * 2^52 units to a term rounds it to whole units, and leaves their number in the low bits of the
 * result. */
typedef struct adder {
    juml_limbs sums;
    const double *scaled_centres;
    double rounders[JUML_MAX_DEPTH];
    longs last_lanes; /* of a row's last vector, those that hold columns */
} adder;

static void open_adder(adder *to, const juml_limbs *sums, const double *scaled_centres)
{
    to->sums = *sums;
    to->scaled_centres = scaled_centres;
    for (int i = 0; i < sums->depth; i++)
        to->rounders[i] = ldexp(0x1.8p52, sums->unit + i * JUML_LIMB_BITS);
    for (int lane = 0; lane < DOUBLES; lane++)
        to->last_lanes[lane] = lane <= (sums->columns - 1) % DOUBLES ? UINT64_MAX : 0;
}

INLINE void add_terms(const double *rounders, int depth, int64_t stride, int64_t *words, doubles terms)
{
    _Pragma("GCC unroll 4") for (int i = depth - 1; i >= 0; i--)
    {
        const doubles rounder = all_doubles(rounders[i]);
        const doubles rounded = terms + rounder;
        *(longs *)(words + i * stride) += (longs)rounded - (longs)rounder;
        terms -= rounded - rounder;
    }
}

typedef enum term_kind { VALUES, WEIGHTED_VALUES, SQUARES } term_kind;

INLINE void add_listed_as(juml_type type, term_kind kind, int depth, const reader from, adder *to,
                          const uint16_t *rows, const uint32_t *groups, int count, int sign)
{
    juml_limbs sums = to->sums;
    int64_t *counts = juml_limbs_counts(&sums);
    const longs last_lanes = to->last_lanes;
    for (int i = 0; i < count; i++) {
        const char *at = address_of(&from, rows[i]);
        int64_t *words = juml_limbs_group(&sums, groups[i]);
        const double *centre = kind == SQUARES ? to->scaled_centres + groups[i] * sums.stride : NULL;
        const double weight =
            sums.weighted ? juml_tile_weight(from.span, from.span->first + rows[i]) * sums.weight_scale : 1;
        const doubles v = all_doubles(sign * weight);
        for (int64_t c = 0; c < from.columns; c += DOUBLES) {
            doubles x = load_vector(&from, type, at, c);
            if (c + DOUBLES > from.columns)
                x = (doubles)((longs)x & last_lanes);
            doubles y = x * *(const doubles *)(sums.scale + c);
            if (kind == SQUARES) {
                y -= *(const doubles *)(centre + c);
                y *= y;
            }
            add_terms(to->rounders, depth, sums.stride, words + c, y * v);
            if (kind == WEIGHTED_VALUES)
                add_terms(to->rounders, depth, sums.stride, words + c, fma_doubles(v, y, -(y * v)));
        }
        if (kind == WEIGHTED_VALUES)
            juml_limbs_add(&to->sums, groups[i], sums.columns, v[0] * sums.scale[sums.columns]);
        counts[groups[i]] += sign;
    }
}

/* Adds rows to their groups, or with a `sign` of -1 takes them away. The usual depths get loops of their own.
 */
static void add_listed(const reader *from, adder *to, const uint16_t *rows, const uint32_t *groups, int count,
                       int sign)
{
    const int depth = to->sums.depth;
    const term_kind kind = to->sums.squares ? SQUARES : to->sums.weighted ? WEIGHTED_VALUES : VALUES;
#define specialise(type)                                                           \
    if (kind == VALUES)                                                            \
        add_listed_as(type, VALUES, depth, *from, to, rows, groups, count, sign);  \
    else if (kind == SQUARES)                                                      \
        add_listed_as(type, SQUARES, depth, *from, to, rows, groups, count, sign); \
    else                                                                           \
        add_listed_as(type, WEIGHTED_VALUES, depth, *from, to, rows, groups, count, sign)
    FOR_TYPE_OF(from)
#undef specialise
}

static void add_rows(const juml_tile *span, const juml_adding *job, void *scratch)
{
    enum { BATCH = 8 };
    const reader from = open_reader(span, scratch);
    selection chosen;
    select_kept(span, &chosen);
    adder to;
    open_adder(&to, job->sums, job->scaled_centres);
    for (int first = 0; first < chosen.count; first += BATCH) {
        uint32_t groups[BATCH];
        for (int i = 0; i < BATCH; i++)
            groups[i] = juml_group_of(job->groups, span->first + chosen.rows[first + i]);
        prefetch_rows(&from, chosen.rows + first + PANEL, BATCH);
        add_listed(&from, &to, chosen.rows + first, groups, (int)juml_min(BATCH, chosen.count - first), 1);
    }
}

#endif
