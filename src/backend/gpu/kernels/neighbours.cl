/* Counting neighbours in a tree, as backend/tree.h defines them. Each thread takes one query through the
 * nodes in preorder, which needs no stack. The queries come in the order of their own tree, so the threads of
 * a block mostly read the same nodes. */

enum { HELD = 4 };

typedef struct seeker {
    double held[HELD]; /* the query's first columns, in registers */
    GLOBAL const double *values;
    int64_t stride, need;
} seeker;

#define NODES WORK(const gpu_node, nodes)

FUNCTION double add_square(const pass *p, double measure, double difference)
{
    const double t = difference * p->job.scale;
    return measure + t * t;
}

FUNCTION bool is_neighbour(const pass *p, const seeker *s, int point)
{
    GLOBAL const double *other = WORK(const double, points) + point;
    const int64_t stride = p->job.stride;
    double measure = 0;
    EACH (c, HELD)
        if (c < p->job.columns)
            measure = add_square(p, measure, s->held[c] - other[c * stride]);
    for (int c = HELD; c < p->job.columns && measure <= p->job.bound; c++)
        measure = add_square(p, measure, s->values[c * s->stride] - other[c * stride]);
    return measure <= p->job.bound;
}

/* The least and the greatest measure to any point of a box. */
typedef struct measure_range {
    double least, greatest;
} measure_range;

FUNCTION void add_side(const pass *p, measure_range *range, double x, GLOBAL const double *side)
{
    const double below = side[0] - x, above = x - side[p->job.columns];
    const double outside = below > above ? below : above;
    range->least = add_square(p, range->least, outside > 0 ? outside : 0);
    range->greatest = add_square(p, range->greatest, below > above ? above : below);
}

FUNCTION measure_range range_to(const pass *p, const seeker *s, int node)
{
    GLOBAL const double *box = WORK(const double, boxes) + 2 * (int64_t)node * p->job.columns;
    measure_range range = {0, 0};
    EACH (c, HELD)
        if (c < p->job.columns)
            add_side(p, &range, s->held[c], box + c);
    for (int c = HELD; c < p->job.columns && range.least <= p->job.bound; c++)
        add_side(p, &range, s->values[c * s->stride], box + c);
    return range;
}

/* Counts the nodes from `node` on that are wholly in reach, until it comes to a leaf that is partly so. It
 * gives that leaf, or else `end`. A node whose subtree goes past the end is only entered. */
FUNCTION int next_leaf(const pass *p, seeker *s, int node, int end)
{
    while (node < end && s->need > 0) {
        const int size = NODES[node].size;
        if (node + size > end) {
            node++;
            continue;
        }
        const measure_range range = range_to(p, s, node);
        const bool touched = range.least <= p->job.bound, covered = range.greatest <= p->job.bound;
        if (touched && !covered && size == 1)
            return node;
        if (covered)
            s->need -= HAS(masses) ? WORK(const int64_t, node_masses)[node] : NODES[node].count;
        node += touched && !covered ? 1 : size;
    }
    return end;
}

/* With one loop for nodes and one for points, the threads of a warp do their leaves at the same time. */
FUNCTION void count_between(const pass *p, seeker *s, int node, int end)
{
    for (; (node = next_leaf(p, s, node, end)) < end; node++) {
        const int first = NODES[node].first - p->job.first, last = first + NODES[node].count;
        for (int point = first; point < last && s->need > 0; point++)
            if (is_neighbour(p, s, point))
                s->need -= HAS(masses) ? WORK(const int64_t, masses)[point] : 1;
    }
}

FUNCTION int leaf_of(const pass *p, int point)
{
    int node = 0;
    while (NODES[node].size > 1) {
        const int second = node + 1 + NODES[node + 1].size;
        node = point < NODES[second].first - p->job.first ? node + 1 : second;
    }
    return node;
}

/* A query that is among the targets starts at its own leaf, where it is likeliest to find enough. */
KERNEL(4) seek_neighbours(ARGUMENTS)
{
    BEGIN_PASS;
    const int row = BLOCK * THREADS + THREAD;
    if (row >= p->job.rows)
        return;
    const bool own = p->job.own != NONE;
    seeker s;
    s.values = (own ? WORK(const double, points) + p->job.own : WORK(const double, queries)) + row;
    s.stride = own ? p->job.stride : p->job.rows;
    s.need = WORK(int64_t, out)[row];
    EACH (c, HELD)
        s.held[c] = c < p->job.columns ? s.values[c * s.stride] : 0;
    const int start = own && s.need > 0 ? leaf_of(p, p->job.own + row) : 0;
    count_between(p, &s, start, p->job.count);
    count_between(p, &s, 0, start);
    WORK(int64_t, out)[row] = s.need > 0 ? s.need : 0;
}
