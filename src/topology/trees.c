/* Fat trees, and the k-ary n-direct s-indirect networks, whose rows are fat trees.
 *
 * A fat tree's nodes are level 0. A vertex of level l stands over one subtree, as one of several copies. Its
 * `numbers` are the level and the subtree of each vertex. */
#include "base/memory.h"
#include "topology/topology.h"

#include <math.h>
#include <string.h>

/* For each level of switches from the lowest: the children of one, and the parents and cables of a child. */
typedef struct levels {
    juml_radix children, parents, cables;
} levels;

static int tree_distance(const juml_topology *self, int vertex, int node)
{
    const int *place = self->numbers + 2 * (int64_t)vertex, level = place[0];
    int top = 0;
    for (int subtree = place[1]; top < level || subtree != node; top++) {
        node /= self->shape.sides[top];
        if (top >= level)
            subtree /= self->shape.sides[top];
    }
    return 2 * top - level;
}

/* Pair the nodes across any cut, and spread each pair's way evenly: the narrowest level sets the load. */
static int64_t least_bisection(const levels *tree, int nodes)
{
    const int pairs = nodes / 2;
    double least = INFINITY, copies = 1;
    for (int level = 0, below = 1; below < nodes; below *= tree->children.sides[level++]) {
        copies *= tree->parents.sides[level];
        least = fmin(least, ceil(pairs * copies * tree->cables.sides[level] / below));
    }
    return nodes > 1 ? (int64_t)least : 0;
}

static juml_status size_tree(const levels *tree, juml_topology *self)
{
    const double nodes = juml_radix_size(&tree->children);
    double in_level = nodes, switches = 0, links = 0;
    for (int level = 0; level < tree->children.axes; level++) {
        if (tree->cables.sides[level] > JUML_MOST_CABLES)
            return juml_fail(JUML_ERROR_ARGUMENT, "a link can have %d cables", JUML_MOST_CABLES);
        links += in_level *= tree->parents.sides[level];
        switches += in_level /= tree->children.sides[level];
    }
    return juml_topology_begin(self, nodes, switches, links);
}

static juml_status make_tree(const levels *tree, juml_topology *self)
{
    JUML_TRY(size_tree(tree, self));
    self->family = JUML_FAT_TREE;
    self->shape = tree->children;
    self->distance = tree_distance;
    self->is_symmetric = true;
    self->least_bisection = least_bisection(tree, self->nodes);
    JUML_TRY(JUML_NEW(self->numbers, 2 * (int64_t)(self->nodes + self->switches)));
    int *place = self->numbers;
    for (int level = 0, first = 0, subtrees = self->nodes, copies = 1;; level++) {
        const bool is_top = level == tree->children.axes;
        const int count = subtrees * copies, parents = is_top ? 0 : tree->parents.sides[level];
        for (int i = 0; i < count; i++) {
            *place++ = level;
            *place++ = i / copies;
            for (int parent = 0; parent < parents; parent++) {
                const int above = (i / copies / tree->children.sides[level] * copies + i % copies) * parents;
                JUML_TRY(juml_topology_connect(self, first + i, first + count + above + parent,
                                               tree->cables.sides[level]));
            }
        }
        if (is_top)
            return JUML_OK;
        first += count;
        subtrees /= tree->children.sides[level];
        copies *= parents;
    }
}

/* --- The ways to describe one --- */

static juml_radix repeated(int side, int axes)
{
    juml_radix list = {.axes = axes};
    for (int axis = 0; axis < axes; axis++)
        list.sides[axis] = side;
    return list;
}

/* Each switch below the top has as many parents as children. */
static levels full_tree(juml_radix children)
{
    levels tree = {children, repeated(1, children.axes), repeated(1, children.axes)};
    for (int level = 1; level < children.axes; level++)
        tree.parents.sides[level] = children.sides[level - 1];
    return tree;
}

static bool read_more(const char **rest, juml_radix *list)
{
    const int axes = list->axes;
    if (!**rest)
        return true;
    return strchr("/;", *(*rest)++) && juml_radix_read(rest, list) && list->axes == axes;
}

