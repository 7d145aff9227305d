/* A network's diameter and mean distance. */
#include "base/integers.h"
#include "topology/topology.h"

/* The next node that may have other distances than `node` has. Those that hang on one vertex are alike. */
static int next_unlike(const juml_topology *self, int node)
{
    if (self->is_symmetric)
        return self->nodes;
    const int anchor = juml_topology_anchor(self, node);
    int next = node + 1;
    while (anchor != node && next < self->nodes && next != anchor &&
           juml_topology_anchor(self, next) == anchor)
        next++;
    return next;
}

static void measure_distances(const juml_topology *self, juml_topology_facts *facts)
{
    int64_t total = 0;
    for (int node = 0, next = 0; node < self->nodes; node = next) {
        next = next_unlike(self, node);
        /* Each pair counts twice, from the later one's side; only the pairs within these count from here. */
        for (int other = 0; other < next; other++) {
            const int distance = self->distance(self, node, other);
            facts->diameter = (int)juml_max(facts->diameter, distance);
            total += (int64_t)distance * (next - node) * (other < node ? 2 : 1);
        }
    }
    facts->mean_distance = (double)total / self->nodes / (double)juml_max(self->nodes - 1, 1);
}

juml_status juml_topology_survey(juml_topology *topology, juml_topology_facts *facts)
{
    if (!topology || !facts || facts->size != sizeof *facts)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s needs a topology, and facts with their size set", __func__);
    JUML_TRY(juml_topology_bisect(topology));
    *facts = (juml_topology_facts){sizeof *facts, .bisection = topology->bisection,
                                   .is_exact = topology->bisection == topology->least_bisection};
    if (topology->family == JUML_MESH && !topology->is_symmetric)
        juml_mesh_distances(topology, facts);
    else
        measure_distances(topology, facts);
    return JUML_OK;
}
