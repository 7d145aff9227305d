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

INLINE double weight_of(const reader *from, const adder *to, int row)
{
    return juml_tile_weight(from->span, from->span->first + row) * to->sums.weight_scale;
}

INLINE void add_terms(const double *rounders, int depth, int64_t stride, int64_t *words, doubles terms)
{
    for (int i = depth - 1; i >= 0; i--) {
        const doubles rounder = all_doubles(rounders[i]);
        const doubles rounded = terms + rounder;
        *(longs *)(words + i * stride) += (longs)rounded - (longs)rounder;
        terms -= rounded - rounder;
    }
}

/* Rows to add to their groups or, with a `sign` of -1, to take away. */
typedef struct additions {
    const uint16_t *rows;
    const uint32_t *groups;
    int count, sign;
} additions;

/* Sums of two limbs without weights are the usual ones, and get loops of their own. */
typedef enum term_kind { USUAL_VALUES, USUAL_SQUARES, ANY_TERMS } term_kind;

/* Takes one vector of columns through all the rows, so that its constants stay in registers. */
INLINE void add_columns(juml_type type, term_kind kind, const reader *from, const adder *to, additions list,
                        const char *const *at, int64_t column)
{
    const bool any = kind == ANY_TERMS;
    const bool squares = any ? to->sums.squares : kind == USUAL_SQUARES;
    const bool weighted = any && to->sums.weighted;
    const int depth = any ? to->sums.depth : 2;
    const double two_rounders[2] = {to->rounders[0], to->rounders[depth > 1]};
    const double *rounders = any ? to->rounders : two_rounders;
    const int64_t stride = to->sums.stride;
    const doubles scale = *(const doubles *)(to->sums.scale + column) * (double)list.sign;
    const longs used = column + DOUBLES > from->columns ? to->last_lanes : ~(longs){0};
    const double *centres = to->scaled_centres;
    int64_t *first_words = to->sums.words + column;
    for (int i = 0; i < list.count; i++) {
        const int64_t place = list.groups[i] * stride;
        int64_t *words = first_words + place * (depth + 1);
        doubles y = (doubles)((longs)load_vector(from, type, at[i], column) & used) * scale;
        if (squares) {
            y -= *(const doubles *)(centres + place + column);
            y *= y;
        }
        if (weighted) {
            const doubles v = all_doubles(weight_of(from, to, list.rows[i]));
            if (!squares)
                add_terms(rounders, depth, stride, words, fma_doubles(v, y, -(y * v)));
            y *= v;
        }
        add_terms(rounders, depth, stride, words, y);
    }
}

INLINE void add_listed_as(juml_type type, const reader from, const adder *to, additions list,
                          const char *const *at)
{
    const bool usual = to->sums.depth == 2 && !to->sums.weighted;
    for (int64_t c = 0; c < from.columns; c += DOUBLES) {
        if (!usual)
            add_columns(type, ANY_TERMS, &from, to, list, at, c);
        else if (to->sums.squares)
            add_columns(type, USUAL_SQUARES, &from, to, list, at, c);
        else
            add_columns(type, USUAL_VALUES, &from, to, list, at, c);
    }
}

/* At most a panel's rows. Squares are never taken away. */
static void add_listed(const reader *from, adder *to, additions list)
{
    juml_limbs *sums = &to->sums;
    int64_t *counts = juml_limbs_counts(sums);
    const char *at[PANEL];
    for (int i = 0; i < list.count; i++) {
        at[i] = address_of(from, list.rows[i]);
        counts[list.groups[i]] += list.sign;
    }
    for (int i = 0; i < list.count && sums->weighted && !sums->squares; i++)
        juml_limbs_add(sums, list.groups[i], sums->columns,
                       list.sign * weight_of(from, to, list.rows[i]) * sums->scale[sums->columns]);
#define specialise(type) add_listed_as(type, *from, to, list, at)
    FOR_TYPE_OF(from)
#undef specialise
}

static void add_rows(const juml_tile *span, const juml_adding *job, void *scratch)
{
    enum { BATCH = 16 };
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
        add_listed(&from, &to,
                   (additions){chosen.rows + first, groups, (int)juml_min(BATCH, chosen.count - first), 1});
    }
}

#endif
