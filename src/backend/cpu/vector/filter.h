/* The filter of a nearest-point search, in int16 or in float32: a matrix product of a panel with all points,
 * fused with keeping each row's best two. */
#ifndef JUML_BACKEND_CPU_VECTOR_FILTER_H
#define JUML_BACKEND_CPU_VECTOR_FILTER_H

#include "backend/cpu/vector/rows.h"

/* The filter takes two vectors of rows by as many points as leave the sums in registers. */
enum { STRIP = 2 * FLOATS, PANEL_FLOATS = PANEL / FLOATS, FILTER_POINTS = VECTOR_REGISTERS / 4 };

/* Up to this many columns, each count has its own unrolled filter, and the cache needs no help. */
enum { FEW_COLUMNS = 4 };

/* What a search found for the rows of a panel. A margin that is not above 0 means doubt. */
typedef struct verdict {
    uint32_t points[PANEL];
    float margins[PANEL];
} verdict;

/* Two vectors of rows from a panel of floats. */
typedef struct strip {
    int64_t columns;
    const floats *values; /* [column][PANEL_FLOATS] */
    ints *pairs;          /* [column / 2][2]: the same in int16 */
    floats norms[2];
    floats units[2];  /* what one count of a coarse product is worth */
    floats doubts[2]; /* the error that does not grow with the measure */
} strip;

INLINE void measure_strip(strip *rows, const juml_filter *filter)
{
    UNROLLED for (int v = 0; v < 2; v++)
    {
        floats norms[2] = {{0}}; /* of the even and the odd columns, to halve the wait for each */
        int64_t c = 0;
        for (; c + 1 < rows->columns; c += 2)
            UNROLLED for (int i = 0; i < 2; i++) norms[i] = fma_floats(
                rows->values[(c + i) * PANEL_FLOATS + v], rows->values[(c + i) * PANEL_FLOATS + v], norms[i]);
        if (c < rows->columns)
            norms[0] =
                fma_floats(rows->values[c * PANEL_FLOATS + v], rows->values[c * PANEL_FLOATS + v], norms[0]);
        rows->norms[v] = norms[0] + norms[1];
        rows->doubts[v] = rows->norms[v] * (4 * filter->error) + JUML_FILTER_FLOOR;
    }
}

/* An odd last column is paired with whatever follows it, which meets a factor of 0. */
INLINE void coarsen_strip(strip *rows, const juml_filter *filter)
{
    UNROLLED for (int v = 0; v < 2; v++)
    {
        const floats lengths = sqrt_floats(rows->norms[v] + JUML_FILTER_FLOOR);
        const floats steps = (float)JUML_COARSE_STEPS / lengths;
        for (int64_t c = 0; c < rows->columns; c += 2)
            rows->pairs[c + v] = (round_floats(rows->values[c * PANEL_FLOATS + v] * steps) & 0xffff) |
                                 round_floats(rows->values[(c + 1) * PANEL_FLOATS + v] * steps) << 16;
        rows->units[v] = lengths * (filter->coarse_step / JUML_COARSE_STEPS);
        rows->doubts[v] += lengths * filter->coarse_error;
    }
}

INLINE void fine_products(const strip *rows, const juml_filter *filter, int64_t first,
                          floats sums[FILTER_POINTS][2])
{
    const float *factors =
        filter->factors + (first - first % JUML_FILTER_GROUP) * rows->columns + first % JUML_FILTER_GROUP;
    UNROLLED for (int p = 0; p < FILTER_POINTS; p++) sums[p][0] = sums[p][1] =
        all_floats(filter->norms[first + p]);
    for (int64_t c = 0; c < rows->columns; c++) {
        floats y[2] = {rows->values[c * PANEL_FLOATS], rows->values[c * PANEL_FLOATS + 1]};
        IN_REGISTER(y[0]);
        IN_REGISTER(y[1]);
        UNROLLED for (int p = 0; p < FILTER_POINTS; p++) UNROLLED for (int v = 0; v < 2; v++) sums[p][v] =
            fma_floats(y[v], all_floats(factors[c * JUML_FILTER_GROUP + p]), sums[p][v]);
    }
}

