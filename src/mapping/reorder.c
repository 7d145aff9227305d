#include "mapping/reorder.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "mapping/problem.h"

#include <string.h>

/* Gives rank 0 the items of all ranks, in their order. The caller frees them, also after a failure. */
static juml_status gather(const juml_comm *comm, const void *mine, int64_t count, int64_t size, void **all,
                          int64_t *total)
{
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    juml_status status = juml_comm_offsets(comm, count, offsets);
    *total = comm->rank == 0 ? offsets[comm->size] : 0;
    if (status == JUML_OK && !(*all = juml_allocate(*total, (size_t)size)))
        status = JUML_ERROR_MEMORY;
    if (status == JUML_OK)
        status = juml_comm_fetch(comm, offsets, mine, size, 0, *total, *all);
    free(offsets);
    return status;
}

/* --- From the names of hosts to nodes --- */

typedef struct roll {
    char (*names)[MPI_MAX_PROCESSOR_NAME]; /* of each rank's host */
    juml_names hosts;                      /* the same, sorted and without repeats */
    int *nodes;                            /* of each of those */
} roll;

static juml_status call_roll(const juml_comm *comm, roll *self)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    int64_t count = 0;
    JUML_TRY(juml_mpi_check(MPI_Get_processor_name(own, &(int){0})));
    JUML_TRY(gather(comm, own, 1, sizeof own, (void **)&self->names, &count));
    for (int64_t rank = 0; rank < count; rank++)
        JUML_TRY(juml_names_add(&self->hosts, self->names[rank]));
    juml_sort_hosts(&self->hosts);
    return juml_new_unset(&self->nodes, self->hosts.count);
}

/* A host's name may go on with a domain that the topology leaves out, or the other way round. */
static bool is_same_host(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (!*a && (!*b || *b == '.')) || (!*b && *a == '.');
}

static juml_status find_by_name(const juml_topology *topology, roll *self)
{
    for (int i = 0, node = 0; i < self->hosts.count; i++) {
        /* Both lists tend to be in one order, so the search goes on from the last find. */
        for (int tries = 0; tries < topology->nodes && self->nodes[i] < 0; tries++) {
            node = (node + 1) % topology->nodes;
            const char *name = juml_topology_name(topology, node);
            self->nodes[i] = name && is_same_host(name, self->hosts.items[i]) ? node : -1;
        }
        if (self->nodes[i] < 0)
            return juml_fail(JUML_ERROR_DATA, "the job runs on %s, but the topology has no host of that name",
                             self->hosts.items[i]);
    }
    return JUML_OK;
}

static juml_status find_in_order(const juml_topology *topology, roll *self)
{
    if (self->hosts.count > topology->host_count)
        return juml_fail(JUML_ERROR_DATA, "the job runs on %d hosts, but the topology has %d",
                         (int)self->hosts.count, topology->host_count);
    memcpy(self->nodes, topology->hosts, (size_t)self->hosts.count * sizeof *self->nodes);
    return JUML_OK;
}

/* On one machine the ranks rehearse: they stand for the allocated nodes in order, unless those have names. */
static void locate_on_one_host(int ranks, bool has_names, juml_site *site)
{
    const juml_topology *topology = site->topology;
    const int64_t each =
        has_names ? ranks : juml_max(juml_divide_up(ranks, topology->host_count), topology->cores);
    for (int rank = 0; rank < ranks; rank++)
        site->nodes[rank] = topology->hosts[rank / each];
}

static juml_status locate_ranks(int ranks, roll *self, juml_site *site)
{
    const juml_topology *topology = site->topology;
    const bool has_names = juml_topology_name(topology, topology->hosts[0]) != NULL;
    JUML_TRY(JUML_NEW(site->nodes, ranks));
    if (self->hosts.count == 1) {
        locate_on_one_host(ranks, has_names, site);
        return JUML_OK;
    }
    JUML_TRY(has_names ? find_by_name(topology, self) : find_in_order(topology, self));
    for (int rank = 0; rank < ranks; rank++)
        site->nodes[rank] = self->nodes[juml_search_hosts(&self->hosts, self->names[rank])];
    return JUML_OK;
}

/* All hosts under one switch. */
static juml_status assume_flat(int hosts, juml_site *site)
{
    char *description = NULL;
    JUML_TRY(juml_format(&description, "fattree:%d/1", hosts));
    const juml_status status = juml_topology_create(description, &site->own);
    site->topology = site->own;
    free(description);
    return status;
}

static juml_status locate_job(const juml_comm *comm, juml_site *site)
{
    roll self = {0};
    juml_status status = call_roll(comm, &self);
    if (status == JUML_OK && comm->rank == 0 && !site->topology)
        status = assume_flat((int)self.hosts.count, site);
    if (status == JUML_OK && comm->rank == 0)
        status = locate_ranks(comm->size, &self, site);
    free(self.names);
    juml_names_clear(&self.hosts);
    free(self.nodes);
    return status;
}

static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static juml_status open_topology(const char *description, const char *hosts, juml_site *site)
{
    const char *chosen = description ? description : setting("JUML_TOPOLOGY");
    if (!chosen)
        return JUML_OK;
    juml_status status = juml_topology_create(chosen, &site->own);
    if (status == JUML_OK)
        status = juml_topology_allocate(site->own, description ? hosts : setting("JUML_HOSTS"), 1);
    site->topology = site->own;
    return status == JUML_OK || description ? status
                                            : juml_fail(status, "JUML_TOPOLOGY: %s", juml_last_error());
}

juml_status juml_site_find(const juml_comm *comm, const char *description, const char *hosts, juml_site *site)
{
    JUML_TRY(comm->rank == 0 ? open_topology(description, hosts, site) : JUML_OK);
    site->is_known = site->topology != NULL;
    JUML_TRY(juml_comm_broadcast(comm, &site->is_known, sizeof site->is_known, 0));
    return site->is_known ? locate_job(comm, site) : JUML_OK;
}

void juml_site_free(juml_site *site)
{
    juml_topology_destroy(site->own);
    free(site->nodes);
    *site = (juml_site){0};
}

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
    juml_status status = gather(comm, flows, count, sizeof *flows, (void **)&self.flows, &count);
    if (status == JUML_OK && comm->rank == 0)
        status = cast(comm->size, site, count, options, &self, players);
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

static juml_status locate_anyhow(const juml_comm *comm, const juml_topology *topology, juml_site *site)
{
    site->topology = topology;
    JUML_TRY(comm->rank == 0 && !topology ? open_topology(NULL, NULL, site) : JUML_OK);
    return locate_job(comm, site);
}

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
    count = count > 0 ? count : 0;
    juml_status status = reordered && (count == 0 || (targets && bytes)) ? JUML_NEW(flows, count)
                                                                         : juml_null_argument(__func__);
    for (int i = 0; i < count && status == JUML_OK; i++)
        flows[i] = (juml_flow){comm->rank, targets[i], bytes[i]};
    if (status == JUML_OK)
        status = JUML_NEW(players, comm->size);
    if (status == JUML_OK)
        status = locate_anyhow(comm, topology, &site);
    if (status == JUML_OK)
        status = juml_cast_parts(comm, &site, flows, count, options, players);
    if (status == JUML_OK)
        status = split_by_part(comm, players, reordered);
    juml_site_free(&site);
    free(flows);
    free(players);
    return juml_comm_agree(comm, status);
}
