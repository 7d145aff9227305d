/* Where boxes rule out little, a packet costs nearly as much for one point as for all. So with many columns,
 * the few points that still need a label get a cloud of their own, whose packets are full. */
#include "blocks/density/steps.h"

#include "base/memory.h"

enum { MANY_COLUMNS = 12 };

typedef struct stragglers {
    juml_records records;
    juml_cloud cloud; /* its tags are points of the region */
    int32_t *found;
} stragglers;

static juml_status label_apart(stragglers *self, juml_region *region, const int32_t *labels,
                               const int8_t *settled, int64_t count, int32_t *found)
{
    JUML_TRY(juml_records_allocate(region->context, &self->records, count));
    for (int64_t point = 0, taken = 0; taken < count; point++)
        if (!settled[point]) {
            juml_cloud_copy_point(&region->cloud, point, &self->records, taken);
            juml_record_at(&self->records, taken++)->tag = point;
        }
    JUML_TRY(juml_cloud_index(region->context, &self->records, &self->cloud));
    JUML_TRY(JUML_NEW(self->found, count));
    for (int64_t i = 0; i < count; i++)
        self->found[i] = found[self->cloud.tags[i]];
    JUML_TRY(juml_find_least_labels(region, labels, &self->cloud, NULL, self->found));
    for (int64_t i = 0; i < count; i++)
        found[self->cloud.tags[i]] = self->found[i];
    return JUML_OK;
}

juml_status juml_label_borders(juml_region *region, const int32_t *labels, const int8_t *settled,
                               int32_t *found)
{
    const juml_tree *tree = &region->cloud.tree;
    int64_t count = 0;
    for (int64_t i = 0; i < tree->points && tree->columns >= MANY_COLUMNS; i++)
        count += !settled[i];
    if (count == 0 || 2 * count > tree->points)
        return juml_find_least_labels(region, labels, &region->cloud, settled, found);
    stragglers self = {.records = {.columns = tree->columns}};
    const juml_status status = label_apart(&self, region, labels, settled, count, found);
    free(self.records.bytes);
    juml_cloud_free(&self.cloud);
    free(self.found);
    return status;
}