INLINE void coarse_products(const strip *rows, const juml_filter *filter, int64_t first,
                            floats sums[FILTER_POINTS][2])
{
    const int64_t pairs = juml_divide_up(rows->columns, 2);
    const int16_t *factors =
        filter->coarse + ((first - first % JUML_FILTER_GROUP) * pairs + first % JUML_FILTER_GROUP) * 2;
    ints counts[FILTER_POINTS][2];
    UNROLLED for (int p = 0; p < FILTER_POINTS; p++) counts[p][0] = counts[p][1] = (ints){0};
    for (int64_t c = 0; c < pairs; c++) {
        ints y[2] = {rows->pairs[2 * c], rows->pairs[2 * c + 1]};
        IN_REGISTER(y[0]);
        IN_REGISTER(y[1]);
        UNROLLED for (int p = 0; p < FILTER_POINTS; p++)
        {
            uint32_t pair = 0;
            memcpy(&pair, factors + (c * JUML_FILTER_GROUP + p) * 2, sizeof pair);
            UNROLLED for (int v = 0; v < 2; v++)
            {
                counts[p][v] = add_pair_products(counts[p][v], y[v], (ints){0} + pair);
                IN_REGISTER(counts[p][v]);
            }
        }
    }
    UNROLLED for (int p = 0; p < FILTER_POINTS; p++) UNROLLED for (int v = 0; v < 2; v++) sums[p][v] =
        fma_floats(floats_of_signed(counts[p][v]), rows->units[v], all_floats(filter->norms[first + p]));
}

typedef struct podium {
    floats best, second, point;
} podium;

INLINE void rank_points(floats sums[FILTER_POINTS][2], int64_t first, podium ranks[2])
{
    UNROLLED for (int p = 0; p < FILTER_POINTS; p++)
    {
        const floats point = (floats)((ints){0} + (uint32_t)(first + p));
        UNROLLED for (int v = 0; v < 2; v++)
        {
            podium *rank = &ranks[v];
            rank->point = pick_floats(sums[p][v], rank->best, point, rank->point);
            rank->second = min_floats(rank->second, max_floats(sums[p][v], rank->best));
            rank->best = min_floats(sums[p][v], rank->best);
        }
    }
}

/* The least that the second point can be farther than the first, given the filter's error. */
INLINE floats margins_of(const podium *rank, floats norms, floats doubts, float error)
{
    const floats at_most = (rank->best + norms + doubts) * (1 / (1 - error));
    const floats at_least = (rank->second + norms - doubts) * (1 / (1 + error));
    return sqrt_floats(max_floats(at_least, all_floats(0))) - sqrt_floats(at_most);
}

/* Filters the panel that load_floats() left, and prefetches the rows `ahead`. */
INLINE void filter_panel(bool coarse, int64_t columns, const reader *from, const juml_seeking *job,
                         const uint16_t *ahead, verdict *found)
{
    const juml_filter filter = job->filter;
    const int64_t count = job->points.count;
    const int64_t ahead_per_step = juml_divide_up(STRIP, juml_divide_up(count, FILTER_POINTS));
    for (int64_t part = 0; part < PANEL_FLOATS; part += 2) {
        strip rows = {.columns = columns,
                      .values = (const floats *)from->panel + part,
                      .pairs = (ints *)from->panel + from->padded * PANEL_FLOATS};
        measure_strip(&rows, &filter);
        if (coarse)
            coarsen_strip(&rows, &filter);
        podium ranks[2];
        ranks[0] = ranks[1] = (podium){all_floats(INFINITY), all_floats(INFINITY), all_floats(0)};
        for (int64_t first = 0, fetched = 0; first < count;
             first += FILTER_POINTS, fetched += ahead_per_step) {
            if (columns > FEW_COLUMNS)
                prefetch_rows(from, ahead + part * FLOATS + fetched,
                              juml_min(ahead_per_step, STRIP - fetched));
            floats sums[FILTER_POINTS][2];
            if (coarse)
                coarse_products(&rows, &filter, first, sums);
            else
                fine_products(&rows, &filter, first, sums);
            rank_points(sums, first, ranks);
        }
        UNROLLED for (int v = 0; v < 2; v++)
        {
            ((floats *)found->points)[part + v] = ranks[v].point;
            ((floats *)found->margins)[part + v] =
                margins_of(&ranks[v], rows.norms[v], rows.doubts[v], filter.error);
        }
    }
}

static __attribute__((noinline)) void filter_coarsely(const reader *from, const juml_seeking *job,
                                                      const uint16_t *ahead, verdict *found)
{
    filter_panel(true, from->columns, from, job, ahead, found);
}

static __attribute__((noinline)) void filter_finely(const reader *from, const juml_seeking *job,
                                                    const uint16_t *ahead, verdict *found)
{
    UNROLLED for (int64_t columns = 1; columns <= FEW_COLUMNS; columns++) if (from->columns == columns)
        filter_panel(false, columns, from, job, ahead, found);
    if (from->columns > FEW_COLUMNS)
        filter_panel(false, from->columns, from, job, ahead, found);
}

#endif
