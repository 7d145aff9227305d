/* Meshes, tori and hypercubes. `numbers` holds each node's coordinates. */
#include "base/memory.h"
#include "topology/topology.h"

#include <math.h>

static int mesh_distance(const juml_topology *self, int from, int to)
{
    const int axes = self->shape.axes;
    const int *a = self->numbers + (int64_t)from * axes, *b = self->numbers + (int64_t)to * axes;
    int distance = 0;
    for (int axis = 0; axis < axes; axis++)
        distance += abs(a[axis] - b[axis]);
    return distance;
}

static int torus_distance(const juml_topology *self, int from, int to)
{
    const int axes = self->shape.axes;
    const int *a = self->numbers + (int64_t)from * axes, *b = self->numbers + (int64_t)to * axes;
    int distance = 0;
    for (int axis = 0; axis < axes; axis++) {
        const int straight = abs(a[axis] - b[axis]), around = self->shape.sides[axis] - straight;
        distance += straight < around ? straight : around;
    }
    return distance;
}

static int hypercube_distance(const juml_topology *self, int from, int to)
{
    (void)self;
    return __builtin_popcount((unsigned)(from ^ to));
}

/* A cut across the longest axis. If that is odd, the middle layer is halved in turn. This is the least for a
 * mesh, and twice it for a torus, unless the cut meets an odd layer that has a side of 2: no ring. */
static int64_t least_bisection(const juml_topology *self)
{
    juml_radix left = self->shape;
    int64_t layer = self->nodes, cut = 0;
    bool has_pair = false;
    for (int axis = 0; axis < left.axes; axis++)
        has_pair |= left.sides[axis] == 2;
    while (left.axes > 0) {
        int longest = 0;
        for (int axis = 1; axis < left.axes; axis++)
            longest = left.sides[axis] > left.sides[longest] ? axis : longest;
        const int side = left.sides[longest];
        layer /= side;
        cut += self->family == JUML_TORUS ? 2 * layer : layer;
        if (side % 2 == 0)
            break;
        if (self->family == JUML_TORUS && has_pair)
            return 0;
        left.sides[longest] = left.sides[--left.axes];
    }
    return cut;
}

/* `typed` has the fastest axis last. A torus whose sides are all 2 is a mesh, and a hypercube. */
static juml_status make_grid(const juml_radix *typed, bool wraps, juml_topology *self)
{
    JUML_TRY(juml_topology_begin(self, juml_radix_size(typed), 0, 0));
    juml_radix *shape = &self->shape;
    for (int axis = typed->axes - 1; axis >= 0; axis--)
        if (typed->sides[axis] > 1)
            shape->sides[shape->axes++] = typed->sides[axis];
    const bool is_hypercube = self->nodes == 1 << shape->axes;
    self->family = wraps && !is_hypercube ? JUML_TORUS : JUML_MESH;
    self->distance = is_hypercube ? hypercube_distance : wraps ? torus_distance : mesh_distance;
    self->is_product = true;
    self->is_symmetric = wraps || is_hypercube;
    self->least_bisection = least_bisection(self);
    JUML_TRY(JUML_NEW(self->numbers, (int64_t)self->nodes * shape->axes));
    int *coordinate = self->numbers;
    for (int node = 0; node < self->nodes; node++)
        for (int axis = 0, stride = 1; axis < shape->axes; stride *= shape->sides[axis++], coordinate++) {
            *coordinate = node / stride % shape->sides[axis];
            const int next = (*coordinate + 1) % shape->sides[axis];
            if (next > 0 || wraps)
                JUML_TRY(juml_topology_connect(self, node, node + (next - *coordinate) * stride, 1));
        }
    return JUML_OK;
}

static juml_status read_grid(const char *parameters, bool wraps, juml_topology *self)
{
    juml_radix sides;
    const char *rest = parameters;
    if (!juml_radix_read(&rest, &sides) || *rest)
        return juml_fail(JUML_ERROR_ARGUMENT, "a %s takes its sides, each from 1 up, as in %s; not '%s'",
                         wraps ? "torus" : "mesh", wraps ? "torus:4x4x4" : "mesh:12x12", parameters);
    return make_grid(&sides, wraps, self);
}

juml_status juml_make_mesh(const char *parameters, juml_topology *self)
{
    return read_grid(parameters, false, self);
}

juml_status juml_make_torus(const char *parameters, juml_topology *self)
{
    return read_grid(parameters, true, self);
}

juml_status juml_make_hypercube(const char *parameters, juml_topology *self)
{
    juml_radix given, sides = {0};
    const char *rest = parameters;
    if (!juml_radix_read(&rest, &given) || *rest || given.axes > 1)
        return juml_fail(JUML_ERROR_ARGUMENT, "a hypercube takes its dimension, as in hypercube:4; not '%s'",
                         parameters);
    JUML_TRY(juml_topology_begin(self, ldexp(1, given.sides[0]), 0, 0));
    while (sides.axes < given.sides[0])
        sides.sides[sides.axes++] = 2;
    return make_grid(&sides, false, self);
}

void juml_mesh_distances(const juml_topology *self, juml_topology_facts *facts)
{
    double mean = 0; /* of all pairs, with those of a node and itself */
    for (int axis = 0; axis < self->shape.axes; axis++) {
        const double side = self->shape.sides[axis];
        facts->diameter += self->shape.sides[axis] - 1;
        mean += (side * side - 1) / (3 * side);
    }
    facts->mean_distance = mean * self->nodes / (self->nodes - 1);
}
