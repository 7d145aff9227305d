/* Communication that cannot be left waiting by a rank that failed.
 *
 * Every function here is collective and begins with juml_comm_agree(). A rank that fails by itself returns
 * without communicating and agrees once, where its public call ends. That agreement pairs with the next one
 * of the others, wherever they are, and they unwind too. Counts are 64-bit; long messages go in pieces. */
#ifndef JUML_COMM_COMM_H
#define JUML_COMM_COMM_H

#include "base/error.h"

#include <juml/comm.h>

struct juml_comm {
    MPI_Comm mpi;
    int rank, size;
    int64_t message_limit; /* the most elements in one MPI call; tests lower it */

    /* A part of a communicator writes in the ledger of the whole. */
    juml_traffic *ledger;     /* for each rank of the whole */
    int *members;             /* a part's ranks in the whole; NULL for the whole */
    struct juml_meter *meter; /* NULL unless a profile is being taken; see traffic.h */

    struct juml_comm_state *state;
};

/* Tags on `mpi`. Those below the first belong to ordered.c. */
enum {
    JUML_TAG_PAIRS = 1 << 14,
    JUML_TAG_GRID,
    JUML_TAG_COUNTS,
    JUML_TAG_BARRIER,
    JUML_TAG_TRIPS,
    JUML_TAG_LANES /* and one more for each */
};

/* Duplicates `parent`. The caller closes what these three open, also after a failure. */
juml_status juml_comm_open(MPI_Comm parent, juml_comm *comm);

/* The ranks of `comm` on this rank's host. */
juml_status juml_comm_open_host(const juml_comm *comm, juml_comm *host);

/* The ranks that pass the same colour, in their order. */
juml_status juml_comm_split(const juml_comm *comm, int colour, juml_comm *part);

/* Does nothing to a zeroed communicator. */
void juml_comm_close(juml_comm *comm);

/* The same message as juml_comm_agree(), with which it pairs. Each word becomes the greatest of all ranks. */
enum { JUML_AGREED_WORDS = 7 };
juml_status juml_comm_agree_on(const juml_comm *comm, juml_status status, int64_t most[JUML_AGREED_WORDS]);

/* Fails with "the ranks disagree about <what>" unless all pass the same value. */
juml_status juml_comm_require_same(const juml_comm *comm, uint64_t value, const char *what);

/* In place. */
juml_status juml_comm_allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type,
                                MPI_Op op);

juml_status juml_comm_broadcast(const juml_comm *comm, void *bytes, int64_t size, int root);

/* Collects a small record of the same size from each rank. */
juml_status juml_comm_allgather(const juml_comm *comm, const void *mine, int size, void *all);

/* Gives each rank its own small record from each rank. */
juml_status juml_comm_alltoall(const juml_comm *comm, const void *outgoing, int size, void *incoming);

/* The size + 1 running totals of the ranks' counts. */
juml_status juml_comm_offsets(const juml_comm *comm, int64_t count, int64_t *offsets);

/* Gives every rank the bytes of all, in rank order. The caller frees `*all`, also after a failure. */
juml_status juml_comm_concatenate(const juml_comm *comm, const void *mine, int64_t size, void **all,
                                  int64_t *total);

/* The same for rank 0 alone; the others get no bytes. */
juml_status juml_comm_collect(const juml_comm *comm, const void *mine, int64_t size, void **all,
                              int64_t *total);

/* Rank r holds rows offsets[r] to offsets[r + 1] in `mine`. Copies any `count` rows from `first` on to `out`.
 */
juml_status juml_comm_fetch(const juml_comm *comm, const int64_t *offsets, const void *mine, int64_t row_size,
                            int64_t first, int64_t count, void *out);

/* --- These are not collective, and do not agree. --- */

/* A status for what an MPI call returned. */
juml_status juml_mpi_check(int code);

/* The rank at a distance from 0 to the size. */
static inline int juml_comm_ahead(const juml_comm *comm, int64_t distance)
{
    return (int)(comm->rank + distance - (comm->rank + distance < comm->size ? 0 : comm->size));
}

/* MPI_Isend(), counted. */
juml_status juml_comm_send(const juml_comm *comm, const void *bytes, int size, int to, int tag,
                           MPI_Request *request);

/* Ends one of the requests, of which some are open. Unless it `waits`, none may have ended. */
juml_status juml_comm_poll(MPI_Request *requests, int count, bool waits, bool *has_ended);

/* A message there and back. Both ranks call it, and one `begins`. */
juml_status juml_comm_round_trip(const juml_comm *comm, int peer, bool begins, void *bytes, int size);

#endif
