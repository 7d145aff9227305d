#include "mapping/layout.h"

#include "base/memory.h"
#include "mapping/lattice.h"

#include <string.h>

static void add_axis(juml_radix *shape, int side)
{
    if (side > 1 && shape->axes < JUML_MOST_AXES)
        shape->sides[shape->axes++] = side;
}

/* A ring of four is a square, and a guest's ring of four is recognised as one. So its last two places change
 * over. */
static void add_square(const juml_problem *problem, juml_radix *box, int *hosts)
{
    const int stride = (int)juml_radix_size(box) / box->sides[0];
    for (int i = 0; i + stride < problem->hosts; i++)
        if (i / stride % 4 == 2) {
            const int host = hosts[i];
            hosts[i] = hosts[i + stride];
            hosts[i + stride] = host;
        }
    add_axis(box, 2);
    add_axis(box, 2);
}

/* The hosts may be all combinations of some digits on each axis of the network. */
static juml_status find_box(const juml_problem *problem, juml_layout *layout)
{
    const juml_radix *whole = &problem->topology->shape;
    juml_radix box = {.axes = whole->axes};
    bool *is_used = NULL;
    JUML_TRY(JUML_NEW(is_used, problem->topology->nodes));
    for (int axis = 0, stride = 1; axis < whole->axes; stride *= whole->sides[axis++]) {
        memset(is_used, 0, (size_t)whole->sides[axis] * sizeof *is_used);
        for (int host = 0; host < problem->hosts; host++) {
            const int digit = problem->nodes[host] / stride % whole->sides[axis];
            box.sides[axis] += !is_used[digit];
            is_used[digit] = true;
        }
    }
    free(is_used);
    for (int axis = 0; axis < box.axes && juml_radix_size(&box) == problem->hosts; axis++)
        if (problem->topology->family == JUML_TORUS && whole->sides[axis] == 4 && box.sides[axis] == 4)
            add_square(problem, &layout->shape, layout->hosts);
        else
            add_axis(&layout->shape, box.sides[axis]);
    return JUML_OK;
}

/* A list of edges may be a grid too. */
static juml_status find_grid(const juml_problem *problem, juml_layout *layout)
{
    if (problem->hosts < problem->topology->graph.vertices)
        return JUML_OK;
    juml_lattice grid = {0};
    const juml_status status = juml_find_lattice(&problem->topology->graph, &grid);
    for (int axis = 0; axis < grid.shape.axes; axis++)
        add_axis(&layout->shape, grid.shape.sides[axis]);
    if (grid.shape.axes > 0)
        memcpy(layout->hosts, grid.vertices, (size_t)problem->hosts * sizeof *layout->hosts);
    free(grid.vertices);
    return status;
}

/* As under the switches of a tree: the first host's groups, where all hosts come in such groups. */
static void find_levels(const juml_problem *problem, juml_radix *shape)
{
    int group = 1;
    for (int host = 2; host < problem->hosts; host++)
        if (juml_hops(problem, 0, host) > juml_hops(problem, 0, host - 1) && host % group == 0 &&
            problem->hosts % host == 0) {
            add_axis(shape, host / group);
            group = host;
        }
    add_axis(shape, problem->hosts / group);
}

juml_status juml_lay_out(const juml_problem *problem, juml_layout *layout)
{
    int cores = problem->slots[0];
    JUML_TRY(JUML_NEW(layout->hosts, problem->hosts));
    for (int host = 0; host < problem->hosts; host++) {
        layout->hosts[host] = host;
        cores = problem->slots[host] < cores ? problem->slots[host] : cores;
    }
    layout->shape = (juml_radix){1, {cores}};
    JUML_TRY((problem->topology->shape.axes > 0 ? find_box : find_grid)(problem, layout));
    if (layout->shape.axes == 1)
        find_levels(problem, &layout->shape);
    return JUML_OK;
}
