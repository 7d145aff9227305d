/* Keeps rows with their nearest centres while the centres move.
 *
 * Two things make an update cheap, and neither can change its result. A row remembers by what margin its
 * centre won, and is searched again only when the centres have moved that far (Hamerly 2010). And since the
 * sums are exact, only the rows that change centre are taken out of one and added to another. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "blocks/grouped.h"
#include "blocks/points.h"
#include "comm/shortlist.h"

#include <float.h>

struct juml_assignment {
    juml_dataset *samples;
    int64_t count, columns;
    juml_metric metric;
    bool prunes;   /* off only to measure what it saves */
    bool current;  /* the last update succeeded */
    bool is_spent; /* it has yielded its words */

    juml_array words; /* each row's centre and margin */
    juml_groups groups;
    double *centres;    /* of the last update */
    juml_points points; /* the same, scaled */
    float *slack;
    juml_limbs mine, all; /* the sums of this rank's rows, and of every rank's */
    int64_t empty;
};

static juml_status create(juml_dataset *samples, int64_t count, juml_metric metric,
                          juml_assignment **assignment)
{
    JUML_TRY(juml_check_count(samples->context, count, "centres"));
    JUML_TRY(JUML_NEW(*assignment, 1));
    juml_assignment *self = *assignment;
    *self = (juml_assignment){.count = count, .columns = juml_dataset_columns(samples), .metric = metric};
    self->prunes = !getenv("JUML_NO_PRUNING");
    JUML_TRY(juml_dataset_ready(samples, &self->samples));

    JUML_TRY(juml_array_create(samples->context, juml_source_held(samples->source), sizeof(uint32_t),
                               "the rows' clusters", &self->words));
    self->groups = (juml_groups){&self->words, 1};
    while (self->groups.mask < count - 1)
        self->groups.mask = 2 * self->groups.mask + 1;

    JUML_TRY(JUML_NEW(self->centres, count * self->columns));
    JUML_TRY(JUML_NEW(self->slack, count));
    JUML_TRY(juml_grouped_create(self->samples, count, NULL, &self->mine));
    JUML_TRY(juml_grouped_create(self->samples, count, NULL, &self->all));
    free(self->all.words); /* one more word takes the count of the rows that moved along */
    return JUML_NEW(self->all.words, juml_limbs_length(&self->all) + 1);
}

juml_status juml_assignment_create(juml_dataset *samples, int64_t count, juml_metric metric,
                                   juml_assignment **assignment)
{
    juml_assignment *made = NULL;
    const juml_status status = juml_context_agree(
        juml_dataset_context(samples),
        samples && assignment ? create(samples, count, metric, &made) : juml_null_argument(__func__));
    JUML_HAND_OUT(status, made, juml_assignment_destroy, assignment);
    return status;
}

void juml_assignment_destroy(juml_assignment *assignment)
{
    if (!assignment)
        return;
    if (assignment->samples)
        juml_array_destroy(assignment->samples->context, &assignment->words);
    juml_dataset_destroy(assignment->samples);
    juml_points_destroy(&assignment->points);
    juml_limbs_destroy(&assignment->mine);
    juml_limbs_destroy(&assignment->all);
    free(assignment->centres);
    free(assignment->slack);
    free(assignment);
}

/* --- Updating --- */

/* How far a centre has moved, in the units of the margins, rounded well up. */
static float drift_of(const juml_assignment *self, const juml_points *next, int64_t centre)
{
    if (next->scale != self->points.scale || !self->prunes)
        return INFINITY;
    double measure = 0;
    for (int64_t i = centre * self->columns; i < (centre + 1) * self->columns; i++) {
        const double t = next->values[i] - self->points.values[i];
        measure += self->metric == JUML_EUCLIDEAN ? t * t : fabs(t);
    }
    const double distance = self->metric == JUML_EUCLIDEAN ? sqrt(measure) : measure;
    return (float)(distance * JUML_FILTER_UNIT * (1 + 0x1p-20)) + FLT_MIN;
}

/* A margin shrinks by at most the drift of the row's own centre and the greatest drift of another. */
static void measure_slack(juml_assignment *self, const juml_points *next)
{
    float greatest = 0;
    float second = 0;
    for (int64_t centre = 0; centre < self->count; centre++) {
        const float drift = self->slack[centre] = drift_of(self, next, centre);
        second = fmaxf(second, fminf(drift, greatest));
        greatest = fmaxf(greatest, drift);
    }
    for (int64_t centre = 0; centre < self->count; centre++)
        self->slack[centre] += self->slack[centre] == greatest ? second : greatest;
}

static bool is_empty(const juml_assignment *self, int64_t centre)
{
    return juml_limbs_weight(&self->all, centre) == 0;
}

