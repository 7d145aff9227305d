/* The float64 kernels that work on panels, with a row in each lane: measures, seeds and Gaussians. */
#ifndef JUML_BACKEND_CPU_VECTOR_MEASURES_H
#define JUML_BACKEND_CPU_VECTOR_MEASURES_H

#include "backend/cpu/vector/rows.h"

enum { PANEL_DOUBLES = PANEL / DOUBLES };

typedef union lanes {
    doubles vectors[PANEL_DOUBLES];
    double each[PANEL];
} lanes;

typedef enum formula { SQUARED, ABSOLUTE, STANDARDISED } formula;

/* Four vectors of rows by `count` points fill the registers, and give the adders enough to do at once. */
INLINE void fold_block(formula kind, int count, const reader *from, const double *points,
                       const double *precisions, lanes *out)
{
    const int64_t columns = from->columns;
    for (int first = 0; first < PANEL_DOUBLES; first += 4) {
        doubles sums[2][4] = {{{0}}};
        for (int64_t c = 0; c < columns; c++) {
            doubles x[4];
            UNROLLED for (int v = 0; v < 4; v++)
            {
                x[v] = ((const doubles *)from->panel)[c * PANEL_DOUBLES + first + v];
                IN_REGISTER(x[v]);
            }
            UNROLLED for (int p = 0; p < count; p++)
            {
                UNROLLED for (int v = 0; v < 4; v++)
                {
                    doubles t = x[v] - points[p * columns + c];
                    if (kind == STANDARDISED)
                        t *= precisions[p * columns + c];
                    if (kind == ABSOLUTE)
                        sums[p][v] += abs_doubles(t);
                    else
                        sums[p][v] = fma_doubles(t, t, sums[p][v]);
                }
            }
        }
        UNROLLED for (int p = 0; p < count; p++) UNROLLED for (int v = 0; v < 4; v++) out[p]
            .vectors[first + v] = sums[p][v];
    }
}

/* Folds the panel's columns against the two points from `first` on, or the one that is left, and says how
 * many. It also prefetches their part of the rows `ahead`. */
INLINE int fold(formula kind, const reader *from, const double *points, const double *precisions,
                int64_t first, int64_t count, const uint16_t *ahead, lanes out[2])
{
    const int now = (int)juml_min(count - first, 2);
    const int64_t done = first * PANEL / count;
    prefetch_rows(from, ahead + done, (first + now) * PANEL / count - done);
    points += first * from->columns;
    precisions = kind == STANDARDISED ? precisions + first * from->columns : NULL;
    if (now == 2)
        fold_block(kind, 2, from, points, precisions, out);
    else
        fold_block(kind, 1, from, points, precisions, out);
    return now;
}

static int measure_panel(const reader *from, const juml_points *points, int64_t first, const uint16_t *ahead,
                         lanes out[2])
{
    if (points->metric == JUML_EUCLIDEAN)
        return fold(SQUARED, from, points->values, NULL, first, points->count, ahead, out);
    return fold(ABSOLUTE, from, points->values, NULL, first, points->count, ahead, out);
}

/* Each lane has its own point, so this goes lane by lane. It is needed only to refill empty clusters. */
static void measure_own(const reader *from, const juml_measuring *job, const uint16_t *rows)
{
    const double *panel = from->panel;
    for (int lane = 0; lane < PANEL; lane++) {
        const double *point =
            job->points.values + juml_group_of(job->groups, from->span->first + rows[lane]) * from->columns;
        double sum = 0;
        for (int64_t c = 0; c < from->columns; c++) {
            const double t = panel[c * PANEL + lane] - point[c];
            sum = job->points.metric == JUML_EUCLIDEAN ? fma(t, t, sum) : sum + fabs(t);
        }
        job->out[rows[lane]] = sum;
    }
}

static void scatter(const lanes *values, int count, const uint16_t *rows, double *out, int64_t stride)
{
    for (int lane = 0; lane < PANEL; lane++)
        for (int i = 0; i < count; i++)
            out[rows[lane] * stride + i] = values[i].each[lane];
}

static void measure(const juml_tile *span, const juml_measuring *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    selection chosen;
    select_kept(span, &chosen);
    for (const uint16_t *rows = chosen.rows; rows < chosen.rows + chosen.count; rows += PANEL) {
        load_doubles(&from, rows, job->points.scale);
        if (job->groups.words) {
            measure_own(&from, job, rows);
            continue;
        }
        for (int64_t point = 0; point < job->points.count; point += 2) {
            lanes measures[2];
            const int count = measure_panel(&from, &job->points, point, rows + PANEL, measures);
            scatter(measures, count, rows, job->out + point, job->points.count);
        }
    }
}

/* --- Seeds --- */

/* The repeats that fill a last panel get no weight. */
static void load_weights(const juml_tile *span, const juml_seeding *job, const uint16_t *rows, int64_t count,
                         lanes *weights)
{
    for (int lane = 0; lane < PANEL; lane++)
        weights->each[lane] = job->weight_scale;
    for (int lane = 0; lane < PANEL && span->weights; lane++)
        weights->each[lane] *= juml_tile_weight(span, span->first + rows[lane]);
    for (int64_t lane = count; lane < PANEL; lane++)
        weights->each[lane] = 0;
}

static double add_lanes(doubles x)
{
    double sum = 0;
    for (int lane = 0; lane < DOUBLES; lane++)
        sum += x[lane];
    return sum;
}

