/* Labels new rows from labelled points. The points are dealt to the ranks, and the rows visit them. */
#include <juml/density.h>

#include "base/memory.h"
#include "blocks/density/deal.h"
#include "blocks/density/steps.h"

#include <inttypes.h>

typedef struct labeller {
    juml_dataset *samples, *points, *point_labels; /* ready */
    juml_records records;
    juml_region region;
    juml_cloud queries;
    int32_t *labels, *found;
    juml_source *results;
} labeller;

/* Their labels travel as their tags. */
static juml_status deal_points(labeller *self)
{
    const int32_t *labels = self->point_labels->source->values.host;
    const int64_t first = juml_source_first(self->points->source);
    JUML_TRY(juml_records_read(self->points, false, &self->records));
    for (int64_t i = 0; i < self->records.count; i++) {
        juml_record *record = juml_record_at(&self->records, i);
        record->tag = labels[record->tag - first];
        if (record->tag < 0)
            record->tag = JUML_NO_LABEL;
    }
    juml_cloud *cloud = &self->region.cloud;
    JUML_TRY(juml_deal_points(self->points, &self->records, NULL, cloud));
    JUML_TRY(JUML_NEW(self->labels, cloud->tree.points));
    juml_convert(cloud->tags, JUML_INT64, self->labels, JUML_INT32, cloud->tree.points);
    return juml_region_outline(&self->region);
}

static juml_status label_samples(labeller *self)
{
    const juml_context *context = self->samples->context;
    JUML_TRY(juml_records_read(self->samples, false, &self->records));
    JUML_TRY(juml_cloud_index(context, &self->records, &self->queries));
    const int64_t count = self->queries.tree.points, first = juml_source_first(self->samples->source);
    JUML_TRY(JUML_NEW(self->found, count));
    for (int64_t i = 0; i < count; i++)
        self->found[i] = JUML_NO_LABEL;
    JUML_TRY(juml_find_least_labels(&self->region, self->labels, &self->queries, NULL, self->found));

    JUML_TRY(juml_results_create(self->samples, "the clusters", JUML_INT32, 1, &self->results));
    int32_t *results = self->results->values.host;
#pragma omp parallel for num_threads(context->threads) if (count > JUML_FEW_ROWS)
    for (int64_t i = 0; i < count; i++)
        results[self->queries.tags[i] - first] =
            self->found[i] == JUML_NO_LABEL ? JUML_NOISE : self->found[i];
    return juml_results_fill(self->samples, self->results);
}

static juml_status label(labeller *self, juml_dataset *samples, juml_dataset *points, juml_dataset *labels,
                         double radius)
{
    JUML_TRY(juml_require_context(samples->context, points));
    if (juml_dataset_columns(samples) != juml_dataset_columns(points))
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns, but %s has %" PRId64,
                         juml_dataset_name(samples), juml_dataset_columns(samples), juml_dataset_name(points),
                         juml_dataset_columns(points));
    JUML_TRY(juml_region_begin(samples->context, radius, &self->region));
    JUML_TRY(juml_records_admit(samples, &self->samples));
    JUML_TRY(juml_dataset_hold(points, juml_density_bytes(juml_dataset_columns(points)),
                               "a search for neighbours"));
    JUML_TRY(juml_dataset_ready_grouped(points, labels, &self->points, &self->point_labels));
    JUML_TRY(juml_source_load(self->point_labels->source));
    JUML_TRY(deal_points(self));
    return label_samples(self);
}

juml_status juml_label_within(juml_dataset *samples, juml_dataset *points, juml_dataset *point_labels,
                              double radius, juml_dataset **labels)
{
    labeller self = {0};
    const juml_status status = samples && points && point_labels
                                   ? label(&self, samples, points, point_labels, radius)
                                   : juml_null_argument(__func__);
    juml_dataset_destroy(self.samples);
    juml_dataset_destroy(self.points);
    juml_dataset_destroy(self.point_labels);
    juml_region_free(&self.region);
    juml_cloud_free(&self.queries);
    free(self.records.bytes);
    free(self.labels);
    free(self.found);
    return juml_source_deliver(juml_dataset_context(samples), status, self.results, labels);
}
