#include "topology/graph.h"

#include "base/memory.h"

#include <string.h>

juml_status juml_new_unset(int **array, int64_t count)
{
    JUML_TRY(JUML_NEW(*array, count));
    memset(*array, -1, (size_t)count * sizeof **array);
    return JUML_OK;
}

juml_status juml_edges_add(juml_edges *edges, int from, int to, double weight)
{
    JUML_TRY(juml_reserve(&edges->items, &edges->capacity, edges->count + 1, sizeof *edges->items));
    edges->items[edges->count++] = (juml_edge){from, to, weight};
    return JUML_OK;
}

/* The weights take part, so that their sum does not depend on the order in which they came. */
static int compare_edges(const void *first, const void *second)
{
    const juml_edge *a = first, *b = second;
    if (a->from != b->from)
        return a->from - b->from;
    return a->to != b->to ? a->to - b->to : (a->weight > b->weight) - (a->weight < b->weight);
}

void juml_edges_merge(juml_edges *edges, bool adds)
{
    if (edges->count == 0)
        return;
    qsort(edges->items, (size_t)edges->count, sizeof *edges->items, compare_edges);
    juml_edge *last = edges->items;
    for (const juml_edge *edge = last + 1; edge < edges->items + edges->count; edge++)
        if (edge->from == last->from && edge->to == last->to)
            last->weight = adds ? last->weight + edge->weight : edge->weight;
        else
            *++last = *edge;
    edges->count = last + 1 - edges->items;
}

/* --- Building --- */

/* While a graph is filled, first[v + 1] is where the next arc of v goes. */
static juml_status make_room(int vertices, const juml_edges *edges, juml_graph *graph)
{
    graph->vertices = vertices;
    JUML_TRY(JUML_NEW(graph->first, vertices + 2));
    JUML_TRY(JUML_NEW(graph->ends, 2 * edges->count));
    JUML_TRY(JUML_NEW(graph->weights, 2 * edges->count));
    for (int64_t i = 0; i < edges->count; i++) {
        graph->first[edges->items[i].from + 2]++;
        graph->first[edges->items[i].to + 2]++;
    }
    for (int v = 0; v < vertices; v++)
        graph->first[v + 2] += graph->first[v + 1];
    return JUML_OK;
}

static void put_arc(juml_graph *graph, int from, int to, double weight)
{
    const int arc = graph->first[from + 1]++;
    graph->ends[arc] = to;
    graph->weights[arc] = weight;
}

static void merge_arcs(juml_graph *graph)
{
    for (int v = 0, arc = 0, kept = 0; v < graph->vertices; graph->first[++v] = kept)
        for (; arc < graph->first[v + 1]; arc++)
            if (kept > graph->first[v] && graph->ends[kept - 1] == graph->ends[arc]) {
                graph->weights[kept - 1] += graph->weights[arc];
            } else {
                graph->ends[kept] = graph->ends[arc];
                graph->weights[kept++] = graph->weights[arc];
            }
}

/* Turning all arcs round leaves the graph as it is, but sorts them. */
static juml_status build(int vertices, const juml_edges *edges, juml_graph *unsorted, juml_graph *graph)
{
    JUML_TRY(make_room(vertices, edges, unsorted));
    JUML_TRY(make_room(vertices, edges, graph));
    for (int64_t i = 0; i < edges->count; i++) {
        const juml_edge edge = edges->items[i];
        put_arc(unsorted, edge.from, edge.to, edge.weight);
        put_arc(unsorted, edge.to, edge.from, edge.weight);
    }
    for (int v = 0; v < vertices; v++)
        JUML_EACH_ARC (arc, unsorted, v)
            put_arc(graph, unsorted->ends[arc], v, unsorted->weights[arc]);
    merge_arcs(graph);
    return JUML_OK;
}

juml_status juml_graph_build(int vertices, const juml_edges *edges, juml_graph *graph)
{
    juml_graph unsorted = {0};
    const juml_status status = build(vertices, edges, &unsorted, graph);
    juml_graph_free(&unsorted);
    return status;
}

void juml_graph_free(juml_graph *graph)
{
    free(graph->first);
    free(graph->ends);
    free(graph->weights);
    *graph = (juml_graph){0};
}

/* --- Searching --- */

int juml_graph_arc(const juml_graph *graph, int from, int to)
{
    for (int low = graph->first[from], high = graph->first[from + 1]; low < high;) {
        const int middle = low + (high - low) / 2;
        if (graph->ends[middle] == to)
            return middle;
        if (graph->ends[middle] < to)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

int juml_graph_search(const juml_graph *graph, int start, int most, int *order, int *hops)
{
    int count = 0;
    hops[order[count++] = start] = 0;
    for (int done = 0; done < count; done++) {
        const int vertex = order[done], further = hops[vertex] + 1;
        for (int arc = graph->first[vertex], end = graph->first[vertex + 1]; arc < end; arc++) {
            if (count == most)
                return count;
            if (hops[graph->ends[arc]] < 0)
                hops[order[count++] = graph->ends[arc]] = further;
        }
    }
    return count;
}