static juml_status search(juml_assignment *self, const double *centres, int64_t *moved_rows)
{
    if (self->is_spent)
        return juml_fail(JUML_ERROR_ARGUMENT, "the assignment has yielded its labels");
    juml_seeking job = {
        .groups = self->groups, .sums = &self->mine, .slack = self->current ? self->slack : NULL};
    JUML_TRY(juml_points_create(self->samples, self->count, centres, self->metric, &job.points));
    if (self->current)
        measure_slack(self, &job.points);
    else
        memset(self->mine.words, 0, (size_t)juml_limbs_length(&self->mine) * sizeof(int64_t));
    juml_points_destroy(&self->points);
    self->points = job.points;
    memcpy(self->centres, centres, (size_t)(self->count * self->columns) * sizeof *centres);
    JUML_TRY(juml_points_search(self->samples, &job));
    *moved_rows = job.moved;
    return JUML_OK;
}

/* One agreement and one sum, since on many ranks each takes longer than the search. Nothing can fail on one
 * rank alone after the agreement. */
static juml_status update(juml_assignment *self, const double *centres, int64_t *moved_rows)
{
    const juml_comm *comm = &self->samples->context->comm;
    const int64_t length = juml_limbs_length(&self->mine);
    JUML_TRY(juml_comm_agree(comm, centres && moved_rows ? search(self, centres, &self->all.words[length])
                                                         : juml_null_argument("juml_assignment_update")));
    memcpy(self->all.words, self->mine.words, (size_t)length * sizeof(int64_t));
    JUML_TRY(juml_allreduce(comm, self->all.words, length + 1, MPI_INT64_T, MPI_SUM));
    juml_limbs_carry(&self->all);
    *moved_rows = self->all.words[length];
    self->empty = 0;
    for (int64_t centre = 0; centre < self->count; centre++)
        self->empty += is_empty(self, centre);
    return JUML_OK;
}

juml_status juml_assignment_update(juml_assignment *assignment, const double *centres, int64_t *moved_rows)
{
    if (!assignment)
        return juml_null_argument(__func__);
    const juml_status status = JUML_AS_PART(assignment->samples->context, JUML_PART_ASSIGNING,
                                            update(assignment, centres, moved_rows));
    assignment->current = status == JUML_OK;
    return status;
}

int64_t juml_assignment_empty(const juml_assignment *assignment)
{
    return assignment->empty;
}

void juml_assignment_means(const juml_assignment *assignment, double *means)
{
    const int64_t columns = assignment->columns;
    for (int64_t centre = 0; centre < assignment->count; centre++) {
        const long double weight = juml_limbs_weight(&assignment->all, centre);
        for (int64_t c = 0; c < columns; c++)
            means[centre * columns + c] = weight > 0
                                              ? (double)(juml_limbs_sum(&assignment->all, centre, c) / weight)
                                              : assignment->centres[centre * columns + c];
    }
}

static juml_status require_current(const juml_assignment *self, const void *result)
{
    if (!result || !self->current)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the assignment needs an update first, and a place for its result");
    return JUML_OK;
}

static juml_status sum_squares(juml_assignment *self, juml_limbs *squares, long double *inertia)
{
    JUML_TRY(require_current(self, inertia));
    JUML_TRY(juml_grouped_sum(self->samples, (juml_grouping){.own = self->groups}, self->count, self->centres,
                              squares));
    *inertia = 0;
    for (int64_t centre = 0; centre < self->count; centre++)
        for (int64_t c = 0; c < self->columns; c++)
            *inertia += juml_limbs_sum(squares, centre, c);
    return JUML_OK;
}

juml_status juml_assignment_inertia(juml_assignment *assignment, long double *inertia)
{
    if (!assignment)
        return juml_null_argument(__func__);
    juml_limbs squares = {0};
    const juml_status status = sum_squares(assignment, &squares, inertia);
    juml_limbs_destroy(&squares);
    return juml_context_agree(assignment->samples->context, status);
}

static juml_status yield(juml_assignment *self, juml_source **labels)
{
    juml_device *device = self->samples->context->device;
    JUML_TRY(device->kernels->fetch(device, &self->words, 0, self->words.bytes));
    device->kernels->release(device, &self->words);
    JUML_TRY(juml_results_adopt(self->samples, "the clusters", JUML_INT32, &self->words, labels));
    (*labels)->schema.has_labels = true;
    JUML_TRY(juml_names_add(&(*labels)->schema.column_names, "cluster"));
    juml_array *words = NULL;
    JUML_SCAN_ROWS(scan, self->samples);
    juml_scan_with_source(&scan, &words, *labels, JUML_TO_WRITE);
    const uint32_t mask = self->groups.mask;
    JUML_EACH_TILE (scan) {
        uint32_t *word = juml_row_in(words, scan.tile.first, sizeof *word);
        for (int64_t i = 0; i < scan.tile.rows; i++)
            word[i] &= mask;
    }
    return JUML_OK;
}

