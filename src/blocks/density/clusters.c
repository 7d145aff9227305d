/* HPDBSCAN (Götz, Bodenstein and Riedel 2015), from a dataset to its labels. */
#include <juml/density.h>

#include "base/memory.h"
#include "blocks/density/deal.h"
#include "blocks/density/steps.h"
#include "comm/route.h"

#include <inttypes.h>

enum { STEPS = 5 };

/* What a point tells its row. */
typedef struct outcome {
    int64_t row;
    int32_t label, is_core;
} outcome;

typedef struct clusterer {
    juml_dataset *ready;
    juml_clustering *job;
    juml_records records;
    juml_region region;
    int8_t *core, *settled;
    int32_t *core_labels, *labels;

    int64_t *rows; /* of the points that came from other ranks */
    outcome *sent, *received;
    juml_route route;
} clusterer;

/* --- Back to the order of the input --- */

static outcome outcome_of(const clusterer *self, int64_t point)
{
    const int32_t label = self->labels[point];
    return (outcome){self->region.cloud.tags[point], label == JUML_NO_LABEL ? JUML_NOISE : label,
                     self->core[point]};
}

static void store(const juml_clustering *job, int64_t first, outcome result)
{
    ((int32_t *)job->labels->values.host)[result.row - first] = result.label;
    ((int8_t *)job->core->values.host)[result.row - first] = (int8_t)result.is_core;
}

static juml_status send_home(clusterer *self)
{
    const juml_source *source = self->ready->source;
    const int64_t first = juml_source_first(source), end = first + juml_source_held(source);
    const int64_t points = self->region.cloud.tree.points, *tags = self->region.cloud.tags;
    JUML_TRY(juml_results_create(self->ready, "the clusters", JUML_INT32, 1, &self->job->labels));
    JUML_TRY(juml_results_create(self->ready, "the core flags", JUML_INT8, 1, &self->job->core));
    int64_t strangers = 0;
#pragma omp parallel for num_threads(source->context->threads) if (points > JUML_FEW_ROWS) reduction(+ : strangers)
    for (int64_t i = 0; i < points; i++)
        if (tags[i] >= first && tags[i] < end)
            store(self->job, first, outcome_of(self, i));
        else
            strangers++;

    JUML_TRY(JUML_NEW(self->rows, strangers));
    JUML_TRY(JUML_NEW(self->sent, strangers));
    for (int64_t i = 0, count = 0; count < strangers; i++)
        if (tags[i] < first || tags[i] >= end) {
            self->rows[count] = tags[i];
            self->sent[count++] = outcome_of(self, i);
        }
    juml_region_free(&self->region);
    JUML_TRY(
        juml_route_to_holders(&source->context->comm, source->offsets, self->rows, strangers, &self->route));
    JUML_TRY(JUML_NEW(self->received, self->route.received));
    JUML_TRY(juml_route_send(&self->route, self->sent, sizeof(outcome), self->received));
#pragma omp parallel for num_threads(source->context->threads) if (self->route.received > JUML_FEW_ROWS)
    for (int64_t i = 0; i < self->route.received; i++)
        store(self->job, first, self->received[i]);
    JUML_TRY(juml_results_fill(self->ready, self->job->labels));
    return juml_results_fill(self->ready, self->job->core);
}

static juml_status drop_small_clusters(juml_clustering *job)
{
    int32_t *labels = job->labels->values.host;
    int8_t *core = job->core->values.host;
    const int64_t rows = juml_source_held(job->labels);
    JUML_TRY(juml_drop_small_clusters(job->labels->context, job->min_size, labels, rows, &job->clusters));
    for (int64_t i = 0; i < rows; i++)
        if (labels[i] == JUML_NOISE)
            core[i] = 0;
    return JUML_OK;
}

/* --- The whole --- */

