#include "comm/methods.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static const juml_method allreduces[] = {
    {"mpi", JUML_BY_MPI, false},
    {"doubling", JUML_BY_DOUBLING, false},
    {"halving", JUML_BY_HALVING, false},
    {"ring", JUML_BY_RING, false},
    {"hierarchical_doubling", JUML_BY_DOUBLING, true},
    {"hierarchical_halving", JUML_BY_HALVING, true},
    {"hierarchical_ring", JUML_BY_RING, true},
};

static const juml_method broadcasts[] = {
    {"mpi", JUML_BY_MPI, false},
    {"binomial", JUML_BY_BINOMIAL, false},
    {"binary", JUML_BY_BINARY, false},
    {"pipeline", JUML_BY_CHAIN, false},
    {"scatter_doubling", JUML_BY_SCATTER_DOUBLING, false},
    {"scatter_ring", JUML_BY_SCATTER_RING, false},
    {"hierarchical_binomial", JUML_BY_BINOMIAL, true},
    {"hierarchical_binary", JUML_BY_BINARY, true},
    {"hierarchical_pipeline", JUML_BY_CHAIN, true},
    {"hierarchical_scatter_doubling", JUML_BY_SCATTER_DOUBLING, true},
    {"hierarchical_scatter_ring", JUML_BY_SCATTER_RING, true},
    {"clusters", JUML_BY_CLUSTERS, true},
};

/* In the order in which an exchange tries them. */
static const juml_method alltoalls[] = {
    {"mpi", JUML_BY_MPI, false},
    [JUML_SPARSE_METHOD] = {"sparse", JUML_BY_SPARSE, false},
    {"hypercube", JUML_BY_HYPERCUBE, false},
    {"grid_3d", JUML_BY_GRID_3D, false},
    {"grid_2d", JUML_BY_GRID_2D, false},
    {"direct", JUML_BY_DIRECT, false},
};

static const struct {
    const char *name;
    const juml_method *methods;
    int count;
} collectives[JUML_COLLECTIVES] = {
    [JUML_ALLREDUCE] = {"allreduce", allreduces, JUML_LENGTH(allreduces)},
    [JUML_BROADCAST] = {"broadcast", broadcasts, JUML_LENGTH(broadcasts)},
    [JUML_ALLTOALL] = {"alltoall", alltoalls, JUML_LENGTH(alltoalls)},
    [JUML_SPARSE_ALLTOALL] = {"sparse_alltoall", alltoalls, JUML_LENGTH(alltoalls)},
};

const char *juml_collective_name(juml_collective collective)
{
    return (unsigned)collective < JUML_COLLECTIVES ? collectives[collective].name : NULL;
}

const char *juml_split_name(juml_collective collective)
{
    return collective == JUML_ALLREDUCE   ? "allreduce_begin"
           : collective == JUML_BROADCAST ? "broadcast_begin"
                                          : NULL;
}

const juml_method *juml_method_at(juml_collective collective, int index)
{
    const bool exists =
        (unsigned)collective < JUML_COLLECTIVES && index >= 0 && index < collectives[collective].count;
    return exists ? &collectives[collective].methods[index] : NULL;
}

const char *juml_method_name(juml_collective collective, int index)
{
    const juml_method *method = juml_method_at(collective, index);
    return method ? method->name : NULL;
}

juml_status juml_method_find(juml_collective collective, const char *name, int *index)
{
    char known[400] = "";
    for (*index = 0; juml_method_name(collective, *index); ++*index) {
        if (strcmp(name, juml_method_name(collective, *index)) == 0)
            return JUML_OK;
        const size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "",
                       juml_method_name(collective, *index));
    }
    return juml_fail(JUML_ERROR_ARGUMENT, "%s has no method '%.60s'; it has %s",
                     juml_collective_name(collective), name, known);
}

juml_status juml_rules_set(juml_rules *rules, const juml_rule *others, int64_t count, int ranks)
{
    juml_rule *copy = NULL;
    JUML_TRY(count > 0 ? JUML_NEW(copy, 2 * count) : JUML_OK);
    rules->count = count;
    rules->fitting = 0;
    for (int64_t i = 0; i < count; i++) {
        copy[i] = others[i];
        if (others[i].least_ranks <= ranks && ranks <= others[i].most_ranks)
            copy[count + rules->fitting++] = others[i];
    }
    free(rules->all);
    rules->all = copy;
    return JUML_OK;
}

juml_variant juml_rules_choose(const juml_rules *rules, juml_collective collective, int64_t bytes,
                               bool is_split)
{
    if (rules->is_forced[collective])
        return rules->forced[collective];
    for (int64_t i = 0; i < rules->fitting; i++) {
        const juml_rule *rule = &rules->all[rules->count + i];
        if (rule->collective == collective && rule->is_split == is_split && rule->least_bytes <= bytes &&
            bytes <= rule->most_bytes)
            return rule->variant;
    }
    return (juml_variant){0};
}
