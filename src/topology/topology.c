/* Makes a topology from its description, and answers what is asked of every kind alike. */
#include "topology/topology.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/spelling.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// clang-format off
static const struct kind {
    const char *name;
    juml_topology_maker *make;
} kinds[] = {
    {"mesh", juml_make_mesh},
    {"torus", juml_make_torus},
    {"ring", juml_make_torus},
    {"hypercube", juml_make_hypercube},
    {"fattree", juml_make_fat_tree},
    {"fat-tree", juml_make_fat_tree},
    {"fat_tree", juml_make_fat_tree},
    {"dragonfly", juml_make_dragonfly},
    {"kns", juml_make_kns},
    {"otis", juml_make_otis},
    {"slurm", juml_make_from_file},
    {"edges", juml_make_from_file},
};
// clang-format on

/* --- For the kinds --- */

bool juml_radix_read(const char **text, juml_radix *list)
{
    for (list->axes = 0; list->axes < JUML_MOST_AXES && isdigit((unsigned char)**text); ++*text) {
        char *end = NULL;
        const int side = list->sides[list->axes++] = (int)juml_min(strtoll(*text, &end, 10), INT32_MAX);
        *text = end;
        if (side == 0 || !*end || !strchr("xX,", *end))
            return side > 0;
    }
    return false;
}

double juml_radix_size(const juml_radix *radix)
{
    double size = 1;
    for (int axis = 0; axis < radix->axes; axis++)
        size *= radix->sides[axis];
    return size;
}

juml_status juml_topology_begin(juml_topology *self, double nodes, double switches, double links)
{
    if (nodes > JUML_MOST_NODES)
        return juml_fail(JUML_ERROR_ARGUMENT, "a network can have %d nodes, not %.10g", JUML_MOST_NODES,
                         nodes);
    if (links > JUML_MOST_LINKS)
        return juml_fail(JUML_ERROR_ARGUMENT, "a network can have %d links, not %.10g", JUML_MOST_LINKS,
                         links);
    self->nodes = (int)nodes;
    self->switches = (int)switches;
    return JUML_OK;
}

juml_status juml_topology_connect(juml_topology *self, int a, int b, int cables)
{
    return a == b ? JUML_OK : juml_edges_add(&self->links, a < b ? a : b, a < b ? b : a, cables);
}

juml_status juml_topology_wire(juml_topology *self)
{
    if (self->graph.first)
        return JUML_OK;
    juml_edges_merge(&self->links, false);
    return juml_graph_build(self->nodes + self->switches, &self->links, &self->graph);
}

/* --- Making one --- */

static juml_status refuse_kind(const char *description, size_t length)
{
    char typed[32] = "";
    const char *names[JUML_LENGTH(kinds)];
    memcpy(typed, description, length < sizeof typed ? length : 0);
    for (int i = 0; i < JUML_LENGTH(kinds); i++)
        names[i] = kinds[i].name;
    const char *guess = juml_closest_name(typed, names, JUML_LENGTH(kinds));
    if (guess)
        return juml_fail(JUML_ERROR_ARGUMENT, "unknown topology '%s'; did you mean '%s'?", typed, guess);
    return juml_fail(
        JUML_ERROR_ARGUMENT,
        "the topology '%s' is no file, and none of mesh:12x12, torus:4x4x4, ring:16, hypercube:4, "
        "fattree:8x8, dragonfly:9x4x2, kns:4,2,1 and otis:TOPOLOGY",
        description);
}

static juml_status make(const char *description, juml_topology *self)
{
    const size_t length = strcspn(description, ":");
    const bool is_file = access(description, F_OK) == 0;
    for (int i = 0; i < JUML_LENGTH(kinds) && (description[length] || !is_file); i++)
        if (strlen(kinds[i].name) == length && strncasecmp(description, kinds[i].name, length) == 0)
            return kinds[i].make(description + length + (description[length] == ':'), self);
    if (is_file || strcspn(description, "./") < length)
        return juml_make_from_file(description, self);
    return refuse_kind(description, length);
}

