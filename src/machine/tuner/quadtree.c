#include "machine/tuner/quadtree.h"

#include <math.h>

typedef struct area {
    int top, bottom, left, right;
} area;

typedef struct verdict {
    int candidate;
    double total, worst;
} verdict;

static verdict judge(const juml_quadtree *tree, area of, int candidate)
{
    verdict found = {candidate, 0, 0};
    for (int64_t row = of.top; row < of.bottom; row++)
        for (int column = of.left; column < of.right; column++) {
            const double loss = tree->losses[(row * tree->columns + column) * tree->candidates + candidate];
            found.total += loss;
            found.worst = fmax(found.worst, loss);
        }
    return found;
}

static void make_leaf(juml_quadtree *tree, area of, verdict choice, int level)
{
    for (int64_t row = of.top; row < of.bottom; row++)
        for (int column = of.left; column < of.right; column++)
            tree->choices[row * tree->columns + column] = choice.candidate;
    tree->leaves++;
    tree->levels = level > tree->levels ? level : tree->levels;
    tree->mean_loss += choice.total / tree->rows / tree->columns;
}

// NOLINTNEXTLINE(misc-no-recursion): the area halves each time
static void grow(juml_quadtree *tree, area of, int level)
{
    if (of.top == of.bottom || of.left == of.right)
        return;
    verdict best = judge(tree, of, 0);
    for (int candidate = 1; candidate < tree->candidates; candidate++) {
        const verdict other = judge(tree, of, candidate);
        best = other.total < best.total ? other : best;
    }
    const int row = (of.top + of.bottom) / 2, column = (of.left + of.right) / 2;
    if (best.worst <= tree->tolerance || level == tree->most_levels || (row == of.top && column == of.left)) {
        make_leaf(tree, of, best, level);
        return;
    }
    grow(tree, (area){of.top, row, of.left, column}, level + 1);
    grow(tree, (area){of.top, row, column, of.right}, level + 1);
    grow(tree, (area){row, of.bottom, of.left, column}, level + 1);
    grow(tree, (area){row, of.bottom, column, of.right}, level + 1);
}

void juml_quadtree_learn(juml_quadtree *tree)
{
    tree->levels = tree->leaves = 0;
    tree->mean_loss = 0;
    grow(tree, (area){0, tree->rows, 0, tree->columns}, 0);
}
