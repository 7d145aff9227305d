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
    enum { BATCH = PANEL };
    for (int first = 0; first < chosen->count; first += BATCH) {
        const char *at[BATCH];
        find_rows(&from, chosen->rows + first, at);
        lookahead ahead =
            look_past(&from, chosen->rows + first, BATCH, BATCH * juml_divide_up(from.columns, DOUBLES));
        for (int64_t c = 0; c < from.columns; c += DOUBLES) {
            bounds seen = all[c / DOUBLES];
            for (int i = 0; i < BATCH; i++) {
                look_ahead(&ahead);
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

enum { SUM_BATCH = 512 };

/* Adding 1.5 * 2^52 units to a term rounds it to whole units, and leaves their number in the low bits of the
 * result. */
typedef struct adder {
    juml_limbs sums;
    const double *scaled_centres;
    double rounders[JUML_MAX_DEPTH];
    longs last_lanes; /* of a row's last vector, those that hold columns */
    lookahead ahead;
} adder;

static void open_adder(adder *to, const juml_limbs *sums, const double *scaled_centres)
{
    to->sums = *sums;
    to->ahead = (lookahead){(uintptr_t)to, 0};
    to->scaled_centres = scaled_centres;
    for (int i = 0; i < juml_max(sums->depth, 2); i++)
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

/* Rows of one group, to add to it or, with a `sign` of -1, to take away. Squares are never taken away. */
typedef struct run {
    uint32_t group;
    int sign, count;
    const uint16_t *rows;
    const char *const *at; /* their addresses */
} run;

/* One vector of columns, before any weight. */
typedef struct term_maker {
    int64_t column;
    longs used;
    doubles scale, centre;
} term_maker;

INLINE term_maker make_terms(bool squares, const reader *from, const adder *to, run rows, int64_t column)
{
    term_maker maker = {.column = column, .used = ~(longs){0}};
    maker.scale = *(const doubles *)(to->sums.scale + column) * (double)rows.sign;
    if (column + DOUBLES > from->columns)
        maker.used = to->last_lanes;
    if (squares)
        maker.centre = *(const doubles *)(to->scaled_centres + rows.group * to->sums.stride + column);
    return maker;
}

INLINE doubles term_of(juml_type type, bool squares, const reader *from, const term_maker *maker,
                       const char *row)
{
    const doubles x = load_vector(from, type, row, maker->column);
    if (!squares)
        return x * maker->scale;
    const doubles t =
        fma_doubles(x, maker->scale, -maker->centre); /* scaling is exact, so fusing changes nothing */
    return t * t;
}

/* The usual case, two limbs and no weights, in registers; a sum of one limb uses its carry as the second. The
 * higher runs on top of its rounder. What it rounds off is rounded alone, or a tie would depend on earlier
 * rows. Additions are written as fma(), because the adders are the bottleneck and the multipliers idle. */
INLINE void add_usual(juml_type type, bool squares, const reader *from, adder *to, run rows)
{
    const doubles one = all_doubles(1);
    const doubles low_rounder = all_doubles(to->rounders[0]);
    const doubles high_rounder = all_doubles(to->rounders[1]);
    const longs low_start = (longs){0} - ((longs)low_rounder)[0] * (uint64_t)rows.count;
    const int64_t stride = to->sums.stride;
    int64_t *words = juml_limbs_group(&to->sums, rows.group);
    lookahead ahead = to->ahead;
    for (int64_t c = 0; c < from->columns; c += DOUBLES) {
        const term_maker maker = make_terms(squares, from, to, rows, c);
        const doubles factor = squares ? one : maker.scale;
        longs low = low_start;
        doubles high = high_rounder;
        for (int i = 0; i < rows.count; i++) {
            look_ahead(&ahead);
            const char *row = rows.at[i];
            const doubles x =
                squares ? term_of(type, true, from, &maker, row) : load_vector(from, type, row, c);
            const doubles before = high;
            high = fma_doubles(x, factor, before);
            low += (longs)fma_doubles(fma_doubles(x, factor, before - high), one, low_rounder);
        }
        *(longs *)(words + c) += low & maker.used;
        *(longs *)(words + stride + c) += ((longs)high - (longs)high_rounder) & maker.used;
    }
    to->ahead = ahead;
}

INLINE void add_any(juml_type type, const reader *from, adder *to, run rows)
{
    const juml_limbs sums = to->sums;
    int64_t *words = juml_limbs_group(&sums, rows.group);
    for (int64_t c = 0; c < from->columns; c += DOUBLES) {
        const term_maker maker = make_terms(sums.squares, from, to, rows, c);
        for (int i = 0; i < rows.count; i++) {
            look_ahead(&to->ahead);
            const doubles y =
                (doubles)((longs)term_of(type, sums.squares, from, &maker, rows.at[i]) & maker.used);
            const doubles v = all_doubles(weight_of(from, to, rows.rows[i]));
            add_terms(to->rounders, sums.depth, sums.stride, words + c, y * v);
            if (sums.weighted && !sums.squares)
                add_terms(to->rounders, sums.depth, sums.stride, words + c, fma_doubles(v, y, -(y * v)));
        }
    }
    for (int i = 0; i < rows.count && sums.weighted && !sums.squares; i++)
        juml_limbs_add(&to->sums, rows.group, sums.columns,
                       rows.sign * weight_of(from, to, rows.rows[i]) * sums.scale[sums.columns]);
}

INLINE void add_listed_as(juml_type type, const reader from, adder *to, const uint16_t *rows,
                          const uint32_t *groups, int count, int sign)
{
    const bool usual = to->sums.depth <= 2 && !to->sums.weighted;
    int64_t *counts = juml_limbs_counts(&to->sums);
    const char *at[SUM_BATCH];
    find_listed(&from, rows, count, from.tail != NULL, at);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && groups[end] == groups[first])
            end++;
        const run alike = {groups[first], sign, end - first, rows + first, at + first};
        counts[alike.group] += (int64_t)sign * alike.count;
        if (!usual)
            add_any(type, &from, to, alike);
        else if (to->sums.squares)
            add_usual(type, true, &from, to, alike);
        else if (alike.count == 1) /* as for rows that change group */
            add_usual(type, false, &from, to, (run){alike.group, sign, 1, alike.rows, alike.at});
        else
            add_usual(type, false, &from, to, alike);
    }
}

/* Adds at most a batch of rows, each to its group. It is fastest where those of a group follow one another.
 */
static void add_listed(const reader *from, adder *to, const uint16_t *rows, const uint32_t *groups, int count,
                       int sign){
#define specialise(type) add_listed_as(type, *from, to, rows, groups, count, sign)
    FOR_TYPE_OF(from)
#undef specialise
}

/* A counting sort by the groups' low bits: with few groups, that brings each one's rows together. */
INLINE void sort_by_group(const juml_tile *span, juml_groups groups, const uint16_t *rows, int count,
                          lookahead *ahead, uint16_t *sorted, uint32_t *sorted_groups)
{
    enum { BINS = 64 };
    int ends[BINS + 1] = {0};
    uint32_t found[SUM_BATCH];
    for (int i = 0; i < count; i++) {
        look_ahead(ahead);
        found[i] = juml_group_of(groups, span->first + rows[i]);
        ends[found[i] % BINS + 1]++;
    }
    for (int bin = 0; bin < BINS; bin++)
        ends[bin + 1] += ends[bin];
    for (int i = 0; i < count; i++) {
        look_ahead(ahead);
        const int place = ends[found[i] % BINS]++;
        sorted[place] = rows[i];
        sorted_groups[place] = found[i];
    }
}

static void add_rows(const juml_tile *span, const juml_adding *job, void *scratch)
{
    enum { BATCH_BYTES = 1 << 17 }; /* two batches stay in the second-level cache */
    const reader from = open_reader(span, scratch);
    selection chosen;
    select_kept(span, &chosen);
    adder to;
    open_adder(&to, job->sums, job->scaled_centres);
    const int batch = (int)juml_min(SUM_BATCH, juml_divide_up(BATCH_BYTES, from.row_size));
    for (int first = 0; first < chosen.count; first += batch) {
        const int count = (int)juml_min(batch, chosen.count - first);
        uint16_t rows[SUM_BATCH];
        uint32_t groups[SUM_BATCH] = {0};
        const int64_t steps_per_row = juml_divide_up(from.columns, DOUBLES) + (job->groups.words ? 2 : 0);
        to.ahead = look_past(&from, chosen.rows + first, count, count * steps_per_row);
        if (job->groups.words)
            sort_by_group(span, job->groups, chosen.rows + first, count, &to.ahead, rows, groups);
        add_listed(&from, &to, job->groups.words ? rows : chosen.rows + first, groups, count, 1);
    }
}

#endif
