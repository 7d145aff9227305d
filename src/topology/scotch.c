#include "topology/scotch.h"

#ifndef JUML_SCOTCH_LIBRARY

juml_status juml_scotch_require(void)
{
    return juml_fail(JUML_ERROR_FILE,
                     "this juml was built without Scotch; install libscotch-dev and build again");
}

juml_status juml_scotch_split(const juml_graph *graph, int counted, int size, uint64_t seed, int *parts)
{
    (void)graph, (void)counted, (void)size, (void)seed, (void)parts;
    return juml_scotch_require();
}

juml_status juml_scotch_map(const juml_graph *traffic, const juml_target *target, uint64_t seed, int *parts)
{
    (void)traffic, (void)target, (void)seed, (void)parts;
    return juml_scotch_require();
}

#else

#include "base/loader.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include <scotch.h>

// clang-format off
#define FUNCTIONS(X)                                                                                        \
    X(archCmpltw) X(archExit) X(archHcub) X(archInit) X(archMeshX) X(archSub) X(archTleaf) X(archTorusX)    \
    X(contextBindGraph) X(contextExit) X(contextInit) X(contextOptionSetNum) X(contextRandomClone)          \
    X(contextRandomSeed) X(contextThreadSpawn) X(graphBuild) X(graphExit) X(graphInit) X(graphMap)          \
    X(numSizeof) X(stratExit) X(stratGraphMapBuild) X(stratInit)
// clang-format on

#define POINTER(name) __typeof__(SCOTCH_##name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) "SCOTCH_" #name " "

static struct {
    FUNCTIONS(POINTER)
} scotch;

/* Scotch adds up weights times distances in its own integers, which may have 32 bits. */
#define WEIGHT_ROOM 1e9

/* With some slack its cuts are better by more than it costs to move the few ranks without a slot. */
#define MAPPING_IMBALANCE 0.01

juml_status juml_scotch_require(void)
{
    static juml_loader loader = {"Scotch 7",          "libscotch-dev",   "JUML_SCOTCH",
                                 JUML_SCOTCH_LIBRARY, FUNCTIONS(SYMBOL), .functions = &scotch};
    JUML_TRY(juml_loader_require(&loader, "recursive bisection"));
    if (scotch.numSizeof() != sizeof(SCOTCH_Num))
        return juml_fail(JUML_ERROR_FILE, "the Scotch that was found has integers of %d bits, and not of %d",
                         8 * scotch.numSizeof(), 8 * (int)sizeof(SCOTCH_Num));
    return JUML_OK;
}

/* Its arguments are valid, so a lack of memory is what is left. */
static juml_status check(int code)
{
    return code == 0 ? JUML_OK : juml_fail(JUML_ERROR_MEMORY, "out of memory in Scotch");
}

/* --- One call's objects --- */

typedef struct session {
    SCOTCH_Context context;
    SCOTCH_Strat strategy;
    SCOTCH_Arch whole, part;
    SCOTCH_Graph graph, bound; /* to the context */
    SCOTCH_Num *first, *ends, *weights, *loads, *list, *parts;
} session;

/* Its parser of strategies serves one thread at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static juml_status begin(session *self, uint64_t seed)
{
    pthread_mutex_lock(&lock);
    scotch.stratInit(&self->strategy);
    scotch.archInit(&self->whole);
    scotch.archInit(&self->part);
    scotch.graphInit(&self->graph);
    scotch.graphInit(&self->bound);
    JUML_TRY(check(scotch.contextInit(&self->context)));
    JUML_TRY(check(scotch.contextOptionSetNum(&self->context, SCOTCH_OPTIONNUMDETERMINISTIC, 1)));
    JUML_TRY(check(scotch.contextRandomClone(&self->context)));
    scotch.contextRandomSeed(&self->context, (SCOTCH_Num)(seed >> 34) + 1);
    return check(scotch.contextThreadSpawn(&self->context, 1, NULL));
}

static juml_status end(session *self, juml_status status, int count, int *parts)
{
    for (int vertex = 0; vertex < count && status == JUML_OK; vertex++)
        parts[vertex] = (int)self->parts[vertex];
    scotch.archExit(&self->part);
    scotch.archExit(&self->whole);
    scotch.stratExit(&self->strategy);
    scotch.graphExit(&self->bound);
    scotch.graphExit(&self->graph);
    scotch.contextExit(&self->context);
    pthread_mutex_unlock(&lock);
    free(self->first);
    free(self->ends);
    free(self->weights);
    free(self->loads);
    free(self->list);
    free(self->parts);
    return status;
}

/* Vertices beyond the graph's own have no edges. The weights are scaled to a sum of about `room` or less, and
 * edges that round to nothing are left out. Any `loads` are set already. */
