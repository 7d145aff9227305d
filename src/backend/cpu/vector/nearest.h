/* The nearest-point search, as a row of sieves: rows whose margin has not run out are skipped; the filter
 * settles nearly all others, in int16 and then in float32; and the float64 measures settle the rest. */
#ifndef JUML_BACKEND_CPU_VECTOR_NEAREST_H
#define JUML_BACKEND_CPU_VECTOR_NEAREST_H

#include "backend/cpu/vector/columns.h"
#include "backend/cpu/vector/filter.h"
#include "backend/cpu/vector/measures.h"

INLINE uint32_t pack_word(float margin, uint32_t group, uint32_t mask)
{
    uint32_t bits = 0;
    memcpy(&bits, &margin, sizeof bits);
    return (bits & ~mask) | group; /* cutting bits off only lowers the margin */
}

/* Takes the slack out of the margins of a vector of words, and returns them. */
INLINE floats spend_margins(ints *words, const float *slack, uint32_t mask)
{
    const ints groups = *words & mask;
    floats spent;
    UNROLLED for (int lane = 0; lane < FLOATS; lane++) spent[lane] = slack[groups[lane]];
    const floats margins = ((floats)(*words & ~mask) - spent) * (1 - 0x1p-22F);
    *words = ((ints)margins & ~mask) | groups;
    return margins;
}

/* Selects the rows whose margins have run out. The words of rows that are not kept hold anything, so those
 * and the last few go by way of a copy. */
static void select_unsettled(const juml_tile *span, const juml_seeking *job, selection *chosen)
{
    uint32_t *words = (uint32_t *)job->groups.words->host + span->first;
    const uint32_t mask = job->groups.mask;
    const float *slack = job->slack;
    const int rows = (int)span->rows;
    int count = 0;
    int row = 0;
    for (; row + FLOATS <= rows && !span->kept; row += FLOATS)
        count +=
            list_not_positive(spend_margins((ints *)(words + row), slack, mask), row, chosen->rows + count);
    for (; row < rows; row += FLOATS) {
        const int lanes_used = (int)juml_min(FLOATS, rows - row);
        floats kept = {0};
        floats stored = {0};
        for (int lane = 0; lane < lanes_used; lane++)
            kept[lane] = juml_tile_keeps(span, span->first + row + lane);
        memcpy(&stored, words + row, (size_t)lanes_used * sizeof *words);
        ints copy = (ints)pick_floats(kept, all_floats(1), all_floats(0), stored);
        const floats margins = spend_margins(&copy, slack, mask);
        stored = pick_floats(kept, all_floats(1), stored, (floats)copy);
        memcpy(words + row, &stored, (size_t)lanes_used * sizeof *words);
        count += list_not_positive(pick_floats(kept, all_floats(1), all_floats(1), margins), row,
                                   chosen->rows + count);
    }
    chosen->count = count;
    close_selection(chosen);
}

static void search_panel(const reader *from, const juml_points *points, const uint16_t *ahead, verdict *found)
{
    lanes best;
    lanes second;
    lanes nearest = {0};
    UNROLLED for (int v = 0; v < PANEL_DOUBLES; v++) best.vectors[v] = second.vectors[v] =
        all_doubles(INFINITY);
    for (int64_t first = 0; first < points->count; first += 2) {
        lanes measures[2];
        const int count = measure_panel(from, points, first, ahead, measures);
        for (int p = 0; p < count; p++) {
            UNROLLED for (int v = 0; v < PANEL_DOUBLES; v++)
            {
                const doubles measure = measures[p].vectors[v];
                nearest.vectors[v] = pick_doubles(measure, best.vectors[v], all_doubles((double)(first + p)),
                                                  nearest.vectors[v]);
                second.vectors[v] = min_doubles(second.vectors[v], max_doubles(measure, best.vectors[v]));
                best.vectors[v] = min_doubles(measure, best.vectors[v]);
            }
        }
    }
    for (int v = 0; v < PANEL_DOUBLES && points->metric == JUML_EUCLIDEAN; v++) {
        best.vectors[v] = sqrt_doubles(best.vectors[v]);
        second.vectors[v] = sqrt_doubles(second.vectors[v]);
    }
    for (int lane = 0; lane < PANEL; lane++) {
        const double margin = second.each[lane] * (1 - 0x1p-22) - best.each[lane];
        found->margins[lane] = (float)((margin > 0 ? margin : 0) * JUML_FILTER_UNIT);
        found->points[lane] = (uint32_t)(int32_t)nearest.each[lane];
    }
}

