/* The reference kernels: the definitions of kernels.h, written out with no short cuts. */
#include "backend/cpu/cpu.h"

#include "backend/tile.h"

/* Moves `*row` on to a kept row and reads it; false at the end of the span. */
static bool read_kept(const juml_tile *span, int64_t *row, double *x)
{
    for (; *row < span->first + span->rows; ++*row) {
        if (juml_tile_keeps(span, *row)) {
            juml_tile_read(span, *row, 1, x);
            return true;
        }
    }
    return false;
}

static double measure_to(const double *x, int64_t columns, const juml_points *points, int64_t point)
{
    double measure = 0;
    for (int64_t c = 0; c < columns; c++) {
        const double t = x[c] * points->scale - points->values[point * columns + c];
        measure = points->metric == JUML_EUCLIDEAN ? fma(t, t, measure) : measure + fabs(t);
    }
    return measure;
}

static void extremes(const juml_tile *span, juml_extremes *columns, void *scratch)
{
    double *x = scratch;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        for (int64_t c = 0; c < span->columns; c++) {
            columns[c].least = fmin(columns[c].least, x[c]);
            columns[c].greatest = isnan(x[c]) ? INFINITY : fmax(columns[c].greatest, x[c]);
            if (x[c] != 0)
                columns[c].finest = fmin(columns[c].finest, fabs(x[c]));
        }
    }
}

static int64_t centre(const juml_tile *span, const juml_centring *job, double *out, void *scratch)
{
    double *x = scratch;
    int64_t count = 0;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        const double root = juml_centring_root(span, job, row);
        if (root == 0)
            continue;
        double *t = out + count++ * job->stride;
        for (int64_t c = 0; c < span->columns; c++)
            t[c] = (x[c] * job->scale[c] - job->origin[c]) * root;
        t[span->columns] = root;
    }
    return count;
}

static void add_rows(const juml_tile *span, const juml_adding *job, void *scratch)
{
    double *x = scratch;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        const int64_t group = juml_group_of(job->groups, row);
        const double *centre = job->sums->squares ? job->scaled_centres + group * job->sums->stride : NULL;
        juml_limbs_add_row(job->sums, group, x, centre, juml_tile_weight(span, row), 1);
    }
}

static void measure(const juml_tile *span, const juml_measuring *job, void *scratch)
{
    double *x = scratch;
    const int64_t count = job->points.count;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        const int64_t i = row - span->first;
        if (job->groups.words)
            job->out[i] = measure_to(x, span->columns, &job->points, juml_group_of(job->groups, row));
        else
            for (int64_t point = 0; point < count; point++)
                job->out[i * count + point] = measure_to(x, span->columns, &job->points, point);
    }
}

static void nearest(const juml_tile *span, juml_seeking *job, void *scratch)
{
    double *x = scratch;
    uint32_t *words = job->groups.words->host;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        uint32_t best = 0;
        double least = INFINITY;
        for (uint32_t point = 0; point < job->points.count; point++) {
            const double measure = measure_to(x, span->columns, &job->points, point);
            if (measure < least) {
                least = measure;
                best = point;
            }
        }
        const uint32_t old = juml_group_of(job->groups, row);
        words[row] = best;
        if (job->slack && best == old)
            continue;
        job->moved++;
        if (job->sums && job->slack)
            juml_limbs_add_row(job->sums, old, x, NULL, juml_tile_weight(span, row), -1);
        if (job->sums)
            juml_limbs_add_row(job->sums, best, x, NULL, juml_tile_weight(span, row), 1);
    }
}

static void try_seeds(const juml_tile *span, const juml_seeding *job, void *scratch)
{
    double *x = scratch;
    uint32_t *words = job->words->host;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        const double current = juml_seed_measure(words[row]);
        words[row] = juml_seed_word(current);
        for (int candidate = 0; candidate < job->points.count; candidate++) {
            const double measure = measure_to(x, span->columns, &job->points, candidate);
            words[row] |= (uint32_t)(measure < current) << candidate;
            job->totals[candidate] += juml_seed_mass(span, job, row, fmin(measure, current));
        }
    }
}

static void take_seed(const juml_tile *span, const juml_seeding *job, void *scratch)
{
    double *x = scratch;
    uint32_t *words = job->words->host;
    for (int64_t row = span->first; row < span->first + span->rows; row += JUML_SEED_BLOCK)
        job->totals[row / JUML_SEED_BLOCK] = 0;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        if (words[row] & job->winner)
            words[row] = juml_seed_word(measure_to(x, span->columns, &job->points, 0));
        job->totals[row / JUML_SEED_BLOCK] += juml_seed_mass(span, job, row, juml_seed_measure(words[row]));
    }
}

static double score_of(const double *x, int64_t columns, const juml_scoring *job, int64_t g)
{
    double q = 0;
    for (int64_t c = 0; c < columns; c++) {
        const double t = (x[c] - job->means[g * columns + c]) * job->precisions[g * columns + c];
        q = fma(t, t, q);
    }
    return fma(-0.5, q, job->offsets[g]);
}

static void gaussians(const juml_tile *span, const juml_scoring *job, void *scratch)
{
    double *x = scratch;
    for (int64_t row = span->first; read_kept(span, &row, x); row++) {
        const int64_t i = row - span->first;
        int32_t likeliest = -1;
        double greatest = -INFINITY;
        for (int32_t g = 0; g < job->count; g++) {
            const double score = score_of(x, span->columns, job, g);
            if (job->scores)
                job->scores[i * job->count + g] = score;
            if (score > greatest) {
                greatest = score;
                likeliest = g;
            }
        }
        if (job->likeliest)
            job->likeliest[i] = likeliest;
    }
}

static uint32_t test_box(const juml_packet *packet, const double *box, const juml_reach *reach, bool farthest)
{
    uint32_t set = 0;
    for (int i = 0; i < JUML_LEAF_POINTS; i++) {
        double sum = 0;
        for (int64_t c = 0; c < packet->columns; c++) {
            const double x = packet->values[c * packet->stride + i];
            const double above = x - box[c];
            const double below = box[packet->columns + c] - x;
            const double t = (farthest ? fmax(above, below) : fmin(fmin(above, below), 0)) * reach->scale;
            sum += t * t;
        }
        set |= (uint32_t)(sum <= reach->bound) << i;
    }
    return set;
}

static uint32_t touch(const juml_packet *packet, const double *box, const juml_reach *reach)
{
    return test_box(packet, box, reach, false);
}

static uint32_t cover(const juml_packet *packet, const double *box, const juml_reach *reach)
{
    return test_box(packet, box, reach, true);
}

static void compare(const juml_packet *packet, uint32_t chosen, const juml_packet *others,
                    const juml_reach *reach, uint32_t *neighbours)
{
    JUML_EACH_BIT (i, chosen) {
        neighbours[i] = 0;
        for (int j = 0; j < JUML_LEAF_POINTS; j++) {
            double sum = 0;
            for (int64_t c = 0; c < packet->columns; c++) {
                const double t =
                    (others->values[c * others->stride + j] - packet->values[c * packet->stride + i]) *
                    reach->scale;
                sum += t * t;
            }
            neighbours[i] |= (uint32_t)(sum <= reach->bound) << j;
        }
    }
}

const juml_span_kernels juml_portable_kernels = {extremes,
                                                 add_rows,
                                                 measure,
                                                 nearest,
                                                 try_seeds,
                                                 take_seed,
                                                 gaussians,
                                                 centre,
                                                 {touch, cover, compare},
                                                 &juml_portable_layers};
