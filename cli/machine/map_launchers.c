/* A placement as the launchers read it. */
#include "machine/map.h"

#include "pool.h"

#include <ctype.h>
#include <string.h>

/* A launcher would take other letters for its own syntax, or hand them to a shell. */
static bool is_plain(const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if (!isascii(*letter) || !(isalnum(*letter) || (letter > name && strchr("._-", *letter))))
            return false;
    return true;
}

/* A number from a list of edges is none: a launcher would take it for an address. */
static const char *host_name(const mapping *self, int node)
{
    const char *name = juml_topology_name(self->topology, node);
    return name && name[strspn(name, "0123456789")] ? name : NULL;
}

juml_status map_check_names(const mapping *self)
{
    const bool needs_names = argument(&self->job->arguments, FLAG_HOSTFILE) != NULL;
    if (!needs_names && !argument(&self->job->arguments, FLAG_RANKFILE))
        return JUML_OK;
    for (int i = 0, node = 0; (node = juml_topology_host(self->topology, i)) >= 0; i++) {
        const char *name = host_name(self, node);
        if (!name && needs_names)
            return juml_fail(
                JUML_ERROR_ARGUMENT,
                "--hostfile needs names for the nodes; give them in order, as in --hosts 'node[01-16]'");
        if (!name && i == 1)
            juml_warn(self->job->context, "the rankfile counts hosts as +n0, +n1..., which mpirun takes only "
                                          "in a batch job; elsewhere name them with --hosts");
        if (name && !is_plain(name))
            return juml_fail(
                JUML_ERROR_DATA,
                "'%s' is no host name for a launcher; those have letters, digits, and . _ - inside", name);
    }
    return JUML_OK;
}

/* To Open MPI, +n3 is the fourth host of a batch job. A single host needs neither that nor a name. */
juml_status map_write_rankfile(FILE *out, void *user)
{
    const mapping *self = user;
    const int width = self->job->options.threads > 0 ? self->job->options.threads : 1;
    int *places = NULL, *taken = NULL;
    JUML_TRY(POOL_NEW(places, juml_topology_nodes(self->topology)));
    JUML_TRY(POOL_NEW(taken, juml_topology_nodes(self->topology)));
    for (int i = 0; juml_topology_host(self->topology, i) >= 0; i++)
        places[juml_topology_host(self->topology, i)] = i;
    for (int rank = 0; rank < juml_pattern_ranks(self->pattern); rank++) {
        const int node = self->after.placement[rank], core = width * taken[node]++;
        const char *name = host_name(self, node);
        if (name || juml_topology_host(self->topology, 1) < 0)
            (void)fprintf(out, "rank %d=%s", rank, name ? name : "localhost");
        else
            (void)fprintf(out, "rank %d=+n%d", rank, places[node]);
        if (width > 1)
            (void)fprintf(out, " slot=%d-%d\n", core, core + width - 1);
        else
            (void)fprintf(out, " slot=%d\n", core);
    }
    return JUML_OK;
}

juml_status map_write_hostfile(FILE *out, void *user)
{
    const mapping *self = user;
    for (int rank = 0; rank < juml_pattern_ranks(self->pattern); rank++)
        (void)fprintf(out, "%s\n", host_name(self, self->after.placement[rank]));
    return JUML_OK;
}