static bool read_levels(const char *text, levels *tree)
{
    juml_radix first;
    const char *rest = text;
    if (!juml_radix_read(&rest, &first))
        return false;
    const int k = first.sides[0];
    if (!*rest && first.axes == 1) { /* three levels of switches with k ports */
        *tree = full_tree((juml_radix){3, {k / 2, k / 2, k}});
        return k % 2 == 0;
    }
    if (!*rest && first.axes == 2 && strchr(text, ',')) { /* a k-ary n-tree */
        *tree = full_tree(repeated(k, first.sides[1] <= JUML_MOST_AXES ? first.sides[1] : 0));
        return tree->children.axes > 0;
    }
    if (*rest == ';') { /* SimGrid's form begins with the number of levels */
        rest++;
        if (first.axes > 1 || !juml_radix_read(&rest, &first) || first.axes != k)
            return false;
    }
    *tree = full_tree(first);
    return read_more(&rest, &tree->parents) && read_more(&rest, &tree->cables) && !*rest;
}

juml_status juml_make_fat_tree(const char *parameters, juml_topology *self)
{
    levels tree;
    if (!read_levels(parameters, &tree))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a fat tree takes each level's children (fattree:8x8), and perhaps parents "
                         "(fattree:8x8/1x2); or k,n (fattree:4,3); or an even number of ports; not '%s'",
                         parameters);
    return make_tree(&tree, self);
}

/* --- k-ary n-direct s-indirect. The switches lie by axis, then by row, then as in `inner`. --- */

/* The node of a row that has `digit` on the axis with this stride. */
static int node_of_row(int row, int stride, int side, int digit)
{
    return (row / stride * side + digit) * stride + row % stride;
}

static int kns_distance(const juml_topology *self, int vertex, int node)
{
    const juml_topology *tree = self->inner;
    const int side = tree->nodes, rows = self->nodes / side;
    int own_axis = -1, within = 0, digits = vertex, distance = 0;
    if (vertex >= self->nodes) {
        const int row = (vertex - self->nodes) / tree->switches;
        within = side + (vertex - self->nodes) % tree->switches;
        own_axis = row / rows;
        digits = row % rows;
    }
    for (int axis = 0; axis < self->shape.axes; axis++, node /= side) {
        distance += tree_distance(tree, axis == own_axis ? within : digits % side, node % side);
        digits /= axis == own_axis ? 1 : side;
    }
    return distance;
}

static juml_status join_rows(juml_topology *self)
{
    const juml_topology *tree = self->inner;
    const int side = tree->nodes;
    int offset = self->nodes - side; /* from the tree's switches to those of a row */
    for (int stride = 1; stride < self->nodes; stride *= side)
        for (int row = 0; row < self->nodes / side; row++, offset += tree->switches)
            for (const juml_edge *link = tree->links.items; link < tree->links.items + tree->links.count;
                 link++)
                JUML_TRY(juml_topology_connect(self,
                                               link->from < side ? node_of_row(row, stride, side, link->from)
                                                                 : offset + link->from,
                                               offset + link->to, 1));
    return JUML_OK;
}

juml_status juml_make_kns(const char *parameters, juml_topology *self)
{
    juml_radix given;
    const char *rest = parameters;
    if (!juml_radix_read(&rest, &given) || *rest || given.axes < 2 || given.axes > 3 || given.sides[0] < 2)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "a k-ary n-direct s-indirect network takes k from 2 up, n and s, as in kns:4,2,1; not "
            "'%s'",
            parameters);
    const int k = given.sides[0], n = given.sides[1], stages = given.axes > 2 ? given.sides[2] : 1;
    const int arity = (int)lround(pow(k, 1.0 / stages));
    if (pow(arity, stages) != k)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "kns:%s joins each row with a tree of %d stages, so k must be a number to the power %d",
            parameters, stages, stages);
    JUML_TRY(juml_topology_begin(self, pow(k, n), 0, 0));
    JUML_TRY(JUML_NEW(self->inner, 1));
    const levels row = full_tree(repeated(arity, stages));
    JUML_TRY(make_tree(&row, self->inner));
    const double rows = n * pow(k, n - 1);
    JUML_TRY(juml_topology_begin(self, self->nodes, rows * self->inner->switches,
                                 rows * (double)self->inner->links.count));
    self->shape = repeated(k, n);
    self->distance = kns_distance;
    self->is_product = true;
    self->is_symmetric = true;
    return join_rows(self);
}
