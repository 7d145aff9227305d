#include "mapping/halves.h"

#include "base/integers.h"
#include "base/memory.h"
#include "topology/scotch.h"

#include <math.h>

/* Some hosts, and the ranks that go to them. */
typedef struct domain {
    int *hosts, host_count;
    int *ranks, rank_count;
} domain;

typedef struct halver {
    const juml_problem *problem;
    uint64_t seed;
    int *solution; /* until it is final, the middle host of each rank's domain */
    int *keys;     /* to sort hosts or ranks by */
    int *ranks, *local, *parts;
    juml_graph inside; /* the traffic within a domain, whose ranks have `local` numbers */
} halver;

static int compare_keys(const void *first, const void *second, void *keys)
{
    const int a = *(const int *)first, b = *(const int *)second, *key = keys;
    return key[a] != key[b] ? key[a] - key[b] : a - b;
}

/* --- Halving the hosts --- */

/* The digit that spreads most in a product of networks, and else the slowest that differs. */
static void key_by_digit(halver *self, const domain *whole)
{
    const juml_topology *topology = self->problem->topology;
    int widest = 0;
    for (int axis = 0, stride = 1; axis < topology->shape.axes; stride *= topology->shape.sides[axis++]) {
        int low = INT32_MAX, high = 0;
        for (int i = 0; i < whole->host_count; i++) {
            const int digit = self->problem->nodes[whole->hosts[i]] / stride % topology->shape.sides[axis];
            low = (int)juml_min(low, digit);
            high = (int)juml_max(high, digit);
        }
        if (high == low || (topology->is_product && high - low < widest))
            continue;
        widest = high - low;
        for (const int *host = whole->hosts; host < whole->hosts + whole->host_count; host++)
            self->keys[*host] = self->problem->nodes[*host] / stride % topology->shape.sides[axis];
    }
}

static int farthest_from(const halver *self, const domain *whole, int host)
{
    int farthest = host;
    for (int i = 0; i < whole->host_count; i++)
        if (juml_hops(self->problem, host, whole->hosts[i]) > juml_hops(self->problem, host, farthest))
            farthest = whole->hosts[i];
    return farthest;
}

/* By which of two far hosts is nearer. Those under one switch stay together. */
static void key_by_poles(halver *self, const domain *whole)
{
    const juml_problem *problem = self->problem;
    const int south = farthest_from(self, whole, whole->hosts[0]), north = farthest_from(self, whole, south);
    for (const int *host = whole->hosts; host < whole->hosts + whole->host_count; host++)
        self->keys[*host] = juml_topology_anchor(problem->topology, problem->nodes[*host]);
    qsort_r(whole->hosts, (size_t)whole->host_count, sizeof *whole->hosts, compare_keys, self->keys);
    const int64_t span = juml_hops(problem, north, south), steps = INT32_MAX / (2 * span + 1);
    for (int i = 0; i < whole->host_count; i++) {
        const int host = whole->hosts[i];
        const int64_t lean = span + juml_hops(problem, north, host) - juml_hops(problem, south, host);
        self->keys[host] = (int)(lean * steps + i * steps / whole->host_count);
    }
}

/* Sorts the hosts, and returns where to cut: at the seam nearest the middle, of the widest that there are. */
static int halve_hosts(halver *self, const domain *whole)
{
    const juml_topology *topology = self->problem->topology;
    (topology->shape.axes > 0 ? key_by_digit : key_by_poles)(self, whole);
    const int *hosts = whole->hosts, count = whole->host_count;
    qsort_r(whole->hosts, (size_t)count, sizeof *hosts, compare_keys, self->keys);
    int cut = 0, widest = -1;
    for (int i = (count + 15) / 16; i < count - count / 16; i++) {
        const int seam = topology->shape.axes > 0 ? self->keys[hosts[i]] != self->keys[hosts[i - 1]]
                         : topology->switches > 0 ? juml_hops(self->problem, hosts[i], hosts[i - 1])
                                                  : 0;
        if (seam > widest || (seam == widest && abs(2 * i - count) < abs(2 * cut - count))) {
            widest = seam;
            cut = i;
        }
    }
    return cut;
}

/* --- Halving the ranks --- */

static void copy_inside(halver *self, const domain *whole)
{
    const juml_graph *traffic = &self->problem->traffic;
    juml_graph *inside = &self->inside;
    inside->vertices = whole->rank_count;
    for (int i = 0; i < whole->rank_count; i++)
        self->local[whole->ranks[i]] = i;
    for (int i = 0, kept = 0; i < whole->rank_count; inside->first[++i] = kept)
        JUML_EACH_ARC (arc, traffic, whole->ranks[i])
            if (self->local[traffic->ends[arc]] >= 0) {
                inside->ends[kept] = self->local[traffic->ends[arc]];
                inside->weights[kept++] = traffic->weights[arc];
            }
}

