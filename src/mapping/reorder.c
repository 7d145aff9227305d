#include "mapping/reorder.h"

#include "base/error.h"
#include "base/memory.h"
#include "mapping/problem.h"

/* --- Who plays which part --- */

typedef struct casting {
    juml_flow *flows;
    juml_pattern *pattern;
    int *slots, *placement;
    int *first_idle, *next_idle; /* for each node, a list of its ranks that have no part yet */
} casting;

/* A part that stays on its node keeps its rank. */
static void hand_out(int ranks, const int *nodes, casting *self, int *players)
{
    for (int rank = ranks - 1; rank >= 0; rank--)
        if (self->placement[rank] != nodes[rank]) {
            self->next_idle[rank] = self->first_idle[nodes[rank]];
            self->first_idle[nodes[rank]] = rank;
        }
    for (int part = 0; part < ranks; part++) {
        int *first = &self->first_idle[self->placement[part]];
        players[part] = self->placement[part] == nodes[part] ? part : *first;
        if (players[part] != part)
            *first = self->next_idle[*first];
    }
}

static juml_status cast(int ranks, const juml_site *site, int64_t count, const juml_map_options *options,
                        casting *self, int *players)
{
    JUML_TRY(juml_pattern_create(ranks, self->flows, count, &self->pattern));
    JUML_TRY(JUML_NEW(self->slots, site->topology->nodes));
    JUML_TRY(JUML_NEW(self->first_idle, site->topology->nodes));
    JUML_TRY(JUML_NEW(self->next_idle, ranks));
    JUML_TRY(JUML_COPY(self->placement, site->nodes, ranks));
    for (int rank = 0; rank < ranks; rank++)
        self->slots[site->nodes[rank]]++;
    JUML_TRY(juml_improve_placement(site->topology, self->slots, self->pattern, options, self->placement));
    hand_out(ranks, site->nodes, self, players);
    return JUML_OK;
}

juml_status juml_cast_parts(const juml_comm *comm, const juml_site *site, const juml_flow *flows,
                            int64_t count, const juml_map_options *options, int *players)
{
    casting self = {0};
    const int64_t each = sizeof *flows;
    int64_t size = 0;
    juml_status status = juml_comm_collect(comm, flows, count * each, (void **)&self.flows, &size);
    if (status == JUML_OK && comm->rank == 0)
        status = cast(comm->size, site, size / each, options, &self, players);
    juml_pattern_destroy(self.pattern);
    free(self.flows);
    free(self.slots);
    free(self.placement);
    free(self.first_idle);
    free(self.next_idle);
    JUML_TRY(status);
    return juml_comm_broadcast(comm, players, comm->size * (int64_t)sizeof *players, 0);
}

/* --- The communicator --- */

static juml_status split_by_part(const juml_comm *comm, const int *players, MPI_Comm *reordered)
{
    int part = 0;
    while (players[part] != comm->rank)
        part++;
    JUML_TRY(juml_mpi_check(MPI_Comm_split(comm->mpi, 0, part, reordered)));
    return juml_mpi_check(MPI_Comm_set_errhandler(*reordered, MPI_ERRORS_ARE_FATAL)); /* MPI's default */
}

juml_status juml_comm_reorder(const juml_comm *comm, const juml_topology *topology, int count,
                              const int *targets, const double *bytes, const juml_map_options *options,
                              MPI_Comm *reordered)
{
    if (reordered)
        *reordered = MPI_COMM_NULL;
    if (!comm)
        return juml_null_argument(__func__);
    juml_site site = {0};
    juml_flow *flows = NULL;
    int *players = NULL;
    juml_status status =
        reordered && (count <= 0 || (targets && bytes)) ? JUML_OK : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = count < 0 ? juml_fail(JUML_ERROR_ARGUMENT, "%s got %d targets", __func__, count)
                           : JUML_NEW(flows, count);
    for (int i = 0; i < count && status == JUML_OK; i++)
        flows[i] = (juml_flow){comm->rank, targets[i], bytes[i]};
    if (status == JUML_OK)
        status = JUML_NEW(players, comm->size);
    if (status == JUML_OK)
        status = juml_site_assume(comm, topology, &site);
    if (status == JUML_OK)
        status = juml_cast_parts(comm, &site, flows, count, options, players);
    if (status == JUML_OK)
        status = split_by_part(comm, players, reordered);
    juml_site_free(&site);
    free(flows);
    free(players);
    return juml_comm_agree(comm, status);
}
