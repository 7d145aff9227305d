/* Joins joints and twigs into whole trees, and cuts those back to max_leaf_nodes. */
#include "blocks/trees/grove.h"

#include "base/memory.h"

typedef struct assembly {
    juml_grove *grove;
    juml_sapling tree;
    int64_t *stack, stack_room; /* of waiting joints and their parents' knots; then a heap of knots */
    bool *splits;               /* for each knot, whether it stays a fork */
    double *gains;              /* for each feature */
} assembly;

static juml_status join(assembly *self, int64_t root)
{
    const int64_t outputs = self->grove->outputs;
    juml_sapling *tree = &self->tree;
    tree->knot_count = tree->leaf_count = 0;
    for (int64_t at = root, waiting = 0;;) {
        const juml_joint *joint = &self->grove->joints[at];
        const juml_twig *twig = joint->twig;
        JUML_TRY(juml_sapling_reserve(tree, twig ? twig->knots : 1, twig ? twig->leaves : 0, outputs));
        if (!twig) {
            JUML_TRY(juml_reserve(&self->stack, &self->stack_room, waiting + 2, sizeof *self->stack));
            self->stack[waiting++] = joint->left + 1;
            self->stack[waiting++] = tree->knot_count;
            tree->knots[tree->knot_count++] = joint->knot;
            at = joint->left;
            continue;
        }
        const juml_knot *knots = (const juml_knot *)(twig + 1);
        memcpy(tree->knots + tree->knot_count, knots, (size_t)twig->knots * sizeof *knots);
        memcpy(tree->values + tree->leaf_count * outputs, knots + twig->knots,
               (size_t)(twig->leaves * outputs) * sizeof(double));
        tree->knot_count += twig->knots;
        tree->leaf_count += twig->leaves;
        if (waiting == 0)
            return JUML_OK;
        const int64_t parent = self->stack[--waiting];
        tree->knots[parent].right = (int32_t)(tree->knot_count - parent);
        at = self->stack[--waiting];
    }
}

/* --- Keeping the best splits first gives the tree that growing best first would --- */

static bool is_better(const juml_knot *knots, int64_t a, int64_t b)
{
    return knots[a].gain != knots[b].gain ? knots[a].gain > knots[b].gain : a < b;
}

