#include "machine/tuner/models.h"

#include "comm/alltoall/relay.h"

#include <math.h>

/* Least squares on relative errors, or the long messages alone would decide. */
static void fit_line(const double *seconds, int count, double *intercept, double *slope)
{
    double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0;
    for (int i = 0; i < count; i++) {
        const double x = juml_link_size(i), weight = 1 / (seconds[i] * seconds[i]);
        w += weight;
        wx += weight * x;
        wy += weight * seconds[i];
        wxx += weight * x * x;
        wxy += weight * x * seconds[i];
    }
    *slope = count > 1 ? fmax((w * wxy - wx * wy) / (w * wxx - wx * wx), 0) : 0;
    *intercept = fmax((wy - *slope * wx) / w, 0);
}

void juml_link_fit_models(juml_link_fit *link)
{
    fit_line(link->one_way, link->sizes, &link->hockney.latency, &link->hockney.per_byte);
    fit_line(link->gap, link->sizes, &link->loggp.gap, &link->loggp.per_byte);
    link->loggp.overhead = (link->send_overhead[0] + link->receive_overhead[0]) / 2;
    link->loggp.latency = fmax(link->one_way[0] - 2 * link->loggp.overhead, 0);
    link->plogp_latency = fmax(link->one_way[0] - link->gap[0], 0);
}

typedef struct wire {
    const juml_link_fit *fit;
    juml_link_model model;
} wire;

/* Between the starts of two messages from one sender. */
static double gap(wire on, double bytes)
{
    const juml_link_fit *fit = on.fit;
    if (on.model == JUML_HOCKNEY)
        return fit->hockney.latency + bytes * fit->hockney.per_byte;
    if (on.model == JUML_LOGGP || fit->sizes < 2)
        return fit->loggp.gap + bytes * fit->loggp.per_byte;
    int i = 0;
    while (i < fit->sizes - 2 && juml_link_size(i + 1) < bytes)
        i++;
    const double along = fmax(bytes - juml_link_size(i), 0) / (juml_link_size(i + 1) - juml_link_size(i));
    return along > 1 ? fit->gap[i + 1] * bytes / juml_link_size(i + 1)
                     : fit->gap[i] + along * (fit->gap[i + 1] - fit->gap[i]);
}

static double flight(wire on, double bytes)
{
    if (on.model == JUML_LOGGP)
        return on.fit->loggp.latency + 2 * on.fit->loggp.overhead + bytes * on.fit->loggp.per_byte;
    return gap(on, bytes) + (on.model == JUML_PLOGP ? on.fit->plogp_latency : 0);
}

static double halvings(wire on, int ranks, double bytes)
{
    double seconds = 0;
    for (int64_t parts = 2; parts <= ranks; parts *= 2)
        seconds += flight(on, bytes / (double)parts);
    return seconds;
}

/* For one segment of a vector, its time through the team, and the wait until the next can follow. */
typedef struct pace {
    double first, next;
} pace;

static pace pace_of(wire on, juml_scheme scheme, int ranks, double bytes)
{
    const double depth = floor(log2(ranks)), whole = flight(on, bytes), busy = gap(on, bytes);
    const double fold = ranks & (ranks - 1) ? whole : 0, around = (ranks - 1) * flight(on, bytes / ranks);
    switch (ranks > 1 ? scheme : JUML_BY_MPI) {
    case JUML_BY_DOUBLING:
        return (pace){depth * whole + 2 * fold, depth * busy};
    case JUML_BY_HALVING:
        return (pace){2 * halvings(on, ranks, bytes) + 2 * fold, 2 * busy + 2 * fold};
    case JUML_BY_RING:
        return (pace){2 * around, 2 * (ranks - 1) * gap(on, bytes / ranks)};
    case JUML_BY_BINOMIAL:
    case JUML_BY_CLUSTERS:
        return (pace){depth * whole + fold, ceil(log2(ranks)) * busy};
    case JUML_BY_BINARY:
        return (pace){depth * (whole + busy), 2 * busy};
    case JUML_BY_CHAIN:
        return (pace){(ranks - 1) * whole, busy};
    case JUML_BY_SCATTER_DOUBLING:
        return (pace){2 * halvings(on, ranks, bytes) + fold, 2 * busy + fold};
    case JUML_BY_SCATTER_RING:
        return (pace){halvings(on, ranks, bytes) + around, busy + (ranks - 1) * gap(on, bytes / ranks)};
    default:
        return (pace){0, 0};
    }
}

static double vector_seconds(wire host, wire network, juml_call call, juml_method method, int64_t segment)
{
    const double segments = segment > 0 ? ceil((double)call.bytes / (double)segment) : 1,
                 bytes = (double)call.bytes / segments;
    const int inside =
        call.hosts == 1 || method.is_hierarchical ? (call.ranks + call.hosts - 1) / call.hosts : 1;
    const pace near = pace_of(host, method.scheme, inside, bytes);
    const pace far = pace_of(network, method.scheme,
                             call.hosts == 1 || method.is_hierarchical ? call.hosts : call.ranks, bytes);
    return near.first + far.first + (segments - 1) * fmax(near.next, far.next);
}

static double exchange_seconds(wire on, juml_call call, juml_scheme scheme)
{
    const double sharers = call.hosts > 1 ? (double)call.ranks / call.hosts : 1,
                 bytes = (double)call.bytes * sharers;
    const int peers = juml_timed_peers(call.collective, call.ranks);
    int dimensions = juml_relay_dimensions(scheme, call.ranks);
    if (scheme == JUML_BY_DIRECT)
        return (call.ranks - peers) * flight(on, 0) + peers * flight(on, bytes);
    if (dimensions == 0)
        return flight(on, bytes) + (peers - 1) * gap(on, bytes);
    double seconds = 0;
    for (int64_t stride = 1; stride < call.ranks;) {
        const int side = juml_relay_side(call.ranks, stride, dimensions--);
        seconds += flight(on, bytes * peers / side) + (side - 2) * gap(on, bytes * peers / side);
        stride *= side;
    }
    return seconds;
}

double juml_predict_seconds(const juml_links *links, juml_link_model model, juml_call call,
                            juml_method method, int64_t segment)
{
    const wire host = {links->host.sizes ? &links->host : &links->network, model};
    const wire network = {call.hosts > 1 ? &links->network : host.fit, model};
    if (call.collective != JUML_ALLREDUCE && call.collective != JUML_BROADCAST)
        return exchange_seconds(network, call, method.scheme);
    if (method.scheme != JUML_BY_MPI)
        return vector_seconds(host, network, call, method, segment);
    /* A library has one method for short vectors and one for long. */
    const bool reduces = call.collective == JUML_ALLREDUCE;
    const juml_method quick = {.scheme = reduces ? JUML_BY_DOUBLING : JUML_BY_BINOMIAL};
    const juml_method thrifty = {.scheme = reduces ? JUML_BY_HALVING : JUML_BY_SCATTER_DOUBLING};
    return fmin(vector_seconds(host, network, call, quick, 0),
                vector_seconds(host, network, call, thrifty, 0));
}
