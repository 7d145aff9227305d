/* Three models of a message's time, fitted to measurements, and what they predict of a collective. */
#ifndef JUML_MACHINE_TUNER_MODELS_H
#define JUML_MACHINE_TUNER_MODELS_H

#include "comm/comm.h"
#include "comm/methods.h"

typedef enum juml_link_model { JUML_HOCKNEY, JUML_LOGGP, JUML_PLOGP, JUML_LINK_MODELS } juml_link_model;

enum { JUML_LINK_SIZES = 10 };

/* 8 bytes to 2 MiB. */
static inline int juml_link_size(int index)
{
    return 8 << 2 * index;
}

/* All in seconds, or seconds a byte. */
typedef struct juml_link_fit {
    int sizes; /* that were measured; 0 for a link that the job does not have */

    /* Measured at each size. With `plogp_latency` these are the PLogP model. */
    double one_way[JUML_LINK_SIZES], gap[JUML_LINK_SIZES];
    double send_overhead[JUML_LINK_SIZES], receive_overhead[JUML_LINK_SIZES];

    double plogp_latency;
    struct {
        double latency, per_byte;
    } hockney;
    struct {
        double latency, overhead, gap, per_byte;
    } loggp;
} juml_link_fit;

typedef struct juml_links {
    juml_link_fit host, network;
} juml_links;

/* COLLECTIVE. Times messages inside a host and between the two most distant, and fits the models. Past
 * `seconds` it takes no larger ones. */
juml_status juml_links_measure(const juml_comm *comm, double seconds, juml_links *links);

/* The models, from the measurements. */
void juml_link_fit_models(juml_link_fit *link);

typedef struct juml_call {
    juml_collective collective;
    int ranks, hosts;
    int64_t bytes;
} juml_call;

/* A rough figure: what the tuner takes from it is how the time changes with the call. */
double juml_predict_seconds(const juml_links *links, juml_link_model model, juml_call call,
                            juml_method method, int64_t segment);

/* The ranks for which each has a block, in the exchange that is timed. */
static inline int juml_timed_peers(juml_collective collective, int ranks)
{
    return collective != JUML_SPARSE_ALLTOALL ? ranks : ranks / 4 < 6 ? ranks / 4 : 6;
}

#endif