static void offer(const juml_knot *knots, int64_t *heap, int64_t *count, int64_t knot)
{
    if (knots[knot].feature == JUML_LEAF)
        return;
    int64_t at = (*count)++;
    for (; at > 0 && is_better(knots, knot, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = knot;
}

static int64_t take_best(const juml_knot *knots, int64_t *heap, int64_t *count)
{
    const int64_t best = heap[0], last = heap[--*count];
    int64_t at = 0;
    for (int64_t child = 1; child < *count; at = child, child = 2 * at + 1) {
        child += child + 1 < *count && is_better(knots, heap[child + 1], heap[child]);
        if (is_better(knots, last, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

static juml_status choose_splits(assembly *self)
{
    const juml_sapling *tree = &self->tree;
    const int64_t most = self->grove->plan.max_leaf_nodes;
    JUML_TRY(juml_reserve(&self->splits, &(int64_t){0}, tree->knot_count, sizeof *self->splits));
    for (int64_t k = 0; k < tree->knot_count; k++)
        self->splits[k] = tree->leaf_count <= most && tree->knots[k].feature != JUML_LEAF;
    if (tree->leaf_count <= most)
        return JUML_OK;
    JUML_TRY(juml_reserve(&self->stack, &self->stack_room, most + 1, sizeof *self->stack));
    int64_t waiting = 0;
    offer(tree->knots, self->stack, &waiting, 0);
    for (int64_t leaves = 1; leaves < most; leaves++) {
        const int64_t best = take_best(tree->knots, self->stack, &waiting);
        self->splits[best] = true;
        offer(tree->knots, self->stack, &waiting, best + 1);
        offer(tree->knots, self->stack, &waiting, best + tree->knots[best].right);
    }
    return JUML_OK;
}

/* --- The public form --- */

/* Makes one leaf of all those under the knot `*at`, and moves past them. */
static void merge_leaves(const assembly *self, int64_t *at, int64_t *leaf, double *values)
{
    const int64_t outputs = self->grove->outputs;
    const double weight = self->tree.knots[*at].weight;
    memset(values, 0, (size_t)outputs * sizeof *values);
    for (int64_t open = 1; open > 0; ++*at) {
        const juml_knot *knot = &self->tree.knots[*at];
        open += knot->feature == JUML_LEAF ? -1 : 1;
        for (int64_t c = 0; c < outputs && knot->feature == JUML_LEAF; c++)
            values[c] += knot->weight / weight * self->tree.values[*leaf * outputs + c];
        *leaf += knot->feature == JUML_LEAF;
    }
}

/* Until a fork's right child comes, its `right` links it to the fork that waits before it. */
static void append(const assembly *self, juml_trees *trees)
{
    trees->roots[trees->count++] = trees->nodes;
    for (int64_t at = 0, leaf = 0, waiting = -1; at < self->tree.knot_count;) {
        const juml_knot *knot = &self->tree.knots[at];
        const int64_t node = trees->nodes++;
        const bool splits = self->splits[at];
        trees->feature[node] = splits ? knot->feature : JUML_LEAF;
        trees->threshold[node] = splits ? knot->threshold : 0;
        trees->right[node] = splits ? waiting : trees->leaves;
        if (splits) {
            self->gains[knot->feature] += knot->gain;
            waiting = node;
            at++;
            continue;
        }
        merge_leaves(self, &at, &leaf, trees->values + trees->leaves++ * trees->outputs);
        if (waiting >= 0) {
            const int64_t parent = waiting;
            waiting = trees->right[parent];
            trees->right[parent] = trees->nodes;
        }
    }
}

static void share_out_gains(const assembly *self, double *importances)
{
    double total = 0;
    for (int64_t f = 0; f < self->grove->features; f++)
        total += self->gains[f];
    for (int64_t f = 0; f < self->grove->features; f++) {
        importances[f] += total > 0 ? self->gains[f] / total : 0;
        self->gains[f] = 0;
    }
}

static juml_status make_room(juml_grove *grove, int64_t count)
{
    juml_trees *trees = &grove->trees;
    int64_t nodes = 0, leaves = 0;
    for (const juml_joint *joint = grove->joints; joint < grove->joints + grove->joint_count; joint++) {
        nodes += joint->twig ? joint->twig->knots : 1;
        leaves += joint->twig ? joint->twig->leaves : 0;
    }
    free(trees->roots);
    free(trees->threshold);
    *trees = (juml_trees){.size = sizeof *trees, .outputs = grove->outputs};
    JUML_TRY(JUML_NEW(trees->roots, count + 2 * nodes));
    JUML_TRY(JUML_NEW(trees->threshold, nodes + leaves * grove->outputs));
    trees->feature = trees->roots + count;
    trees->right = trees->feature + nodes;
    trees->values = trees->threshold + nodes;
    return JUML_OK;
}

static juml_status assemble(assembly *self, int64_t count, double *importances)
{
    JUML_TRY(make_room(self->grove, count));
    JUML_TRY(JUML_NEW(self->gains, self->grove->features));
    for (int64_t root = 0; root < count; root++) {
        JUML_TRY(join(self, root));
        JUML_TRY(choose_splits(self));
        append(self, &self->grove->trees);
        share_out_gains(self, importances);
    }
    return JUML_OK;
}

juml_status juml_assemble_trees(juml_grove *grove, int64_t trees, double *importances)
{
    assembly self = {.grove = grove};
    const juml_status status = assemble(&self, trees, importances);
    free(self.tree.knots);
    free(self.tree.values);
    free(self.stack);
    free(self.splits);
    free(self.gains);
    return status;
}
