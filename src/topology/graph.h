/* Undirected graphs with weights: a network with its cables, or ranks with their bytes. */
#ifndef JUML_TOPOLOGY_GRAPH_H
#define JUML_TOPOLOGY_GRAPH_H

#include <juml/types.h>

typedef struct juml_edge {
    int from, to;
    double weight;
} juml_edge;

/* Zeroed, it is empty. Its owner frees `items`. */
typedef struct juml_edges {
    juml_edge *items;
    int64_t count, capacity;
} juml_edges;

juml_status juml_edges_add(juml_edges *edges, int from, int to, double weight);

/* Sorts them by their ends, and makes one of those that are alike: with the sum of weights, or the greatest.
 */
void juml_edges_merge(juml_edges *edges, bool adds);

/* An edge is two arcs. Those from vertex v are first[v] to first[v + 1], in the order of their ends. */
typedef struct juml_graph {
    int vertices;
    int *first, *ends;
    double *weights;
} juml_graph;

// NOLINTBEGIN(bugprone-macro-parentheses): `arc` is declared
#define JUML_EACH_ARC(arc, graph, vertex) \
    for (int arc = (graph)->first[vertex]; (arc) < (graph)->first[(vertex) + 1]; (arc)++)
// NOLINTEND(bugprone-macro-parentheses)

/* The edges have no loops, and those between the same two vertices add up. The caller frees the graph, also
 * after a failure. */
juml_status juml_graph_build(int vertices, const juml_edges *edges, juml_graph *graph);
void juml_graph_free(juml_graph *graph);

/* -1 if there is none. */
int juml_graph_arc(const juml_graph *graph, int from, int to);

/* Visits the vertices by their distance from `start`, until `most` are in `order`; returns how many are.
 * `hops` is -1 for each vertex on entry, and stays so for those that are not reached. */
int juml_graph_search(const juml_graph *graph, int start, int most, int *order, int *hops);

static inline int juml_graph_degree(const juml_graph *graph, int vertex)
{
    return graph->first[vertex + 1] - graph->first[vertex];
}

static inline int juml_graph_arcs(const juml_graph *graph)
{
    return graph->first[graph->vertices];
}

/* An array of `count` times -1. */
juml_status juml_new_unset(int **array, int64_t count);

#endif
