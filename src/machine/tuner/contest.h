/* A contest is one collective with the candidates that could run it. Candidate 0 is MPI's default. */
#ifndef JUML_MACHINE_TUNER_CONTEST_H
#define JUML_MACHINE_TUNER_CONTEST_H

#include "machine/tuner/models.h"

enum { JUML_MOST_CANDIDATES = 48 };

typedef struct juml_entrant {
    const char *name;
    juml_variant variant; /* in a contest of Open MPI's, the method is its number for the algorithm */
    juml_method like;     /* what the models take it for */
    bool is_bare;         /* MPI's call, without the layer around it */
} juml_entrant;

/* Open MPI's numbers for its collectives. */
typedef enum juml_ompi_collective {
    JUML_NOT_OMPI = -1,
    JUML_OMPI_ALLGATHER = 0,
    JUML_OMPI_ALLREDUCE = 2,
    JUML_OMPI_ALLTOALL = 3,
    JUML_OMPI_BCAST = 7
} juml_ompi_collective;

typedef struct juml_contest {
    const char *name;
    juml_collective collective; /* or the one of ours that is most like it */
    juml_ompi_collective ompi;
    int count;
    int split; /* the candidate that is MPI's call in two phases; 0 for none. Ours take as long in two as in
                  one. */
    juml_entrant candidates[JUML_MOST_CANDIDATES];
} juml_contest;

void juml_contest_of(juml_collective collective, juml_contest *contest);

/* The most bytes of a call whose arrays have `largest`; 0 if there is no such call on so few ranks. */
int64_t juml_contest_limit(const juml_contest *contest, int ranks, int64_t largest);

/* Where candidates are timed. */
typedef struct juml_track {
    juml_comm comm; /* its own, whose rules are overridden */
    int hosts, clusters;
    bool is_flat; /* a rank on each host, and no switches known */
    char *outgoing, *incoming;
    struct juml_span *spans;
} juml_track;

/* COLLECTIVE over `whole`. A track on its first `ranks`, as a smaller job would have them. On the others it
 * has no hosts. The caller closes it, also after a failure. */
juml_status juml_track_open(const juml_comm *whole, int ranks, int64_t largest, juml_track *track);
void juml_track_close(juml_track *track);

/* False for a candidate that would only repeat another here. */
bool juml_contest_admits(const juml_contest *contest, int candidate, const juml_track *track, int64_t bytes);

/* One timing of some candidates against each other. */
typedef struct juml_heat {
    const juml_contest *contest;
    const MPI_Comm *ompi_comms; /* for each candidate of one of Open MPI's contests */
    int64_t bytes;
    double budget; /* seconds; it is exceeded only by the two rounds without which nothing is known */
    bool takes_part[JUML_MOST_CANDIDATES];

    double seconds[JUML_MOST_CANDIDATES]; /* on the slowest rank, and the same on all */
    bool is_noisy;                        /* a repeat could give other times */
} juml_heat;

/* COLLECTIVE over the track. */
juml_status juml_heat_run(juml_track *track, juml_heat *heat);

#endif
