/* Distances by search, for networks without a formula. A node that hangs on one link needs no place in the
 * table, so a cluster's table is only as large as its switches make it.
 *
 * `table` is the lower triangle. `numbers` has each vertex's row times 2, plus 1 if it hangs on that row's.
 */
#include "base/memory.h"
#include "topology/topology.h"

#include <string.h>

enum { MOST_ROWS = 1 << 14 };

typedef struct tabulator {
    juml_edges links; /* between rows */
    juml_graph core;
    int *order, *hops;
} tabulator;

static int64_t row_start(int64_t row)
{
    return row * (row + 1) / 2;
}

static int table_distance(const juml_topology *self, int vertex, int node)
{
    const int a = self->numbers[vertex], b = self->numbers[node];
    const int64_t entry = a > b ? row_start(a >> 1) + (b >> 1) : row_start(b >> 1) + (a >> 1);
    return vertex == node ? 0 : self->table[entry] + (a & 1) + (b & 1);
}

static int number_rows(juml_topology *self)
{
    int rows = 0;
    for (int vertex = 0; vertex < self->graph.vertices; vertex++)
        if (juml_topology_anchor(self, vertex) == vertex)
            self->numbers[vertex] = 2 * rows++;
    for (int node = 0; node < self->nodes; node++)
        if (juml_topology_anchor(self, node) != node)
            self->numbers[node] = self->numbers[juml_topology_anchor(self, node)] + 1;
    return rows;
}

static juml_status tabulate(juml_topology *self, tabulator *work)
{
    JUML_TRY(juml_topology_wire(self));
    JUML_TRY(JUML_NEW(self->numbers, self->graph.vertices));
    const int rows = number_rows(self);
    if (rows > MOST_ROWS)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "this kind of network can have %d switches and nodes with several links, not %d",
                         MOST_ROWS, rows);
    for (int64_t i = 0; i < self->links.count; i++) {
        const int from = self->numbers[self->links.items[i].from] / 2,
                  to = self->numbers[self->links.items[i].to] / 2;
        if (from != to)
            JUML_TRY(juml_edges_add(&work->links, from, to, 1));
    }
    JUML_TRY(juml_graph_build(rows, &work->links, &work->core));
    JUML_TRY(JUML_NEW(work->order, rows));
    JUML_TRY(JUML_NEW(work->hops, rows));
    JUML_TRY(JUML_NEW(self->table, row_start(rows)));
    for (int row = 0; row < rows; row++) {
        memset(work->hops, -1, (size_t)rows * sizeof *work->hops);
        juml_graph_search(&work->core, row, rows, work->order, work->hops);
        for (int column = 0; column <= row; column++)
            self->table[row_start(row) + column] = (uint16_t)work->hops[column];
    }
    self->distance = table_distance;
    return JUML_OK;
}

juml_status juml_topology_tabulate(juml_topology *self)
{
    tabulator work = {0};
    const juml_status status = tabulate(self, &work);
    free(work.links.items);
    juml_graph_free(&work.core);
    free(work.order);
    free(work.hops);
    return status;
}
