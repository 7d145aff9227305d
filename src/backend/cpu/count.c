/* Counts neighbours until there are enough. */
#include "backend/cpu/search.h"

#include "base/integers.h"

enum { NODES_AT_A_TIME = 64 };

static int64_t mass_of(const juml_tree *tree, const juml_node *leaf, uint32_t points)
{
    if (!tree->masses)
        return juml_set_size(points);
    int64_t mass = 0;
    JUML_EACH_BIT (i, points)
        mass += tree->masses[leaf->first + i];
    return mass;
}

/* Both return the points that now have enough. */
static uint32_t count_whole(const juml_tree *tree, int32_t node, uint32_t points, int64_t *needs)
{
    const int64_t mass = tree->masses ? tree->node_masses[node] : tree->nodes[node].count;
    uint32_t content = 0;
    JUML_EACH_BIT (i, points) {
        needs[i] = juml_max(needs[i] - mass, 0);
        content |= (uint32_t)(needs[i] == 0) << i;
    }
    return content;
}

static uint32_t count_each(juml_searcher *searcher, const juml_packet *packet, const juml_tree *tree,
                           juml_visit visit, int64_t *needs)
{
    const juml_node *leaf = &tree->nodes[visit.node];
    uint32_t neighbours[JUML_LEAF_POINTS];
    juml_compare(searcher, packet, visit.points, tree, visit.node, neighbours);
    uint32_t content = 0;
    JUML_EACH_BIT (i, visit.points) {
        needs[i] = juml_max(needs[i] - mass_of(tree, leaf, neighbours[i] & juml_all_of(leaf)), 0);
        content |= (uint32_t)(needs[i] == 0) << i;
    }
    return content;
}

void juml_count_for_leaf(juml_searcher *searcher, const juml_tree *queries, int32_t leaf,
                         const juml_tree *targets, int64_t *needs)
{
    const juml_packet packet = juml_packet_of(queries, leaf);
    uint32_t needy = 0;
    for (int i = 0; i < queries->nodes[leaf].count; i++)
        needy |= (uint32_t)(needs[i] > 0) << i;

    juml_descent descent;
    juml_descent_begin(&descent, queries, leaf, targets);
    while (needy && descent.pending) {
        juml_visit visit = descent.stack[--descent.pending];
        const double *box = juml_box_of(targets, visit.node);
        visit.points &= needy;
        if (visit.points && !juml_descent_is_home(&descent, visit.node))
            visit.points = juml_touch(searcher, &packet, visit.points, box);
        const uint32_t covering = juml_cover(searcher, &packet, visit.points, box);
        needy &= ~count_whole(targets, visit.node, covering, needs);
        visit.points &= ~covering;
        if (visit.points && targets->nodes[visit.node].size == 1)
            needy &= ~count_each(searcher, &packet, targets, visit, needs);
        else if (visit.points)
            juml_descend(&descent, visit, searcher->reach.scale);
    }
}

juml_status juml_cpu_count_neighbours(juml_device *device, juml_counting *job)
{
    const juml_tree *queries = job->queries;
    int64_t work = 0;
#pragma omp parallel num_threads(device->threads) if (queries->node_count > NODES_AT_A_TIME) reduction(+ : work)
    {
        juml_searcher searcher = juml_searcher_create(device, job->reach);
#pragma omp for schedule(dynamic, NODES_AT_A_TIME)
        for (int32_t node = 0; node < queries->node_count; node++)
            if (queries->nodes[node].size == 1)
                juml_count_for_leaf(&searcher, queries, node, job->targets,
                                    job->needs + queries->nodes[node].first);
        work += searcher.work;
    }
    job->work += work;
    return JUML_OK;
}
