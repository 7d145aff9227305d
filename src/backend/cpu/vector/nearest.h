/* The nearest-point search, in three sieves: rows whose margin has not run out are skipped; the float32
 * filter settles nearly all others; and the float64 measures settle the rest. */
#ifndef JUML_BACKEND_CPU_VECTOR_NEAREST_H
#define JUML_BACKEND_CPU_VECTOR_NEAREST_H

#include "backend/cpu/vector/columns.h"
#include "backend/cpu/vector/measures.h"

/* The filter takes two vectors of rows by as many points as leave the sums in registers. */
enum { PANEL_FLOATS = PANEL / FLOATS, FILTER_POINTS = VECTOR_BYTES == 64 ? 8 : 4 };

/* What a search found for the rows of a panel. A margin that is not above 0 means doubt. */
typedef struct verdict {
    uint32_t points[PANEL];
    float margins[PANEL];
} verdict;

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
static void select_unsettled(const juml_tile *span, const juml_search *job, selection *chosen)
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

typedef struct podium {
    floats best, second, point;
} podium;

INLINE void filter_points(const floats *panel, int64_t columns, const juml_filter *filter, int64_t first,
                          podium ranks[2])
{
    const float *factors =
        filter->factors + (first - first % JUML_FILTER_GROUP) * columns + first % JUML_FILTER_GROUP;
    floats sums[FILTER_POINTS][2];
    UNROLLED for (int p = 0; p < FILTER_POINTS; p++) sums[p][0] = sums[p][1] =
        all_floats(filter->norms[first + p]);
    for (int64_t c = 0; c < columns; c++) {
        floats y[2] = {panel[c * PANEL_FLOATS], panel[c * PANEL_FLOATS + 1]};
        IN_REGISTER(y[0]);
        IN_REGISTER(y[1]);
        UNROLLED for (int p = 0; p < FILTER_POINTS; p++)
        {
            const floats factor = all_floats(factors[c * JUML_FILTER_GROUP + p]);
            UNROLLED for (int v = 0; v < 2; v++) sums[p][v] = fma_floats(y[v], factor, sums[p][v]);
        }
    }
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
INLINE floats margins_of(const podium *rank, floats norms, float error)
{
    const floats doubt = norms * (4 * error) + JUML_FILTER_FLOOR;
    const floats at_most = (rank->best + norms + doubt) * (1 / (1 - error));
    const floats at_least = (rank->second + norms - doubt) * (1 / (1 + error));
    return sqrt_floats(max_floats(at_least, all_floats(0))) - sqrt_floats(at_most);
}

static void filter_panel(const reader *from, const juml_search *job, const uint16_t *ahead, verdict *found)
{
    const int64_t columns = from->columns;
    const int64_t count = job->points.count;
    const int64_t ahead_per_step = juml_divide_up(INT64_C(2) * FLOATS, juml_divide_up(count, FILTER_POINTS));
    for (int part = 0; part < PANEL_FLOATS; part += 2) {
        const floats *panel = (const floats *)from->panel + part;
        podium ranks[2];
        ranks[0] = ranks[1] = (podium){all_floats(INFINITY), all_floats(INFINITY), all_floats(0)};
        for (int64_t first = 0, fetched = 0; first < count;
             first += FILTER_POINTS, fetched += ahead_per_step) {
            if (from->row_size > LINE / 4)
                prefetch_rows(from, ahead + (int64_t)part * FLOATS + fetched,
                              juml_min(ahead_per_step, INT64_C(2) * FLOATS - fetched));
            filter_points(panel, columns, &job->filter, first, ranks);
        }
        floats norms[2] = {{0}};
        for (int64_t c = 0; c < columns; c++)
            UNROLLED for (int v = 0; v < 2; v++) norms[v] =
                fma_floats(panel[c * PANEL_FLOATS + v], panel[c * PANEL_FLOATS + v], norms[v]);
        UNROLLED for (int v = 0; v < 2; v++)
        {
            ((floats *)found->points)[part + v] = ranks[v].point;
            ((floats *)found->margins)[part + v] = margins_of(&ranks[v], norms[v], job->filter.error);
        }
    }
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

/* Writes a verdict into the words and the sums. With a list for them, rows in doubt go there instead. */
static void settle(const reader *from, juml_search *job, adder *to, const uint16_t *rows, int count,
                   const verdict *found, selection *doubtful)
{
    uint32_t *words = (uint32_t *)job->groups.words->host + from->span->first;
    const uint32_t mask = job->groups.mask;
    const bool fresh = !job->slack;
    uint16_t movers[PANEL];
    uint32_t left[PANEL];
    uint32_t joined[PANEL];
    int moved = 0;
    for (int lane = 0; lane < count; lane++) {
        if (__builtin_expect(doubtful && !(found->margins[lane] > 0), 0)) {
            doubtful->rows[doubtful->count++] = rows[lane];
            continue;
        }
        const uint32_t old = words[rows[lane]] & mask;
        const uint32_t point = found->points[lane];
        words[rows[lane]] = pack_word(found->margins[lane], point, mask);
        movers[moved] = rows[lane];
        left[moved] = old;
        joined[moved] = point;
        moved += fresh | (old != point);
    }
    job->moved += moved;
    if (job->sums && moved > 0 && !fresh)
        add_listed(from, to, movers, left, moved, -1);
    if (job->sums && moved > 0)
        add_listed(from, to, movers, joined, moved, 1);
}

static void nearest(const juml_tile *span, juml_search *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    adder to;
    if (job->sums)
        open_adder(&to, job->sums, NULL);
    selection unsettled;
    if (job->slack)
        select_unsettled(span, job, &unsettled);
    else
        select_kept(span, &unsettled);

    verdict found;
    selection doubtful;
    doubtful.count = 0;
    if (job->filter.factors) {
        pad(&from, job->filter.origin, from.spare);
        for (int first = 0; first < unsettled.count; first += PANEL) {
            const uint16_t *rows = unsettled.rows + first;
            load_floats(&from, rows, job->points.scale * JUML_FILTER_UNIT);
            filter_panel(&from, job, rows + PANEL, &found);
            settle(&from, job, &to, rows, (int)juml_min(unsettled.count - first, PANEL), &found, &doubtful);
        }
        close_selection(&doubtful);
    }

    const selection *rest = job->filter.factors ? &doubtful : &unsettled;
    for (int first = 0; first < rest->count; first += PANEL) {
        const uint16_t *rows = rest->rows + first;
        load_doubles(&from, rows, job->points.scale);
        search_panel(&from, &job->points, rows + PANEL, &found);
        settle(&from, job, &to, rows, (int)juml_min(rest->count - first, PANEL), &found, NULL);
    }
}

#endif
