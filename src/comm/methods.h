/* The methods of the collectives, and the rules that choose among them. */
#ifndef JUML_COMM_METHODS_H
#define JUML_COMM_METHODS_H

#include <juml/comm.h>

enum { JUML_COLLECTIVES = JUML_SPARSE_ALLTOALL + 1 };

typedef enum juml_scheme {
    JUML_BY_MPI,
    JUML_BY_DOUBLING, /* allreduce */
    JUML_BY_HALVING,
    JUML_BY_RING,
    JUML_BY_BINOMIAL, /* broadcast */
    JUML_BY_BINARY,
    JUML_BY_CHAIN,
    JUML_BY_SCATTER_DOUBLING,
    JUML_BY_SCATTER_RING,
    JUML_BY_CLUSTERS,
    JUML_BY_DIRECT, /* all-to-all */
    JUML_BY_SPARSE,
    JUML_BY_GRID_2D,
    JUML_BY_GRID_3D,
    JUML_BY_HYPERCUBE
} juml_scheme;

typedef struct juml_method {
    const char *name; /* profiles hold it, so it never changes */
    juml_scheme scheme;
    bool is_hierarchical;
} juml_method;

enum { JUML_SPARSE_METHOD = 1 }; /* of the all-to-all */

/* NULL past the end. */
const juml_method *juml_method_at(juml_collective collective, int index);

juml_status juml_method_find(juml_collective collective, const char *name, int *index);

/* What a profile calls the rules of a collective's call in two phases; NULL for an all-to-all, which learns.
 */
const char *juml_split_name(juml_collective collective);

/* Zeroed, it is MPI's own call. */
typedef struct juml_variant {
    int method;
    int64_t segment; /* bytes; 0 for the whole vector */
} juml_variant;

/* The bounds are inclusive. An all-to-all's bytes are those of its longest block. */
typedef struct juml_rule {
    juml_collective collective;
    int64_t least_ranks, most_ranks, least_bytes, most_bytes;
    juml_variant variant;
    bool is_split; /* it is for the call in two phases, which competes with another of MPI's */
} juml_rule;

typedef struct juml_rules {
    juml_rule
        *all; /* `count`, and then again the `fitting` for the communicator's size; the first match counts */
    int64_t count, fitting;
    bool is_placed; /* see juml_comm_expect_placed() */
    bool is_forced[JUML_COLLECTIVES];
    juml_variant forced[JUML_COLLECTIVES];
} juml_rules;

/* Local. Replaces the rules of a profile with a copy of `count` others. A failure leaves them as they were.
 */
juml_status juml_rules_set(juml_rules *rules, const juml_rule *others, int64_t count, int ranks);

juml_variant juml_rules_choose(const juml_rules *rules, juml_collective collective, int64_t bytes,
                               bool is_split);

#endif