/* Moves the ranks that cost least, until exactly `size` are in part 0. */
static void even_out(halver *self, int size)
{
    const juml_graph *inside = &self->inside;
    int excess = -size;
    for (int v = 0; v < inside->vertices; v++)
        excess += self->parts[v] == 0;
    for (; excess != 0; excess += excess > 0 ? -1 : 1) {
        int best = 0;
        double least = INFINITY;
        for (int v = 0; v < inside->vertices; v++) {
            if (self->parts[v] != (excess < 0))
                continue;
            double loss = 0;
            JUML_EACH_ARC (arc, inside, v)
                loss += self->parts[inside->ends[arc]] == self->parts[v] ? inside->weights[arc]
                                                                         : -inside->weights[arc];
            best = loss < least ? v : best;
            least = fmin(least, loss);
        }
        self->parts[best] ^= 1;
    }
}

/* Whether the parts would be nearer to their partners outside if they changed places. */
static bool should_turn(const halver *self, const domain *whole, const int *middles)
{
    const juml_graph *traffic = &self->problem->traffic;
    double gain = 0;
    for (int i = 0; i < whole->rank_count; i++)
        JUML_EACH_ARC (arc, traffic, whole->ranks[i]) {
            const int other = traffic->ends[arc], host = self->solution[other];
            if (self->local[other] < 0)
                gain += traffic->weights[arc] * (juml_hops(self->problem, middles[self->parts[i]], host) -
                                                 juml_hops(self->problem, middles[!self->parts[i]], host));
        }
    return gain > 0;
}

static juml_status halve_ranks(halver *self, const domain *whole, int size, const int *middles)
{
    const int count = whole->rank_count;
    copy_inside(self, whole);
    for (int i = 0; i < count; i++)
        self->parts[i] = i >= size;
    if (size < count && count > 2 && juml_graph_arcs(&self->inside) > 0) {
        JUML_TRY(juml_scotch_split(&self->inside, count, size, self->seed, self->parts));
        even_out(self, size);
    }
    const bool turns = 2 * size == count && should_turn(self, whole, middles);
    for (int i = 0; i < count; i++) {
        const int rank = whole->ranks[i];
        self->keys[rank] = self->parts[i] ^ turns;
        self->solution[rank] = middles[self->keys[rank]];
        self->local[rank] = -1;
    }
    qsort_r(whole->ranks, (size_t)count, sizeof *whole->ranks, compare_keys, self->keys);
    return JUML_OK;
}

/* --- The whole --- */

/* Hosts of one slot under one switch are all alike. */
static bool is_settled(const juml_problem *problem, const domain *whole)
{
    const int anchor = juml_topology_anchor(problem->topology, problem->nodes[whole->hosts[0]]);
    for (const int *host = whole->hosts; host < whole->hosts + whole->host_count; host++)
        if (problem->slots[*host] > 1 ||
            juml_topology_anchor(problem->topology, problem->nodes[*host]) != anchor)
            return whole->host_count == 1;
    return true;
}

static juml_status divide(halver *self, domain whole)
{
    if (whole.rank_count == 0 || is_settled(self->problem, &whole)) {
        for (int i = 0; i < whole.rank_count; i++)
            self->solution[whole.ranks[i]] = whole.hosts[i % whole.host_count];
        return JUML_OK;
    }
    const int cut = halve_hosts(self, &whole);
    int size = 0;
    for (int i = 0; i < cut; i++)
        size = (int)juml_min(size + self->problem->slots[whole.hosts[i]], whole.rank_count);
    const int middles[] = {whole.hosts[cut / 2], whole.hosts[(cut + whole.host_count) / 2]};
    JUML_TRY(halve_ranks(self, &whole, size, middles));
    JUML_TRY(divide(self, (domain){whole.hosts, cut, whole.ranks, size}));
    return divide(self, (domain){whole.hosts + cut, whole.host_count - cut, whole.ranks + size,
                                 whole.rank_count - size});
}

static juml_status begin(halver *self, int *hosts, int count)
{
    const int ranks = self->problem->ranks, arcs = juml_graph_arcs(&self->problem->traffic);
    JUML_TRY(JUML_NEW(self->keys, juml_max(ranks, self->problem->hosts)));
    JUML_TRY(JUML_NEW(self->ranks, ranks));
    JUML_TRY(JUML_NEW(self->parts, ranks));
    JUML_TRY(juml_new_unset(&self->local, ranks));
    JUML_TRY(JUML_NEW(self->inside.first, ranks + 1));
    JUML_TRY(JUML_NEW(self->inside.ends, arcs));
    JUML_TRY(JUML_NEW(self->inside.weights, arcs));
    for (int rank = 0; rank < ranks; rank++)
        self->ranks[rank] = rank;
    return divide(self, (domain){hosts, count, self->ranks, ranks});
}

juml_status juml_map_by_halves(const juml_problem *problem, int *hosts, int count, uint64_t seed,
                               int *solution)
{
    halver self = {.problem = problem, .seed = seed, .solution = solution};
    const juml_status status = begin(&self, hosts, count);
    free(self.keys);
    free(self.ranks);
    free(self.parts);
    free(self.local);
    juml_graph_free(&self.inside);
    return status;
}
