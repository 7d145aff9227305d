/* The halos are estimated before any point has moved, so that the choice costs no further deal: a sample of
 * the points is shifted by the radius along each axis, and lands in the stretches that it will visit. */
#include "blocks/density/holders.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/exchange.h"
#include "mapping/reorder.h"
#include "topology/graph.h"

enum { SAMPLES_IN_ALL = 1 << 20, FEWEST_SAMPLES = 256, MOST_SAMPLES = 1 << 14, MOST_SHIFTED_AXES = 8 };

/* All other ranks wait while one maps. */
#define EFFORT 0.02

typedef struct scout {
    juml_context *context;
    const juml_grid *grid;
    int64_t *starts; /* the first cell of each stretch, halved to fit */
    double *x;
    juml_edges visits;
    juml_flow *flows;
} scout;

static juml_status find_starts(scout *self, const juml_keyed *items, const int64_t *lengths)
{
    const int ranks = self->context->comm.size;
    JUML_TRY(JUML_NEW(self->starts, ranks));
    for (int stretch = 0; stretch < ranks; items += lengths[stretch++])
        self->starts[stretch] = lengths[stretch] > 0 ? (int64_t)(items->key / 2) : INT64_MAX;
    return juml_comm_allreduce(&self->context->comm, self->starts, ranks, MPI_INT64_T, MPI_MIN);
}

static int stretch_of(const scout *self, const double *x)
{
    const int64_t cell = (int64_t)(juml_grid_cell(self->grid, x) / 2);
    int low = 0;
    for (int high = self->context->comm.size; high - low > 1;) {
        const int middle = (low + high) / 2;
        *(self->starts[middle] <= cell ? &low : &high) = middle;
    }
    return low;
}

static juml_status shift_point(scout *self, double radius, double weight)
{
    const int home = stretch_of(self, self->x);
    for (int i = 0; i < 2 * juml_min(self->grid->axis_count, MOST_SHIFTED_AXES); i++) {
        double *value = &self->x[self->grid->axes[i / 2].column];
        const double before = *value;
        *value += i % 2 ? radius : -radius;
        const int visited = stretch_of(self, self->x);
        *value = before;
        if (visited != home)
            JUML_TRY(juml_edges_add(&self->visits, home, visited, weight));
    }
    return JUML_OK;
}

static juml_status estimate_halos(scout *self, const juml_records *records, const juml_keyed *items,
                                  double radius)
{
    const int64_t wanted =
        juml_min(juml_max(SAMPLES_IN_ALL / self->context->comm.size, FEWEST_SAMPLES), MOST_SAMPLES);
    const int64_t step = records->count / wanted + 1;
    JUML_TRY(JUML_NEW(self->x, records->columns));
    for (int64_t i = 0; i < records->count; i += step) {
        memcpy(self->x, juml_record_at(records, items[i].index)->x,
               (size_t)records->columns * sizeof *self->x);
        JUML_TRY(shift_point(self, radius, (double)step));
    }
    juml_edges_merge(&self->visits, true);
    JUML_TRY(JUML_NEW(self->flows, self->visits.count));
    for (int64_t i = 0; i < self->visits.count; i++) {
        const juml_edge visit = self->visits.items[i];
        self->flows[i] = (juml_flow){visit.from, visit.to, visit.weight};
    }
    return JUML_OK;
}

juml_status juml_choose_holders(juml_context *context, const juml_grid *grid, const juml_records *records,
                                const juml_keyed *items, const int64_t *lengths, double radius, int *holders)
{
    const juml_comm *comm = &context->comm;
    JUML_TRY(juml_context_find_site(context));
    if (!context->site.is_known || context->weights)
        return JUML_OK;
    int64_t lead_of_settled = 2 * lengths[comm->rank] - records->count;
    JUML_TRY(juml_comm_allreduce(comm, &lead_of_settled, 1, MPI_INT64_T, MPI_SUM));
    if (lead_of_settled > 0)
        return JUML_OK;

    juml_comm_expect_placed(comm);
    scout self = {.context = context, .grid = grid};
    juml_map_options options = JUML_MAP_DEFAULTS;
    options.effort = EFFORT;
    juml_status status = find_starts(&self, items, lengths);
    if (status == JUML_OK)
        status = estimate_halos(&self, records, items, radius);
    if (status == JUML_OK)
        status = juml_cast_parts(comm, &context->site, self.flows, self.visits.count, &options, holders);
    free(self.starts);
    free(self.x);
    free(self.visits.items);
    free(self.flows);
    return status;
}