static void try_seeds(const juml_tile *span, const juml_seeding *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    uint32_t *words = (uint32_t *)job->words->host + span->first;
    selection chosen;
    select_kept(span, &chosen);
    doubles totals[JUML_SEED_CANDIDATES] = {{0}};
    for (int first = 0; first < chosen.count; first += PANEL) {
        const uint16_t *rows = chosen.rows + first;
        lanes current;
        lanes weights;
        lanes nearer = {0}; /* the candidates' bits, added up */
        for (int lane = 0; lane < PANEL; lane++)
            current.each[lane] = juml_seed_measure(words[rows[lane]]);
        load_weights(span, job, rows, chosen.count - first, &weights);
        load_doubles(&from, rows, job->points.scale);
        for (int point = 0; point < job->points.count; point += 2) {
            lanes measures[2];
            const int count = measure_panel(&from, &job->points, point, rows + PANEL, measures);
            for (int p = 0; p < count; p++) {
                UNROLLED for (int v = 0; v < PANEL_DOUBLES; v++)
                {
                    const doubles tried = measures[p].vectors[v];
                    nearer.vectors[v] += pick_doubles(tried, current.vectors[v],
                                                      all_doubles(1 << (point + p)), all_doubles(0));
                    totals[point + p] += ceil_doubles(min_doubles(tried, current.vectors[v]) *
                                                      weights.vectors[v] * job->quantum);
                }
            }
        }
        uint32_t updated[PANEL];
        for (int lane = 0; lane < PANEL; lane++)
            updated[lane] = juml_seed_word(current.each[lane]) | (uint32_t)(int32_t)nearer.each[lane];
        for (int lane = 0; lane < PANEL; lane++)
            words[rows[lane]] = updated[lane];
    }
    for (int point = 0; point < job->points.count; point++)
        job->totals[point] += add_lanes(totals[point]);
}

static double weigh_block(const juml_tile *span, const juml_seeding *job, int64_t first, int64_t end)
{
    const uint32_t *words = job->words->host;
    doubles masses = {0};
    int64_t row = first;
    for (; row + DOUBLES <= end; row += DOUBLES) {
        const longs bits = __builtin_convertvector(*(const half_ints *)(words + row), longs);
        const doubles weights =
            span->weights ? *(const doubles *)((const double *)span->weights->host + row) : all_doubles(1);
        longs mass = (longs)ceil_doubles((doubles)((bits & ~UINT64_C(0xff)) << 31) *
                                         (weights * job->weight_scale) * job->quantum);
        if (span->kept)
            mass &=
                -__builtin_convertvector(*(const flags *)((const uint8_t *)span->kept->host + row), longs);
        masses += (doubles)mass;
    }
    double total = add_lanes(masses);
    for (; row < end; row++)
        total +=
            juml_tile_keeps(span, row) ? juml_seed_mass(span, job, row, juml_seed_measure(words[row])) : 0;
    return total;
}

static void take_seed(const juml_tile *span, const juml_seeding *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    uint32_t *words = (uint32_t *)job->words->host + span->first;
    selection chosen;
    int count = 0;
    for (int row = 0; row < span->rows && job->winner; row++) {
        chosen.rows[count] = (uint16_t)row;
        count += (words[row] & job->winner) && juml_tile_keeps(span, span->first + row);
    }
    chosen.count = count;
    close_selection(&chosen);
    for (const uint16_t *rows = chosen.rows; rows < chosen.rows + chosen.count; rows += PANEL) {
        lanes measures[2];
        load_doubles(&from, rows, job->points.scale);
        measure_panel(&from, &job->points, 0, rows + PANEL, measures);
        for (int lane = 0; lane < PANEL; lane++)
            words[rows[lane]] = juml_seed_word(measures[0].each[lane]);
    }
    const int64_t end = span->first + span->rows;
    for (int64_t row = span->first; row < end; row += JUML_SEED_BLOCK)
        job->totals[row / JUML_SEED_BLOCK] =
            weigh_block(span, job, row, juml_min(row + JUML_SEED_BLOCK, end));
}

/* --- Gaussians --- */

static void score_panel(const reader *from, const juml_scoring *job, const uint16_t *rows)
{
    lanes greatest;
    lanes likeliest;
    UNROLLED for (int v = 0; v < PANEL_DOUBLES; v++)
    {
        greatest.vectors[v] = all_doubles(-INFINITY);
        likeliest.vectors[v] = all_doubles(-1);
    }
    for (int64_t first = 0; first < job->count; first += 2) {
        lanes scores[2];
        const int count =
            fold(STANDARDISED, from, job->means, job->precisions, first, job->count, rows + PANEL, scores);
        for (int g = 0; g < count; g++) {
            UNROLLED for (int v = 0; v < PANEL_DOUBLES; v++)
            {
                const doubles score = fma_doubles(all_doubles(-0.5), scores[g].vectors[v],
                                                  all_doubles(job->offsets[first + g]));
                likeliest.vectors[v] = pick_doubles(greatest.vectors[v], score,
                                                    all_doubles((double)(first + g)), likeliest.vectors[v]);
                greatest.vectors[v] = max_doubles(score, greatest.vectors[v]);
                scores[g].vectors[v] = score;
            }
        }
        if (job->scores)
            scatter(scores, count, rows, job->scores + first, job->count);
    }
    for (int lane = 0; lane < PANEL && job->likeliest; lane++)
        job->likeliest[rows[lane]] = (int32_t)likeliest.each[lane];
}

static void gaussians(const juml_tile *span, const juml_scoring *job, void *scratch)
{
    const reader from = open_reader(span, scratch);
    selection chosen;
    select_kept(span, &chosen);
    for (const uint16_t *rows = chosen.rows; rows < chosen.rows + chosen.count; rows += PANEL) {
        load_doubles(&from, rows, 1);
        score_panel(&from, job, rows);
    }
}

#endif
