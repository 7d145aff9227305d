/* Times the links between hosts, from which clusters.c finds the clusters. */
#include "comm/collectives/clusters.h"

#include "base/memory.h"
#include "comm/seating.h"
#include "comm/traffic.h"

#include <math.h>

enum { MOST_HOSTS = 1024, TRIPS = 4, LONG_BYTES = 1 << 20 }; /* more hosts count as one cluster */

typedef struct survey {
    const juml_comm *comm;
    const juml_seating *seating;
    int hosts, own; /* -1 unless this rank speaks for its host */
    double *times;
    char *message;
} survey;

/* The first of the two learns half the shortest round trip, and the other 0. */
static juml_status time_trips(const survey *self, int other, int bytes, double *seconds)
{
    const int peer = juml_seating_rank(self->seating, 0, other, NULL);
    *seconds = self->own < other ? INFINITY : 0;
    for (int trip = 0; trip < TRIPS; trip++) {
        const double start = MPI_Wtime();
        JUML_TRY(juml_comm_round_trip(self->comm, peer, self->own < other, self->message, bytes));
        *seconds = fmin(*seconds, (MPI_Wtime() - start) / 2);
    }
    return JUML_OK;
}

/* Every rank must plan from the same numbers. */
static juml_status share(const survey *self, int64_t count)
{
    JUML_TRY(juml_comm_agree(self->comm, JUML_OK));
    juml_count_allreduce(self->comm, count * (int64_t)sizeof *self->times);
    return juml_mpi_check(
        MPI_Allreduce(MPI_IN_PLACE, self->times, (int)count, MPI_DOUBLE, MPI_MAX, self->comm->mpi));
}

/* In each round the hosts whose numbers add up to it meet, so no host has two partners. */
static juml_status time_all_pairs(const survey *self)
{
    for (int round = 0; round < self->hosts && self->own >= 0; round++) {
        const int other = (round + self->hosts - self->own) % self->hosts;
        if (other == self->own)
            continue;
        double *there = &self->times[self->own * self->hosts + other];
        JUML_TRY(time_trips(self, other, 0, there));
        self->times[other * self->hosts + self->own] = *there;
    }
    return share(self, (int64_t)self->hosts * self->hosts);
}

/* The hosts that stand for a link; the same two for a cluster of one. */
static juml_hop ends_of(const survey *self, const juml_clusters *clusters, int a, int b)
{
    juml_hop ends = {clusters->first_hosts[a], clusters->first_hosts[b]};
    for (int host = ends.from + 1; host < self->hosts && ends.to == ends.from; host++)
        ends.to = clusters->of_host[host] == a ? host : ends.to;
    return ends;
}

static juml_status time_links(const survey *self, juml_clusters *clusters)
{
    const int count = clusters->count;
    for (int link = 0; link < count * count; link++) {
        const juml_hop ends = ends_of(self, clusters, link / count, link % count);
        clusters->links[link].latency = self->times[ends.from * self->hosts + ends.to];
    }
    for (int link = 0; link < count * count; link++)
        self->times[link] = 0;
    for (int round = 0; round < count; round++)
        for (int a = 0; a < count; a++) {
            const int b = (round + count - a) % count;
            const juml_hop ends = ends_of(self, clusters, a, b);
            if (a <= b && ends.from != ends.to && (self->own == ends.from || self->own == ends.to))
                JUML_TRY(time_trips(self, ends.from + ends.to - self->own, LONG_BYTES,
                                    &self->times[a * count + b]));
        }
    JUML_TRY(share(self, (int64_t)count * count));
    for (int link = 0; link < count * count; link++) {
        const double seconds = fmax(self->times[link], self->times[link % count * count + link / count]);
        clusters->links[link].per_byte =
            fmax(seconds - clusters->links[link].latency, seconds / 16) / LONG_BYTES;
    }
    return JUML_OK;
}

static juml_status measure(survey *self, juml_clusters *clusters)
{
    if (self->hosts > MOST_HOSTS || self->hosts == 1) {
        *clusters = (juml_clusters){.count = 1, .hosts = {self->hosts}};
        JUML_TRY(JUML_NEW(clusters->links, 1));
        return JUML_NEW(clusters->of_host, self->hosts);
    }
    JUML_TRY(JUML_NEW(self->times, (int64_t)self->hosts * self->hosts));
    JUML_TRY(JUML_NEW(self->message, LONG_BYTES));
    JUML_TRY(juml_comm_agree(self->comm, JUML_OK));
    JUML_TRY(time_all_pairs(self));
    JUML_TRY(juml_clusters_find(self->times, self->hosts, clusters));
    JUML_TRY(JUML_NEW(clusters->links, (int64_t)clusters->count * clusters->count));
    JUML_TRY(juml_comm_agree(self->comm, JUML_OK));
    return clusters->count > 1 ? time_links(self, clusters) : JUML_OK;
}

juml_status juml_clusters_measure(const juml_comm *comm, juml_clusters *clusters)
{
    survey self = {.comm = comm};
    JUML_TRY(juml_comm_seating(comm, &self.seating));
    const int host = juml_seating_group(self.seating, 0, comm->rank);
    self.hosts = self.seating->levels[0].groups;
    self.own = juml_seating_rank(self.seating, 0, host, NULL) == comm->rank ? host : -1;
    const juml_status status = juml_comm_agree(comm, measure(&self, clusters));
    free(self.times);
    free(self.message);
    return status;
}
