#include "machine/tuner/contest.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/state.h"

#include <string.h>

enum { SHORT = 8 << 10, MEDIUM = 32 << 10, LONG = 128 << 10, LONGER = 1 << 20 };

/* The segments worth trying besides the whole vector; 0 ends them. Only trees and chains gain from short
 * ones. */
static const int64_t *segments_for(const juml_method *method)
{
    static const int64_t none[] = {0}, fine[] = {SHORT, MEDIUM, LONG, 0}, coarse[] = {LONG, LONGER, 0};
    switch (method->scheme) {
    case JUML_BY_BINOMIAL:
    case JUML_BY_BINARY:
    case JUML_BY_CHAIN:
        return fine;
    case JUML_BY_HALVING:
    case JUML_BY_RING:
    case JUML_BY_CLUSTERS:
        return coarse;
    case JUML_BY_SCATTER_DOUBLING:
    case JUML_BY_SCATTER_RING:
        return method->is_hierarchical ? coarse : none;
    default:
        return none;
    }
}

void juml_contest_of(juml_collective collective, juml_contest *contest)
{
    *contest = (juml_contest){
        .name = juml_collective_name(collective), .collective = collective, .ompi = JUML_NOT_OMPI};
    const juml_method *method = NULL;
    for (int index = 0; (method = juml_method_at(collective, index)); index++) {
        contest->candidates[contest->count++] = (juml_entrant){method->name, {index, 0}, *method, false};
        for (const int64_t *segment = segments_for(method); *segment; segment++)
            contest->candidates[contest->count++] =
                (juml_entrant){method->name, {index, *segment}, *method, false};
    }
#ifndef JUML_SIMULATED /* there one such call takes seconds */
    if (juml_split_name(collective)) {
        contest->split = contest->count++;
        contest->candidates[contest->split] = contest->candidates[0];
    }
#endif
}

int64_t juml_contest_limit(const juml_contest *contest, int ranks, int64_t largest)
{
    if (contest->collective == JUML_ALLREDUCE || contest->collective == JUML_BROADCAST)
        return largest;
    return juml_timed_peers(contest->collective, ranks) > 0 ? largest / ranks : 0;
}

bool juml_contest_admits(const juml_contest *contest, int candidate, const juml_track *track, int64_t bytes)
{
    const juml_call call = {contest->collective, track->comm.size, track->hosts, bytes};
    const juml_entrant *entry = &contest->candidates[candidate];
    const juml_scheme scheme = entry->like.scheme;
    if (entry->variant.segment >= call.bytes)
        return false;
    if (contest->ompi != JUML_NOT_OMPI || scheme == JUML_BY_MPI)
        return true;
    if (entry->like.is_hierarchical && scheme != JUML_BY_CLUSTERS && track->is_flat)
        return false;
    const bool goes_around = scheme == JUML_BY_RING || scheme == JUML_BY_SCATTER_RING;
    if (goes_around && entry->variant.segment > 0 &&
        entry->variant.segment < SHORT * (int64_t)(entry->like.is_hierarchical ? call.hosts : call.ranks))
        return false; /* its pieces would be crumbs */
    if (juml_relay_dimensions(scheme, call.ranks) > 0)
        return call.bytes <= juml_relay_limit(call.ranks) && juml_relay_is_distinct(scheme, call.ranks);
    if (scheme == JUML_BY_CLUSTERS)
        return track->clusters > 1;
    /* A broadcast's scheme tells only among three or more, and inside a host boxes do not follow it. */
    const int team = entry->like.is_hierarchical && call.hosts < call.ranks ? call.hosts : call.ranks;
    return call.collective != JUML_BROADCAST || team > 2 || scheme == JUML_BY_BINOMIAL;
}

static juml_status equip(juml_track *track, int64_t largest)
{
    const juml_comm *comm = &track->comm;
    const juml_seating *seating = NULL;
    JUML_TRY(JUML_NEW(track->outgoing, largest));
    JUML_TRY(JUML_NEW(track->incoming, largest));
    JUML_TRY(JUML_NEW(track->spans, 2 * (int64_t)comm->size));
    memset(track->outgoing, 0x3f,
           (size_t)largest); /* untouched pages would all be one, and always in the cache */
    JUML_TRY(juml_comm_seating(comm, &seating));
    JUML_TRY(juml_clusters_measure(comm, &comm->state->runner.clusters));
    track->hosts = seating->levels[0].groups;
    track->is_flat = track->hosts == comm->size && seating->count == 2;
    track->clusters = comm->state->runner.clusters.count;
    return JUML_OK;
}

juml_status juml_track_open(const juml_comm *whole, int ranks, int64_t largest, juml_track *track)
{
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(whole, &seating));
    const bool is_member = seating->places[whole->rank] < ranks;
    JUML_TRY(juml_comm_split(whole, is_member, &track->comm));
    return juml_comm_agree(whole, is_member ? juml_comm_agree(&track->comm, equip(track, largest)) : JUML_OK);
}

void juml_track_close(juml_track *track)
{
    juml_comm_close(&track->comm);
    free(track->outgoing);
    free(track->incoming);
    free(track->spans);
    *track = (juml_track){0};
}
