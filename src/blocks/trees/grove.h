/* The inside of a grove.
 *
 * bins.c turns the rows into records. While a node has many rows, they stay on their ranks and levels.c sums
 * their histograms. Once it has few, shipping.c sends them to one thread of one rank, where twigs.c finishes
 * it. split.c decides for both, from the same whole numbers, so where a node was grown does not show.
 * assembly.c joins the parts. */
#ifndef JUML_BLOCKS_TREES_GROVE_H
#define JUML_BLOCKS_TREES_GROVE_H

#include "base/shuffle.h"
#include "data/examples.h"

#include <juml/trees.h>

enum { JUML_MOST_TIMES = 12 };

/* Feature f has counts[f] bins, whose least and greatest values are at f * stride on. */
typedef struct juml_bins {
    int64_t stride;
    int32_t *counts;
    double *edges, *lows, *highs; /* where each value has its own bin, all three are one array */
} juml_bins;

/* A node that is still to be grown. */
typedef struct juml_bud {
    uint64_t key;         /* of its random numbers; it follows from the path */
    int64_t first, count; /* this rank's members of it */
    int64_t rows;         /* those of all ranks */
    int64_t depth, round; /* a round tries the next max_features features */
    int64_t place;        /* of its joint, or in a twig of the knot whose right child it is */
    double low, high;     /* of the targets */
    double tree_weight;
    int shelf; /* where its histograms wait in a twig, or its parent's in a level; or 0 */
} juml_bud;

/* A grown node. Knots lie in preorder, and so do the values of the leaves among them. */
typedef struct juml_knot {
    double threshold, gain, weight;
    int32_t feature;
    int32_t right; /* counted from this one */
} juml_knot;

typedef struct juml_sapling {
    juml_knot *knots;
    double *values;
    int64_t knot_count, knot_room, leaf_count, value_room;
} juml_sapling;

/* A subtree in a message. Its knots follow, and then its values. */
typedef struct juml_twig {
    int64_t joint, knots, leaves;
} juml_twig;

typedef struct juml_parcel {
    char *bytes;
    int64_t size, room;
} juml_parcel;

/* A node near the root, which all ranks know. The first joints are the roots of the trees. */
typedef struct juml_joint {
    juml_knot knot;
    int64_t left;          /* the right one follows it */
    const juml_twig *twig; /* or else all that grew from here */
} juml_joint;

/* A thread's memory. */
typedef struct juml_worker {
    char *records;
    juml_member *members; /* two halves, between which a node's members move as it splits */
    int64_t *cells, *totals, *left;
    int64_t *shelves;
    unsigned full_shelves;
    uint64_t *marks;
    int32_t *features;
    juml_bud *stack;
    int64_t stack_room;
    juml_sapling sapling;
    juml_parcel parcel;
    char padding[64];
} juml_worker;

struct juml_grove {
    juml_context *context;
    juml_grove_plan plan; /* with no 0 for a limit */
    int64_t features, outputs;
    int64_t count, first, own; /* examples */
    int64_t few;               /* a node with no more members is a twig */

    juml_bins bins;
    juml_record_form form;
    juml_array records;
    uint16_t *labels;
    int target_exponent; /* records hold the targets times 2^-it, all below 1 */
    double heaviest;     /* no member weighs more */

    int *threads; /* of each rank */
    int64_t all_threads, batch;
    int worker_count;
    juml_worker *workers;

    /* The trees that are growing. */
    juml_member *members; /* two halves, as above */
    int64_t half;
    juml_joint *joints;
    juml_bud *small; /* the buds of twigs */
    int64_t joint_count, joint_room, small_count, small_room;
    void *twigs;
    juml_trees trees;
};

static inline uint64_t juml_tree_key(const juml_grove *grove, int64_t tree)
{
    return juml_random_bits(grove->plan.seed, 0x74726565, (uint64_t)tree);
}

/* How often a tree takes an example: the inverse of Poisson's distribution, in steps of 2^-32. */
static inline int juml_times_taken(uint64_t tree_key, int64_t example)
{
    static const uint32_t below[JUML_MOST_TIMES] = {1580030168, 3160060337, 3950075421, 4213413783,
                                                    4279248373, 4292415291, 4294609777, 4294923275,
                                                    4294962462, 4294966816, 4294967252, 4294967292};
    const uint32_t draw = (uint32_t)(juml_mix(~tree_key, (uint64_t)example) >> 32);
    int times = (draw >= below[0]) + (draw >= below[1]) + (draw >= below[2]) + (draw >= below[3]);
    while (times >= 4 && times < JUML_MOST_TIMES && draw >= below[times])
        times++;
    return times;
}

static inline int64_t juml_histogram_size(const juml_grove *grove)
{
    return (int64_t)grove->form.bins * grove->form.channels;
}

/* Where every node tries all features, the histograms of a larger child are its parent's less its sibling's.
 * Not so in a regressor, each of whose nodes has another scale. */
static inline bool juml_nodes_share_histograms(const juml_grove *grove)
{
    return grove->plan.classes > 0 && grove->plan.max_features == grove->features;
}

/* On its way to the model, a tree is held about four times. */
static inline double juml_bytes_per_leaf(const juml_grove *grove)
{
    return 4 * (double)(2 * sizeof(juml_knot) + (size_t)grove->outputs * sizeof(double));
}

/* COLLECTIVE, all of them. */
juml_status juml_find_edges(juml_grove *grove, const juml_examples *examples, int64_t sample_size);
juml_status juml_make_records(juml_grove *grove, const juml_examples *examples);
juml_status juml_grow_levels(juml_grove *grove, int64_t first_tree, int64_t trees);
juml_status juml_ship_buds(juml_grove *grove);

/* Local. */
juml_status juml_assemble_trees(juml_grove *grove, int64_t trees, double *importances);

/* --- twigs.c --- */

juml_status juml_worker_create(const juml_grove *grove, juml_worker *worker);
void juml_worker_free(juml_worker *worker);

/* Grows a bud whose members and records are the worker's first, and adds the twig to its parcel. */
juml_status juml_grow_twig(const juml_grove *grove, juml_worker *worker, juml_bud bud);

/* Adds a twig of one leaf. */
juml_status juml_post_leaf(const juml_grove *grove, juml_worker *worker, const juml_bud *bud,
                           const int64_t *totals);

juml_status juml_sapling_reserve(juml_sapling *sapling, int64_t more_knots, int64_t more_leaves,
                                 int64_t outputs);

#endif
