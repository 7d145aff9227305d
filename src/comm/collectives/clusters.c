#include "comm/collectives/clusters.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

void juml_clusters_free(juml_clusters *clusters)
{
    free(clusters->of_host);
    free(clusters->links);
    *clusters = (juml_clusters){0};
}

/* --- Finding them: the hosts' minimum spanning tree, cut at the first leap in its latencies --- */

enum { LEAP = 4 }; /* more than the hops through the switches of one cluster differ */

typedef struct branch {
    double latency;
    int host, parent;
} branch;

/* Prim's algorithm. A host comes after its parent. */
static void span(const double *latencies, int hosts, branch *tree)
{
    for (int host = 0; host < hosts; host++)
        tree[host] = (branch){host ? INFINITY : 0, host, 0};
    for (int joined = 1; joined < hosts; joined++) {
        const int last = tree[joined - 1].host;
        int nearest = joined;
        for (int i = joined; i < hosts; i++) {
            const double latency = latencies[(int64_t)last * hosts + tree[i].host];
            if (latency < tree[i].latency)
                tree[i] = (branch){latency, tree[i].host, last};
            nearest = tree[i].latency < tree[nearest].latency ? i : nearest;
        }
        const branch next = tree[nearest];
        tree[nearest] = tree[joined];
        tree[joined] = next;
    }
}

/* The greatest latency inside a cluster. */
static double find_leap(const branch *tree, int hosts)
{
    double inside = INFINITY;
    for (int i = 1; i < hosts; i++) {
        double next = INFINITY;
        int longer = 0;
        for (int j = 1; j < hosts; j++) {
            longer += tree[j].latency > tree[i].latency;
            next = tree[j].latency > tree[i].latency ? fmin(next, tree[j].latency) : next;
        }
        if (longer < JUML_MOST_CLUSTERS && next >= LEAP * tree[i].latency)
            inside = fmin(inside, tree[i].latency);
    }
    return inside;
}

juml_status juml_clusters_find(const double *latencies, int hosts, juml_clusters *clusters)
{
    branch *tree = NULL;
    JUML_TRY(JUML_NEW(clusters->of_host, hosts));
    JUML_TRY(JUML_NEW(tree, hosts));
    span(latencies, hosts, tree);
    const double inside = find_leap(tree, hosts);
    for (int i = 1, pieces = 1; i < hosts; i++)
        clusters->of_host[tree[i].host] =
            tree[i].latency > inside ? pieces++ : clusters->of_host[tree[i].parent];
    free(tree);

    int numbers[JUML_MOST_CLUSTERS] = {0}; /* from 1 */
    for (int host = 0; host < hosts; host++) {
        int *number = &numbers[clusters->of_host[host]];
        if (*number == 0) {
            clusters->first_hosts[clusters->count] = host;
            *number = ++clusters->count;
        }
        clusters->of_host[host] = *number - 1;
        clusters->hosts[*number - 1]++;
    }
    return JUML_OK;
}

/* --- The tree: each step takes the hop that ends earliest, looking ahead to what its receiver could do next
 * --- */

typedef enum foresight {
    SEES_NOTHING,
    SEES_NEAREST,   /* favours a receiver that can soon finish another cluster */
    SEES_FARTHEST,  /* and one that can soon finish the slowest */
    SERVES_SLOWEST, /* first the cluster that would else end last */
    FORESIGHTS
} foresight;

typedef struct planner {
    const juml_clusters *clusters;
    double bytes;
    double inner[JUML_MOST_CLUSTERS];
    double free_at[JUML_MOST_CLUSTERS]; /* infinite until it is reached */
} planner;

static double busy(const planner *self, int from, int to)
{
    /* Even an empty message takes its sender a moment, which the latency hides. */
    const juml_link *link = &self->clusters->links[from * self->clusters->count + to];
    return fmax(self->bytes, 1) * link->per_byte;
}

static double flight(const planner *self, int from, int to)
{
    return busy(self, from, to) + self->clusters->links[from * self->clusters->count + to].latency;
}

