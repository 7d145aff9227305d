/* Two edges that meet lie along different axes exactly if they are sides of a square. So the axes can be
 * walked from a corner, and every other vertex is the fourth corner of a square. */
#include "mapping/lattice.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { MAGNITUDES = 64 };

/* The common neighbour of a and b that is not `known`, or -1. */
static int fourth_corner(const juml_graph *graph, int a, int b, int known)
{
    JUML_EACH_ARC (arc, graph, a)
        if (graph->ends[arc] != known && juml_graph_arc(graph, b, graph->ends[arc]) >= 0)
            return graph->ends[arc];
    return -1;
}

static int straight_on(const juml_graph *graph, int previous, int vertex)
{
    JUML_EACH_ARC (arc, graph, vertex)
        if (graph->ends[arc] != previous && fourth_corner(graph, previous, graph->ends[arc], vertex) < 0)
            return graph->ends[arc];
    return -1;
}

typedef struct walker {
    const juml_graph *graph;
    juml_lattice *lattice;
    bool *is_placed;
    int placed;
} walker;

static bool place(walker *self, int vertex)
{
    if (vertex < 0 || self->is_placed[vertex])
        return false;
    self->is_placed[vertex] = true;
    self->lattice->vertices[self->placed++] = vertex;
    return true;
}

/* Places the layer that begins with `vertex`, beside the last one. */
static bool add_layer(walker *self, int size, int vertex)
{
    const int *below = self->lattice->vertices + self->placed - size, *layer = below + size;
    const int *sides = self->lattice->shape.sides;
    bool is_grid = place(self, vertex);
    for (int i = 1; i < size && is_grid; i++) {
        int stride = 1;
        for (int axis = 0; i / stride % sides[axis] == 0; axis++)
            stride *= sides[axis];
        is_grid = place(self, fourth_corner(self->graph, below[i], layer[i - stride], below[i - stride]));
    }
    return is_grid;
}

static bool add_axis(walker *self, int corner, int vertex)
{
    juml_radix *shape = &self->lattice->shape;
    const int size = self->placed;
    if (shape->axes == JUML_MOST_AXES)
        return false;
    for (int previous = corner; vertex >= 0 && vertex != corner;) {
        if (!add_layer(self, size, vertex))
            return false;
        const int next = straight_on(self->graph, previous, vertex);
        previous = vertex;
        vertex = next;
    }
    self->lattice->wraps[shape->axes] = vertex == corner;
    shape->sides[shape->axes++] = self->placed / size;
    return true;
}

static void walk(const juml_graph *graph, bool *is_placed, juml_lattice *lattice)
{
    int corner = 0;
    for (int vertex = 0; vertex < graph->vertices; vertex++) {
        if (juml_graph_degree(graph, vertex) > 2 * JUML_MOST_AXES)
            return;
        corner = juml_graph_degree(graph, vertex) < juml_graph_degree(graph, corner) ? vertex : corner;
    }
    memset(is_placed, 0, (size_t)graph->vertices * sizeof *is_placed);
    walker self = {graph, lattice, is_placed, 0};
    bool is_grid = place(&self, corner);
    JUML_EACH_ARC (arc, graph, corner)
        is_grid = is_grid && (is_placed[graph->ends[arc]] || add_axis(&self, corner, graph->ends[arc]));
    if (!is_grid || self.placed < graph->vertices)
        lattice->shape.axes = 0;
}

/* --- Leaving out the light edges --- */

/* How often a weight must be doubled to be like the heaviest. */
static int lightness(double weight, int heaviest)
{
    return (int)juml_min(heaviest - ilogb(weight), MAGNITUDES - 1);
}

static juml_status walk_heavy(const juml_graph *graph, int heaviest, int lightest, int arcs, bool *is_placed,
                              juml_lattice *lattice)
{
    juml_graph heavy = {.vertices = graph->vertices};
    juml_status status = JUML_NEW(heavy.first, graph->vertices + 1);
    if (status == JUML_OK)
        status = JUML_NEW(heavy.ends, arcs);
    for (int v = 0, kept = 0; v < graph->vertices && status == JUML_OK; heavy.first[++v] = kept)
        JUML_EACH_ARC (arc, graph, v)
            if (lightness(graph->weights[arc], heaviest) <= lightest)
                heavy.ends[kept++] = graph->ends[arc];
    if (status == JUML_OK)
        walk(&heavy, is_placed, lattice);
    juml_graph_free(&heavy);
    return status;
}

juml_status juml_find_lattice(const juml_graph *graph, juml_lattice *lattice)
{
    int arcs = juml_graph_arcs(graph), heaviest = INT32_MIN, counts[MAGNITUDES] = {0};
    for (int arc = 0; arc < arcs; arc++)
        heaviest = (int)juml_max(heaviest, ilogb(graph->weights[arc]));
    for (int arc = 0; arc < arcs; arc++)
        counts[lightness(graph->weights[arc], heaviest)]++;
    bool *is_placed = NULL;
    JUML_TRY(JUML_NEW(lattice->vertices, graph->vertices));
    juml_status status = JUML_NEW(is_placed, graph->vertices);
    for (int lightest = MAGNITUDES - 1;
         arcs >= graph->vertices && lattice->shape.axes == 0 && status == JUML_OK; arcs -= counts[lightest--])
        if (counts[lightest] > 0 && arcs / graph->vertices <= 2 * JUML_MOST_AXES)
            status = walk_heavy(graph, heaviest, lightest, arcs, is_placed, lattice);
    free(is_placed);
    return status;
}
