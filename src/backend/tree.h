/* Points in a tree of bounding boxes, and what it means for two of them to be neighbours.
 *
 * With t = (x[c] - y[c]) * scale, the measure between x and y starts at 0 and adds t * t over the columns in
 * order, rounding after each operation as scikit-learn does. They are neighbours if it is at most `bound`.
 * Rounding is monotonic, so the same operations on the sides of boxes bound the measure with no error. */
#ifndef JUML_BACKEND_TREE_H
#define JUML_BACKEND_TREE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct juml_reach {
    double radius;
    double scale; /* 1, or a power of two that keeps an extreme radius's square in range */
    double bound;
} juml_reach;

static inline juml_reach juml_reach_of(double radius)
{
    const double scale = radius < 0x1p-400 ? 0x1p700 : radius > 0x1p400 ? 0x1p-700 : 1;
    return (juml_reach){radius, scale, radius * scale * (radius * scale)};
}

/* A set of a leaf's points is a uint32_t. */
enum { JUML_LEAF_POINTS = 32, JUML_TREE_DEPTH = 1280 };

/* Nodes are in preorder: the first child follows its parent, and the second follows the first's subtree. */
typedef struct juml_node {
    int32_t first, count; /* its points */
    int32_t size;         /* the nodes of its subtree; 1 for a leaf */
} juml_node;

typedef struct juml_tree {
    int64_t points, columns, node_count; /* a tree without points has no nodes */
    int64_t stride;                      /* at least JUML_LEAF_POINTS more than the points */
    double *values;                      /* [columns][stride] */
    juml_node *nodes;
    double *boxes;        /* [node][2][columns]: the least values, and the greatest */
    int64_t *masses;      /* of each point, at most JUML_FULL_MASS; NULL if all are 1 */
    int64_t *node_masses; /* their sum, or JUML_FULL_MASS if that is less; NULL likewise */
} juml_tree;

#define JUML_FULL_MASS (INT64_C(1) << 56)

static inline int32_t juml_second_child(const juml_tree *tree, int32_t node)
{
    return node + 1 + tree->nodes[node + 1].size;
}

static inline const double *juml_box_of(const juml_tree *tree, int64_t node)
{
    return tree->boxes + 2 * node * tree->columns;
}

static inline uint32_t juml_all_of(const juml_node *leaf)
{
    return UINT32_MAX >> (JUML_LEAF_POINTS - leaf->count);
}

/* No point of one box has a lesser measure to a point of the other. */
static inline double juml_box_gap(const double *a, const double *b, int64_t columns, double scale)
{
    double measure = 0;
    for (int64_t c = 0; c < columns; c++) {
        const double low = a[c] > b[c] ? a[c] : b[c];
        const double high = a[columns + c] < b[columns + c] ? a[columns + c] : b[columns + c];
        const double t = ((low > high ? low : high) - high) * scale;
        measure += t * t;
    }
    return measure;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is being declared
#define JUML_EACH_BIT(i, set)                                                                     \
    for (uint32_t i, i##_left = (set); i##_left && (i = (uint32_t)__builtin_ctz(i##_left), true); \
         i##_left &= i##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

#endif