static double look_ahead(const planner *self, int from, foresight sight)
{
    double seen = NAN;
    for (int to = 0; to < self->clusters->count; to++)
        if (to != from && isinf(self->free_at[to]))
            seen = (sight == SEES_NEAREST ? fmin : fmax)(seen, flight(self, from, to) + self->inner[to]);
    return isnan(seen) ? 0 : seen;
}

static juml_hop next_hop(const planner *self, foresight sight)
{
    juml_hop best = {0};
    double least = INFINITY;
    for (int to = 0; to < self->clusters->count; to++) {
        if (!isinf(self->free_at[to]))
            continue;
        juml_hop hop = {0, to};
        for (int from = 1; from < self->clusters->count; from++)
            if (self->free_at[from] + flight(self, from, to) <
                self->free_at[hop.from] + flight(self, hop.from, to))
                hop.from = from;
        const double arrival = self->free_at[hop.from] + flight(self, hop.from, to);
        const double cost = sight == SERVES_SLOWEST ? -(arrival + self->inner[to])
                            : sight == SEES_NOTHING ? arrival
                                                    : arrival + look_ahead(self, to, sight);
        if (cost < least) {
            least = cost;
            best = hop;
        }
    }
    return best;
}

static void grow(planner *self, int root, foresight sight, juml_hop *hops)
{
    for (int cluster = 0; cluster < self->clusters->count; cluster++)
        self->free_at[cluster] = cluster == root ? 0 : INFINITY;
    for (int i = 0; i < self->clusters->count - 1; i++) {
        const juml_hop hop = hops[i] = next_hop(self, sight);
        self->free_at[hop.to] = self->free_at[hop.from] + flight(self, hop.from, hop.to);
        self->free_at[hop.from] += busy(self, hop.from, hop.to);
    }
}

/* For a given tree it is best to serve first the child with the most left to do. Puts the hops in that order,
 * and returns the time of the whole. A receiver has more left than any below it, so it still comes before
 * them. */
static double put_in_order(const planner *self, int root, juml_hop *hops)
{
    const int count = self->clusters->count - 1;
    double left[JUML_MOST_CLUSTERS] = {0}, urgency[JUML_MOST_CLUSTERS] = {0};
    juml_hop ordered[JUML_MOST_CLUSTERS];
    int placed = 0;
    for (int i = count - 1; i >= -1; i--) {
        const int sender = i < 0 ? root : hops[i].to;
        double sending = 0;
        for (int j = 0; j < placed; j++) {
            if (ordered[j].from != sender)
                continue;
            sending += busy(self, sender, ordered[j].to);
            left[sender] = fmax(left[sender], sending + urgency[ordered[j].to]);
        }
        left[sender] = fmax(left[sender], sending + self->inner[sender]);
        if (i < 0)
            break;
        urgency[sender] =
            flight(self, hops[i].from, sender) - busy(self, hops[i].from, sender) + left[sender];
        int place = placed++;
        for (; place > 0 && urgency[ordered[place - 1].to] <= urgency[sender]; place--)
            ordered[place] = ordered[place - 1];
        ordered[place] = hops[i];
    }
    memcpy(hops, ordered, (size_t)count * sizeof *hops);
    return left[root];
}

double juml_clusters_plan(const juml_clusters *clusters, int root, int64_t bytes, juml_hop *hops)
{
    planner self = {.clusters = clusters, .bytes = (double)bytes};
    for (int cluster = 0; cluster < clusters->count; cluster++)
        self.inner[cluster] = ceil(log2(clusters->hosts[cluster])) * flight(&self, cluster, cluster);
    double earliest = INFINITY;
    for (foresight sight = SEES_NOTHING; sight < FORESIGHTS; sight++) {
        juml_hop tried[JUML_MOST_CLUSTERS] = {0};
        grow(&self, root, sight, tried);
        const double end = put_in_order(&self, root, tried);
        if (end < earliest) {
            earliest = end;
            memcpy(hops, tried, (size_t)(clusters->count - 1) * sizeof *hops);
        }
    }
    return earliest;
}