static juml_status cluster(clusterer *self)
{
    juml_context *context = self->ready->context;
    juml_clustering *job = self->job;
    juml_region *region = &self->region;

    JUML_TRY(juml_records_read(self->ready, true, &self->records));
    const juml_task task = {region->searcher.reach, juml_records_weigh(&self->records, job->min_samples)};
    JUML_TRY(JUML_AS_PART(context, JUML_PART_DEALING,
                          juml_deal_points(self->ready, &self->records, &task, &region->cloud)));
    JUML_TRY(JUML_AS_PART(context, JUML_PART_DEALING, juml_region_outline(region)));
    JUML_TRY(juml_context_progress(context, "dbscan", 1, STEPS));

    const int64_t points = region->cloud.tree.points;
    JUML_TRY(JUML_NEW(self->core, points));
    JUML_TRY(JUML_NEW(self->settled, points));
    JUML_TRY(JUML_AS_PART(context, JUML_PART_CORES,
                          juml_find_cores(region, task.need, self->core, self->settled)));
    JUML_TRY(juml_context_progress(context, "dbscan", 2, STEPS));

    JUML_TRY(JUML_NEW(self->core_labels, points));
    JUML_TRY(JUML_AS_PART(context, JUML_PART_CONNECTING,
                          juml_connect_cores(region, self->core, self->ready->source->offsets,
                                             self->core_labels, &job->clusters)));
    JUML_TRY(juml_context_progress(context, "dbscan", 3, STEPS));

    JUML_TRY(JUML_COPY(self->labels, self->core_labels, points));
    JUML_TRY(JUML_AS_PART(context, JUML_PART_BORDERS,
                          juml_label_borders(region, self->core_labels, self->settled, self->labels)));
    JUML_TRY(juml_context_progress(context, "dbscan", 4, STEPS));

    job->work = region->searcher.work + JUML_POINT_WORK * points;
    JUML_TRY(JUML_AS_PART(context, JUML_PART_RETURNING, send_home(self)));
    if (job->min_size > 1)
        JUML_TRY(drop_small_clusters(job));
    return juml_context_progress(context, "dbscan", STEPS, STEPS);
}

juml_status juml_cluster_by_density(juml_dataset *ready, juml_clustering *job)
{
    clusterer self = {.ready = ready, .job = job};
    juml_status status = juml_region_begin(ready->context, job->radius, &self.region);
    if (status == JUML_OK)
        status = cluster(&self);
    juml_region_free(&self.region);
    juml_route_free(&self.route);
    free(self.records.bytes);
    free(self.core);
    free(self.settled);
    free(self.core_labels);
    free(self.labels);
    free(self.rows);
    free(self.sent);
    free(self.received);
    return status;
}

static juml_status cluster_samples(juml_dataset *samples, juml_clustering *job, juml_dataset **ready)
{
    const juml_comm *comm = &samples->context->comm;
    if (job->min_samples < 1 || job->min_samples > JUML_MAX_ROWS)
        return juml_fail(JUML_ERROR_ARGUMENT, "min_samples must be from 1 to 2^44, not %" PRId64,
                         job->min_samples);
    JUML_TRY(juml_comm_require_same(comm, (uint64_t)job->min_samples, "min_samples"));
    JUML_TRY(juml_comm_require_same(comm, (uint64_t)job->min_size, "the least size of a cluster"));
    JUML_TRY(juml_records_admit(samples, ready));
    JUML_TRY(juml_cluster_by_density(*ready, job));
    job->labels->schema.has_labels = true;
    JUML_TRY(juml_names_add(&job->labels->schema.column_names, "cluster"));
    return juml_names_add(&job->core->schema.column_names, "core");
}

juml_status juml_density_clusters(juml_dataset *samples, double radius, int64_t min_samples, int64_t min_size,
                                  juml_dataset **labels, juml_dataset **core, int64_t *clusters)
{
    juml_clustering job = {.radius = radius, .min_samples = min_samples, .min_size = min_size};
    juml_dataset *ready = NULL, *flags = NULL;
    juml_status status =
        samples && core && clusters ? cluster_samples(samples, &job, &ready) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = juml_dataset_from_source(job.core, &flags);
    juml_source_release(job.core);
    juml_dataset_destroy(ready);
    status = juml_source_deliver(juml_dataset_context(samples), status, job.labels, labels);
    if (status != JUML_OK)
        juml_dataset_destroy(flags);
    if (core)
        *core = status == JUML_OK ? flags : NULL;
    if (clusters)
        *clusters = status == JUML_OK ? job.clusters : 0;
    return status;
}