juml_status juml_assignment_yield(juml_assignment *assignment, juml_dataset **labels)
{
    if (!assignment)
        return juml_dataset_deliver(NULL, JUML_ERROR_ARGUMENT, NULL, labels);
    juml_source *source = NULL;
    juml_status status = require_current(assignment, labels);
    if (status == JUML_OK)
        status = yield(assignment, &source);
    if (status == JUML_OK)
        status = juml_results_fill(assignment->samples, source);
    assignment->current = false;
    assignment->is_spent = true;
    return juml_source_deliver(assignment->samples->context, status, source, labels);
}

/* --- Refilling --- */

typedef struct refill {
    juml_shortlist farthest;
    int64_t *rows;
    double *values;
    struct origin {
        double centre, weight;
    } * origins;
} refill;

static void offer_rows(void *user, const juml_scan *scan, const double *measures)
{
    const juml_tile *tile = &scan->tile;
    refill *work = user;
    for (int64_t i = 0, row = tile->first; i < tile->rows; i++, row++)
        if (juml_tile_keeps(tile, row) && measures[i] > 0 && juml_tile_weight(tile, row) > 0)
            juml_shortlist_offer(&work->farthest, -measures[i], scan->first_row + row);
}

static juml_status find_farthest(juml_assignment *self, refill *work, int64_t *found)
{
    JUML_TRY(juml_shortlist_create(self->empty, &work->farthest));
    juml_measuring job = {.points = self->points, .groups = self->groups};
    JUML_SCAN(scan, self->samples);
    JUML_TRY(juml_points_measure_own(&scan, &job, offer_rows, work));
    return juml_shortlist_allreduce(&work->farthest, &self->samples->context->comm, found);
}

static juml_status find_origin(juml_assignment *self, int64_t row, struct origin *origin)
{
    juml_device *device = self->samples->context->device;
    const int64_t size = sizeof(uint32_t);
    juml_groups groups = self->groups;
    JUML_SCAN_ROWS(scan, self->samples);
    juml_scan_with(&scan, &groups.words, size, JUML_TO_READ);
    scan.next = row;
    scan.end = row + 1;
    JUML_EACH_TILE (scan) {
        const int64_t at = scan.tile.first;
        JUML_TRY(device->kernels->fetch(device, groups.words, at * size, size));
        *origin = (struct origin){juml_group_of(groups, at), juml_tile_weight(&scan.tile, at)};
    }
    return JUML_OK;
}

/* Tells every rank the values, the centre and the weight of the rows found. */
static juml_status publish(juml_assignment *self, refill *work, int64_t found)
{
    juml_context *context = self->samples->context;
    JUML_TRY(JUML_NEW(work->rows, found));
    JUML_TRY(JUML_NEW(work->values, found * self->columns));
    JUML_TRY(JUML_NEW(work->origins, found));
    for (int64_t i = 0; i < found; i++) {
        work->rows[i] = work->farthest.entries[i].row;
        const int64_t row = work->rows[i] - juml_source_first(self->samples->source);
        if (row >= 0 && row < juml_source_held(self->samples->source))
            JUML_TRY(find_origin(self, row, &work->origins[i]));
    }
    JUML_TRY(juml_comm_allreduce(&context->comm, work->origins, 2 * found, MPI_DOUBLE, MPI_MAX));
    return juml_dataset_pick(self->samples, work->rows, found, work->values);
}

static juml_status lend_rows(juml_assignment *self, refill *work, int64_t *refilled)
{
    JUML_TRY(require_current(self, refilled));
    *refilled = 0;
    if (self->empty == 0)
        return JUML_OK;
    int64_t found = 0;
    JUML_TRY(find_farthest(self, work, &found));
    JUML_TRY(publish(self, work, found));
    for (int64_t centre = 0; centre < self->count && *refilled < found; centre++) {
        if (is_empty(self, centre)) {
            const int64_t i = (*refilled)++;
            juml_limbs_add_row(&self->all, centre, work->values + i * self->columns, NULL,
                               work->origins[i].weight, 1);
        }
    }
    for (int64_t i = 0; i < *refilled; i++)
        juml_limbs_add_row(&self->all, (int64_t)work->origins[i].centre, work->values + i * self->columns,
                           NULL, work->origins[i].weight, -1);
    juml_limbs_carry(&self->all);
    return JUML_OK;
}

juml_status juml_assignment_refill(juml_assignment *assignment, int64_t *refilled)
{
    if (!assignment)
        return juml_null_argument(__func__);
    refill work = {0};
    const juml_status status = lend_rows(assignment, &work, refilled);
    free(work.farthest.entries);

    free(work.rows);
    free(work.values);
    free(work.origins);
    return juml_context_agree(assignment->samples->context, status);
}
