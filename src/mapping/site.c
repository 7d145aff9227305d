#include "mapping/site.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "topology/topology.h"

#include <string.h>

/* --- From the names of hosts to nodes --- */

typedef struct roll {
    char (*names)[MPI_MAX_PROCESSOR_NAME]; /* of each rank's host */
    juml_names hosts;                      /* the same, sorted and without repeats */
    int *nodes;                            /* of each of those */
} roll;

static juml_status call_roll(const juml_comm *comm, roll *self)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    int64_t size = 0;
    JUML_TRY(juml_mpi_check(MPI_Get_processor_name(own, &(int){0})));
    JUML_TRY(juml_comm_collect(comm, own, sizeof own, (void **)&self->names, &size));
    for (int64_t rank = 0; rank < size / (int64_t)sizeof own; rank++)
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
    const bool has_names = topology->has_host_names || topology->given_names.count > 0;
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

/* --- From a description to a site --- */

static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static juml_status open_topology(const char *description, const char *hosts, juml_site *site)
{
    const char *chosen = description ? description : setting("JUML_TOPOLOGY");
    if (!chosen)
        return hosts ? juml_fail(JUML_ERROR_ARGUMENT, "the hosts '%s' need a topology to be in", hosts)
                     : JUML_OK;
    juml_status status = juml_topology_create(chosen, &site->own);
    if (status == JUML_OK)
        status = juml_topology_allocate(site->own, description || hosts ? hosts : setting("JUML_HOSTS"), 1);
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

juml_status juml_site_assume(const juml_comm *comm, const juml_topology *topology, juml_site *site)
{
    site->is_known = true;
    site->topology = topology;
    JUML_TRY(comm->rank == 0 && !topology ? open_topology(NULL, NULL, site) : JUML_OK);
    return locate_job(comm, site);
}

void juml_site_free(juml_site *site)
{
    juml_topology_destroy(site->own);
    free(site->nodes);
    *site = (juml_site){0};
}