/* Rows that have changed group, and wait to be moved between the sums in one go. */
typedef struct movers {
    adder to;
    int count;
    uint16_t rows[SUM_BATCH];
    uint32_t left[SUM_BATCH], joined[SUM_BATCH];
} movers;

static void move_rows(const reader *from, juml_seeking *job, movers *waiting)
{
    if (job->sums && job->slack)
        add_listed(from, &waiting->to, waiting->rows, waiting->left, waiting->count, -1);
    if (job->sums)
        add_listed(from, &waiting->to, waiting->rows, waiting->joined, waiting->count, 1);
    job->moved += waiting->count;
    waiting->count = 0;
}

/* Writes a verdict into the words. With a list for them, rows in doubt go there instead. */
static void settle(const reader *from, const juml_seeking *job, const uint16_t *rows, int count,
                   const verdict *found, movers *waiting, selection *doubtful)
{
    uint32_t *words = (uint32_t *)job->groups.words->host + from->span->first;
    const uint32_t mask = job->groups.mask;
    const bool fresh = !job->slack;
    int moved = waiting->count;
    for (int lane = 0; lane < count; lane++) {
        const uint16_t row = rows[lane];
        if (__builtin_expect(doubtful && !(found->margins[lane] > 0), 0)) {
            doubtful->rows[doubtful->count++] = row;
            continue;
        }
        const uint32_t old = words[row] & mask;
        const uint32_t point = found->points[lane];
        words[row] = pack_word(found->margins[lane], point, mask);
        waiting->rows[moved] = row;
        waiting->left[moved] = old;
        waiting->joined[moved] = point;
        moved += fresh | (old != point);
    }
    waiting->count = moved;
}

typedef enum sieve { COARSE, FINE, EXACT } sieve;

/* Settles what it can of `rows`, and leaves the rest in their place. A filter that settles too few gives up.
 */
static void sift(sieve kind, const reader *from, juml_seeking *job, movers *waiting, selection *rows)
{
    const int count = rows->count;
    int first = 0;
    rows->count = 0;
    for (; first < count && rows->count <= 2 * PANEL + first / 2; first += PANEL) {
        const uint16_t *panel = rows->rows + first;
        verdict found;
        if (kind == EXACT) {
            load_doubles(from, panel, job->points.scale);
            search_panel(from, &job->points, panel + PANEL, &found);
        } else {
            load_floats(from, panel, job->points.scale * JUML_FILTER_UNIT);
            (kind == COARSE ? filter_coarsely : filter_finely)(from, job, panel + PANEL, &found);
        }
        settle(from, job, panel, (int)juml_min(count - first, PANEL), &found, waiting,
               kind == EXACT ? NULL : rows);
        if (waiting->count > SUM_BATCH - PANEL)
            move_rows(from, job, waiting);
    }
    while (first < count)
        rows->rows[rows->count++] = rows->rows[first++];
    close_selection(rows);
}

static void nearest(const juml_tile *span, juml_seeking *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    movers waiting;
    waiting.count = 0;
    if (job->sums)
        open_adder(&waiting.to, job->sums, NULL);
    selection rows;
    if (job->slack)
        select_unsettled(span, job, &rows);
    else
        select_kept(span, &rows);

    if (job->filter.factors) {
        pad(&from, job->filter.origin, from.spare);
        if (job->filter.coarse && PAIR_PRODUCTS_PAY)
            sift(COARSE, &from, job, &waiting, &rows);
        sift(FINE, &from, job, &waiting, &rows);
    }
    sift(EXACT, &from, job, &waiting, &rows);
    move_rows(&from, job, &waiting);
}

#endif
