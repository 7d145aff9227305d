/* Networks of groups with one link between each two: dragonflies and OTIS. */
#include "base/memory.h"
#include "topology/topology.h"

#include <string.h>
#include <strings.h>

/* --- Dragonfly. The routers of a group are all linked, and share out its links to the other groups. --- */

static juml_status wire_dragonfly(int groups, int routers, int hosts, juml_topology *self)
{
    const int first = self->nodes, ports = (groups - 2 + routers) / routers;
    for (int node = 0; node < self->nodes; node++)
        JUML_TRY(juml_topology_connect(self, node, first + node / hosts, 1));
    for (int router = 0; router < self->switches; router++)
        for (int other = router - router % routers; other < router; other++)
            JUML_TRY(juml_topology_connect(self, first + router, first + other, 1));
    for (int high = 1; high < groups; high++)
        for (int low = 0; low < high; low++)
            JUML_TRY(juml_topology_connect(self, first + low * routers + (high - 1) / ports,
                                           first + high * routers + low / ports, 1));
    return JUML_OK;
}

juml_status juml_make_dragonfly(const char *parameters, juml_topology *self)
{
    juml_radix given;
    const char *rest = parameters;
    if (!juml_radix_read(&rest, &given) || *rest || given.axes != 3)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "a dragonfly takes its groups, the routers of a group and the nodes of a router, as in "
            "dragonfly:9x4x2; or p,a,h, as in dragonfly:2,4,2; not '%s'",
            parameters);
    const bool is_by_ports = strchr(parameters, ',') != NULL;
    const double routers = given.sides[1], hosts = given.sides[is_by_ports ? 0 : 2],
                 groups = is_by_ports ? routers * given.sides[2] + 1 : given.sides[0];
    JUML_TRY(juml_topology_begin(self, groups * routers * hosts, groups * routers,
                                 groups * (routers * (hosts + (routers - 1) / 2) + (groups - 1) / 2)));
    self->shape = (juml_radix){3, {(int)hosts, (int)routers, (int)groups}};
    JUML_TRY(wire_dragonfly((int)groups, (int)routers, (int)hosts, self));
    return juml_topology_tabulate(self);
}

/* --- OTIS: a copy of `inner` for each of its nodes, and node p of group g linked to node g of group p.
 * `table` has the distances from each inner vertex to each inner node. --- */

enum { MOST_GROUPS = 128 };

/* A way to another group takes one link between groups, or two. */
static int otis_distance(const juml_topology *self, int vertex, int node)
{
    const int groups = self->inner->nodes, switches = self->inner->switches;
    const bool is_node = vertex < self->nodes;
    const int group = is_node ? vertex / groups : (vertex - self->nodes) / switches;
    const int place = is_node ? vertex % groups : groups + (vertex - self->nodes) % switches;
    const uint16_t *from_place = self->table + (int64_t)place * groups,
                   *from_group = self->table + (int64_t)group * groups;
    const int to_group = node / groups, to_place = node % groups;
    if (group == to_group)
        return from_place[to_place];
    const int once = from_place[to_group] + 1 + from_group[to_place],
              twice = from_place[to_place] + 2 + from_group[to_group];
    return once < twice ? once : twice;
}

static int in_group(const juml_topology *self, int group, int vertex)
{
    const juml_topology *inner = self->inner;
    return vertex < inner->nodes ? group * inner->nodes + vertex
                                 : self->nodes + group * inner->switches + vertex - inner->nodes;
}

static juml_status wire_otis(juml_topology *self)
{
    const juml_edges *links = &self->inner->links;
    for (int group = 0; group < self->inner->nodes; group++) {
        for (int64_t i = 0; i < links->count; i++)
            JUML_TRY(juml_topology_connect(self, in_group(self, group, links->items[i].from),
                                           in_group(self, group, links->items[i].to),
                                           (int)links->items[i].weight));
        for (int other = 0; other < group; other++)
            JUML_TRY(
                juml_topology_connect(self, in_group(self, group, other), in_group(self, other, group), 1));
    }
    return JUML_OK;
}

juml_status juml_make_otis(const char *parameters, juml_topology *self)
{
    enum { MOST_NESTED = 3 };
    if (!*parameters || strncasecmp(parameters, "otis:otis:otis:", MOST_NESTED * strlen("otis:")) == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "OTIS takes the network of a group, as in otis:mesh:3x3");
    JUML_TRY(juml_topology_create(parameters, &self->inner));
    const juml_topology *inner = self->inner;
    const double groups = inner->nodes;
    if (groups > MOST_GROUPS)
        return juml_fail(JUML_ERROR_ARGUMENT, "a group of OTIS can have %d nodes, but %s has %d", MOST_GROUPS,
                         parameters, inner->nodes);
    JUML_TRY(juml_topology_begin(self, groups * groups, groups * inner->switches,
                                 groups * ((double)inner->links.count + (groups - 1) / 2)));
    if (2 * inner->shape.axes <= JUML_MOST_AXES)
        for (; self->shape.axes < 2 * inner->shape.axes; self->shape.axes++)
            self->shape.sides[self->shape.axes] = inner->shape.sides[self->shape.axes % inner->shape.axes];
    self->distance = otis_distance;
    JUML_TRY(JUML_NEW(self->table, (int64_t)inner->graph.vertices * inner->nodes));
    uint16_t *entry = self->table;
    for (int vertex = 0; vertex < inner->graph.vertices; vertex++)
        for (int node = 0; node < inner->nodes; node++)
            *entry++ = (uint16_t)inner->distance(inner, vertex, node);
    return wire_otis(self);
}