juml_status juml_topology_create(const char *description, juml_topology **topology)
{
    if (topology)
        *topology = NULL;
    if (!description || !topology)
        return juml_null_argument(__func__);
    juml_topology *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    juml_status status = make(description, self);
    if (status == JUML_OK)
        status = juml_topology_wire(self);
    if (status == JUML_OK)
        status = juml_topology_allocate(self, NULL, 1);
    if (status == JUML_OK)
        *topology = self;
    else
        juml_topology_destroy(self);
    return status;
}

void juml_topology_destroy(juml_topology *topology)
{
    if (!topology)
        return;
    juml_topology_destroy(topology->inner);
    juml_graph_free(&topology->graph);
    juml_names_clear(&topology->labels);
    juml_names_clear(&topology->given_names);
    free(topology->links.items);
    free(topology->numbers);
    free(topology->table);
    free(topology->hosts);
    free(topology->sides);
    free(topology);
}

/* --- Its parts --- */

int juml_topology_nodes(const juml_topology *topology)
{
    return topology->nodes;
}

int juml_topology_switches(const juml_topology *topology)
{
    return topology->switches;
}

int juml_topology_axis(const juml_topology *topology, int axis)
{
    const juml_radix *shape = &topology->shape;
    return juml_is_grid(topology) && axis >= 0 && axis < shape->axes ? shape->sides[shape->axes - 1 - axis]
                                                                     : 0;
}

int juml_topology_links(const juml_topology *topology)
{
    return (int)topology->links.count;
}

juml_link_info juml_topology_link(const juml_topology *topology, int index)
{
    if (index < 0 || index >= topology->links.count)
        return (juml_link_info){0};
    const juml_edge edge = topology->links.items[index];
    return (juml_link_info){edge.from, edge.to, (int)edge.weight};
}

int juml_topology_anchor(const juml_topology *self, int vertex)
{
    const juml_graph *graph = &self->graph;
    if (vertex >= self->nodes || juml_graph_degree(graph, vertex) != 1)
        return vertex;
    const int other = graph->ends[graph->first[vertex]];
    return juml_graph_degree(graph, other) > 1 ? other : vertex;
}

/* --- Ways --- */

int juml_topology_distance(const juml_topology *topology, int from, int to)
{
    const bool are_nodes = from >= 0 && to >= 0 && from < topology->nodes && to < topology->nodes;
    return are_nodes ? topology->distance(topology, from, to) : -1;
}

juml_journey juml_journey_begin(const juml_topology *self, int from, int to)
{
    return (juml_journey){from, to, juml_topology_distance(self, from, to), to};
}

static bool leads_on(const juml_topology *self, const juml_journey *journey, int arc)
{
    return self->distance(self, self->graph.ends[arc], journey->to) < journey->left;
}

/* The fastest axis has the shortest stride. */
static int along_first_axis(const juml_topology *self, const juml_journey *journey)
{
    const int *ends = self->graph.ends;
    int chosen = -1;
    JUML_EACH_ARC (arc, &self->graph, journey->at)
        if ((chosen < 0 || abs(ends[arc] - journey->at) < abs(ends[chosen] - journey->at)) &&
            leads_on(self, journey, arc))
            chosen = arc;
    return chosen;
}

/* On a fat tree this is D-mod-k, InfiniBand's usual routing. */
static int by_destination(const juml_topology *self, juml_journey *journey)
{
    enum { MOST_WAYS = 256 };
    int ways[MOST_WAYS], count = 0;
    JUML_EACH_ARC (arc, &self->graph, journey->at)
        if (count < MOST_WAYS && leads_on(self, journey, arc))
            ways[count++] = arc;
    const int lot = journey->lots % count;
    journey->lots /= count;
    return ways[lot];
}

int juml_journey_step(const juml_topology *self, juml_journey *journey)
{
    const int arc = journey->left == 1   ? juml_graph_arc(&self->graph, journey->at, journey->to)
                    : juml_is_grid(self) ? along_first_axis(self, journey)
                                         : by_destination(self, journey);
    journey->at = self->graph.ends[arc];
    journey->left--;
    return arc;
}

int juml_topology_route(const juml_topology *topology, int from, int to, int *vertices)
{
    juml_journey journey = juml_journey_begin(topology, from, to);
    const int distance = journey.left;
    for (int i = 0; i <= distance; i++) {
        if (i > 0)
            juml_journey_step(topology, &journey);
        vertices[i] = journey.at;
    }
    return distance;
}