static juml_status copy_graph(session *self, const juml_graph *graph, int vertices, double room)
{
    const int arcs = juml_graph_arcs(graph);
    JUML_TRY(JUML_NEW(self->first, vertices + 1));
    JUML_TRY(JUML_NEW(self->ends, arcs));
    JUML_TRY(JUML_NEW(self->weights, arcs));
    JUML_TRY(JUML_NEW(self->parts, vertices));
    double total = 0, least = INFINITY;
    for (int arc = 0; arc < arcs; arc++) {
        total += graph->weights[arc];
        least = fmin(least, graph->weights[arc]);
    }
    const double unit = fmax(fmax(total / room, least / 16), DBL_MIN);
    SCOTCH_Num kept = 0;
    for (int v = 0, arc = 0; v < vertices; self->first[++v] = kept)
        for (; arc < arcs && arc < graph->first[v + 1]; arc++) {
            self->ends[kept] = graph->ends[arc];
            self->weights[kept] = (SCOTCH_Num)lround(graph->weights[arc] / unit);
            kept += self->weights[kept] > 0;
        }
    JUML_TRY(check(scotch.graphBuild(&self->graph, 0, vertices, self->first, NULL, self->loads, NULL, kept,
                                     self->ends, self->weights)));
    return check(scotch.contextBindGraph(&self->context, &self->graph, &self->bound));
}

static juml_status solve(session *self, const SCOTCH_Arch *target, int parts, double imbalance)
{
    const SCOTCH_Num aim = imbalance > 0 ? SCOTCH_STRATQUALITY : SCOTCH_STRATBALANCE;
    JUML_TRY(check(scotch.stratGraphMapBuild(&self->strategy, aim, parts, imbalance)));
    return check(scotch.graphMap(&self->bound, target, &self->strategy, self->parts));
}

/* --- Splitting --- */

static juml_status split(session *self, const juml_graph *graph, int counted, int size, uint64_t seed)
{
    JUML_TRY(begin(self, seed));
    JUML_TRY(JUML_NEW(self->loads, graph->vertices));
    for (int vertex = 0; vertex < counted; vertex++)
        self->loads[vertex] = 1;
    JUML_TRY(copy_graph(self, graph, graph->vertices, WEIGHT_ROOM));
    JUML_TRY(check(scotch.archCmpltw(&self->whole, 2, (const SCOTCH_Num[]){size, counted - size})));
    return solve(self, &self->whole, 2, 0);
}

juml_status juml_scotch_split(const juml_graph *graph, int counted, int size, uint64_t seed, int *parts)
{
    session self = {0};
    return end(&self, split(&self, graph, counted, size, seed), graph->vertices, parts);
}

/* --- Mapping --- */

static juml_status describe(const juml_topology *topology, SCOTCH_Arch *arch)
{
    const juml_radix *shape = &topology->shape;
    SCOTCH_Num sides[JUML_MOST_AXES], costs[JUML_MOST_AXES], axes = 0;
    for (int i = 0; i < shape->axes; i++) {
        costs[axes] = 1;
        sides[axes] = shape->sides[topology->family == JUML_FAT_TREE ? shape->axes - 1 - i : i];
        axes += sides[axes] > 1;
    }
    if (topology->family == JUML_FAT_TREE)
        return check(scotch.archTleaf(arch, axes, sides, costs));
    if (topology->nodes == 1 << axes)
        return check(scotch.archHcub(arch, axes));
    return check((topology->family == JUML_TORUS ? scotch.archTorusX : scotch.archMeshX)(arch, axes, sides));
}

static juml_status map(session *self, const juml_graph *traffic, const juml_target *target, uint64_t seed)
{
    JUML_TRY(begin(self, seed));
    JUML_TRY(describe(target->topology, &self->whole));
    const bool is_whole = target->count == target->topology->nodes;
    JUML_TRY(JUML_NEW(self->list, target->count));
    for (int i = 0; i < target->count; i++)
        self->list[i] = target->nodes[i];
    JUML_TRY(is_whole ? JUML_OK
                      : check(scotch.archSub(&self->part, &self->whole, target->count, self->list)));

    /* Silent ranks fill the spare slots, or Scotch would spread the others over them. */
    JUML_TRY(copy_graph(self, traffic, target->count * target->cores, WEIGHT_ROOM / (target->diameter + 1)));
    return solve(self, is_whole ? &self->whole : &self->part, target->count, MAPPING_IMBALANCE);
}

juml_status juml_scotch_map(const juml_graph *traffic, const juml_target *target, uint64_t seed, int *parts)
{
    session self = {0};
    return end(&self, map(&self, traffic, target, seed), traffic->vertices, parts);
}

#endif
