/* What a job runs on, as far as it decides which methods are fastest. A profile records that of its tuning.
 */
#ifndef JUML_COMM_PLATFORM_H
#define JUML_COMM_PLATFORM_H

#include "comm/comm.h"

/* Printable ASCII, and empty if unknown. Returned by value, so that a call can stand among printf's
 * arguments. */
typedef struct juml_make {
    char name[64];
} juml_make;

/* Up to the first of the `ends`, with one space for each inner run of blanks and odd bytes. */
juml_make juml_make_from(const char *text, const char *ends);

/* Such as "Open MPI v4.1.4". */
juml_make juml_make_of_mpi(void);

/* A zeroed part is unknown, and so like any other. */
typedef struct juml_platform {
    juml_make mpi, processor;  /* this rank's */
    int ranks, ranks_per_host; /* on the fullest */
    juml_make placement;       /* "blocks" if each host's ranks are consecutive, and else "scattered" */
} juml_platform;

/* COLLECTIVE. */
juml_status juml_platform_find(const juml_comm *comm, juml_platform *platform);

/* The chief reason why what was `tuned` may not suit the `job`, as a sentence; empty if there is none. */
typedef struct juml_misfit {
    char text[320];
} juml_misfit;

juml_misfit juml_platform_compare(const juml_platform *tuned, const juml_platform *job);

#endif
